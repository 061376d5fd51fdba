//! Starts the sending of webhooks and log streams.

use std::sync::Arc;

use clap::{Args, value_parser};
use gateway_deliveries::{DeliveryWorker, Network, Retries};
use gateway_model::Span;
use gateway_outbound::Outbound;
use gateway_store::Store;

#[derive(Debug, Clone, Copy, Args)]
pub struct WebhookSettings {
    /// Attempts after which a webhook delivery has failed for good.
    #[arg(long, env, default_value = "12", value_parser = value_parser!(i32).range(1..=100))]
    webhook_max_attempts: i32,

    /// The wait after a delivery's first failure. Each later one is four times as long, up to 12
    /// hours.
    #[arg(long, env, default_value = "5s")]
    webhook_retry_delay: Span,
}

pub fn worker(
    settings: WebhookSettings,
    store: &Store,
    outbound: &Outbound,
    metrics: &prometheus::Registry,
) -> anyhow::Result<Arc<DeliveryWorker>> {
    let retries = Retries {
        max_attempts: settings.webhook_max_attempts,
        first_delay: settings.webhook_retry_delay.to_duration(),
    };
    let network = Network::new(outbound)?;
    Ok(DeliveryWorker::new(
        store.clone(),
        network,
        retries,
        metrics,
    )?)
}
