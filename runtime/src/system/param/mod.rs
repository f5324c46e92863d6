//! What a system can take as an argument.
//!
//! Each file holds one family of parameters: their types, what they declare, how they are fetched, and their form in a
//! row system.

mod borrow;
mod collected;
mod commands;
mod composite;
mod entities;
mod events;
mod hosted;
mod index;
mod local;
mod output;
mod packed;
mod query;
mod related;
mod rng;
mod row;
mod singleton;
mod threads;
mod time;
mod tuple;
mod whole_world;

pub use crate::base::{Rng, UniformRange};
pub use collected::Collected;
pub use composite::ParamFields;
pub use entities::Entities;
pub use events::{Events, Removed};
pub use hosted::{ManagerMut, ManagerRef, Provided};
pub use local::Local;
pub use output::Output;
pub(crate) use output::PassOutput;
pub(crate) use query::QueryState;
pub use row::RowParam;
pub use singleton::{NonSend, Res, ResMut};
pub use time::Time;

use super::access::DeclaredAccess;
use super::per_world::Setup;
use super::run::SystemRun;
use crate::base::Error;
use crate::world::commands::Arena;

pub trait SealedParam {}

/// The arena that a system records commands in, until its `Commands` parameter takes it.
pub type SpareArena<'w> = Option<&'w mut Arena>;

/// What a system can take as an argument.
///
/// | Parameter | Gives |
/// |---|---|
/// | [`Query`](crate::Query), [`InTurn`](crate::InTurn), [`Packed`](crate::Packed), [`PackedMut`](crate::PackedMut) | Components |
/// | [`ValueIndex`](crate::ValueIndex), [`SpatialIndex`](crate::SpatialIndex) | Entities by key or by place |
/// | [`Res`], [`ResMut`], [`NonSend`], or an `Option` of one | A singleton |
/// | [`Related`](crate::Related), [`RelatedMut`](crate::RelatedMut) | The edges of a relation |
/// | [`Commands`](crate::Commands) | Structural changes, at the group's end |
/// | [`Inbox`](crate::Inbox) | Where background work submits its results |
/// | [`Entities`] | Liveness, names and links |
/// | [`Events`], [`Removed`], [`Collected`] | What happened since the last run |
/// | [`Time`], [`Rng`], [`Parallel`](crate::Parallel), [`Local`] | The tick, random numbers, threads, its own state |
/// | [`Provided`], [`ManagerRef`], [`ManagerMut`] | What a [`Runtime`](crate::Runtime) holds |
/// | [`Output`] | What a [`Pass`](crate::Pass) produces |
/// | `&mut World` | Everything; the system runs alone |
///
/// A tuple of parameters is a parameter, and so is a struct of them with `#[derive(SystemParam)]`.
///
/// ```
/// # use heddle_ecs::{SystemParam, prelude::*};
/// struct Wind(f32);
/// #[derive(Component)]
/// struct Pos(f32);
///
/// #[derive(SystemParam)]
/// struct Weather<'w> {
///     wind: Res<'w, Wind>,
///     time: Time,
/// }
///
/// fn drift(pos: &mut Pos, weather: Weather) {
///     pos.0 += weather.wind.0 * weather.time.delta();
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// world.set_singleton(Wind(4.0));
/// let leaf = world.spawn(Pos(0.0));
/// schedule.add(each(drift))?;
/// schedule.tick(&mut world, 0.5)?;
/// assert_eq!(world.get::<Pos>(leaf)?.0, 2.0);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    note = "components come in a `Query<..>`, and singletons in `Res<..>` or `ResMut<..>`"
)]
pub trait SystemParam: SealedParam {
    /// This parameter, borrowing for `'w`.
    type Item<'w>;

    /// What it keeps between runs, for one world.
    #[doc(hidden)]
    type State: Send + 'static;

    /// Declares all that `fetch` borrows.
    #[doc(hidden)]
    fn declare(access: &mut DeclaredAccess);

    #[doc(hidden)]
    fn init(setup: &mut Setup<'_>) -> Self::State;

    /// # Safety
    /// `state` was made for the run's world, the system's declared access passed its check, and for `'w` nothing runs
    /// that conflicts with it.
    #[doc(hidden)]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        run: SystemRun<'w>,
        arena: &mut SpareArena<'w>,
    ) -> Result<Self::Item<'w>, Error>;

    /// How many entities its queries match, if it has any.
    ///
    /// # Safety
    /// The state is this world's, and nothing runs meanwhile that conflicts with the system.
    #[doc(hidden)]
    unsafe fn matched(_: &mut Self::State, _: SystemRun<'_>) -> Option<usize> {
        None
    }
}

/// A [`SystemParam`] that changes nothing in the world, as a run condition needs.
#[diagnostic::on_unimplemented(message = "`{Self}` can change the world, which a run condition may not")]
pub trait ReadOnlyParam: SystemParam {}
