use chrono::{DateTime, Utc};
use futures::TryStreamExt;
use gateway_model::Sighting;
use sqlx::types::Json;

use crate::{Result, Store, Topic};

impl Topic {
    pub const SIGHTINGS: Self = Self::new("sightings");
}

impl Store {
    pub async fn add_sightings(&self, sightings: &[Sighting]) -> Result<()> {
        let mut transaction = self.write().await?;
        // Bumping first makes writers take turns, so generations become visible in order.
        transaction.bump(Topic::SIGHTINGS).await?;
        let generation = transaction.generation(Topic::SIGHTINGS).await?;
        sqlx::query(
            "INSERT INTO sightings (generation, registry, package_key, seen_at, versions)
             SELECT $1, registry, package_key, seen_at, versions
             FROM jsonb_populate_recordset(NULL::sightings, $2)",
        )
        .bind(generation)
        .bind(Json(sightings))
        .execute(transaction.sql())
        .await?;
        transaction.commit().await
    }

    /// Deletes the old sightings of names that have never had a version, and counts them.
    pub async fn prune_sightings(&self, before: DateTime<Utc>) -> Result<u64> {
        let mut transaction = self.bulk().await?;
        let deleted = sqlx::query(
            "DELETE FROM sightings AS bare
             WHERE versions = '{}' AND seen_at < $1 AND NOT EXISTS (
                 SELECT FROM sightings
                 WHERE (registry, package_key) = (bare.registry, bare.package_key)
                     AND versions <> '{}'
             )",
        );
        let deleted = deleted.bind(before).execute(transaction.sql()).await?;
        transaction.commit().await?;
        Ok(deleted.rows_affected())
    }

    /// Visits the sightings added since generation `known`, and returns the latest generation.
    pub async fn sightings_since(
        &self,
        known: i64,
        mut visit: impl FnMut(&Sighting),
    ) -> Result<i64> {
        let mut transaction = self.read().await?;
        let latest = transaction.generation(Topic::SIGHTINGS).await?;
        let mut rows = sqlx::query_as(
            "SELECT registry, package_key, seen_at, versions FROM sightings WHERE generation > $1",
        )
        .bind(known)
        .fetch(transaction.sql());
        while let Some((registry, package_key, seen_at, versions)) = rows.try_next().await? {
            visit(&Sighting {
                registry,
                package_key,
                seen_at,
                versions,
            });
        }
        Ok(latest)
    }
}
