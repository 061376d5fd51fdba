//! A cache with as many files as the default limit allows.

use std::{
    cell::Cell,
    fs,
    path::Path,
    time::{Duration, Instant},
};

use chrono::Utc;
use futures::future::join_all;
use gateway_e2e::{Gateway, GatewayBuilder, Tarball};
use serde_json::json;
use tokio::time::sleep;
use uuid::Uuid;

use crate::{download, report, transfers::peak_memory};

const FILES: u32 = 200_000;
const HOT_FILES: u32 = 100;
const LOWERED_LIMIT: u32 = 20_000;
const CLIENTS: usize = 4;

pub async fn start_and_evict(builder: GatewayBuilder) {
    let limit = (2 * FILES).to_string();
    let mut gateway = builder.env("ARTIFACT_CACHE_MAX_FILES", limit).start().await;
    let hot = Tarball::publish_versions(&gateway.upstream, "hot", HOT_FILES as usize, 16 << 10);
    for file in &hot {
        assert_eq!(download(&gateway, file).await, "MISS");
    }
    gateway.terminate().await;
    let folder = gateway.cache_dir().join("artifacts-v1/files");
    add_files(&folder, FILES - HOT_FILES);

    let start = Instant::now();
    gateway.restart().await;
    while download(&gateway, &hot[0]).await != "HIT" {}
    let result = format!("{:.2?}; {}", start.elapsed(), peak_memory(&gateway));
    let counted = gateway.metric("gateway_artifact_cache_files").await;
    assert_eq!(counted, Some(FILES.into()));
    report(format!("Start to first hit, with {FILES} files"), result);

    let quiet = traffic(&gateway, &hot, "before", sleep(Duration::from_secs(5))).await;
    report("Downloads with no eviction", quiet);
    let start = Instant::now();
    let busy = traffic(&gateway, &hot, "during", evict(&gateway, &folder)).await;
    let evicted = r#"gateway_artifact_cache_evicted_total{reason="files"}"#;
    let evicted = gateway.metric(evicted).await.expect("the metric");
    let during = format!("{evicted} files are evicted, in {:.1?}", start.elapsed());
    report(format!("Downloads while {during}"), busy);
}

/// Writes one-byte files as the cache would, which is quicker than downloading them.
fn add_files(folder: &Path, count: u32) {
    const CRC32_OF_X: &str = "8cdc1683";
    let now = Utc::now().timestamp_micros();
    for shard in 0..=u8::MAX {
        fs::create_dir_all(folder.join(format!("{shard:02x}"))).expect("create a folder");
    }
    for _ in 0..count {
        let id = Uuid::new_v4().simple().to_string();
        let name = format!("{}/{id}-1-1-1-{CRC32_OF_X}-{now:x}", &id[..2]);
        fs::write(folder.join(name), "x").expect("write a file");
    }
}

/// Lowers the file limit, and waits until the disk agrees.
async fn evict(gateway: &Gateway, folder: &Path) {
    let change = json!({"maxFiles": LOWERED_LIMIT});
    let lowered = gateway.admin.put("/api/artifact-cache/settings", change);
    lowered.await.expect(200);
    loop {
        sleep(Duration::from_millis(500)).await;
        let folder = folder.to_owned();
        let on_disk = tokio::task::spawn_blocking(move || {
            let shards = fs::read_dir(folder).expect("list the cache").flatten();
            let files = shards.flat_map(|shard| fs::read_dir(shard.path()).expect("list a folder"));
            files.take(LOWERED_LIMIT as usize + 1).count()
        });
        if on_disk.await.expect("a count") <= LOWERED_LIMIT as usize {
            return;
        }
    }
}

/// Keeps some clients on cached files and one on new files until `period` ends.
async fn traffic(gateway: &Gateway, hot: &[Tarball], label: &str, period: impl Future) -> String {
    let over = Cell::new(false);
    let clock = async |file: &Tarball, expected| {
        let start = Instant::now();
        assert_eq!(download(gateway, file).await, expected);
        start.elapsed()
    };
    let hits = join_all((0..CLIENTS).map(|_| async {
        let mut times = Vec::new();
        for file in hot.iter().cycle().take_while(|_| !over.get()) {
            times.push(clock(file, "HIT").await);
        }
        times
    }));
    let misses = async {
        let mut times = Vec::new();
        while !over.get() {
            let name = format!("{label}-{}", times.len());
            let file = Tarball::publish(&gateway.upstream, &name, 16 << 10);
            times.push(clock(&file, "MISS").await);
        }
        times
    };
    let (hits, misses, ()) = tokio::join!(hits, misses, async {
        period.await;
        over.set(true);
    });
    format!(
        "hits: {}; misses: {}",
        summary(hits.concat()),
        summary(misses)
    )
}

fn summary(mut times: Vec<Duration>) -> String {
    times.sort();
    let [median, high, longest] = [50, 99, 100].map(|rank| times[(times.len() - 1) * rank / 100]);
    format!("median {median:.1?}, 99th percentile {high:.1?}, longest {longest:.1?}")
}
