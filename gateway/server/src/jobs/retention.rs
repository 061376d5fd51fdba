//! Deletes history that is older than its retention setting.

use std::time::Duration;

use async_trait::async_trait;
use chrono::Utc;
use gateway_model::Sighting;
use gateway_store::{JobDefinition, Store};
use serde_json::{Value, json};

use super::{
    Progress, Worker,
    settings::{Keep, RetentionSettings},
};

pub(super) struct Retention {
    store: Store,
    keep: RetentionSettings,
}

impl Retention {
    pub(super) fn new(store: Store, keep: RetentionSettings) -> Self {
        Self { store, keep }
    }
}

#[async_trait]
impl Worker for Retention {
    fn definition(&self) -> JobDefinition {
        JobDefinition {
            kind: "retention",
            queue: "maintenance",
            every: Duration::from_hours(6),
        }
    }

    async fn run(&self, _: &Value, progress: &Progress) -> anyhow::Result<Value> {
        let step = "deleting old entries";
        let [ledger, audit, jobs] =
            [self.keep.ledger, self.keep.audit, self.keep.jobs].map(Keep::cutoff);
        if let Some(before) = ledger {
            progress.report(step, 0, Some(4));
            self.store.prune_ledger(before).await?;
        }
        self.store.index_earlier_ledger().await?;
        if let Some(before) = audit {
            progress.report(step, 1, Some(4));
            self.store.prune_audit(before).await?;
        }
        if let Some(before) = jobs {
            progress.report(step, 2, Some(4));
            self.store.prune_jobs(before).await?;
        }
        let deliveries = self.keep.deliveries.cutoff();
        progress.report(step, 3, Some(4));
        self.store.prune_deliveries(deliveries).await?;
        let before = Utc::now() - Sighting::EMPTY_KEPT_FOR;
        self.store.prune_sightings(before).await?;
        Ok(json!({
            "ledgerKeptFrom": ledger,
            "auditKeptFrom": audit,
            "jobsKeptFrom": jobs,
            "deliveriesKeptFrom": deliveries,
        }))
    }
}
