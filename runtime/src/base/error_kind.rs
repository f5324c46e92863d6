//! Errors without their details, so that they can be compared.

use super::error::Error;

/// Defines [`ErrorKind`] and [`Error::kind`]. The match has no wildcard, so a new variant cannot be forgotten.
macro_rules! error_kinds {
    ($($Variant:ident,)*) => {
        /// Which variant an [`Error`] is. Unlike the error, it is `Copy` and can be compared.
        ///
        /// ```
        /// use heddle_ecs::{ErrorKind, World};
        ///
        /// assert_eq!(World::new().find("hero").map_err(|error| error.kind()), Err(ErrorKind::UnknownName));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $(
                #[doc = concat!("See [`Error::", stringify!($Variant), "`].")]
                $Variant,
            )*
        }

        impl Error {
            /// Which variant this is.
            pub fn kind(&self) -> ErrorKind {
                match self {
                    $(Self::$Variant { .. } => ErrorKind::$Variant,)*
                }
            }
        }
    };
}

error_kinds! {
    NotAlive,
    MissingComponent,
    NoMatch,
    NotSingle,
    RepeatedEntity,
    DuplicateType,
    Required,
    WorldFull,
    InvalidSpace,
    DuplicateName,
    UnknownName,
    HierarchyCycle,
    RelationCycle,
    WrongWorld,
    WrongType,
    WrongOwner,
    MissingSingleton,
    WrongThread,
    ShutDown,
    EventChain,
    InvalidDeferred,
    Command,
    DuplicateKey,
    TickPassed,
    AccessConflict,
    InvalidSystem,
    NotProvided,
    AlreadyProvided,
    OrderCycle,
    ForeignLabel,
    UnknownSystem,
    UnknownWorld,
    WrongNode,
    IndexPastEnd,
    CopyPanicked,
    Lifecycle,
    InvalidDelta,
    Threads,
    Systems,
}
