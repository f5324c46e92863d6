//! What operations leave for their caller: notes of the changes that something observes, and a caught panic.

use super::Store;
use crate::{ComponentId, Entity};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

type Payload = Box<dyn Any + Send>;

/// What happened to an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It got a component that it lacked.
    Added(ComponentId),
    /// A component got a new value.
    Replaced(ComponentId),
    /// It lost a component.
    Removed(ComponentId),
    /// It was spawned or despawned, or its mask or enabled flag changed.
    Standing,
}

/// One entry of the journal. The notes of one operation on one entity are adjacent, and in type-name order.
#[derive(Clone, Copy, Debug)]
pub struct Note {
    /// To whom it happened.
    pub entity: Entity,
    /// What happened.
    pub change: Change,
}

#[derive(Default)]
pub(crate) struct Journal {
    /// Set with any note or panic, so that a caller with nothing to collect tests one flag.
    pending: bool,
    pub(crate) notes: Vec<Note>,
    /// The mutex only makes the store `Sync`.
    panic: Mutex<Option<Payload>>,
}

impl Journal {
    pub(crate) fn note(&mut self, entity: Entity, change: Change) {
        self.notes.push(Note { entity, change });
        self.pending = true;
    }

    /// Runs user code, keeping its panic for later.
    #[inline]
    pub(crate) fn guard(&mut self, user_code: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(user_code)) {
            self.keep(payload);
        }
    }

    #[cold]
    fn keep(&mut self, payload: Payload) {
        self.pending = true;
        match self.panic.get_mut().unwrap_or_else(PoisonError::into_inner) {
            first @ None => *first = Some(payload),
            // A payload's destructor is user code too.
            Some(_) => std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload)))),
        }
    }
}

impl Store {
    /// Whether there are notes or a panic to collect.
    #[inline]
    pub fn is_unsettled(&self) -> bool {
        self.journal.pending
    }

    /// Replaces the contents of `notes` with the journal's, which is left empty.
    pub fn take_notes(&mut self, notes: &mut Vec<Note>) {
        notes.clear();
        std::mem::swap(notes, &mut self.journal.notes);
    }

    /// The first panic of a hook, destructor or iterator since the last call. Take the notes first.
    pub fn take_panic(&mut self) -> Option<Payload> {
        self.journal.pending = !self.journal.notes.is_empty();
        self.journal.panic.get_mut().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Change {
    /// The type concerned, if any.
    pub fn component(self) -> Option<ComponentId> {
        match self {
            Self::Added(id) | Self::Replaced(id) | Self::Removed(id) => Some(id),
            Self::Standing => None,
        }
    }
}
