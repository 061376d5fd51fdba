//! What the gateway adds to the first byte of a file that it has to fetch.

use std::time::{Duration, Instant};

use gateway_e2e::Caller;

use crate::{Note, ours::Ours, registry::Registry};

const FILES: usize = 300;

pub async fn added_to_first_byte(ours: &Ours, registry: &Registry) -> Note {
    let address = registry.0.authority().parse().expect("a socket address");
    let direct = Caller::anonymous("http", address);
    let mut results = Vec::new();
    for (size, length) in [("16 KiB", 16 << 10), ("1 MiB", 1 << 20)] {
        let (mut with, mut without) = (Vec::new(), Vec::new());
        for path in registry.files(&format!("cold-{length}"), FILES, length) {
            let through = format!("{}{path}", ours.target.prefix);
            with.push(first_byte(&ours.target.caller, &through, Some("MISS")).await);
            without.push(first_byte(&direct, &format!("/npm/{path}"), None).await);
        }
        let [with, without] = [with, without].map(|mut times| {
            times.sort_unstable();
            times[FILES / 2]
        });
        let added = with.saturating_sub(without);
        results.push(format!(
            "{size}: {added:.2?}, to the registry's {without:.2?}"
        ));
    }
    let measurement = format!("Added to the first byte of a miss, median of {FILES}");
    (measurement, results.join("; "))
}

async fn first_byte(caller: &Caller, path: &str, cache_result: Option<&str>) -> Duration {
    let started = Instant::now();
    let mut response = caller.get(path).stream().await.expect("an answer");
    response.chunk().await.expect("the first bytes");
    let took = started.elapsed();
    assert_eq!(response.status(), 200);
    let result = response.headers().get("x-gateway-cache");
    assert_eq!(result.and_then(|it| it.to_str().ok()), cache_result);
    response.bytes().await.expect("the rest");
    took
}
