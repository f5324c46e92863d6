//! What operations leave for their caller: notes of the changes that something observes, and a caught panic.

use super::Store;
use crate::{ComponentId, Entity, FirstPanic, PanicPayload};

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
    notes: Vec<Note>,
    panic: FirstPanic,
}

impl Journal {
    pub(crate) fn note(&mut self, entity: Entity, change: Change) {
        self.notes.push(Note { entity, change });
        self.pending = true;
    }

    /// Runs user code and returns its result, or keeps its panic for the caller to collect and returns `None`.
    #[inline]
    pub(crate) fn catch<R>(&mut self, user_code: impl FnOnce() -> R) -> Option<R> {
        let result = self.panic.catch(user_code);
        if result.is_none() {
            self.pending = true;
        }
        result
    }

    /// Runs user code that has no result, keeping its panic for the caller to collect.
    #[inline]
    pub(crate) fn guard(&mut self, user_code: impl FnOnce()) {
        self.catch(user_code);
    }

    /// Keeps a panic that was caught elsewhere for the caller to collect.
    pub(super) fn keep_panic(&mut self, payload: PanicPayload) {
        self.panic.keep(payload);
        self.pending = true;
    }

    pub(super) fn set_pending(&mut self) {
        self.pending = true;
    }

    pub(super) fn shrink(&mut self) {
        self.notes.shrink_to_fit();
    }
}

impl Store {
    /// Whether there are notes or a panic to collect.
    #[inline]
    pub fn is_unsettled(&self) -> bool {
        self.journal.pending
    }

    /// Makes [`is_unsettled`](Self::is_unsettled) true, for a caller that has queued events of its own.
    pub fn unsettle(&mut self) {
        self.journal.set_pending();
    }

    /// Runs user code for the caller, and keeps its panic as that of a hook is kept.
    #[inline]
    pub fn guard(&mut self, user_code: impl FnOnce()) {
        self.journal.guard(user_code);
    }

    /// Replaces the contents of `notes` with the journal's, which is left empty.
    pub fn take_notes(&mut self, notes: &mut Vec<Note>) {
        notes.clear();
        std::mem::swap(notes, &mut self.journal.notes);
    }

    /// The first panic of a hook, destructor or iterator since the last call. Take the notes first.
    pub fn take_panic(&mut self) -> Option<PanicPayload> {
        self.journal.pending = !self.journal.notes.is_empty();
        self.journal.panic.take()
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
