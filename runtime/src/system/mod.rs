//! The ways to write a system, and the values that systems take.

mod access;
#[allow(unsafe_code)]
mod body;
mod config;
mod context;
mod function;
mod gate;
mod group;
mod id;
mod manager;
pub(crate) mod param;
mod row;
#[allow(unsafe_code)]
mod run;
mod runnable;
mod structs;

pub(crate) use access::{DeclaredAccess, Key, TypeKey, WorldUse};
pub(crate) use body::{Body, CallPoint, HookPoint, Hooked, RowBody};
pub use config::{Anchor, IntoSystem, SystemConfig};
pub(crate) use config::{Code, Label, Source};
pub use context::Context;
pub use function::{Condition, SystemOutput};
pub(crate) use gate::{Gate, Gates};
pub use group::Group;
pub(crate) use group::GroupHook;
pub use id::SystemId;
pub use manager::Manager;
pub use row::{Each, RowFn, each};
pub(crate) use run::{Pass, Run, Setup, Stage};
pub(crate) use runnable::{Part, PerWorld, PerWorldState, Runnable, RunnableId, WorldIndex};
pub use structs::{SetupHook, System, SystemHook};
