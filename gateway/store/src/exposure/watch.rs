//! Raises an alert for each consumer of a threatened version exactly once.
//!
//! A watch remembers whom alerts have named. Any replica may report the same coverage at any time:
//! only consumers that are new to it, such as those whose entries came late, make another alert.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::{DateTime, Utc};
use gateway_model::Version;
use sqlx::FromRow;
use uuid::Uuid;

use super::{
    Coverage, ExposureAlert, ExposureCause, ExposureFinding, ExposureRow, MAX_ACTORS_LISTED,
    MAX_CONSUMERS_LISTED, Wanted,
};
use crate::{Actor, Change, Result, Store, Transaction, ledger::index_of};

#[derive(FromRow)]
struct Watch {
    release_id: i64,
    served_until: Option<DateTime<Utc>>,
    reported: Vec<i64>,
}

impl Store {
    /// Raises an alert if someone has a covered version whom no alert has named for it.
    ///
    /// `known_since` is when the threat became known. Policies decide on a vulnerable version from
    /// then on, so only earlier downloads count; of malware, all do. `arrived_from` says that all
    /// entries from before that time have been considered already.
    pub async fn raise_exposure(
        &self,
        coverage: &Coverage,
        known_since: DateTime<Utc>,
        arrived_from: Option<DateTime<Utc>>,
    ) -> Result<Option<ExposureAlert>> {
        let mut transaction = self.write().await?;
        let until = (coverage.cause == ExposureCause::Kev).then_some(known_since);
        transaction.watch(coverage, until).await?;
        let unreported = transaction.unreported(coverage, arrived_from).await?;
        transaction.commit().await?;
        if unreported.is_empty() {
            return Ok(None);
        }

        // Changes run one at a time, so a second replica finds these consumers already reported.
        let mut change = self.change(&Actor::system()).await?;
        let rows = change.transaction.unreported(coverage, None).await?;
        change.transaction.mark_reported(coverage, &rows).await?;
        let alert = change.alert(coverage, &rows, None).await?;
        change.commit().await?;
        Ok(alert)
    }
}

impl Change {
    /// Raises one alert about all of `rows`, if there are any. `incident` is an id and a name.
    pub(crate) async fn alert(
        &mut self,
        coverage: &Coverage,
        rows: &[ExposureRow],
        incident: Option<(Uuid, String)>,
    ) -> Result<Option<ExposureAlert>> {
        let Some(mut finding) = self.transaction.finding(coverage, rows).await? else {
            return Ok(None);
        };
        (finding.incident_id, finding.incident_name) = incident.unzip();
        let alert = self.add_alert(&finding).await?;
        (self.transaction.add_alert_members(alert.id, coverage, rows)).await?;
        Ok(Some(alert))
    }
}

impl Transaction {
    /// Downloads after `until` will not be reported, unless the watch exists already.
    pub(crate) async fn watch(
        &mut self,
        coverage: &Coverage,
        until: Option<DateTime<Utc>>,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO exposure_watches (release_id, threat, served_until)
             SELECT id, $2, $3 FROM unnest($1::bigint[]) id ORDER BY id ON CONFLICT DO NOTHING",
        )
        .bind(coverage.release_ids())
        .bind(coverage.threat())
        .bind(until)
        .execute(self.sql())
        .await?;
        Ok(())
    }

    pub(crate) async fn unreported(
        &mut self,
        coverage: &Coverage,
        arrived_from: Option<DateTime<Utc>>,
    ) -> Result<Vec<ExposureRow>> {
        let watches: Vec<Watch> = sqlx::query_as(
            "SELECT release_id, served_until, reported FROM exposure_watches
             WHERE release_id = ANY($1) AND threat = $2 AND (served_until < $3) IS NOT TRUE",
        )
        .bind(coverage.release_ids())
        .bind(coverage.threat())
        .bind(arrived_from)
        .fetch_all(self.sql())
        .await?;
        let indexes: HashMap<_, _> = coverage.release_ids().into_iter().zip(0_u32..).collect();
        let wanted = watches.iter().map(|watch| Wanted {
            until: watch.served_until,
            ..coverage.covered[indexes[&watch.release_id] as usize].wanted()
        });
        let wanted: Vec<_> = wanted.collect();
        let mut rows = self.exposure_rows(&wanted, None).await?;

        let reported: Vec<HashSet<_>> = (watches.iter())
            .map(|watch| watch.reported.iter().collect())
            .collect();
        rows.retain(|it| !reported[index_of(it.place)].contains(&it.consumer_id));
        // Change each row's position from one among `watches` to one among the coverage's releases.
        for row in &mut rows {
            row.place = i64::from(indexes[&watches[index_of(row.place)].release_id]) + 1;
        }
        Ok(rows)
    }

    pub(crate) async fn mark_reported(
        &mut self,
        coverage: &Coverage,
        rows: &[ExposureRow],
    ) -> Result<()> {
        let (releases, consumers) = coverage.ids_of(rows);
        sqlx::query(
            "UPDATE exposure_watches SET reported = reported || added.consumers
             FROM (
                 SELECT id, array_agg(consumer) AS consumers
                 FROM unnest($1::bigint[], $2::bigint[]) AS pair (id, consumer) GROUP BY id
             ) added
             WHERE release_id = added.id AND threat = $3",
        )
        .bind(releases)
        .bind(consumers)
        .bind(coverage.threat())
        .execute(self.sql())
        .await?;
        Ok(())
    }

    async fn finding(
        &mut self,
        coverage: &Coverage,
        rows: &[ExposureRow],
    ) -> Result<Option<ExposureFinding>> {
        let Some(latest) = rows.first().map(|row| coverage.of(row)) else {
            return Ok(None);
        };
        let facets: BTreeSet<_> = rows.iter().map(|it| it.facet_id).collect();
        let actors = sqlx::query_scalar(
            "SELECT DISTINCT actor FROM ledger_facets WHERE id = ANY($1) ORDER BY actor LIMIT $2",
        )
        .bind(facets.into_iter().collect::<Vec<_>>())
        .bind(i64::from(MAX_ACTORS_LISTED))
        .fetch_all(self.sql())
        .await?;
        let name = &latest.release.name;
        let served = || rows.iter().map(|row| &coverage.of(row).release);
        let packages: BTreeSet<_> = served().map(|it| &it.name).collect();
        let versions = served().filter(|it| it.name == *name).map(|it| &it.version);
        let versions: BTreeSet<_> = versions.collect();
        let listed = &rows[..rows.len().min(MAX_CONSUMERS_LISTED)];
        Ok(Some(ExposureFinding {
            cause: coverage.cause,
            advisory: latest.advisory.clone(),
            summary: latest.summary.clone(),
            ecosystem: name.ecosystem(),
            package_name: name.to_string(),
            versions: versions.into_iter().map(Version::to_string).collect(),
            actors,
            consumers: self.resolve_exposure(&coverage.releases(), listed).await?,
            consumers_total: rows.len(),
            other_packages: packages.len() - 1,
            incident_id: None,
            incident_name: None,
        }))
    }
}
