use std::{error::Error, io, iter};

use gateway_store::StoreError;
use tokio::task::JoinError;

use crate::Location;

/// Why a sync failed.
#[derive(Debug, thiserror::Error)]
pub enum FeedError {
    #[error("{location} could not be read")]
    Unreadable { location: String, source: io::Error },
    #[error("{location} is unusable")]
    Unusable {
        location: String,
        source: ContentError,
    },
    #[error("{}; its fallback failed too", first.with_causes())]
    FallbackFailed {
        first: Box<FeedError>,
        source: Box<FeedError>,
    },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What is wrong with a file that was downloaded.
#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    #[error("it is not the catalogue's JSON")]
    Json(#[from] serde_json::Error),
    #[error("it is not a complete zip archive")]
    Zip(#[source] rawzip::Error),
    #[error("it is cut off or damaged")]
    Damaged(#[from] io::Error),
    #[error("reading it crashed")]
    Crashed(#[from] JoinError),
    /// It fails one of our own checks, so there is no further cause.
    #[error("{0}")]
    Invalid(String),
}

impl FeedError {
    pub(crate) fn unreadable(location: &Location, source: io::Error) -> Self {
        let location = location.to_string();
        Self::Unreadable { location, source }
    }

    pub(crate) fn unusable(location: &Location, source: impl Into<ContentError>) -> Self {
        let (location, source) = (location.to_string(), source.into());
        Self::Unusable { location, source }
    }

    /// The message and all its causes on one line. The outermost error rarely says what to fix.
    pub fn with_causes(&self) -> String {
        let chain = iter::successors(Some(self as &dyn Error), |&error| error.source());
        let mut texts: Vec<String> = chain.map(ToString::to_string).collect();
        texts.dedup_by(|cause, effect| effect.ends_with(cause.as_str()));
        texts.join(": ")
    }
}

impl From<String> for ContentError {
    fn from(reason: String) -> Self {
        Self::Invalid(reason)
    }
}

impl From<&str> for ContentError {
    fn from(reason: &str) -> Self {
        Self::Invalid(reason.to_owned())
    }
}
