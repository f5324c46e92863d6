//! The parameters of ordinary systems: what each declares, and how it is lent.

use super::Collected;
use super::entities::Entities;
use super::events::{Events, Removed};
use super::rng::Rng;
use super::time::Time;
use super::values::{Local, ManagerMut, ManagerRef, NonSend, Provided, Res, ResMut};
use crate::base::Error;
use crate::parallel::Parallel;
use crate::system::{DeclaredAccess, Key, Manager, Run, Setup, TypeKey, WorldUse};
use crate::world::changes::collector::{Collector, Contents, Watched};
use crate::world::changes::events::Position;
use crate::world::commands::{Arena, Commands, Inbox};
use crate::world::{ThreadBound, World, missing};
use heddle_scheduler::{Affinity, Mode};
use heddle_storage::{Component, ComponentId, ComponentType, Packed, PackedMut, PresenceFilter, SingletonId, Store};
use std::any::Any;
use std::marker::PhantomData;

pub trait Sealed {}

/// What a system can take as an argument.
///
/// | Parameter | Gives |
/// |---|---|
/// | [`Query`](crate::Query), [`InTurn`](crate::InTurn), [`Packed`], [`PackedMut`] | Components |
/// | [`Res`], [`ResMut`], [`NonSend`], or an `Option` of one | A singleton |
/// | [`Commands`] | Structural changes, at the group's end |
/// | [`Inbox`] | Where background work submits its results |
/// | [`Entities`] | Liveness, names and links |
/// | [`Events`], [`Removed`], [`Collected`] | What happened since the last run |
/// | [`Time`], [`Rng`], [`Parallel`], [`Local`] | The tick, random numbers, threads, its own state |
/// | [`Provided`], [`ManagerRef`], [`ManagerMut`] | What a [`Runtime`](crate::Runtime) holds |
/// | `&mut World` | Everything; the system runs alone |
///
/// A tuple of parameters is a parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    note = "components come in a `Query<..>`, and singletons in `Res<..>` or `ResMut<..>`"
)]
pub trait SystemParam: Sealed {
    /// This parameter, borrowing for `'w`.
    type Item<'w>;

    /// What it keeps between runs, for one world.
    #[doc(hidden)]
    type State: Send + 'static;

    #[doc(hidden)]
    fn declare(needs: &mut DeclaredAccess);

    #[doc(hidden)]
    fn init(setup: &mut Setup<'_>) -> Self::State;

    /// # Safety
    /// `state` was made for the run's world, the system's needs passed their check, and for `'w` nothing runs that
    /// conflicts with them.
    #[doc(hidden)]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        run: Run<'w>,
        arena: &mut Option<&'w mut Arena>,
    ) -> Result<Self::Item<'w>, Error>;

    /// How many entities its queries match, if it has any.
    ///
    /// # Safety
    /// As `fetch`.
    #[doc(hidden)]
    unsafe fn matched(_: &mut Self::State, _: Run<'_>) -> Option<usize> {
        None
    }
}

/// A [`SystemParam`] that changes nothing in the world, as a run condition needs.
#[diagnostic::on_unimplemented(message = "`{Self}` can change the world, which a run condition may not")]
pub trait ReadOnlyParam: SystemParam {}

/// A parameter that only reads and leaves its state alone, so that many threads can fetch it at once.
pub(crate) trait SharedParam: SystemParam {
    /// # Safety
    /// As [`SystemParam::fetch`].
    unsafe fn fetch_shared<'w>(state: &Self::State, run: Run<'w>) -> Result<Self::Item<'w>, Error>;
}

