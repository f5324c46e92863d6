//! The ways to write a system, what a system declares, and what it is lent while it runs.
//!
//! The `unsafe` code here turns the scheduler's guarantees into borrows. It rests on two things:
//! 1. A system's parameters declare all that they touch, and a system whose own parameters conflict is refused.
//! 2. A system never runs beside one that it conflicts with, and meanwhile no entity, table or log changes.

mod access;
#[allow(unsafe_code)]
mod body;
mod config;
mod context;
mod function;
mod gate;
mod group;
mod hints;
mod id;
mod manager;
#[allow(unsafe_code)]
pub(crate) mod param;
#[allow(unsafe_code)]
mod per_world;
mod rate;
mod row;
#[allow(unsafe_code)]
mod run;
mod runnable;
mod several;
#[allow(unsafe_code)]
mod shared_world;
mod structs;

pub(crate) use access::{AccessKey, DeclaredAccess, ReadLog, RowAccess, TypeKey, WorldUse};
pub(crate) use body::{CallFailure, CallPoint, CodeSharing, HookPoint, Hooked, RowBatch, RowBody, SystemBody};
pub use config::{Anchor, IntoSystem, SystemConfig};
pub(crate) use config::{Code, Label, SystemOrGroup};
pub use context::Context;
pub use function::{Condition, SystemOutput};
pub(crate) use gate::{Gate, Gates};
pub use group::Group;
pub(crate) use group::GroupHook;
pub use hints::BareRowFunction;
pub use id::SystemId;
pub use manager::Manager;
pub(crate) use per_world::{ParamState, PerWorldState};
pub(crate) use rate::Pace;
pub use rate::Rate;
pub use row::{Each, RowFn, each};
pub(crate) use run::{ReservedStamps, ScheduleTick, StepContext, StepNumber, SystemRun, WorldLoan};
pub(crate) use runnable::{Participation, Runnable, RunnableId, Runnables};
pub use several::IntoSystems;
pub use structs::{SetupHook, System, SystemHook};
