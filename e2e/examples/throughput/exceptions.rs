//! What 100,000 exceptions cost: memory, and the time of one change.

use std::time::{Duration, Instant};

use chrono::{Days, Utc};
use serde_json::json;
use tokio::time::sleep;

use crate::{Note, load::Work, ours::Ours, registry::SCOPE};

const EXCEPTIONS: usize = 100_000;
const CHANGES: usize = 10;
/// Lets the allocator give back what is no longer in use.
const SETTLING_TIME: Duration = Duration::from_secs(15);

/// The first file of `work` must be of `package-0`.
pub async fn measure(ours: &Ours, work: &Work) -> [Note; 2] {
    let (gateway, package) = (&ours.gateway, format!("{SCOPE}/package-0"));
    let file = format!("{}{}", ours.target.prefix, work.paths[0]);
    let download = || ours.target.caller.get(&file);
    download().await.expect(200);
    sleep(SETTLING_TIME).await;
    let before = gateway.resident_bytes();

    // Each for a package and a project of its own, so that they share no memory.
    let insert = format!(
        "INSERT INTO exceptions (id, label, spec)
         SELECT gen_random_uuid(), 'generated', jsonb_build_object(
             'ecosystem', 'npm', 'packageName', '@generated/package-' || n, 'version', '1.0.' || n,
             'expiresAt', now() + interval '30 days', 'reason', repeat('a reason ', 10),
             'projects', jsonb_build_array('acme/service-' || n))
         FROM generate_series(1, {EXCEPTIONS}) AS n"
    );
    gateway.database().sql(&insert).await;
    let conditions = json!({"conditions": {"packages": [{"name": package}]}});
    gateway.policy("lifted", conditions).await;
    let exception = json!({
        "ecosystem": "npm", "packageName": package, "version": "*",
        "expiresAt": Utc::now() + Days::new(1), "reason": "generated",
    });
    let mut times = Vec::new();
    for _ in 0..CHANGES {
        let began = Instant::now();
        let id = gateway.create("exceptions", exception.clone()).await;
        download().await.expect(200);
        let between = Instant::now();
        gateway.delete("exceptions", &id).await;
        download().await.expect(403);
        times.extend([between - began, between.elapsed()]);
    }
    times.sort_unstable();
    sleep(SETTLING_TIME).await;
    let added = gateway.resident_bytes().saturating_sub(before);

    let [median, longest] = [times.len() / 2, times.len() - 1].map(|it| times[it].as_millis());
    [
        (
            "Memory that 100,000 exceptions add".into(),
            format!("{} MB", added.div_ceil(1_000_000)),
        ),
        (
            "One more saved or deleted, and in force".into(),
            format!("{median} ms; {longest} ms at most"),
        ),
    ]
}
