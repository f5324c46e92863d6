//! Tells a use of a type that the user declined from one that they forgot.

/// What the user said of one use of a type, such as hashing it.
#[derive(Clone, Default)]
pub(super) enum Choice<T> {
    #[default]
    Unsaid,
    Declined,
    By(T),
}

impl<T> Choice<T> {
    /// `None` if the user said nothing.
    pub(super) fn is_wanted(&self) -> Option<bool> {
        match self {
            Self::Unsaid => None,
            Self::Declined => Some(false),
            Self::By(_) => Some(true),
        }
    }
}
