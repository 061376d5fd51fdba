//! The job that announces the coming end of exceptions which are still in use.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use gateway_store::{Actor, JobDefinition, Store};
use serde_json::{Value, json};

use crate::{
    jobs::{Progress, Worker},
    mail::{Mailer, Notice},
};

pub struct ExpiryNotices {
    store: Store,
    mailer: Option<Mailer>,
}

impl ExpiryNotices {
    pub fn new(store: &Store, mailer: Option<Mailer>) -> Arc<Self> {
        let store = store.clone();
        Arc::new(Self { store, mailer })
    }
}

#[async_trait]
impl Worker for ExpiryNotices {
    fn definition(&self) -> JobDefinition {
        JobDefinition {
            kind: "expiry-notices",
            queue: "maintenance",
            every: Duration::from_hours(1),
        }
    }

    async fn run(&self, _: &Value, _: &Progress) -> anyhow::Result<Value> {
        let contacts = self.store.contacts(&[]).await?;
        let security: Vec<_> = contacts.into_iter().map(|it| it.email).collect();
        let mut announced = 0;
        for group in self.store.ending_exceptions().await? {
            let mut change = self.store.change(&Actor::system()).await?;
            if !change.announce_end(&group).await? {
                continue;
            }
            if let Some(mailer) = &self.mailer {
                let mut recipients = security.clone();
                recipients.extend(group.requester.clone());
                recipients.extend(group.approver.clone());
                let notice = Notice::ExceptionsEnding(&group);
                mailer.queue(&mut change, &recipients, notice).await?;
            }
            change.commit().await?;
            announced += 1;
        }
        if let Some(mailer) = &self.mailer {
            mailer.send_queued();
        }
        Ok(json!({"announced": announced}))
    }
}
