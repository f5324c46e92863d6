//! A system with its types erased: its code, and the state of its parameters for each world.

use super::access::DeclaredAccess;
use super::context::Context;
use super::row::RowFn;
use super::run::{Run, Setup};
use super::runnable::{PerWorld, WorldIndex};
use crate::base::{BoxError, Error, SystemResult};
use crate::system::param::{QueryState, RowParam, SystemParam};
use crate::world::commands::Arena;
use heddle_storage::{Declaration, Filter, QueryData, QueryFilter, Store, TableId};
use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;

/// The calls of a system that are given its parameters.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CallPoint {
    Awake,
    AddWorld,
    Update,
}

/// A run's verdict: false only from a run condition that does not hold.
pub(crate) type Outcome = Result<bool, BoxError>;

/// The code of a system that is called once a run.
pub(crate) trait Calls: Send + 'static {
    type Params: SystemParam;

    fn call(&mut self, point: CallPoint, params: <Self::Params as SystemParam>::Item<'_>) -> Outcome;

    /// The user's struct, if the system is one.
    fn instance_mut(&mut self) -> Option<&mut dyn Hooked> {
        None
    }

    fn instance(&self) -> Option<&dyn Hooked> {
        None
    }
}

/// The points in a system's life that it can have a hook for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum HookPoint {
    Begin,
    End,
}

