//! The commands that make and remove edges.

use super::{CommandBuffer, Commands, Target};
use crate::base::Error;
use crate::world::World;
use heddle_storage::Relation;

/// `$Done` is the result of a method that takes handles.
macro_rules! relation_commands {
    ($Recorder:ty, $Done:ty) => {
        impl $Recorder {
            /// Records [`World::relate`].
            #[inline]
            pub fn relate<R: Relation>(&mut self, source: impl Target, target: impl Target, data: R) -> $Done {
                self.call((source, target), move |world, (source, target)| world.relate(source, target, data))
            }

            /// Records [`World::unrelate`]. The data is dropped.
            #[inline]
            pub fn unrelate<R: Relation>(&mut self, source: impl Target, target: impl Target) -> $Done {
                self.call((source, target), |world, (source, target)| world.unrelate::<R>(source, target).map(drop))
            }

            /// Records [`World::unrelate_targets`].
            pub fn unrelate_targets<R: Relation>(&mut self, source: impl Target) -> $Done {
                self.call(source, World::unrelate_targets::<R>)
            }

            /// Records [`World::unrelate_sources`].
            pub fn unrelate_sources<R: Relation>(&mut self, target: impl Target) -> $Done {
                self.call(target, World::unrelate_sources::<R>)
            }
        }
    };
}

relation_commands!(Commands<'_>, ());
relation_commands!(CommandBuffer, Result<(), Error>);

impl Commands<'_> {
    /// Records [`relate`](Self::relate) for each source, target and data of `edges`.
    pub fn relate_batch<R: Relation>(&mut self, edges: impl IntoIterator<Item = (impl Target, impl Target, R)>) {
        for (source, target, data) in edges {
            self.relate(source, target, data);
        }
    }
}

impl CommandBuffer {
    /// Records [`relate`](Self::relate) for each source, target and data of `edges`, up to the first that is refused.
    pub fn relate_batch<R: Relation>(
        &mut self,
        edges: impl IntoIterator<Item = (impl Target, impl Target, R)>,
    ) -> Result<(), Error> {
        for (source, target, data) in edges {
            self.relate(source, target, data)?;
        }
        Ok(())
    }
}
