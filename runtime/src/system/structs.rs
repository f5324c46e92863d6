//! Structs as systems, with fields and hooks.

use super::body::{CallPoint, Callable, HookPoint, Hooked, SystemBody, Verdict};
use super::config::{Code, IntoSystem, SystemConfig};
use super::context::Context;
use crate::base::SystemResult;
use crate::system::param::SystemParam;

/// A hook that runs while nothing else does.
pub type SystemHook<S> = fn(&mut S, &mut Context<'_>) -> SystemResult;

/// A hook that is given the system's parameters. Its commands are applied as soon as it returns.
pub type SetupHook<S> = for<'w> fn(&mut S, <S as System>::Params<'w>) -> SystemResult;

/// A system with fields, and with hooks for the points of its life.
///
/// Hooks are constants rather than methods so that Heddle can see which are absent: a begin or end hook makes every
/// thread stop for it, and a system without them costs no barrier.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Hp(u32);
/// # impl Component for Hp {}
/// struct Heal {
///     amount: u32,
/// }
///
/// impl System for Heal {
///     // Component references are spelled `'static` here, and borrow as usual in `update`.
///     type Params<'w> = (Query<'w, &'static mut Hp>, Time);
///
///     fn update(&mut self, (mut wounded, _time): Self::Params<'_>) -> SystemResult {
///         wounded.for_each(|hp| hp.0 += self.amount);
///         Ok(())
///     }
/// }
///
/// let mut schedule = Schedule::new();
/// schedule.add(Heal { amount: 2 })?;
/// schedule.system_mut::<Heal>().unwrap().amount = 5;
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub trait System: Send + Sized + 'static {
    /// What [`update`](Self::update) takes: one [`SystemParam`], or a tuple of them.
    type Params<'w>: SystemParam;

    /// Runs once, before any other hook. If the parameters use a world, it waits for one and gets the first.
    const ON_AWAKE: Option<SetupHook<Self>> = None;

    /// Runs once for each world, before the first update there, even while the system is disabled.
    const ON_ADD_WORLD: Option<SetupHook<Self>> = None;

    /// Runs when the system's group starts, before any update in it.
    const ON_BEGIN: Option<SystemHook<Self>> = None;

    /// Runs when the system's group ends, after its commands are applied.
    const ON_END: Option<SystemHook<Self>> = None;

    /// Runs once when the system is removed, or its schedule dropped or shut down.
    const ON_DESTROY: Option<fn(&mut Self)> = None;

    /// The system's work. By default, nothing.
    fn update(&mut self, params: Self::Params<'_>) -> SystemResult {
        _ = params;
        Ok(())
    }
}

impl<S: System> Hooked for S {
    fn has_setup(&self, point: CallPoint) -> bool {
        setup_hook::<S>(point).is_some()
    }

    fn has_hook(&self, point: HookPoint) -> bool {
        hook::<S>(point).is_some()
    }

    fn hook(&mut self, point: HookPoint, context: &mut Context<'_>) -> SystemResult {
        hook::<S>(point).map_or(Ok(()), |hook| hook(self, context))
    }

    fn destroy(&mut self) {
        if let Some(hook) = S::ON_DESTROY {
            hook(self);
        }
    }
}

fn setup_hook<S: System>(point: CallPoint) -> Option<SetupHook<S>> {
    match point {
        CallPoint::Awake => S::ON_AWAKE,
        CallPoint::AddWorld => S::ON_ADD_WORLD,
        CallPoint::Update => None,
    }
}

fn hook<S: System>(point: HookPoint) -> Option<SystemHook<S>> {
    match point {
        HookPoint::Begin => S::ON_BEGIN,
        HookPoint::End => S::ON_END,
    }
}

struct Struct<S>(S);

impl<S: System> Callable for Struct<S>
where
    S::Params<'static>: for<'w> SystemParam<Item<'w> = S::Params<'w>>,
{
    type Params = S::Params<'static>;

    #[inline]
    fn call(&mut self, point: CallPoint, params: <Self::Params as SystemParam>::Item<'_>) -> Verdict {
        match setup_hook::<S>(point) {
            Some(hook) => hook(&mut self.0, params)?,
            None => self.0.update(params)?,
        }
        Ok(true)
    }

    fn instance_mut(&mut self) -> Option<&mut dyn Hooked> {
        Some(&mut self.0)
    }

    fn instance(&self) -> Option<&dyn Hooked> {
        Some(&self.0)
    }

    fn into_instance(self) -> Option<Box<dyn std::any::Any>> {
        Some(Box::new(self.0))
    }
}

/// Tells the implementations of [`IntoSystem`] apart.
pub struct IsStruct;

#[diagnostic::do_not_recommend]
impl<S: System> IntoSystem<IsStruct> for S
where
    S::Params<'static>: for<'w> SystemParam<Item<'w> = S::Params<'w>>,
{
    fn into_system(self) -> SystemConfig {
        Code::of::<S>(SystemBody::calling(Struct(self))).into()
    }
}
