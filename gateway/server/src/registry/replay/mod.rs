//! Replay: judging past downloads again, with a draft among the policies.
//!
//! The ledger is read one version at a time, oldest download first. A decision says until when it
//! holds, so a version is decided once for each route to it, and again only where a cooldown or an
//! exception ends. The downloads in between are merely counted.

mod case;
mod draft;
mod report;
mod roster;

use std::{collections::HashMap, ops::RangeInclusive, sync::Arc, time::Duration};

use chrono::{DateTime, Utc};
use futures::{StreamExt, stream};
use gateway_model::ThreatData;
use gateway_store::{PastDownload, RecordedRelease, Store, StoreError};
use tokio::{sync::Semaphore, task::JoinSet, time::Instant};

use self::{case::Case, report::ReleaseTally, roster::Roster};
pub use self::{
    draft::Draft,
    report::{ReplayReport, Tally},
};
use crate::{Gateway, Problem};

const RELEASES_PER_BATCH: usize = 500;
const BATCHES_AT_ONCE: usize = 4;
/// In each batch. This matters only while registries are being asked for facts.
const RELEASES_AT_ONCE: usize = 16;

/// Shared by all replays, so that they leave the database's connections to others.
static READING: Semaphore = Semaphore::const_new(2);

struct Replay {
    store: Store,
    draft: Draft,
    threats: Arc<ThreatData>,
    roster: Arc<Roster>,
    period: RangeInclusive<DateTime<Utc>>,
    /// When registries stop being asked.
    deadline: Instant,
}

pub async fn run(
    gateway: &Gateway,
    draft: Draft,
    period: RangeInclusive<DateTime<Utc>>,
    facts_timeout: Duration,
) -> Result<Tally, Problem> {
    let store = gateway.store.clone();
    let (releases, facets) = tokio::try_join!(store.recorded_releases(), store.ledger_facets())?;
    let roster = Arc::new(Roster::new(gateway, facets, draft.can_allow()));
    let mut tally = Tally::new(Arc::clone(&roster));
    let replay = Arc::new(Replay {
        store,
        draft,
        threats: gateway.threats.current(),
        roster,
        period,
        deadline: Instant::now() + facts_timeout,
    });

    // Dropping the set ends its tasks, as when the caller hangs up.
    let (mut batches, mut running) = (releases.chunks(RELEASES_PER_BATCH), JoinSet::new());
    loop {
        for batch in batches.by_ref().take(BATCHES_AT_ONCE - running.len()) {
            running.spawn(Arc::clone(&replay).batch(batch.to_vec()));
        }
        let Some(finished) = running.join_next().await else {
            return Ok(tally);
        };
        for release in finished.map_err(Problem::internal)?? {
            tally.add(release);
        }
    }
}

impl Replay {
    async fn batch(
        self: Arc<Self>,
        releases: Vec<RecordedRelease>,
    ) -> Result<Vec<ReleaseTally>, StoreError> {
        let histories = {
            let _turn = READING.acquire().await;
            self.store.past_downloads(&releases, &self.period).await?
        };
        let mut work = Vec::new();
        for (release, history) in releases.into_iter().zip(histories) {
            work.push(self.release(release, history));
        }
        let judged = stream::iter(work).buffer_unordered(RELEASES_AT_ONCE);
        Ok(judged.collect().await)
    }

    async fn release(&self, release: RecordedRelease, history: Vec<PastDownload>) -> ReleaseTally {
        // Without facts to wait for, a batch would hold its thread from start to end.
        tokio::task::consume_budget().await;
        let mut tally = ReleaseTally::new(release.clone());
        let mut cases = HashMap::new();
        for PastDownload { at, facet_id } in history {
            let Some(party) = self.roster.party(facet_id) else {
                continue;
            };
            tally.downloads += u64::from(party.was_served);
            let Some(route) = party.route else {
                continue;
            };
            let case = cases.entry((route, party.was_served)).or_insert_with(|| {
                let route = self.roster.route(route);
                Case::new(self, &release, route, party.was_served, at)
            });
            if case.has_lapsed(at) {
                Box::pin(case.judge(at)).await;
            }
            if let Some(ruling) = case.ruling() {
                tally.count(ruling, party.consumer, at);
            }
        }
        tally
    }
}
