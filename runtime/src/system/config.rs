//! A system or group with its settings, before it is added to a schedule.

use super::body::SystemBody;
use super::function::Condition;
use super::group::Group;
use super::id::SystemId;
use crate::base::short;
use crate::world::changes::collector::CollectorOptions;
use heddle_storage::Mask;
use std::any::{TypeId, type_name};
use std::marker::PhantomData;

/// The code of a system or run condition.
pub struct Code {
    pub(crate) body: SystemBody,
    pub(crate) name: String,
    ty: TypeId,
}

impl Code {
    /// `body`, which the user wrote as a `T`.
    pub(super) fn of<T: 'static>(body: SystemBody) -> Self {
        Self { body, name: short(type_name::<T>()), ty: TypeId::of::<T>() }
    }
}

/// What a [`SystemConfig`] configures.
pub(crate) enum SystemOrGroup {
    System(SystemBody),
    Group(Box<Group>),
}

/// Something that systems answer to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    Text(String),
    Code(TypeId),
    Id(SystemId),
}

/// A system or group with its settings. The methods of [`IntoSystem`] make one, and
/// [`into_system`](IntoSystem::into_system) lets systems of different types share a list.
#[must_use = "add it to a schedule"]
pub struct SystemConfig {
    pub(crate) source: SystemOrGroup,
    pub(crate) name: String,
    pub(crate) labels: Vec<Label>,
    pub(crate) before: Vec<Label>,
    pub(crate) after: Vec<Label>,
    pub(crate) conditions: Vec<Code>,
    pub(crate) collectors: Vec<CollectorOptions>,
    pub(crate) mask: Mask,
    pub(crate) drops_events_while_skipped: bool,
}

impl SystemConfig {
    pub(crate) fn new(name: String, source: SystemOrGroup) -> Self {
        Self {
            source,
            name,
            labels: Vec::new(),
            before: Vec::new(),
            after: Vec::new(),
            conditions: Vec::new(),
            collectors: Vec::new(),
            mask: Mask::ALL,
            drops_events_while_skipped: false,
        }
    }
}

impl From<Code> for SystemConfig {
    fn from(code: Code) -> Self {
        Self { labels: vec![Label::Code(code.ty)], ..Self::new(code.name, SystemOrGroup::System(code.body)) }
    }
}

/// What a schedule can hold: a function or closure of [parameters](crate::SystemParam), a [row system](crate::each),
/// a [`System`](crate::System) or a [`Group`]. `M` only tells these apart.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Paused(bool);
/// # fn collide() {}
/// # fn integrate() {}
/// # fn draw() {}
/// let mut schedule = Schedule::new();
/// schedule.add(draw.after("physics"))?;
/// schedule.add(collide.label("physics").after(integrate))?;
/// schedule.add(integrate.label("physics").run_if(|paused: Res<Paused>| !paused.0))?;
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system",
    note = "if it takes components directly, as in `fn(pos: &mut Pos)`, wrap it in `each(..)`",
    note = "every type in a `Query` needs `impl Component for TheType {{}}`, and is written `&T` or `&mut T`; singletons come in `Res<T>` or `ResMut<T>`",
    note = "parameters such as `Commands` are taken by value, at most 12 (tuples nest); the world is `&mut World`, and a singleton that is not `Send` comes in `NonSend<T>`",
    note = "to add several systems at once, use `add_all`",
    note = "a system returns `()` or a `Result<(), E>`, and what it captures must be `Send` and `'static`"
)]
pub trait IntoSystem<M>: Sized {
    /// The system with its type erased.
    fn into_system(self) -> SystemConfig;

    /// Names it, in place of its function's or type's name. The name shows in errors, plans and profiles, keys its
    /// [`Rng`](crate::Rng), and works as a label.
    fn named(self, name: impl Into<String>) -> SystemConfig {
        SystemConfig { name: name.into(), ..self.into_system() }
    }

    /// Gives it a label, which others may share, for [`before`](Self::before) and [`after`](Self::after).
    fn label(self, label: impl Into<String>) -> SystemConfig {
        configure(self, |config| config.labels.push(Label::Text(label.into())))
    }

    /// Moves it up, before those members of its group that `other` names. No commands are applied between them.
    fn before<A>(self, other: impl Anchor<A>) -> SystemConfig {
        configure(self, |config| config.before.push(other.into_label()))
    }

    /// Puts it after those members of its group that `other` names. No commands are applied between them.
    fn after<A>(self, other: impl Anchor<A>) -> SystemConfig {
        configure(self, |config| config.after.push(other.into_label()))
    }

    /// Skips its update, or a group's whole subtree, when `condition` is false. The condition is evaluated at this
    /// place in the serial order, once a run; of several, a later one only if the earlier ones hold.
    fn run_if<C>(self, condition: impl Condition<C>) -> SystemConfig {
        configure(self, |config| config.conditions.push(condition.into_code()))
    }

    /// Has its [`Events`](crate::Events) and [`Removed`](crate::Removed) drop what is unread at the end of each tick in
    /// which it was disabled or a run condition was false, its own or a group's. So clicks that are made in a pause do
    /// not all fire when it ends. For a group, this holds for every system in it.
    ///
    /// A tick that is merely too short for a fixed step drops nothing.
    fn drop_events_while_skipped(self) -> SystemConfig {
        SystemConfig { drops_events_while_skipped: true, ..self.into_system() }
    }

    /// Has it take part only in [runs](crate::Schedule::run) whose mask shares a layer with `mask`.
    fn mask(self, mask: Mask) -> SystemConfig {
        SystemConfig { mask, ..self.into_system() }
    }

    /// Gives its next [`Collected`](crate::Collected) parameter flags, and a filter beside the parameter's own.
    fn collecting(self, options: impl Into<CollectorOptions>) -> SystemConfig {
        configure(self, |config| config.collectors.push(options.into()))
    }
}

fn configure<M>(system: impl IntoSystem<M>, edit: impl FnOnce(&mut SystemConfig)) -> SystemConfig {
    let mut config = system.into_system();
    edit(&mut config);
    config
}

#[diagnostic::do_not_recommend]
impl IntoSystem<()> for SystemConfig {
    fn into_system(self) -> Self {
        self
    }
}

/// What `before` and `after` can name: a label or name, a [`SystemId`], or a system as it was passed to `add`.
///
/// A label that nothing has constrains nothing. One that only another group's members have is an error.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a system",
    note = "pass a label, a `SystemId`, or the system itself; a row system is named as `each(function)`"
)]
pub trait Anchor<A> {
    #[doc(hidden)]
    fn into_label(self) -> Label;
}

impl Anchor<()> for &str {
    fn into_label(self) -> Label {
        Label::Text(self.to_owned())
    }
}

impl Anchor<()> for String {
    fn into_label(self) -> Label {
        Label::Text(self)
    }
}

impl Anchor<()> for SystemId {
    fn into_label(self) -> Label {
        Label::Id(self)
    }
}

/// Tells the implementations of [`Anchor`] apart.
pub struct BySystem<M>(PhantomData<M>);

#[diagnostic::do_not_recommend]
impl<S: IntoSystem<M>, M> Anchor<BySystem<M>> for S {
    fn into_label(self) -> Label {
        let config = self.into_system();
        config.labels.into_iter().find(|label| matches!(label, Label::Code(_))).unwrap_or(Label::Text(config.name))
    }
}

impl std::fmt::Debug for SystemConfig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SystemConfig").field("name", &self.name).finish_non_exhaustive()
    }
}
