//! Licences come from the stored facts, and those that are not among them from the registries.

use futures::{StreamExt, stream};
use gateway_pipeline::{License, ServedFrom};
use gateway_store::StoreError;
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout_at},
};

use crate::Gateway;

const ASKED_AT_ONCE: usize = 16;
/// Shared by all inventories, so that they leave a remote's connections to installs.
static PERMITS: Semaphore = Semaphore::const_new(ASKED_AT_ONCE);

/// In the order of `releases`. One that is not known by `deadline` is `None`.
pub async fn of(
    gateway: &Gateway,
    releases: Vec<ServedFrom>,
    deadline: Instant,
) -> Result<Vec<Option<License>>, StoreError> {
    let ids = gateway.pipeline.public_ids(&releases);
    let public: Vec<_> = ids.iter().flatten().collect();
    let stored = gateway.store.release_licenses(&public).await?;
    let mut licenses: Vec<Option<License>> = (ids.iter())
        .map(|id| Some(stored.get(&id.as_ref()?)?.as_deref().map(Into::into)))
        .collect();

    let mut missing: Vec<_> = releases.into_iter().enumerate().collect();
    missing.retain(|(position, _)| licenses[*position].is_none());
    let ask = |(position, release): (usize, ServedFrom)| async move {
        let _permit = PERMITS.acquire().await;
        (position, gateway.pipeline.license(release).await)
    };
    let mut answers = stream::iter(missing)
        .map(ask)
        .buffer_unordered(ASKED_AT_ONCE);
    while Instant::now() < deadline
        && let Ok(Some((position, license))) = timeout_at(deadline, answers.next()).await
    {
        licenses[position] = license;
    }
    Ok(licenses)
}
