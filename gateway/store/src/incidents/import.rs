//! Opening an incident from a list, or adding a list to one.

use std::collections::HashMap;

use gateway_model::{Caller, Invalid, ListedVersions, PackageName};
use serde::Serialize;
use serde_json::json;
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    record::{Incident, IncidentSource},
    tracking::latest_of_each_consumer,
};
use crate::{Change, Coverage, Covered, EventType, Exposure, Result, Store, Topic};

const MAX_NAME_CHARS: usize = 200;
/// Every replica holds them in memory.
const MAX_LISTED: i64 = 50_000;
const MAX_EXPOSURES_SHOWN: usize = 100;
const MAX_AUDITED: usize = 1000;

#[derive(Debug, Clone)]
pub struct ListEntry {
    pub name: PackageName,
    pub versions: ListedVersions,
    /// The feed's record that blocks it. Without one, the incident blocks it.
    pub advisory: Option<String>,
}

/// Who has been served anything on a list.
#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct ImportedExposure {
    pub people: i64,
    pub projects: i64,
    pub builds: i64,
    /// The latest 100, each for one version and one person or build.
    #[sqlx(skip)]
    pub items: Vec<Exposure>,
    pub total: i64,
}

impl Incident {
    pub fn check_name(name: &str) -> Result<(), Invalid> {
        Invalid::check_label("name", name.trim(), MAX_NAME_CHARS)
    }
}

impl Store {
    /// Looks the list up in the ledger. Once it has been imported, give its `incident`, which then
    /// records those who were served it.
    pub async fn exposure_to_list(
        &self,
        entries: &[ListEntry],
        incident: Option<&Incident>,
    ) -> Result<ImportedExposure> {
        let mut listed = HashMap::<_, Vec<_>>::new();
        for ListEntry { name, versions, .. } in entries {
            listed
                .entry(name.clone())
                .or_default()
                .push(versions.affected());
        }
        let names: Vec<_> = listed.keys().cloned().collect();
        let mut releases = self.recorded_releases_of(&names).await?;
        releases.retain(|release| {
            let mut ranges = listed.get(&release.name).into_iter().flatten();
            ranges.any(|it| it.covers(&release.version))
        });
        let (id, name) = incident.map(|it| (it.id, &*it.name)).unwrap_or_default();
        let covered = releases
            .into_iter()
            .map(|it| Covered::imported(it, id, name));
        let coverage = Coverage::malware(covered.collect());

        let mut transaction = self.read().await?;
        let wanted = coverage.column(Covered::wanted);
        let rows = transaction.exposure_rows(&wanted, None).await?;
        let (consumers, times) = latest_of_each_consumer(&rows);
        let mut exposure: ImportedExposure = sqlx::query_as(
            "SELECT count(DISTINCT actor) FILTER (WHERE metadata IS NULL) AS people,
                    count(DISTINCT metadata ->> $3) AS projects, count(metadata) AS builds,
                    $4 AS total
             FROM unnest($1::bigint[], $2::timestamptz[]) AS wanted (id, at),
             LATERAL ledger_consumer(wanted.id, wanted.at) found",
        )
        .bind(consumers)
        .bind(times)
        .bind(Caller::PROJECT_KEY)
        .bind(i64::try_from(rows.len()).unwrap_or(i64::MAX))
        .fetch_one(transaction.sql())
        .await?;
        let shown = &rows[..rows.len().min(MAX_EXPOSURES_SHOWN)];
        exposure.items = (transaction.resolve_exposure(&coverage.releases(), shown)).await?;
        drop(transaction);
        if incident.is_some() {
            self.track_rows(id, &coverage, rows).await?;
        }
        Ok(exposure)
    }

    /// How many of `entries` the incident does not list yet.
    pub async fn count_unlisted(&self, incident: Uuid, entries: &[ListEntry]) -> Result<usize> {
        let query = sqlx::query_scalar(
            "SELECT true FROM unnest($2::text[], $3::text[], $4::text[]) AS entry (ecosystem, package_key, version_key)
             LEFT JOIN (SELECT * FROM incident_packages WHERE incident_id = $1) known
                 USING (ecosystem, package_key, version_key)
             WHERE known.id IS NULL",
        )
        .bind(incident)
        .bind(column(entries, |it| it.name.ecosystem().as_str()))
        .bind(column(entries, |it| it.name.key()))
        .bind(column(entries, |it| it.versions.canonical()));
        let unlisted: Vec<bool> = query.fetch_all(self.read().await?.sql()).await?;
        Ok(unlisted.len())
    }
}

