//! When a block ends by itself, as a cooldown does.
//!
//! A decision says when time alone may change it. Deciding again as of that moment, and of the
//! next, also finds a longer cooldown or a lasting block that stands behind the first.

use chrono::{DateTime, TimeDelta, Utc};
use gateway_model::{Decision, Evidence, Feed, ThreatData, Verdict};

use crate::{candidate::Candidate, context::Context, judge::Judge};

const MOST_STEPS: usize = 16;

/// When a version that `decision` blocks will be allowed, if only time passes.
pub(crate) async fn allowed_at(
    context: &Context,
    candidate: Candidate<'_>,
    decision: &Decision,
) -> Option<DateTime<Utc>> {
    let threats = with_lasting_feeds(&context.table.threats);
    let mut next = decision.valid_until;
    for _ in 0..MOST_STEPS {
        let moment = next.filter(|&moment| moment < DateTime::<Utc>::MAX_UTC)?;
        let later = Judge::as_of(context, moment, &threats);
        let decision = later.enforce(candidate, &mut Evidence::default()).await;
        if matches!(decision.verdict, Verdict::Allowed(_)) {
            return Some(moment);
        }
        next = decision.valid_until;
    }
    None
}

/// A feed that is fresh now is taken to stay so.
fn with_lasting_feeds(known: &ThreatData) -> ThreatData {
    let now = Utc::now();
    let fresh = Feed::all().filter(|&feed| known.usable_until(feed, now).is_ok());
    fresh.fold(known.clone(), |threats, feed| {
        threats.with_sync(feed, now, TimeDelta::MAX)
    })
}
