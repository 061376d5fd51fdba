//! What every request and background task shares.

use std::sync::Arc;

use gateway_deliveries::DeliveryWorker;
use gateway_pipeline::Pipeline;
use gateway_signin::workload::Verifier;
use gateway_store::{Change, Store, StoreError};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use url::Url;

use crate::{
    artifacts::Artifacts, auth::Authenticator, jobs::Jobs, ledger::Ledger, mail::Mailer,
    password_resets::PasswordResets, peers::Peers, settings::Settings, snapshots::Snapshots,
    sso::SingleSignOn, threats::Threats,
};

pub struct Gateway {
    pub settings: Settings,
    /// Base of every link we write. Ends in `/`.
    pub public_url: Url,
    pub metrics: prometheus::Registry,
    pub store: Store,
    pub snapshots: Arc<Snapshots>,
    pub ledger: Ledger,
    pub artifacts: Arc<Artifacts>,
    pub peers: Arc<Peers>,
    pub pipeline: Arc<Pipeline>,
    pub threats: Arc<Threats>,
    pub deliveries: Arc<DeliveryWorker>,
    pub jobs: Arc<Jobs>,
    pub auth: Authenticator,
    pub sso: SingleSignOn,
    pub workloads: Verifier,
    /// `None` without `SMTP_HOST`.
    pub mailer: Option<Mailer>,
    /// `None` without a mailer.
    pub password_resets: Option<Arc<PasswordResets>>,
    /// Cancelled when the gateway is told to stop. Requests are still served, but `/readyz` is off.
    pub draining: CancellationToken,
    /// Cancelled once the last request has ended: background tasks finish up and return.
    pub shutdown: CancellationToken,
    /// Tasks that the process waits for after `shutdown`, before it closes the database.
    pub tasks: TaskTracker,
}

impl Gateway {
    /// Commits, and reloads this replica, so that the caller's next request sees the change.
    pub async fn commit(&self, change: Change) -> Result<(), StoreError> {
        change.commit().await?;
        self.snapshots.refresh().await;
        Ok(())
    }
}
