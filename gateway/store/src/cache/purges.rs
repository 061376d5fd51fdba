use gateway_model::{PurgeRequest, PurgeScope};
use serde_json::Value;
use sqlx::types::Json;

use crate::{Change, Event, EventType, Result, Topic, connection::Connection};

/// A replica that has missed more than this many purges empties its cache.
const PURGES_KEPT: i64 = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CachePurge {
    /// Counts from 1, in the order of commits.
    pub number: i64,
    pub scope: PurgeScope,
}

impl Change {
    /// Adds to the list that replicas follow.
    pub async fn purge_cache(&mut self, scope: &PurgeScope) -> Result<CachePurge> {
        let (number, request) = (latest(self.sql()).await? + 1, PurgeRequest::from(scope));
        sqlx::query("INSERT INTO cache_purges (number, request) VALUES ($1, $2)")
            .bind(number)
            .bind(Json(&request))
            .execute(self.sql())
            .await?;
        sqlx::query("DELETE FROM cache_purges WHERE number <= $1")
            .bind(number - PURGES_KEPT)
            .execute(self.sql())
            .await?;
        self.bump(Topic::ARTIFACT_CACHE);
        let event = Event::new(EventType::ArtifactCachePurged, scope.to_string());
        self.audit(event.after(&request)).await?;
        let scope = scope.clone();
        Ok(CachePurge { number, scope })
    }
}

/// The purges after `position`. If some may be missing, this returns a purge of everything: rows
/// may have been pruned, lost to a restored backup, or written by a newer release.
pub(super) async fn after(sql: &mut Connection, position: i64) -> Result<Vec<CachePurge>> {
    let latest = latest(sql).await?;
    if !(latest - PURGES_KEPT..=latest).contains(&position) {
        let (number, scope) = (latest, PurgeScope::All);
        return Ok(vec![CachePurge { number, scope }]);
    }
    let rows: Vec<(i64, Value)> = sqlx::query_as(
        "SELECT number, request FROM cache_purges WHERE number > $1 ORDER BY number",
    )
    .bind(position)
    .fetch_all(sql)
    .await?;
    let purges = rows.into_iter().map(|(number, request)| {
        let request = serde_json::from_value::<PurgeRequest>(request).ok();
        let scope = request.and_then(|request| request.scope().ok());
        let scope = scope.unwrap_or(PurgeScope::All);
        CachePurge { number, scope }
    });
    Ok(purges.collect())
}

async fn latest(sql: &mut Connection) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT coalesce(max(number), 0) FROM cache_purges");
    Ok(query.fetch_one(sql).await?)
}
