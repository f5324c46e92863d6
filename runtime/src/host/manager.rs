//! Long-lived services that a runtime owns.

use crate::{Context, SystemResult};
use heddle_storage::Singletons;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// A service that belongs to a [`Runtime`](crate::Runtime) rather than to one world, such as audio or a connection.
///
/// Systems take it as [`ManagerRef`](crate::ManagerRef) or [`ManagerMut`](crate::ManagerMut), and conflict over it
/// as over a singleton. Each hook runs for every manager, in the order they were added, before the next hook runs.
#[allow(unused_variables)]
pub trait Manager: Any + Send + Sync {
    /// Runs at startup, after the [build hooks](crate::Stage::Build).
    fn created(&mut self, context: &mut Context<'_>) -> SystemResult {
        Ok(())
    }

    /// Runs at startup, once every manager is created.
    fn started(&mut self, context: &mut Context<'_>) -> SystemResult {
        Ok(())
    }

    /// Runs at shutdown, once systems and entities are gone.
    fn ended(&mut self, context: &mut Context<'_>) -> SystemResult {
        Ok(())
    }

    /// Runs at shutdown, once every manager has ended.
    fn destroyed(&mut self, context: &mut Context<'_>) -> SystemResult {
        Ok(())
    }
}

pub(super) type ManagerHook = fn(&mut dyn Manager, &mut Context<'_>) -> SystemResult;

/// Runs `hook` on the manager `M`, which leaves the host meanwhile so that the context can lend the others.
pub(super) fn call<M: Manager>(hook: ManagerHook, context: &mut Context<'_>) -> SystemResult {
    let Some(mut manager) = Singletons::remove::<M>(context.host) else { return Ok(()) };
    let result = catch_unwind(AssertUnwindSafe(|| hook(&mut manager, context)));
    context.host.set(manager);
    result.unwrap_or_else(|payload| resume_unwind(payload))
}
