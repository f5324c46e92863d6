//! Turns the scheduler's guarantees into borrows. This is the runtime's only module with `unsafe` in it, apart from
//! the command arena and the counting allocator.
//!
//! Three guarantees carry everything here:
//! 1. A system's parameters declare all that they touch ([`needs`]), and a system whose own parameters conflict is
//!    refused.
//! 2. The executor runs each job of a [`Segment`] once, and never beside a job that it conflicts with. Meanwhile the
//!    world is borrowed by the segment, so no entity, table or log changes.
//! 3. The ranges of a split loop are disjoint.

mod body;
mod buckets;
mod collect;
mod gate;
mod loops;
mod member;
mod needs;
mod params;
mod propagate;
mod query_params;
mod row_params;
mod run;
mod segment;
mod tile;
mod unit;

pub(crate) use body::{Body, CallPoint, Calls, HookPoint, Hooked, Outcome};
pub(crate) use buckets::{BUCKETS, absorb, absorb_buckets, bucket_of};
pub(crate) use collect::collect_in_place;
pub(crate) use gate::{Gate, Gates};
pub(crate) use loops::{Rows, split_rows, split_slice};
pub(crate) use needs::{Key, Needs, Reach};
pub use params::{ReadOnlyParam, SystemParam};
pub(crate) use propagate::propagate;
pub use row_params::RowParam;
pub(crate) use run::{Pass, Setup};
pub(crate) use segment::{Entry, Segment, run_alone};
pub use tile::Tiling;
pub(crate) use unit::{Binding, Part, Slot, Unit, UnitId};
