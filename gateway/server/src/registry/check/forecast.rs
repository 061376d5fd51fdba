//! When a block ends by itself, as a cooldown does.
//!
//! A decision says when time alone may change it. Deciding again as of that moment, and of the
//! next, also finds a longer cooldown or a lasting block that stands behind the first.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use gateway_model::{Decision, Feed, FileRole, ThreatData, Verdict};

use crate::registry::{Candidate, Visit};

const MOST_STEPS: usize = 16;

/// A later moment, and the threat data to assume for it.
pub(in crate::registry) struct Forecast {
    pub moment: DateTime<Utc>,
    pub threats: ThreatData,
}

impl Visit {
    /// When a version that `decision` blocks will be allowed, if only time passes.
    pub(super) async fn allowed_at(
        &self,
        candidate: Candidate<'_>,
        decision: &Decision,
    ) -> Option<DateTime<Utc>> {
        let mut next = decision.valid_until;
        for _ in 0..MOST_STEPS {
            let moment = next.filter(|&moment| moment < DateTime::<Utc>::MAX_UTC)?;
            let later = self.as_of(moment);
            let decision = later.judge(candidate, FileRole::Content).await;
            if matches!(decision.verdict, Verdict::Allowed(_)) {
                return Some(moment);
            }
            next = decision.valid_until;
        }
        None
    }

    /// A feed that is fresh now is taken to stay so.
    fn as_of(&self, moment: DateTime<Utc>) -> Self {
        let (known, now) = (self.threats(), self.now());
        let fresh = Feed::all().filter(|&feed| known.usable_until(feed, now).is_ok());
        let threats = fresh.fold(known.clone(), |threats, feed| {
            threats.with_sync(feed, now, TimeDelta::MAX)
        });
        Self {
            forecast: Some(Arc::new(Forecast { moment, threats })),
            ..self.clone()
        }
    }
}
