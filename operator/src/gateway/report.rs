//! Tells each of a gateway's manifests how its last sync went.

use chrono::Utc;

use super::Context;
use crate::{
    cluster::{PassResult, Schedule},
    manifests::{expiry, status_update},
};

pub async fn run(context: &Context) {
    let mut schedule = context.cluster.schedule("report");
    loop {
        schedule.wait_after(pass(context).await).await;
    }
}

async fn pass(context: &Context) -> PassResult {
    let Some(outcome) = context.synced.lock().clone() else {
        return Ok(Schedule::RESYNC);
    };
    let now = Utc::now();
    let manifests = context.cluster.manifests();
    let updates = manifests.iter().filter_map(|(kind, object)| {
        let (generation, verdict) = outcome.verdicts.get(object.metadata.uid.as_ref()?)?;
        // After an edit, the verdict on it is still to come.
        (*generation == object.metadata.generation)
            .then(|| status_update(*kind, object, verdict, now))?
    });
    let updates = updates.collect();
    let pause = context.cluster.write_statuses(updates).await?;
    let expiries = manifests
        .iter()
        .filter_map(|(_, object)| (expiry(object)? - now).to_std().ok());
    Ok(expiries.fold(pause, Ord::min))
}
