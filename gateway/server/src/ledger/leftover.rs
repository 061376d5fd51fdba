//! Hands over the spool of an earlier run, for a replica that ends before it has reached the database.

use std::{fs, io, path::Path};

use anyhow::Context;
use gateway_outbound::RedisClient;
use prometheus::Registry;
use tokio::time::timeout;
use uuid::Uuid;

use super::{handover::Handover, metrics::Metrics, spool::Spool};
use crate::settings::LedgerSettings;

/// The keys in Redis are named after the installation, which only the database knows otherwise.
const ID_FILE: &str = "installation-id";

pub(super) fn save_installation_id(data_dir: &Path, id: Uuid) {
    let (file, id) = (data_dir.join(ID_FILE), id.to_string());
    // Writing it again on a full disk would leave it empty.
    if fs::read_to_string(&file).is_ok_and(|saved| saved == id) {
        return;
    }
    if let Err(error) = fs::write(&file, id) {
        tracing::warn!(file = %file.display(), %error, "could not save the installation's id");
    }
}

pub async fn hand_over_leftover(
    redis: RedisClient,
    settings: &LedgerSettings,
    data_dir: &Path,
) -> anyhow::Result<()> {
    let file = data_dir.join(ID_FILE);
    let unreadable = || format!("cannot read {}", file.display());
    let installation = match fs::read_to_string(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read.with_context(unreadable)?,
    };
    let installation = installation.parse().with_context(unreadable)?;
    let spool = Spool::open_in(data_dir, settings, 0, Metrics::register(&Registry::new())?)?;
    let (bytes, _) = spool.remainder();
    if bytes == 0 {
        return Ok(());
    }
    let handover = Handover::new(redis, installation);
    (timeout(settings.ledger_shutdown_timeout, handover.give(&spool)).await)
        .context("Redis did not take it within LEDGER_SHUTDOWN_TIMEOUT")?;
    tracing::info!(bytes, "handed the ledger spool over through Redis");
    // Otherwise a replica that keeps failing to start would fill its peers' spools with copies.
    fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))
}
