//! The order in which a propagation visits rows, kept from one call to the next.
//!
//! It is derived from the links and the matching rows, and is checked against both before each use. So it is no part
//! of a world's state. `query/ordering.rs` works it out.

use super::revision::Revision;
use heddle_storage::{Entity, RowId};
use parking_lot::Mutex;

/// A world keeps the orders of this many places in the program, those that it used last.
const MOST_ORDERS: usize = 16;

/// One entity's turn.
#[derive(Clone, Copy)]
pub(crate) struct RowVisit {
    pub(crate) row: RowId,
    /// [`RowId::NONE`] for a root.
    pub(crate) parent: RowId,
}

/// Visits, cut into *walks* that can go to different threads. In a walk, a visit's parent is an earlier visit of that
/// walk, or of an earlier round.
#[derive(Default)]
pub(crate) struct Walks {
    pub(crate) visits: Vec<RowVisit>,
    /// Where in `visits` each walk starts, rising.
    pub(crate) starts: Vec<usize>,
    /// The entities that are left for the next round to start from.
    pub(crate) unreached: Vec<Entity>,
}

/// Every matching row once, in rounds of walks.
#[derive(Default)]
pub(crate) struct VisitOrder {
    pub(crate) walks: Walks,
    /// Where in the visits each round ends. The first has the roots, each a walk of its own that `starts` leaves out.
    pub(crate) round_ends: Vec<usize>,
    /// The links that it was worked out from. It is `None` until the order is whole.
    pub(crate) revision: Option<Revision>,
    /// The rows that matched, as the first row and the length of each stretch, and their entities.
    pub(crate) stretches: Vec<(RowId, usize)>,
    pub(crate) entities: Vec<Entity>,
    /// Kept for its capacity.
    pub(crate) spare: Vec<Entity>,
}

/// Tells the places in a program apart. Two that share a key only take turns at working their order out.
pub(crate) type CallKey = (usize, usize);

/// The orders of one world, the one used last at the end.
#[derive(Default)]
pub(crate) struct VisitOrders(Mutex<Vec<(CallKey, VisitOrder)>>);

impl VisitOrders {
    /// The order that was last put back under `key`, or an empty one.
    pub(crate) fn take(&self, key: CallKey) -> VisitOrder {
        let mut orders = self.0.lock();
        match orders.iter().position(|(other, _)| *other == key) {
            Some(index) => orders.remove(index).1,
            None => VisitOrder::default(),
        }
    }

    pub(crate) fn put_back(&self, key: CallKey, order: VisitOrder) {
        let mut orders = self.0.lock();
        if orders.len() == MOST_ORDERS {
            orders.remove(0);
        }
        orders.push((key, order));
    }
}
