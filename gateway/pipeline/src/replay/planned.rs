//! A history that has not happened: the downloads that a build of a lockfile would make.

use std::{collections::HashMap, convert::Infallible, ops::RangeInclusive, sync::Arc};

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use futures::{StreamExt, stream};
use gateway_lockfiles::Pin;
use gateway_model::{Action, Caller, Facet, Guard, PastDownload, RecordedRelease};

use crate::{
    context::{Context, Services},
    denial::Denial,
    ports::History,
    resolve,
    table::Table,
};

const RESOLVED_AT_ONCE: usize = 16;

/// All its downloads are at the end of the period that is asked for.
#[derive(Default)]
pub struct Planned {
    facets: Vec<Facet>,
    releases: Vec<RecordedRelease>,
    /// By a release's id, the id of its facet.
    facet_ids: HashMap<i64, i64>,
}

impl Planned {
    pub(crate) async fn new(
        services: &Arc<Services>,
        table: &Arc<Table>,
        (caller, repository): (&Caller, &str),
        mut pins: Vec<Pin>,
    ) -> Result<Self, Denial> {
        pins.sort_by(|a, b| (&a.name, &a.version).cmp(&(&b.name, &b.version)));
        pins.dedup_by(|a, b| a.name == b.name && a.version == b.version);
        let mut work = Vec::new();
        for (id, Pin { name, version, .. }) in (0..).zip(pins) {
            let context = Context::open(services, table, caller, (name.ecosystem(), repository))?;
            work.push(with_remote(context, RecordedRelease { id, name, version }));
        }
        let resolved: Vec<_> = stream::iter(work)
            .buffered(RESOLVED_AT_ONCE)
            .collect()
            .await;

        let (mut planned, mut known) = (Self::default(), HashMap::new());
        for (release, remote) in resolved {
            let ecosystem = release.name.ecosystem();
            let facet_id = *known
                .entry((ecosystem, remote.clone()))
                .or_insert(release.id);
            if facet_id == release.id {
                planned.facets.push(Facet {
                    id: facet_id,
                    ecosystem,
                    repository: repository.to_owned(),
                    remote,
                    decision: Action::Allow,
                    feature: Guard::Policy,
                    actor: caller.actor.to_string(),
                    project: caller.project().map(str::to_owned),
                    team_ids: caller.teams.clone(),
                    served: true,
                    descriptor: false,
                });
            }
            planned.facet_ids.insert(release.id, facet_id);
            planned.releases.push(release);
        }
        Ok(planned)
    }
}

/// Adds the key of the remote that would supply it. In doubt, that is the last one to be tried.
async fn with_remote(
    context: Context,
    release: RecordedRelease,
) -> (RecordedRelease, Option<String>) {
    let suppliers = resolve::suppliers(&context, &release.name, &release.version).await;
    let supplier = suppliers.ok().and_then(|it| it.members().last().copied());
    let member = supplier.or(context.endpoint.members.last());
    let remote = member.map(|it| it.remote.key().to_string());
    (release, remote)
}

#[async_trait]
impl History for Planned {
    type Error = Infallible;

    async fn releases(&self) -> Result<Vec<RecordedRelease>, Infallible> {
        Ok(self.releases.clone())
    }

    async fn facets(&self) -> Result<HashMap<i64, Facet>, Infallible> {
        Ok(self.facets.iter().map(|it| (it.id, it.clone())).collect())
    }

    async fn downloads(
        &self,
        releases: &[RecordedRelease],
        period: &RangeInclusive<DateTime<Utc>>,
    ) -> Result<Vec<Vec<PastDownload>>, Infallible> {
        let at = *period.end();
        let of = |release: &RecordedRelease| {
            let facet_id = self.facet_ids.get(&release.id);
            facet_id.map_or_else(Vec::new, |&facet_id| vec![PastDownload { at, facet_id }])
        };
        Ok(releases.iter().map(of).collect())
    }
}
