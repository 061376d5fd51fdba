//! The versions on an incident's list.

use std::collections::HashMap;

use gateway_model::{Affected, PackageName, RecordedRelease, Version};
use serde::Serialize;
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Change, Page, PageRequest, Result, Store, Transaction, page::Listing};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
#[schema(as = IncidentPackageStatus)]
pub enum PackageStatus {
    Blocking,
    /// Its malware entry has an override, for some versions or all.
    Overridden,
    /// The incident has no entry for it any longer.
    Withdrawn,
    /// It is for the feed's entry to block it.
    Reported,
}

#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct IncidentPackage {
    /// For an imported one, also the id of its malware entry.
    pub id: Uuid,
    pub ecosystem: String,
    #[sqlx(rename = "package")]
    pub package_name: String,
    /// `1.2.3`, `>=1.2.0 <1.3.0` or `*`.
    pub versions: String,
    /// The record of the feed that reported it.
    pub advisory: Option<String>,
    pub status: PackageStatus,
}

/// A row of a list that is in force.
#[derive(FromRow)]
pub(super) struct Listed {
    pub incident_id: Uuid,
    pub incident_name: String,
    pub is_imported: bool,
    ecosystem: String,
    package_key: String,
    #[sqlx(json)]
    affected: Affected,
}

/// The rows for some packages, by ecosystem and key.
pub(super) struct Lists(HashMap<(String, String), Vec<Listed>>);

impl Lists {
    pub fn covering(&self, name: &PackageName, version: &Version) -> Vec<&Listed> {
        let key = (name.ecosystem().to_string(), name.key().to_owned());
        let rows = self.0.get(&key).into_iter().flatten();
        rows.filter(|it| it.affected.covers(version)).collect()
    }

    pub fn of(&self, release: &RecordedRelease) -> Vec<&Listed> {
        self.covering(&release.name, &release.version)
    }
}

impl Store {
    pub async fn incident_packages(
        &self,
        id: Uuid,
        request: &PageRequest,
    ) -> Result<Page<IncidentPackage>> {
        let mut transaction = self.read().await?;
        transaction.incident(id).await?;
        let listing = Listing {
            rows: &format!(
                "SELECT *, CASE
                     WHEN advisory IS NOT NULL THEN 'reported'
                     WHEN NOT EXISTS (SELECT FROM malware_entries WHERE id = it.id) THEN 'withdrawn'
                     WHEN EXISTS (SELECT FROM malware_overrides WHERE entry_id = it.id) THEN 'overridden'
                     ELSE 'blocking' END AS status
                 FROM incident_packages it WHERE incident_id = '{id}'"
            ),
            searched: "concat_ws(' ', package || '@' || versions, advisory)",
            order: "package_key, ecosystem, id",
        };
        transaction.page(&listing, request).await
    }
}

impl Transaction {
    /// What incidents that are not withdrawn list of these packages.
    pub(super) async fn incident_lists(&mut self, keys: &[&str]) -> Result<Lists> {
        let query = sqlx::query_as(
            "SELECT incident_id, name AS incident_name, advisory IS NULL AS is_imported, ecosystem,
                    package_key, affected::json
             FROM incident_packages JOIN incidents ON incidents.id = incident_id
             WHERE package_key = ANY($1) AND status <> 'withdrawn' ORDER BY advisory NULLS FIRST",
        );
        let rows: Vec<Listed> = query.bind(keys).fetch_all(self.sql()).await?;
        let mut lists = HashMap::<_, Vec<_>>::new();
        for row in rows {
            let key = (row.ecosystem.clone(), row.package_key.clone());
            lists.entry(key).or_default().push(row);
        }
        Ok(Lists(lists))
    }
}

impl Change {
    /// Takes a deleted malware entry off its incident's list, if it is on one. Whoever was served
    /// nothing else on the list is no longer affected.
    pub(crate) async fn unlist_from_incident(&mut self, entry_id: Uuid) -> Result<()> {
        let query = sqlx::query_as(
            "DELETE FROM incident_packages WHERE id = $1 RETURNING incident_id, ecosystem, package_key",
        );
        let removed: Option<(Uuid, String, String)> =
            query.bind(entry_id).fetch_optional(self.sql()).await?;
        let Some((incident, ecosystem, key)) = removed else {
            return Ok(());
        };
        let query = sqlx::query_as(
            "SELECT DISTINCT release_id, package, version FROM incident_downloads
             WHERE incident_id = $1 AND ecosystem = $2",
        );
        let served: Vec<(i64, String, String)> =
            (query.bind(incident).bind(&ecosystem).fetch_all(self.sql())).await?;
        let lists = self.transaction.incident_lists(&[&key]).await?;
        let unlisted = served.into_iter().filter_map(|(id, name, version)| {
            let name = PackageName::parse(ecosystem.parse().ok()?, &name).ok()?;
            let version = Version::parse(name.ecosystem(), &version).ok()?;
            let is_listed =
                (lists.covering(&name, &version).iter()).any(|it| it.incident_id == incident);
            (name.key() == key && !is_listed).then_some(id)
        });
        sqlx::query(
            "WITH gone AS (
                 DELETE FROM incident_downloads WHERE incident_id = $1 AND release_id = ANY($2)
             )
             DELETE FROM incident_consumers it WHERE incident_id = $1 AND NOT EXISTS (
                 SELECT FROM incident_downloads
                 WHERE incident_id = $1 AND consumer_id = it.consumer_id AND release_id <> ALL ($2))",
        )
        .bind(incident)
        .bind(unlisted.collect::<Vec<_>>())
        .execute(self.sql())
        .await?;
        Ok(())
    }
}
