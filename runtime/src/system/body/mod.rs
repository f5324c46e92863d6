//! A system's code with its types erased. It is either called once a run, or once for each row.

mod call;
mod isolated_rows;
mod rows;

pub(crate) use call::{CallBody, CallFailure, CallPoint, Callable, HookPoint, Hooked, Verdict};
pub(crate) use rows::{RowBatch, RowBody};

use super::access::DeclaredAccess;
use super::per_world::{ParamState, Setup};
use super::row::RowFn;
use super::run::SystemRun;
use heddle_storage::{Filter, QueryFilter};

/// How far a system's code can be run on several worlds at once, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CodeSharing {
    /// It holds something that another system could share, so the worlds must take turns for its whole segment.
    WorldsInTurn,
    /// It needs `&mut` to its code, so it meets the worlds in order while other systems work on other worlds.
    OneWorldAtATime,
    /// Any number of threads may call it at once.
    AnyNumber,
}

/// What the two kinds of system have in common: their parameters.
pub(crate) trait HasParams: Send {
    fn declare(&self, access: &mut DeclaredAccess);

    fn init(&self, setup: &mut Setup<'_>) -> ParamState;

    fn sharing(&self) -> CodeSharing;

    /// How many entities its queries match, if it has any.
    ///
    /// # Safety
    /// `state` was made for the run's world, and nothing that conflicts with the system runs meanwhile.
    unsafe fn matched(&self, state: &mut ParamState, run: SystemRun<'_>) -> Option<usize>;
}

pub(crate) enum SystemBody {
    Call(Box<dyn CallBody>),
    Rows(Box<dyn RowBody>),
}

impl SystemBody {
    pub(super) fn calling<C: Callable>(code: C) -> Self {
        Self::Call(Box::new(call::Called::new(code)))
    }

    pub(super) fn rows<Func: RowFn<M>, M: 'static, F: QueryFilter>(function: Func, filter: Option<Filter>) -> Self {
        Self::Rows(Box::new(rows::RowSystem::<Func, M, F>::new(function, filter)))
    }

    /// Has each row of a row system fail alone.
    pub(super) fn with_isolated_rows(self) -> Self {
        match self {
            Self::Rows(body) => Self::Rows(Box::new(isolated_rows::IsolatedRows(body))),
            call => call,
        }
    }

    pub(crate) fn params(&self) -> &dyn HasParams {
        match self {
            Self::Call(body) => &**body,
            Self::Rows(body) => &**body,
        }
    }

    #[inline]
    pub(crate) fn as_rows(&self) -> Option<&dyn RowBody> {
        match self {
            Self::Call(_) => None,
            Self::Rows(body) => Some(&**body),
        }
    }

    pub(super) fn instance(&self) -> Option<&dyn Hooked> {
        match self {
            Self::Call(body) => body.instance(),
            Self::Rows(_) => None,
        }
    }

    pub(super) fn instance_mut(&mut self) -> Option<&mut dyn Hooked> {
        match self {
            Self::Call(body) => body.instance_mut(),
            Self::Rows(_) => None,
        }
    }
}
