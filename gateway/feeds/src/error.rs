use std::{error::Error, fmt::Display, iter};

use gateway_store::StoreError;

use crate::Location;

#[derive(Debug, thiserror::Error)]
pub enum FeedError {
    #[error("{location} could not be read: {reason}")]
    Unreadable { location: String, reason: String },
    #[error("{location} is unusable: {reason}")]
    Unusable { location: String, reason: String },
    #[error("{}", with_causes(.0))]
    Store(StoreError),
}

impl FeedError {
    pub(crate) fn unreadable(location: &Location, reason: impl Display) -> Self {
        Self::Unreadable {
            location: location.to_string(),
            reason: reason.to_string(),
        }
    }

    pub(crate) fn unusable(location: &Location, reason: impl Display) -> Self {
        Self::Unusable {
            location: location.to_string(),
            reason: reason.to_string(),
        }
    }
}

impl From<StoreError> for FeedError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

/// The whole chain, as the outermost error rarely says what to fix.
pub(crate) fn with_causes(error: &(dyn Error + 'static)) -> String {
    let chain = iter::successors(Some(error), |&error| error.source());
    let mut texts: Vec<String> = chain.map(ToString::to_string).collect();
    texts.dedup_by(|cause, effect| effect.ends_with(cause.as_str()));
    texts.join(": ")
}