impl Change {
    /// Opens the incident of that name, or adds to it. Says how many entries were new.
    pub async fn import_list(
        &mut self,
        name: &str,
        entries: &[ListEntry],
    ) -> Result<(Incident, usize)> {
        self.add_to_incident(name, IncidentSource::List, entries)
            .await
    }

    pub(super) async fn add_to_incident(
        &mut self,
        name: &str,
        source: IncidentSource,
        entries: &[ListEntry],
    ) -> Result<(Incident, usize)> {
        Incident::check_name(name)?;
        let existing = self.transaction.incident_named(name).await?;
        let (id, kind) = match existing {
            Some(incident) => (incident.id, EventType::IncidentExtended),
            None => (
                self.insert_incident(name, source).await?,
                EventType::IncidentOpened,
            ),
        };
        let added = self.insert_packages(id, entries).await?;
        self.block_packages(id).await?;
        let incident = self.transaction.incident(id).await?;
        if incident.listed > MAX_LISTED {
            let why = format!("an incident lists at most {MAX_LISTED} versions; open another");
            return Err(Invalid::new("name", why).into());
        }
        if !added.is_empty() {
            let outline = json!({
                "name": incident.name,
                "source": incident.source,
                "listed": incident.listed,
                "addedTotal": added.len(),
                "added": added[..added.len().min(MAX_AUDITED)],
            });
            self.audit(incident.event(kind).after(&outline)).await?;
        }
        Ok((incident, added.len()))
    }

    async fn insert_incident(&mut self, name: &str, source: IncidentSource) -> Result<Uuid> {
        let id = Uuid::now_v7();
        sqlx::query("INSERT INTO incidents (id, name, source, created_by) VALUES ($1, $2, $3, $4)")
            .bind(id)
            .bind(name.trim())
            .bind(source)
            .bind(self.actor().name.clone())
            .execute(self.sql())
            .await?;
        Ok(id)
    }

    /// Returns those that were new, in words.
    async fn insert_packages(&mut self, id: Uuid, entries: &[ListEntry]) -> Result<Vec<String>> {
        let affected = entries
            .iter()
            .map(|it| serde_json::to_string(&it.versions.affected()));
        let affected = affected.collect::<Result<Vec<_>, _>>()?;
        let query = sqlx::query_scalar(
            "INSERT INTO incident_packages (incident_id, id, ecosystem, package_key, version_key,
                                            package, versions, is_exact, affected, advisory)
             SELECT $1, * FROM unnest($2::uuid[], $3::text[], $4::text[], $5::text[], $6::text[],
                                      $7::text[], $8::bool[], $9::text[], $10::text[])
             ON CONFLICT DO NOTHING RETURNING concat_ws(' ', ecosystem, package, versions)",
        )
        .bind(id)
        .bind(column(entries, |_| Uuid::now_v7()))
        .bind(column(entries, |it| it.name.ecosystem().as_str()))
        .bind(column(entries, |it| it.name.key()))
        .bind(column(entries, |it| it.versions.canonical()))
        .bind(column(entries, |it| it.name.as_str()))
        .bind(column(entries, |it| it.versions.to_string()))
        .bind(column(entries, |it| it.versions.exact().is_some()))
        .bind(affected)
        .bind(column(entries, |it| it.advisory.as_deref()));
        Ok(query.fetch_all(self.sql()).await?)
    }

    async fn block_packages(&mut self, id: Uuid) -> Result<()> {
        let blocked = sqlx::query(
            "INSERT INTO malware_entries (id, incident_id, ecosystem, package_key, version_key,
                                          package, version, affected, reason, created_by)
             SELECT listed.id, incident_id, ecosystem, package_key, version_key, package,
                    CASE WHEN is_exact THEN versions END, affected, 'Incident: ' || name, $2
             FROM incident_packages listed JOIN incidents ON incidents.id = incident_id
             WHERE incident_id = $1 AND advisory IS NULL
             ON CONFLICT DO NOTHING",
        )
        .bind(id)
        .bind(self.actor().name.clone())
        .execute(self.sql())
        .await?;
        if blocked.rows_affected() > 0 {
            self.bump(Topic::MALWARE);
        }
        Ok(())
    }
}

fn column<'a, T>(entries: &'a [ListEntry], cell: impl Fn(&'a ListEntry) -> T) -> Vec<T> {
    entries.iter().map(cell).collect()
}
