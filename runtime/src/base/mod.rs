//! What every other folder builds on: errors, failures, identities, type names and printable text.

mod debug;
mod error;
mod failure;
mod identity;
mod text;
mod type_name;

pub(crate) use debug::opaque_debug;
pub use error::Error;
pub(crate) use failure::{BoxError, Cause, Failures, FirstPanic, Payload, discard, panic_message};
pub use failure::{Failure, SystemResult};
pub(crate) use identity::Identity;
pub(crate) use text::printable;
pub(crate) use type_name::short;
