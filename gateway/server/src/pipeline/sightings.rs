//! Loading the first sightings of all replicas into the pipeline.

use std::{sync::Arc, time::Duration};

use gateway_pipeline::Pipeline;
use gateway_store::{Result, Store, Topic, within};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::snapshots::{Follower, Snapshots};

const DEADLINE: Duration = Duration::from_mins(1);

/// Loads those that are stored, and then keeps up with new ones until `shutdown`.
pub async fn follow_sightings(
    pipeline: &Arc<Pipeline>,
    store: &Store,
    snapshots: &Snapshots,
    tasks: &TaskTracker,
    shutdown: &CancellationToken,
) -> Result<()> {
    let known = load(pipeline, store, 0).await?;
    let changes = snapshots.follow(Topic::SIGHTINGS);
    let following = follow(Arc::clone(pipeline), store.clone(), changes, known);
    tasks.spawn(shutdown.clone().run_until_cancelled_owned(following));
    Ok(())
}

/// Returns the latest generation.
async fn load(pipeline: &Pipeline, store: &Store, known: i64) -> Result<i64> {
    let add = |sighting: &_| pipeline.sightings().add(sighting);
    store.sightings_since(known, add).await
}

async fn follow(pipeline: Arc<Pipeline>, store: Store, mut changes: Follower, mut known: i64) {
    loop {
        if changes.changed().await == known {
            continue;
        }
        match within(DEADLINE, load(&pipeline, &store, known)).await {
            Ok(latest) => known = latest,
            Err(error) => {
                tracing::warn!(%error, "could not load first sightings");
                changes.retry();
            }
        }
    }
}