/// A struct system.
pub(crate) trait Hooked: Any {
    fn has_setup(&self, point: CallPoint) -> bool;
    fn has_hook(&self, point: HookPoint) -> bool;
    fn hook(&mut self, point: HookPoint, context: &mut Context<'_>) -> SystemResult;
    fn destroy(&mut self);
}

/// What the two kinds of system have in common.
pub(crate) trait Binds: Send {
    fn declare(&self, needs: &mut DeclaredAccess);
    fn bind(&mut self, slot: WorldIndex, setup: &mut Setup<'_>);
    fn unbind(&mut self, slot: WorldIndex);

    /// # Safety
    /// As [`SystemParam::fetch`], with `slot` bound to the run's world.
    unsafe fn matched(&mut self, slot: WorldIndex, run: Run<'_>) -> Option<usize>;
}

pub(crate) trait CallBody: Binds {
    /// The outer error is a parameter's: then the system was not called.
    ///
    /// # Safety
    /// As [`Binds::matched`].
    unsafe fn call(
        &mut self,
        point: CallPoint,
        slot: WorldIndex,
        run: Run<'_>,
        arena: &mut Arena,
    ) -> Result<Outcome, Error>;
    fn instance_mut(&mut self) -> Option<&mut dyn Hooked>;
    fn instance(&self) -> Option<&dyn Hooked>;
}

pub(crate) trait RowBody: Binds + Sync {
    /// Whether any row of `table` could match.
    fn spans(&self, slot: WorldIndex, store: &Store, table: TableId) -> bool;

    /// # Safety
    /// As [`Binds::matched`].
    unsafe fn prepare(&mut self, run: &Run<'_>) -> SystemResult;

    /// Calls the system for the matching ones of `rows`, leaving its first error in `error`. False if no row of the
    /// table can match.
    ///
    /// # Safety
    /// `prepare` succeeded for this run, `rows` are within the table, and nothing else uses them meanwhile.
    unsafe fn rows(
        &self,
        run: &Run<'_>,
        table: TableId,
        rows: Range<usize>,
        arena: &mut Arena,
        error: &mut Option<BoxError>,
    ) -> bool;
}

pub(crate) enum Body {
    Call(Box<dyn CallBody>),
    Rows(Box<dyn RowBody>),
}

impl Body {
    pub(crate) fn calling<C: Calls>(code: C) -> Self {
        Self::Call(Box::new(Called { code, states: PerWorld::default() }))
    }

    pub(crate) fn rows<Func: RowFn<M>, M: 'static, F: QueryFilter>(function: Func, filter: Option<Filter>) -> Self {
        Self::Rows(Box::new(RowSystem::<Func, M, F> {
            function,
            filter,
            states: PerWorld::default(),
            marker: PhantomData,
        }))
    }

    pub(crate) fn binds(&mut self) -> &mut dyn Binds {
        match self {
            Self::Call(body) => &mut **body,
            Self::Rows(body) => &mut **body,
        }
    }

    pub(crate) fn instance(&self) -> Option<&dyn Hooked> {
        match self {
            Self::Call(body) => body.instance(),
            Self::Rows(_) => None,
        }
    }

    pub(crate) fn instance_mut(&mut self) -> Option<&mut dyn Hooked> {
        match self {
            Self::Call(body) => body.instance_mut(),
            Self::Rows(_) => None,
        }
    }
}

struct Called<C: Calls> {
    code: C,
    states: PerWorld<<C::Params as SystemParam>::State>,
}

impl<C: Calls> Binds for Called<C> {
    fn declare(&self, needs: &mut DeclaredAccess) {
        C::Params::declare(needs);
    }

    fn bind(&mut self, slot: WorldIndex, setup: &mut Setup<'_>) {
        self.states.set(slot, C::Params::init(setup));
    }

    fn unbind(&mut self, slot: WorldIndex) {
        self.states.remove(slot);
    }

    unsafe fn matched(&mut self, slot: WorldIndex, run: Run<'_>) -> Option<usize> {
        // SAFETY: the caller's guarantee.
        unsafe { C::Params::matched(&mut self.states[slot], run) }
    }
}

impl<C: Calls> CallBody for Called<C> {
    unsafe fn call(
        &mut self,
        point: CallPoint,
        slot: WorldIndex,
        run: Run<'_>,
        arena: &mut Arena,
    ) -> Result<Outcome, Error> {
        // SAFETY: the caller's guarantee; the code takes any lifetime, so no borrow outlives the call.
        let params = unsafe { C::Params::fetch(&mut self.states[slot], run, &mut Some(arena)) }?;
        Ok(self.code.call(point, params))
    }

    fn instance_mut(&mut self) -> Option<&mut dyn Hooked> {
        self.code.instance_mut()
    }

    fn instance(&self) -> Option<&dyn Hooked> {
        self.code.instance()
    }
}

type Data<Func, M> = <<Func as RowFn<M>>::Params as RowParam>::Data;

struct RowSystem<Func: RowFn<M>, M, F: QueryFilter> {
    function: Func,
    filter: Option<Filter>,
    states: PerWorld<(QueryState<Data<Func, M>, F>, <Func::Params as RowParam>::State)>,
    marker: PhantomData<fn() -> M>,
}

impl<Func: RowFn<M>, M, F: QueryFilter> Binds for RowSystem<Func, M, F> {
    fn declare(&self, needs: &mut DeclaredAccess) {
        Func::Params::declare(needs);
        needs.lookups = needs.access.clone();
        let declaration = Declaration::of::<Data<Func, M>, F>();
        needs.own_row = needs.query_access(&declaration);
        if !F::PER_ROW && !Data::<Func, M>::PACKED {
            needs.swept = [declaration.reads, declaration.writes].concat();
        }
        if let Some(key) = needs.own_row.conflict(&needs.lookups) {
            needs.refuse(key, "a row system cannot look up what it writes; separate the two with `With` and `Without`, or write another component");
        }
        needs.access.merge(&needs.own_row);
    }

    fn bind(&mut self, slot: WorldIndex, setup: &mut Setup<'_>) {
        self.states.set(slot, (QueryState::new(setup), Func::Params::init(setup)));
    }

    fn unbind(&mut self, slot: WorldIndex) {
        self.states.remove(slot);
    }

    unsafe fn matched(&mut self, slot: WorldIndex, run: Run<'_>) -> Option<usize> {
        let query = &mut self.states[slot].0;
        // SAFETY: the caller's guarantee.
        unsafe {
            query.refresh(&run.world().store);
            Some(query.lend(run).view.matching(self.filter.as_ref()).count())
        }
    }
}

impl<Func: RowFn<M>, M, F: QueryFilter> RowBody for RowSystem<Func, M, F> {
    fn spans(&self, slot: WorldIndex, store: &Store, table: TableId) -> bool {
        self.states[slot].0.selection.spans(store, table)
    }

    unsafe fn prepare(&mut self, run: &Run<'_>) -> SystemResult {
        // SAFETY: the caller's guarantee.
        Ok(unsafe { Func::Params::prepare(&mut self.states[run.stage.pass.slot].1, *run) }?)
    }

    unsafe fn rows(
        &self,
        run: &Run<'_>,
        table: TableId,
        rows: Range<usize>,
        arena: &mut Arena,
        error: &mut Option<BoxError>,
    ) -> bool {
        let (run, (query, state)) = (*run, &self.states[run.stage.pass.slot]);
        // SAFETY: the caller's guarantee. Other threads hold views like this one, but each lends only its own rows,
        // and the function takes any lifetime, so no borrow outlives its row.
        unsafe {
            let Some(cursor) = query.lend(run).view.matching(self.filter.as_ref()).cursor(table) else { return false };
            let (mut shared, function) = (Func::Params::share(state, run, &mut Some(arena)), &self.function);
            cursor.for_each(
                rows,
                &mut inlined(
                    #[inline(always)]
                    move |data| {
                        if let Err(failure) = function.call(Func::Params::item(data, &mut shared)) {
                            error.get_or_insert(failure);
                        }
                    },
                ),
            );
        }
        true
    }
}

/// An attribute on a closure is allowed only in an argument.
#[inline(always)]
fn inlined<T, F: FnMut(T)>(closure: F) -> F {
    closure
}