/// Implements [`SystemParam`]. The last block runs under the contract of `fetch`.
macro_rules! param {
    (
        $(#[$read_only:ident])? [$($generics:tt)*] $Param:ty => $Item:ty;
        |$needs:pat_param| $declare:expr;
        $State:ty: |$setup:pat_param| $init:expr;
        |$state:pat_param, $run:pat_param, $arena:pat_param| $fetch:expr
    ) => {
        impl<$($generics)*> Sealed for $Param {}
        param!(@$($read_only)? [$($generics)*] $Param);

        impl<$($generics)*> SystemParam for $Param {
            type Item<'w> = $Item;
            type State = $State;

            fn declare($needs: &mut DeclaredAccess) {
                $declare;
            }

            fn init($setup: &mut Setup<'_>) -> $State {
                $init
            }

            #[inline]
            unsafe fn fetch<'w>($state: &'w mut $State, $run: Run<'w>, $arena: &mut Option<&'w mut Arena>) -> Result<$Item, Error> {
                $fetch
            }
        }
    };
    (
        #[shared] [$($generics:tt)*] $Param:ty => $Item:ty;
        |$needs:pat_param| $declare:expr;
        $State:ty: |$setup:pat_param| $init:expr;
        |$state:pat_param, $run:pat_param| $fetch:expr
    ) => {
        impl<$($generics)*> SharedParam for $Param {
            #[inline]
            unsafe fn fetch_shared<'w>($state: &$State, $run: Run<'w>) -> Result<Self::Item<'w>, Error> {
                $fetch
            }
        }

        param! {
            #[read_only] [$($generics)*] $Param => $Item;
            |$needs| $declare;
            $State: |$setup| $init;
            // SAFETY: the caller's guarantee.
            |state, run, _| unsafe { Self::fetch_shared(state, run) }
        }
    };
    (@read_only [$($generics:tt)*] $Param:ty) => { impl<$($generics)*> ReadOnlyParam for $Param {} };
    (@ [$($generics:tt)*] $Param:ty) => {};
}

fn claim_in_world(needs: &mut DeclaredAccess, key: Key, mode: Mode) {
    needs.reach(WorldUse::Shared);
    needs.claim(key, mode);
}

fn claim_manager<M: Any>(needs: &mut DeclaredAccess, mode: Mode) {
    needs.managers.push(TypeKey::of::<M>());
    needs.claim(Key::Manager(TypeKey::of::<M>()), mode);
}

fn not_provided<T>() -> Error {
    Error::not_provided::<T>("a system")
}

param! {
    #[shared] [T: Any + Send + Sync] Res<'_, T> => Res<'w, T>;
    |needs| claim_in_world(needs, Key::Singleton(TypeKey::of::<T>()), Mode::Read);
    SingletonId: |setup| setup.parts().0.store.singletons.register::<T>();
    // SAFETY: the read is declared.
    |&id, run| unsafe { run.world() }.store.singletons.get_at(id).map(Res).ok_or_else(missing::<T>)
}

param! {
    [T: Any + Send + Sync] ResMut<'_, T> => ResMut<'w, T>;
    |needs| claim_in_world(needs, Key::Singleton(TypeKey::of::<T>()), Mode::Write);
    SingletonId: |setup| setup.parts().0.store.singletons.register::<T>();
    // SAFETY: the write is declared, so nothing else uses the value.
    |&mut id, run, _| unsafe { run.world().store.singletons.get_mut_unchecked(id) }.map(ResMut).ok_or_else(missing::<T>)
}

param! {
    [T: Any] NonSend<'_, T> => NonSend<'w, T>;
    |needs| {
        needs.affinity = Affinity::Owner;
        claim_in_world(needs, Key::Singleton(TypeKey::of::<T>()), Mode::Write);
    };
    SingletonId: |setup| setup.parts().0.store.singletons.register::<ThreadBound<T>>();
    // SAFETY: the write is declared, so nothing else uses the value.
    |&mut id, run, _| ThreadBound::get_mut(unsafe { run.world().store.singletons.get_mut_unchecked(id) }).map(NonSend)
}

param! {
    #[shared] [T: Any + Send + Sync] Option<Res<'_, T>> => Option<Res<'w, T>>;
    |needs| Res::<T>::declare(needs);
    SingletonId: |setup| Res::<T>::init(setup);
    // SAFETY: the same needs are declared.
    |id, run| Ok(unsafe { Res::fetch_shared(id, run) }.ok())
}

