//! The parameters that read and write the edges of a relation.
//!
//! No edge comes or goes while systems run, so what they claim is the edges' data.

use super::row::{SealedRowParam, SharedParam, shared_in_rows};
use super::{ReadOnlyParam, RowParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::{AccessKey, DeclaredAccess, TypeKey};
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::world::tables::relations::{EdgesMut, Related, RelatedMut};
use heddle_scheduler::Mode;
use heddle_storage::{Entity, QueryData, Relation};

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
        Ok(Related::for_system(unsafe { run.world().relations() }))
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

impl<R: Relation> SealedRowParam for EdgesMut<'_, R> {}

impl<R: Relation> RowParam for EdgesMut<'_, R> {
    type Item<'a> = EdgesMut<'a, R>;
    type Data = Entity;
    type State = ();
    type Shared<'w> = RelatedMut<'w, R>;

    fn declare(access: &mut DeclaredAccess) {
        access.write_in_own_row(AccessKey::Relation(TypeKey::of::<R>()));
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn share<'w>(_: &'w (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> RelatedMut<'w, R> {
        // SAFETY: the write is declared, so only this system's tile reaches the data. Each batch reaches only the edges
        // that were made from its own rows, through `item`, and no other thread has those rows meanwhile.
        unsafe { RelatedMut::new(run.world().relations(), None) }
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(entity: <Entity as QueryData>::Item<'w>, edges: &'a mut Self::Shared<'w>) -> EdgesMut<'a, R> {
        edges.own_edges(entity)
    }
}
