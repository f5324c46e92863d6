//! The ways to write a system, and the values that systems take.

mod config;
mod context;
mod entities;
mod function;
mod group;
mod id;
mod manager;
mod rng;
mod row;
mod structs;
mod time;
mod values;

pub use config::{Anchor, IntoSystem, SystemConfig};
pub(crate) use config::{Code, Label, Source};
pub use context::Context;
pub use entities::Entities;
pub use function::{Condition, SystemOutput, SystemResult};
pub use group::Group;
pub(crate) use group::GroupHook;
pub use id::SystemId;
pub use manager::Manager;
pub use rng::{Rng, UniformRange};
pub use row::{Each, RowFn, each};
pub use structs::{SetupHook, System, SystemHook};
pub use time::Time;
pub use values::{Local, ManagerMut, ManagerRef, NonSend, Provided, Res, ResMut};
