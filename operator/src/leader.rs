//! Leader election on a Lease.
//!
//! Every write carries the version that was read, so two candidates cannot both win. Expiry is
//! judged by how long the Lease has stood still on our own clock, never by another's timestamp.

use std::time::Duration;

use anyhow::anyhow;
use k8s_openapi::{
    api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime, jiff::Timestamp,
};
use kube::{Api, Client, api::PostParams};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use uuid::Uuid;

use crate::telemetry::Metrics;

const LEASE_SECONDS: u16 = 30;
/// Shorter than the lease, so that a leader stops before another may start.
const RENEW_DEADLINE: Duration = Duration::from_secs(20);
const RENEW_EVERY: Duration = Duration::from_secs(5);
const RETRY_EVERY: Duration = Duration::from_secs(1);

pub struct Candidate {
    leases: Api<Lease>,
    lease_name: String,
    identity: String,
    /// The version of the Lease that we last saw, and when we first saw it.
    seen: (Option<String>, Instant),
    renewed_at: Instant,
}

impl Candidate {
    pub fn new(client: &Client, lease_name: String, identity: Option<String>) -> Self {
        Self {
            leases: Api::default_namespaced(client.clone()),
            lease_name,
            identity: identity.unwrap_or_else(|| Uuid::new_v4().to_string()),
            seen: (None, Instant::now()),
            renewed_at: Instant::now(),
        }
    }

    pub async fn acquire(&mut self, metrics: &Metrics) {
        tracing::info!(lease = self.lease_name, "waiting to lead");
        loop {
            let claimed = self.claim_by(Instant::now() + RENEW_DEADLINE).await;
            metrics.api_reachable.set(claimed.is_ok().into());
            match claimed {
                Ok(true) => break,
                Ok(false) => {}
                Err(error) => tracing::warn!(%error, "could not claim the Lease"),
            }
            sleep(RETRY_EVERY).await;
        }
        metrics.leader.set(1);
        tracing::info!(identity = self.identity, "leading");
    }

    /// Renews the Lease until that is no longer possible.
    pub async fn hold(&mut self) -> anyhow::Error {
        let mut pause = RENEW_EVERY;
        loop {
            sleep(pause).await;
            let deadline = self.renewed_at + RENEW_DEADLINE;
            pause = match self.claim_by(deadline).await {
                Ok(true) => RENEW_EVERY,
                Ok(false) => return anyhow!("another replica has taken the Lease"),
                Err(error) if Instant::now() >= deadline => {
                    return error.context("could not renew the Lease in time");
                }
                Err(error) => {
                    tracing::warn!(%error, "could not renew the Lease");
                    RETRY_EVERY
                }
            };
        }
    }

    /// Lets the next replica lead at once, rather than when the Lease runs out.
    pub async fn release(&self) {
        let release = async {
            let mut lease = self.leases.get(&self.lease_name).await?;
            let holder = &mut lease.spec.get_or_insert_default().holder_identity;
            if holder.take_if(|holder| *holder == self.identity).is_some() {
                self.write(&lease).await?;
            }
            Ok::<_, kube::Error>(())
        };
        if !matches!(timeout(RENEW_EVERY, release).await, Ok(Ok(()))) {
            tracing::warn!("could not release the Lease");
        }
    }

    async fn claim_by(&mut self, deadline: Instant) -> anyhow::Result<bool> {
        Ok(timeout_at(deadline, self.claim()).await??)
    }

    async fn claim(&mut self) -> kube::Result<bool> {
        let started = Instant::now();
        let mut lease = self
            .leases
            .get_opt(&self.lease_name)
            .await?
            .unwrap_or_default();
        if lease.metadata.resource_version != self.seen.0 {
            self.seen = (lease.metadata.resource_version.clone(), Instant::now());
        }
        lease.metadata.name = Some(self.lease_name.clone());
        let spec = lease.spec.get_or_insert_default();
        let now = Some(MicroTime(Timestamp::now()));
        let holder = spec.holder_identity.as_deref().unwrap_or_default();
        if holder != self.identity {
            let has_expired = self.seen.1.elapsed().as_secs() >= LEASE_SECONDS.into();
            if !holder.is_empty() && !has_expired {
                return Ok(false);
            }
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time.clone_from(&now);
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count + 1));
        }
        spec.lease_duration_seconds = Some(LEASE_SECONDS.into());
        spec.renew_time = now;
        self.write(&lease).await?;
        self.renewed_at = started;
        Ok(true)
    }

    async fn write(&self, lease: &Lease) -> kube::Result<Lease> {
        let params = PostParams::default();
        match lease.metadata.resource_version {
            Some(_) => self.leases.replace(&self.lease_name, &params, lease).await,
            None => self.leases.create(&params, lease).await,
        }
    }
}
