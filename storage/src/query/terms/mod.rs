//! The terms that a query's data is made of.

mod entity;
mod has;
mod option;
mod reference;
mod tracked;
mod tuple;

pub use has::Has;
pub use tracked::Mut;
