//! Replay: judging past downloads again, with a draft among the policies.
//!
//! The ledger is read one version at a time, oldest download first. A decision says until when it
//! holds, so a version is decided once for each route to it, and again only where a cooldown or an
//! exception ends or a name comes into use. The downloads in between are merely counted.

mod case;
mod draft;
mod planned;
mod repeated;
mod report;
mod routes;

use std::{
    collections::HashMap, ops::RangeInclusive, panic::resume_unwind, sync::Arc, time::Duration,
};

use chrono::{DateTime, Utc};
use futures::{StreamExt, stream};
use gateway_model::{PastDownload, RecordedRelease};
use tokio::{sync::Semaphore, task::JoinSet, time::Instant};

use self::{
    case::{Case, Terms},
    report::ReleaseTally,
    routes::Routes,
};
pub use self::{
    draft::Draft,
    planned::Planned,
    repeated::Repeated,
    report::{ReplayReport, Stopped, Tally},
    routes::Consumer,
};
use crate::{context::Services, ports::History, table::Table};

const RELEASES_PER_BATCH: usize = 500;
const BATCHES_AT_ONCE: usize = 4;
/// In each batch. This matters only while registries are being asked for facts.
const RELEASES_AT_ONCE: usize = 16;

/// Shared by all replays, so that they leave the database's connections to others.
static READING: Semaphore = Semaphore::const_new(2);

struct Replay<H> {
    history: H,
    terms: Terms,
    routes: Arc<Routes>,
    period: RangeInclusive<DateTime<Utc>>,
}

pub(crate) async fn run<H: History>(
    services: &Arc<Services>,
    table: &Arc<Table>,
    history: H,
    draft: Draft,
    period: RangeInclusive<DateTime<Utc>>,
    facts_timeout: Duration,
) -> Result<Tally, H::Error> {
    let (releases, facets) = tokio::try_join!(history.releases(), history.facets())?;
    let routes = Arc::new(Routes::new(services, table, facets, &draft));
    let mut tally = Tally::new(Arc::clone(&routes));
    let terms = Terms {
        draft,
        threats: Arc::clone(&table.threats),
        deadline: Instant::now() + facts_timeout,
    };
    let replay = Arc::new(Replay {
        history,
        terms,
        routes,
        period,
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
        for release in finished.unwrap_or_else(|error| resume_unwind(error.into_panic()))? {
            tally.add(release);
        }
    }
}

impl<H: History> Replay<H> {
    async fn batch(
        self: Arc<Self>,
        releases: Vec<RecordedRelease>,
    ) -> Result<Vec<ReleaseTally>, H::Error> {
        let histories = {
            let _permit = READING.acquire().await;
            self.history.downloads(&releases, &self.period).await?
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
            let Some(party) = self.routes.party(facet_id) else {
                continue;
            };
            tally.downloads += u64::from(party.was_served);
            let Some(route) = party.route else {
                continue;
            };
            let case = cases.entry((route, party.was_served)).or_insert_with(|| {
                let route = self.routes.route(route);
                Case::new(&self.terms, &release, route, party.was_served, at)
            });
            if case.has_lapsed(at) {
                Box::pin(case.judge(at)).await;
            }
            if let Some(effect) = case.effect() {
                tally.count(effect, party.consumer, at);
            }
        }
        tally
    }
}
