//! What every other folder builds on: errors, failures, identities, random numbers, type names and printable text.

mod debug;
mod error;
mod error_kind;
mod failure;
mod identity;
mod rng;
mod text;
mod type_name;

pub(crate) use debug::opaque_debug;
pub use error::Error;
pub use error_kind::ErrorKind;
pub(crate) use failure::{BoxError, Cause, Failures, WorldPlace, panic_message};
pub use failure::{Failure, SystemResult};
pub(crate) use heddle_storage::{FirstPanic, PanicPayload, discard};
pub(crate) use identity::Identity;
pub use identity::WorldId;
pub use rng::{Rng, UniformRange};
pub(crate) use text::printable;
pub(crate) use type_name::short;
