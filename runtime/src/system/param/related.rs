//! The parameters that read and write the edges of a relation.
//!
//! No edge comes or goes while systems run, so what they claim is the edges' data.

use super::row::{SharedParam, shared_in_rows};
use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::{AccessKey, DeclaredAccess, TypeKey};
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::world::tables::relations::{Related, RelatedMut};
use heddle_scheduler::Mode;
use heddle_storage::Relation;

impl<R: Relation> SealedParam for Related<'_, R> {}
impl<R: Relation> ReadOnlyParam for Related<'_, R> {}

impl<R: Relation> SystemParam for Related<'_, R> {
    type Item<'w> = Related<'w, R>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.claim_in_world(AccessKey::Relation(TypeKey::of::<R>()), Mode::Read);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut (),
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<Related<'w, R>, Error> {
        // SAFETY: the caller promises that nothing conflicting runs.
        unsafe { Self::fetch_shared(state, run) }
    }
}

impl<R: Relation> SharedParam for Related<'_, R> {
    #[inline]
    unsafe fn fetch_shared<'w>(_: &'w (), run: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
        // SAFETY: the read of this relation's data is declared, and no other relation's is reached.
        Ok(Related::new(unsafe { run.world().relations() }))
    }

    #[inline(always)]
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
        *shared
    }
}

shared_in_rows!([R: Relation] Related<'_, R>);

impl<R: Relation> SealedParam for RelatedMut<'_, R> {}

impl<R: Relation> SystemParam for RelatedMut<'_, R> {
    type Item<'w> = RelatedMut<'w, R>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.claim_in_world(AccessKey::Relation(TypeKey::of::<R>()), Mode::Write);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<RelatedMut<'w, R>, Error> {
        // SAFETY: the write of this relation's data is declared, so nothing else reads or writes it for `'w`.
        Ok(unsafe { RelatedMut::new(run.world().relations(), Some(run.step().parallel)) })
    }
}