macro_rules! optional_param {
    ([$($generics:tt)*] $Param:ident) => {
        param! {
            [$($generics)*] Option<$Param<'_, T>> => Option<$Param<'w, T>>;
            |needs| $Param::<T>::declare(needs);
            SingletonId: |setup| $Param::<T>::init(setup);
            // SAFETY: the same needs are declared.
            |state, run, arena| match unsafe { $Param::<T>::fetch(state, run, arena) } {
                Err(Error::MissingSingleton { .. }) => Ok(None),
                result => result.map(Some),
            }
        }
    };
}

optional_param!([T: Any + Send + Sync] ResMut);
optional_param!([T: Any] NonSend);

param! {
    #[shared] [T: Any + Send + Sync] Provided<'_, T> => Provided<'w, T>;
    |needs| needs.provided.push(TypeKey::of::<T>());
    (): |_| {};
    |(), run| run.stage.pass.host.provided().map(Provided).ok_or_else(not_provided::<T>)
}

param! {
    #[shared] [M: Manager] ManagerRef<'_, M> => ManagerRef<'w, M>;
    |needs| claim_manager::<M>(needs, Mode::Read);
    (): |_| {};
    |(), run| run.stage.pass.host.get().map(ManagerRef).ok_or_else(not_provided::<M>)
}

param! {
    [M: Manager] ManagerMut<'_, M> => ManagerMut<'w, M>;
    |needs| claim_manager::<M>(needs, Mode::Write);
    (): |_| {};
    |_, run, _| {
        let host = run.stage.pass.host;
        // SAFETY: the write is declared, and the schedule that owns the host is borrowed for the tick.
        host.id::<M>().and_then(|id| unsafe { host.get_mut_unchecked(id) }).map(ManagerMut).ok_or_else(not_provided::<M>)
    }
}

param! {
    #[read_only] [T: Default + Send + 'static] Local<'_, T> => Local<'w, T>;
    |_| {};
    // Made on first use, where a panic in `default` is caught as the system's.
    Option<T>: |_| None;
    |value, _, _| Ok(Local(value.get_or_insert_with(T::default)))
}

param! {
    #[shared] [] Time => Time;
    |_| {};
    (): |_| {};
    |(), run| Ok(run.stage.pass.time)
}

param! {
    #[read_only] [] Parallel => Parallel;
    |_| {};
    (): |_| {};
    |_, run, _| Ok(run.stage.pass.parallel.clone())
}

param! {
    #[shared] [] Rng => Rng;
    |needs| {
        needs.reach(WorldUse::Outside);
        if std::mem::replace(&mut needs.draws, true) {
            needs.refuse("Rng", "both would give the same numbers, so ask for it once");
        }
    };
    (): |_| {};
    |(), run| Ok(run.rng())
}

param! {
    [] Commands<'_> => Commands<'w>;
    |needs| {
        needs.reach(WorldUse::Outside);
        if std::mem::replace(&mut needs.records, true) {
            needs.refuse("Commands", "ask for it once");
        }
    };
    (): |_| {};
    |_, _, arena| Ok(Commands { arena: arena.take().expect("a system asks for commands once") })
}

param! {
    [] Inbox => Inbox;
    |needs| needs.reach(WorldUse::Outside);
    Inbox: |setup| setup.parts().0.inbox();
    |inbox, _, _| Ok(inbox.clone())
}

param! {
    [] &mut World => &'w mut World;
    |needs| needs.reach(WorldUse::Whole);
    (): |_| {};
    // SAFETY: such a system runs alone, and its check refuses any other borrow of the world.
    |_, run, _| Ok(unsafe { run.world_mut() })
}

param! {
    #[shared] [] Entities<'_> => Entities<'w>;
    |needs| needs.reach(WorldUse::Shared);
    (): |_| {};
    // SAFETY: `Entities` reads only the world's structure, which no running system changes.
    |(), run| Ok(Entities(unsafe { run.world() }))
}

