//! The terms that a query's data is made of.

mod composite;
mod entity;
mod has;
mod option;
mod reference;
mod tracked;
mod tuple;

pub use composite::{FromFields, QueryFields};
pub use has::Has;
pub use tracked::Mut;
