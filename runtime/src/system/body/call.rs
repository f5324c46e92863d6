//! The code of a system that is called once a run: a function, a closure or a struct.

use super::{CodeSharing, HasParams};
use crate::base::{BoxError, SystemResult};
use crate::system::access::DeclaredAccess;
use crate::system::context::Context;
use crate::system::param::SystemParam;
use crate::system::per_world::{ParamState, Setup};
use crate::system::run::SystemRun;
use crate::world::commands::Arena;
use std::any::Any;
use std::cell::UnsafeCell;

/// The calls of a system that are given its parameters.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CallPoint {
    Awake,
    AddWorld,
    Update,
}

/// The points in a run that a system or group can have a hook for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum HookPoint {
    Begin,
    End,
}

/// The result of a call. Only a run condition that does not hold gives `false`.
pub(crate) type Verdict = Result<bool, BoxError>;

pub(crate) enum CallFailure {
    /// A parameter could not be fetched, so the system was not called.
    Parameter(BoxError),
    Returned(BoxError),
}

/// User code that takes system parameters.
pub(crate) trait Callable: Send + Sized + 'static {
    type Params: SystemParam;

    fn call(&mut self, point: CallPoint, params: <Self::Params as SystemParam>::Item<'_>) -> Verdict;

    /// Whether the code is a function declared with `fn`, which holds nothing and which any thread may call.
    fn is_plain_function() -> bool {
        false
    }

    /// The user's struct, if the system is one.
    fn instance(&self) -> Option<&dyn Hooked> {
        None
    }

    fn instance_mut(&mut self) -> Option<&mut dyn Hooked> {
        None
    }

    fn into_instance(self) -> Option<Box<dyn Any>> {
        None
    }
}

/// A struct system.
pub(crate) trait Hooked: Any {
    fn has_setup(&self, point: CallPoint) -> bool;
    fn has_hook(&self, point: HookPoint) -> bool;
    fn hook(&mut self, point: HookPoint, context: &mut Context<'_>) -> SystemResult;
    fn destroy(&mut self);
}

pub(crate) trait CallBody: HasParams {
    /// # Safety
    /// `state` was made for the run's world, and nothing that conflicts with the system runs meanwhile. Unless its
    /// sharing is [`CodeSharing::AnyNumber`], no other call of this body runs, and no borrow of its instance lives.
    unsafe fn call(
        &self,
        point: CallPoint,
        state: &mut ParamState,
        run: SystemRun<'_>,
        arena: &mut Arena,
    ) -> Result<bool, CallFailure>;

    fn instance(&self) -> Option<&dyn Hooked>;

    fn instance_mut(&mut self) -> Option<&mut dyn Hooked>;

    fn into_instance(self: Box<Self>) -> Option<Box<dyn Any>>;
}

/// The cell lets the jobs of a segment share one list of systems, while each changes its own system's code.
pub(super) struct Called<C>(UnsafeCell<C>);

impl<C> Called<C> {
    pub(super) fn new(code: C) -> Self {
        Self(UnsafeCell::new(code))
    }
}

impl<C: Callable> HasParams for Called<C> {
    fn declare(&self, access: &mut DeclaredAccess) {
        C::Params::declare(access);
    }

    fn init(&self, setup: &mut Setup<'_>) -> ParamState {
        ParamState::new(C::Params::init(setup))
    }

    fn sharing(&self) -> CodeSharing {
        if size_of::<C>() > 0 {
            CodeSharing::WorldsInTurn
        } else if C::is_plain_function() {
            CodeSharing::AnyNumber
        } else {
            CodeSharing::OneWorldAtATime
        }
    }

    unsafe fn matched(&self, state: &mut ParamState, run: SystemRun<'_>) -> Option<usize> {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        unsafe { C::Params::matched(state.get_mut(), run) }
    }
}

impl<C: Callable> CallBody for Called<C> {
    unsafe fn call(
        &self,
        point: CallPoint,
        state: &mut ParamState,
        run: SystemRun<'_>,
        arena: &mut Arena,
    ) -> Result<bool, CallFailure> {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs. The code
        // accepts any lifetime, so no borrow outlives the call.
        let params = match unsafe { C::Params::fetch(state.get_mut(), run, &mut Some(arena)) } {
            Ok(params) => params,
            Err(error) => return Err(CallFailure::Parameter(error.into())),
        };
        // SAFETY: the caller rules out any other borrow of the code, unless it is a plain function. That has no bytes
        // for two borrows to overlap in, and is `Fn` and `Sync`.
        let code = unsafe { &mut *self.0.get() };
        code.call(point, params).map_err(CallFailure::Returned)
    }

    fn instance(&self) -> Option<&dyn Hooked> {
        // SAFETY: only `call` writes through the cell, and its caller rules out a borrow of the instance meanwhile.
        unsafe { &*self.0.get() }.instance()
    }

    fn instance_mut(&mut self) -> Option<&mut dyn Hooked> {
        self.0.get_mut().instance_mut()
    }

    fn into_instance(self: Box<Self>) -> Option<Box<dyn Any>> {
        self.0.into_inner().into_instance()
    }
}