param! {
    #[shared] [T: Component] Packed<'_, T> => Packed<'w, T>;
    |needs| claim_in_world(needs, Key::Component(ComponentType::of::<T>()), Mode::Read);
    (): |_| {};
    // SAFETY: a read of every `T` is declared.
    |(), run| Ok(unsafe { run.world() }.packed())
}

param! {
    [T: Component] PackedMut<'_, T> => PackedMut<'w, T>;
    |needs| claim_in_world(needs, Key::Component(ComponentType::of::<T>()), Mode::Write);
    (): |_| {};
    // SAFETY: a write of every `T` is declared.
    |_, run, _| Ok(unsafe { run.world().store.packed_unchecked(run.window.now) })
}

param! {
    #[read_only] [E: Any + Send + Sync] Events<'_, E> => Events<'w, E>;
    |needs| needs.reach(WorldUse::Shared);
    Position: |setup| {
        let (world, binding) = setup.parts();
        binding.keep_position(world.bus.open::<E>().log.add_reader())
    };
    // SAFETY: no running system changes a log.
    |position, run, _| Ok(Events::new(&unsafe { run.world() }.bus.channel().expect("channels stay open").log, position))
}

param! {
    #[read_only] [T: Component] Removed<'_, T> => Removed<'w, T>;
    |needs| needs.reach(WorldUse::Shared);
    (ComponentId, Position): |setup| {
        let (world, binding) = setup.parts();
        let (id, channel) = world.component_channel(ComponentType::of::<T>());
        (id, binding.keep_position(channel.removals.add_reader()))
    };
    // SAFETY: no running system changes a log.
    |(id, position), run, _| Ok(Removed(Events::new(&unsafe { run.world() }.bus.components[id].removals, position), PhantomData))
}

param! {
    #[read_only] [F: PresenceFilter] Collected<'_, F> => Collected<'w, F>;
    |needs| {
        needs.reach(WorldUse::Shared);
        // Only marks are read, and those are atomic, so the system's own writes are no conflict.
        match needs.next_collector(Store::narrow::<F>).watched() {
            Watched::All => needs.watches_all = true,
            Watched::Types(types) => needs.watched.extend(types),
        }
    };
    Collector: |setup| {
        let options = setup.collectors[setup.binding.collectors.len()].clone();
        let (world, binding) = setup.parts();
        let collector = world.add_collector(options, |collection| Contents::OfSystem(collection.into()));
        binding.collectors.push(collector.clone());
        collector
    };
    // SAFETY: the collector reads the world's structure, and the marks that it declared.
    |collector, run, _| { let world = unsafe { run.world() }; let (collection, watched) = collector.lend(&world.collectors); Ok(Collected { collection, watched, store: &world.store, now: run.window.now, filter: PhantomData }) }
}

macro_rules! tuple_param {
    ($($P:ident $p:ident),*) => {
        impl<$($P: SystemParam),*> Sealed for ($($P,)*) {}
        impl<$($P: ReadOnlyParam),*> ReadOnlyParam for ($($P,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($P: SystemParam),*> SystemParam for ($($P,)*) {
            type Item<'w> = ($($P::Item<'w>,)*);
            type State = ($($P::State,)*);

            fn declare(needs: &mut DeclaredAccess) {
                $($P::declare(needs);)*
            }

            fn init(setup: &mut Setup<'_>) -> Self::State {
                ($($P::init(setup),)*)
            }

            #[inline]
            unsafe fn fetch<'w>(($($p,)*): &'w mut Self::State, run: Run<'w>, arena: &mut Option<&'w mut Arena>) -> Result<Self::Item<'w>, Error> {
                // SAFETY: the caller's guarantee covers each part.
                Ok(unsafe { ($($P::fetch($p, run, arena)?,)*) })
            }

            unsafe fn matched(($($p,)*): &mut Self::State, run: Run<'_>) -> Option<usize> {
                // SAFETY: the caller's guarantee covers each part.
                unsafe { [None, $($P::matched($p, run)),*] }.into_iter().flatten().reduce(|a: usize, b| a + b)
            }
        }
    };
}

heddle_storage::for_tuples!(tuple_param);
