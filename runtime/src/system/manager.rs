//! Long-lived services that a runtime owns.

use super::context::Context;
use crate::base::SystemResult;
use std::any::Any;

/// A service that belongs to a [`Runtime`](crate::Runtime) rather than to one world, such as audio or a connection.
///
/// Systems take it as [`ManagerRef`](crate::ManagerRef) or [`ManagerMut`](crate::ManagerMut), and conflict over it
/// as over a singleton. Each hook runs for every manager, in the order they were added, before the next hook runs.
///
/// ```
/// # use heddle_ecs::{Context, Manager, Runtime, prelude::*};
/// struct Audio {
///     is_open: bool,
/// }
///
/// impl Manager for Audio {
///     fn started(&mut self, _: &mut Context<'_>) -> SystemResult {
///         self.is_open = true;
///         Ok(())
///     }
/// }
///
/// let mut runtime = Runtime::new(Schedule::new());
/// runtime.add_manager(Audio { is_open: false })?;
/// runtime.start_up()?;
/// assert!(runtime.manager::<Audio>().unwrap().is_open);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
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
