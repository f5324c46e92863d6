//! What a system can take as an argument.

mod collected;
mod entities;
mod events;
#[allow(unsafe_code)]
mod params;
#[allow(unsafe_code)]
mod query;
mod rng;
#[allow(unsafe_code)]
mod row;
mod time;
mod values;

pub use collected::Collected;
pub use entities::Entities;
pub use events::{Events, Removed};
pub use params::{ReadOnlyParam, SystemParam};
pub(crate) use query::QueryState;
pub use rng::{Rng, UniformRange};
pub use row::RowParam;
pub use time::Time;
pub use values::{Local, ManagerMut, ManagerRef, NonSend, Provided, Res, ResMut};
