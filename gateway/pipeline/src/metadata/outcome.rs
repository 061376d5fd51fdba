//! What the memo of replies holds.

use std::{sync::Arc, time::Duration};

use gateway_model::Finding;
use gateway_protocols::{Reply, UpstreamError};
use gateway_upstream::Memoizable;

use super::{key::Fingerprint, rendered::Rendered};
use crate::settings::Settings;

/// For this long an expired reply is used again if its documents turn out to be unchanged.
const RETENTION: Duration = Duration::from_mins(10);

#[derive(Clone)]
pub(super) struct Remembered {
    pub outcome: Outcome,
    /// Of the catalogue that it was made from, where callers share replies by that.
    pub fingerprint: Option<Fingerprint>,
}

#[derive(Clone)]
pub(super) enum Outcome {
    Found(Arc<Rendered>),
    Absent,
    /// The name is reserved, or the caller may not read the remote that has it.
    Refused(Finding),
}

impl Outcome {
    pub fn of(settings: &Settings, reply: Option<Reply>) -> Result<Self, UpstreamError> {
        let rendered = reply.map(|reply| Rendered::new(settings, reply));
        Ok(rendered.transpose()?.into())
    }
}

impl From<Option<Rendered>> for Outcome {
    fn from(rendered: Option<Rendered>) -> Self {
        rendered.map_or(Self::Absent, |it| Self::Found(Arc::new(it)))
    }
}

impl From<Outcome> for Remembered {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            fingerprint: None,
        }
    }
}

impl Memoizable for Remembered {
    fn weight(&self) -> usize {
        match &self.outcome {
            Outcome::Found(rendered) => rendered.weight(),
            Outcome::Absent | Outcome::Refused(_) => 0,
        }
    }

    fn retention(&self) -> Duration {
        RETENTION
    }
}
