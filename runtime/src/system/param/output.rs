//! The parameter through which the systems of a look-only pass give their results.

use super::borrow::borrow_type;
use super::{SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use std::any::Any;

borrow_type! {
    /// A system parameter that reads and writes the output of a [`Pass`](crate::Pass), such as a list of things to draw.
    Output(&mut T)
}

/// How a pass keeps its output. No runtime can hold this type, so an `Output` never reaches a manager.
pub(crate) struct PassOutput<T>(pub(crate) T);

impl<T: Any + Send + Sync> SealedParam for Output<'_, T> {}

impl<T: Any + Send + Sync> SystemParam for Output<'_, T> {
    type Item<'w> = Output<'w, T>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.write_output::<T>();
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<Output<'w, T>, Error> {
        let host = run.step().host;
        // SAFETY: the write is declared. Only a pass holds a `PassOutput`, and a pass runs on one world at a time.
        let output = host.id::<PassOutput<T>>().and_then(|id| unsafe { host.get_mut_unchecked(id) });
        match output {
            Some(PassOutput(output)) => Ok(Output(output)),
            None => {
                Err(Error::Lifecycle { action: "take an `Output`", reason: "only the systems of a `Pass` have one" })
            }
        }
    }
}
