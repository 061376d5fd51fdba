//! Copies an incident's downloads from the ledger, and raises one alert for all who are new.
//!
//! Any replica may do this at any time. It changes nothing unless the ledger has more than before.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use gateway_model::{Caller, RecordedRelease};
use uuid::Uuid;

use super::record::IncidentStatus;
use crate::{Actor, Change, Coverage, Covered, ExposureAlert, ExposureRow, Result, Store};

impl Covered {
    /// An imported entry applies to every remote, as any added one does.
    pub(super) fn imported(release: RecordedRelease, incident: Uuid, name: &str) -> Self {
        Self {
            release,
            advisory: incident.to_string(),
            summary: format!("Incident: {name}"),
            spared_remotes: Vec::new(),
        }
    }
}

/// The consumers' ids, and for each the time of a download, by which the ledger can name it.
pub(super) fn latest_of_each_consumer(rows: &[ExposureRow]) -> (Vec<i64>, Vec<DateTime<Utc>>) {
    let mut seen = HashSet::new();
    let firsts = rows.iter().filter(|it| seen.insert(it.consumer_id));
    firsts.map(|it| (it.consumer_id, it.last_at)).unzip()
}

impl Store {
    pub(super) async fn track(
        &self,
        id: Uuid,
        coverage: &Coverage,
    ) -> Result<Option<ExposureAlert>> {
        let wanted = coverage.column(Covered::wanted);
        let rows = self.read().await?.exposure_rows(&wanted, None).await?;
        self.track_rows(id, coverage, rows).await
    }

    pub(super) async fn track_rows(
        &self,
        id: Uuid,
        coverage: &Coverage,
        mut rows: Vec<ExposureRow>,
    ) -> Result<Option<ExposureAlert>> {
        let query = sqlx::query_as(
            "SELECT release_id, consumer_id, count FROM incident_downloads
             WHERE incident_id = $1 AND release_id = ANY($2)",
        );
        let query = query.bind(id).bind(coverage.release_ids());
        let known: Vec<(i64, i64, i64)> = query.fetch_all(self.read().await?.sql()).await?;
        let known = known
            .into_iter()
            .map(|(release, consumer, count)| ((release, consumer), count));
        let known: HashMap<_, _> = known.collect();
        rows.retain(|row| {
            let count = known.get(&(coverage.of(row).release.id, row.consumer_id));
            count.is_none_or(|it| *it < row.count)
        });
        if rows.is_empty() {
            return Ok(None);
        }
        let mut change = self.change(&Actor::system()).await?;
        let alert = change.record_downloads(id, coverage, rows).await?;
        change.commit().await?;
        Ok(alert)
    }
}

impl Change {
    /// Someone who was cleaned is open again if they had a further package, and so is the incident.
    pub(super) async fn record_downloads(
        &mut self,
        id: Uuid,
        coverage: &Coverage,
        mut rows: Vec<ExposureRow>,
    ) -> Result<Option<ExposureAlert>> {
        let incident = self.transaction.incident(id).await?;
        if incident.status == IncidentStatus::Withdrawn {
            return Ok(None);
        }
        let added = self.upsert_downloads(id, coverage, &rows).await?;
        rows.retain(|row| added.contains(&(coverage.of(row).release.id, row.consumer_id)));
        // So that no malware entry raises a second alert about them.
        self.transaction.watch(coverage, None).await?;
        self.transaction.mark_reported(coverage, &rows).await?;

        let opened = self.open_consumers(id, &rows).await?;
        rows.retain(|row| opened.contains(&row.consumer_id));
        if incident.status == IncidentStatus::Closed && !rows.is_empty() {
            self.reopen_incident(id).await?;
        }
        self.alert(coverage, &rows, Some((id, incident.name))).await
    }

    /// Returns the release and the consumer of those that were new.
    async fn upsert_downloads(
        &mut self,
        id: Uuid,
        coverage: &Coverage,
        rows: &[ExposureRow],
    ) -> Result<HashSet<(i64, i64)>> {
        let (releases, consumers) = coverage.ids_of(rows);
        // `xmax` is zero in a row that was inserted. The ledger forgets, so counts never fall here.
        let query = sqlx::query_as(
            "WITH written AS (
                 INSERT INTO incident_downloads AS known (incident_id, release_id, consumer_id,
                     count, first_at, last_at, ecosystem, package, version)
                 SELECT $1, *
                 FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::timestamptz[], $6::timestamptz[])
                     AS found (release_id, consumer_id, count, first_at, last_at)
                 JOIN unnest($7::bigint[], $8::text[], $9::text[], $10::text[])
                     AS named (release_id, ecosystem, package, version) USING (release_id)
                 ON CONFLICT (incident_id, consumer_id, release_id) DO UPDATE
                 SET count = greatest(known.count, excluded.count),
                     first_at = least(known.first_at, excluded.first_at),
                     last_at = greatest(known.last_at, excluded.last_at)
                 RETURNING release_id, consumer_id, xmax = 0 AS is_new
             )
             SELECT release_id, consumer_id FROM written WHERE is_new",
        )
        .bind(id)
        .bind(releases)
        .bind(consumers)
        .bind(rows.iter().map(|it| it.count).collect::<Vec<_>>())
        .bind(rows.iter().map(|it| it.first_at).collect::<Vec<_>>())
        .bind(rows.iter().map(|it| it.last_at).collect::<Vec<_>>())
        .bind(coverage.release_ids())
        .bind(coverage.column(|it| it.release.name.ecosystem().as_str()))
        .bind(coverage.column(|it| it.release.name.to_string()))
        .bind(coverage.column(|it| it.release.version.to_string()));
        Ok(query.fetch_all(self.sql()).await?.into_iter().collect())
    }

    /// Returns the consumers that were not open before.
    async fn open_consumers(&mut self, id: Uuid, rows: &[ExposureRow]) -> Result<HashSet<i64>> {
        let (consumers, times) = latest_of_each_consumer(rows);
        self.transaction.keep_to_indexes().await?;
        let query = sqlx::query_scalar(
            "INSERT INTO incident_consumers AS known
                 (incident_id, consumer_id, actor, token_name, metadata, project)
             SELECT $1, wanted.id, actor, token_name, metadata, metadata ->> $4
             FROM unnest($2::bigint[], $3::timestamptz[]) AS wanted (id, at),
             LATERAL ledger_consumer(wanted.id, wanted.at) found
             ON CONFLICT (incident_id, consumer_id) DO UPDATE
             SET cleaned_at = NULL, cleaned_by = NULL, tokens_revoked_at = NULL
             WHERE known.cleaned_at IS NOT NULL
             RETURNING consumer_id",
        )
        .bind(id)
        .bind(consumers)
        .bind(times)
        .bind(Caller::PROJECT_KEY);
        Ok(query.fetch_all(self.sql()).await?.into_iter().collect())
    }
}
