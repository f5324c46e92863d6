//! Lets one system hold queries that conflict.

use super::Query;
use heddle_storage::{QueryData, QueryFilter};

/// A system parameter that holds two to four queries, which may conflict, and lends one at a time.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # use heddle_ecs::InTurn;
/// # struct Pos(f32);
/// # struct Leader;
/// # impl Component for Pos {}
/// # impl Component for Leader {}
/// fn gather(mut queries: InTurn<(Query<&Pos, With<Leader>>, Query<&mut Pos>)>) {
///     let Some(meeting) = queries.first().iter().next().map(|pos| pos.0) else { return };
///     queries.second().for_each(|pos| pos.0 = meeting);
/// }
/// # Schedule::new().add(gather).unwrap();
/// ```
pub struct InTurn<Q>(pub(crate) Q);

macro_rules! turns {
    ($($D:ident $F:ident $method:ident $index:tt),*) => {
        impl<$($D: QueryData, $F: QueryFilter),*> InTurn<($(Query<'_, $D, $F>,)*)> {
            $(
                #[doc = concat!("The ", stringify!($method), " query.")]
                pub fn $method(&mut self) -> Query<'_, $D, $F> {
                    self.0.$index.reborrow()
                }
            )*
        }
    };
}

turns!(D0 F0 first 0, D1 F1 second 1);
turns!(D0 F0 first 0, D1 F1 second 1, D2 F2 third 2);
turns!(D0 F0 first 0, D1 F1 second 1, D2 F2 third 2, D3 F3 fourth 3);

crate::base::opaque_debug!([Q] InTurn<Q>);
