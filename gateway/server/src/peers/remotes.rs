//! What each replica has seen of the remotes lately.

use chrono::{DateTime, Utc};
use gateway_model::ReplicaReport;
use gateway_upstream::RecentRequests;
use redis::AsyncCommands;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Peers, link::Link};

/// One replica's view of one remote.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteReport {
    pub repository_id: Uuid,
    pub replica: String,
    pub recent: RecentRequests,
    pub paused_until: Option<DateTime<Utc>>,
    pub last_error: Option<RemoteError>,
    pub saved_requests: u64,
    pub saved_bytes: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RemoteError {
    pub at: DateTime<Utc>,
    pub message: String,
}

impl Peers {
    /// Replaces this replica's reports. Without Redis it does nothing.
    pub async fn publish_remotes(&self, reports: &[RemoteReport]) {
        if let Some(link) = self.link()
            && let Err(error) = write(&link, self.replica_name(), reports).await
        {
            tracing::warn!(%error, "could not report the remotes' health");
        }
    }

    /// The reports of all other replicas that are running.
    pub async fn remotes_elsewhere(&self) -> Vec<RemoteReport> {
        let Some(link) = self.link() else {
            return Vec::new();
        };
        let others = read_others(&link, self.replica_name()).await;
        others.unwrap_or_else(|error| {
            tracing::warn!(%error, "could not read the remotes' health");
            Vec::new()
        })
    }
}

async fn write(link: &Link, replica: &str, reports: &[RemoteReport]) -> anyhow::Result<()> {
    let (key, json) = (link.keys.remotes(replica), serde_json::to_vec(reports)?);
    let lifetime = ReplicaReport::LIFETIME.as_secs();
    Ok(link.connection().set_ex(key, json, lifetime).await?)
}

async fn read_others(link: &Link, own_name: &str) -> anyhow::Result<Vec<RemoteReport>> {
    let mut connection = link.connection();
    let names: Vec<String> = connection.smembers(link.keys.replicas()).await?;
    let others = names.iter().filter(|name| *name != own_name);
    let keys: Vec<_> = others.map(|name| link.keys.remotes(name)).collect();
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let found: Vec<Option<Vec<u8>>> = connection.mget(keys).await?;
    // Reports that another release wrote in another form are left out.
    let parse = |json: Vec<u8>| serde_json::from_slice::<Vec<RemoteReport>>(&json).ok();
    let reports = found.into_iter().flatten().filter_map(parse);
    Ok(reports.flatten().collect())
}
