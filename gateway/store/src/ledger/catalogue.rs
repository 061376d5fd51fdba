//! What the ledger's release and facet ids stand for.
//!
//! Rows are added in the transaction that first uses an id, and are never updated. Both tables grow
//! with the variety of downloads, not with their number.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap},
};

use futures::TryStreamExt;
use gateway_model::{Facet, PackageName, RecordedRelease, Version};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Row as _, postgres::PgRow, types::Json};

use super::{
    project_of,
    row::{Batch, Release, Row, guard_columns},
    storable, without_nul,
};
use crate::{DownloadScope, Result, Store, Transaction};

/// `None` for an entry that has no version.
pub(super) fn read_release(row: &PgRow) -> Option<RecordedRelease> {
    let ecosystem = row.get::<&str, _>("ecosystem").parse().ok()?;
    Some(RecordedRelease {
        id: row.get("id"),
        name: PackageName::parse(ecosystem, row.get("package_name")).ok()?,
        version: Version::parse(ecosystem, row.get("version")).ok()?,
    })
}

/// As the columns of `ledger_facets`.
fn facet_of(row: Row<'_>) -> Value {
    let entry = row.entry;
    let mut facet = json!(Facet {
        id: row.facet_id,
        ecosystem: entry.ecosystem,
        repository: storable(&entry.repository),
        remote: entry.remote.as_deref().map(storable),
        decision: entry.decision,
        feature: entry.feature,
        actor: storable(&entry.actor),
        project: project_of(entry).map(storable),
        team_ids: entry.team_ids.clone(),
        served: row.was_served(),
        descriptor: row.is_descriptor(),
    });
    let (feature, guard) = guard_columns(entry.feature);
    facet["feature"] = feature.into();
    facet["guard"] = guard.into();
    facet
}

impl Transaction {
    /// Keys go in sorted, so replicas cannot deadlock.
    pub(super) async fn add_to_catalogue(&mut self, batch: &Batch<'_>) -> Result<()> {
        // A release is known if one of its outcomes was.
        let outcomes = self.add_details(batch).await?;
        let mut releases: Vec<_> = outcomes.iter().map(|row| row.release).collect();
        releases.sort_by_key(|it| {
            (
                &it.package_key,
                it.entry.ecosystem.as_str(),
                &it.version_key,
            )
        });
        let column = |text: for<'r> fn(&'r Release<'_>) -> &'r str| -> Vec<Cow<'_, str>> {
            releases.iter().map(|it| without_nul(text(it))).collect()
        };
        let add_releases = sqlx::query(
            "INSERT INTO ledger_releases
             SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::text[], $6::text[])
             ON CONFLICT DO NOTHING",
        )
        .bind(column(|it| &it.package_key))
        .bind(column(|it| it.entry.ecosystem.as_str()))
        .bind(column(|it| it.version_key.as_deref().unwrap_or_default()))
        .bind(releases.iter().map(|it| it.id).collect::<Vec<_>>())
        .bind(column(|it| &it.entry.package_name))
        .bind(column(|it| it.entry.version.as_deref().unwrap_or_default()));
        if !releases.is_empty() {
            add_releases.execute(self.sql()).await?;
        }

        let mut facets = BTreeMap::new();
        for row in batch.rows() {
            facets.entry(row.facet_id).or_insert_with(|| facet_of(row));
        }
        sqlx::query(
            "INSERT INTO ledger_facets
             SELECT * FROM jsonb_populate_recordset(NULL::ledger_facets, $1) ON CONFLICT DO NOTHING",
        )
        .bind(Json(facets.into_values().collect::<Vec<_>>()))
        .execute(self.sql())
        .await?;
        Ok(())
    }

    /// Forgets what no entry mentions any longer. The ledger must be locked against writers.
    pub(super) async fn prune_catalogue(&mut self) -> Result<()> {
        self.keep_to_indexes().await?;
        // `OFFSET 0` makes each a probe of the index, where a join would read the whole ledger.
        sqlx::raw_sql(
            "DELETE FROM ledger_releases AS known
             WHERE NOT EXISTS (SELECT FROM ledger_downloads WHERE release_id = known.id OFFSET 0);
             DELETE FROM ledger_facets AS known
             WHERE NOT EXISTS (SELECT FROM ledger_runs WHERE facet_id = known.id OFFSET 0)
               AND NOT EXISTS (SELECT FROM ledger WHERE facet_id = known.id OFFSET 0)",
        )
        .execute(self.sql())
        .await?;
        Ok(())
    }

    /// For queries that probe the ledger once for each of many ids. The planner prices a probe by
    /// the average id, and one wrong guess would scan the table once for each of them.
    pub(crate) async fn keep_to_indexes(&mut self) -> Result<()> {
        sqlx::raw_sql(
            "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
             SET LOCAL random_page_cost = 1; SET LOCAL jit = off",
        )
        .execute(self.sql())
        .await?;
        Ok(())
    }
}

impl Store {
    /// Every version that the ledger mentions, with those of one package together.
    pub async fn recorded_releases(&self) -> Result<Vec<RecordedRelease>> {
        let mut transaction = self.read().await?;
        let query = sqlx::query(
            "SELECT id, ecosystem, package_name, version FROM ledger_releases
             ORDER BY package_key, ecosystem",
        );
        let mut rows = query.fetch(transaction.sql());
        let mut releases = Vec::new();
        while let Some(row) = rows.try_next().await? {
            releases.extend(read_release(&row));
        }
        Ok(releases)
    }

    /// The versions of these packages that the ledger mentions.
    pub async fn recorded_releases_of(
        &self,
        packages: &[PackageName],
    ) -> Result<Vec<RecordedRelease>> {
        let keys: Vec<_> = packages.iter().map(PackageName::key).collect();
        let ecosystems: Vec<_> = packages.iter().map(|it| it.ecosystem().as_str()).collect();
        let query = sqlx::query(
            "SELECT id, ecosystem, package_name, version FROM ledger_releases
             WHERE (package_key, ecosystem) IN (SELECT * FROM unnest($1::text[], $2::text[]))",
        );
        let query = query.bind(keys).bind(ecosystems);
        let rows = query.fetch_all(self.read().await?.sql()).await?;
        Ok(rows.iter().filter_map(read_release).collect())
    }

    /// Those with a value that only a newer release knows are left out.
    pub async fn ledger_facets(
        &self,
        scope: Option<&DownloadScope>,
    ) -> Result<HashMap<i64, Facet>> {
        let query = sqlx::query_scalar(AssertSqlSafe(format!(
            "SELECT jsonb_strip_nulls(to_jsonb(facet))
                    || jsonb_build_object('feature', coalesce(guard, feature))
             FROM ledger_facets AS facet WHERE {}",
            DownloadScope::condition(scope)
        )));
        let facets: Vec<Value> = query.fetch_all(self.read().await?.sql()).await?;
        let facets = facets.into_iter().flat_map(serde_json::from_value::<Facet>);
        Ok(facets.map(|it| (it.id, it)).collect())
    }
}
