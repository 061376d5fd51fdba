//! Measures syncing and loading feeds of the real size.
//!
//! Usage: `feeds PATH_TO_PACKAGE_GATEWAY [FOLDER]`. The generated feeds are kept in `FOLDER` if one
//! is given, and reused by the next run.

use std::{
    cell::Cell,
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use gateway_e2e::{Gateway, GatewayBuilder, Release, Upstream, fixtures::Npm, generated_feeds};
use serde_json::json;
use tokio::time::sleep;

const SYNC: &str = "/api/admin/malicious-packages/sync?full=true";
/// Lets the allocator give back what loading needed only for a moment.
const SETTLING_TIME: Duration = Duration::from_secs(15);

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args_os().skip(1).map(PathBuf::from);
    let program = arguments
        .next()
        .ok_or("usage: feeds PATH_TO_PACKAGE_GATEWAY [FOLDER]")?;
    let scratch = tempfile::tempdir()?;
    let folder = arguments
        .next()
        .unwrap_or_else(|| scratch.path().to_owned());
    if !folder.join("kev.json").exists() {
        println!("generated {} OSV records", generated_feeds::write(&folder)?);
    }
    let npm_archive = fs::metadata(folder.join("npm/all.zip"))?.len();
    println!("npm archive: {} MB", megabytes(npm_archive));
    let feeds = serve(&folder)?;

    let builder = Gateway::builder().program(program.canonicalize()?);
    let (mut gateway, empty_start) = timed(builder.start()).await;
    let [harmless, vulnerable] =
        ["harmless", generated_feeds::VULNERABLE].map(|it| Release::new(it, "1.0.0"));
    gateway.upstream.publish(&Npm, [&harmless, &vulnerable]);
    let empty_resident = settled_resident(&gateway).await;
    for (name, path) in [
        ("OSV_URL", ""),
        ("EPSS_URL", "/epss.csv"),
        ("KEV_URL", "/kev.json"),
    ] {
        gateway.set_env(name, &feeds.url(&format!("/feeds{path}")));
    }

    let started = Instant::now();
    gateway.restart().await;
    report_sync("first sync", started, &gateway, &harmless).await;
    let resident = settled_resident(&gateway).await;
    println!("  resident afterwards: {} MB", megabytes(resident));
    let started = Instant::now();
    gateway.admin.request("POST", SYNC).await.expect(202);
    report_sync("whole sync, nothing changed", started, &gateway, &harmless).await;

    for query in ["", "?search=package-100000"] {
        let path = format!("/api/admin/malicious-packages{query}");
        let (page, took) = timed(gateway.admin.get(&path)).await;
        println!(
            "{path}: {} entries, {took:.2?}",
            page.expect(200).json()["total"]
        );
    }

    gateway
        .policy("no-critical", json!({"conditions": {"cvssMin": 9}}))
        .await;
    let (replica, start) = timed(without_feeds(gateway.replica()).start()).await;
    replica
        .download(&Npm, "default", &vulnerable)
        .await
        .expect(403);
    replica
        .download(&Npm, "default", &harmless)
        .await
        .expect(200);
    println!("a replica's start and sign-in, loading every feed: {start:.2?}");
    println!("  with an empty database, migrations included: {empty_start:.2?}");
    let resident = settled_resident(&replica).await;
    println!(
        "  resident: {} MB, which is {} MB more than with no feed; peak {} MB",
        megabytes(resident),
        megabytes(resident.saturating_sub(empty_resident)),
        megabytes(replica.peak_resident_bytes()),
    );
    Ok(())
}

/// Puts the files on a loopback server, so that the download is measured too.
fn serve(folder: &Path) -> std::io::Result<Upstream> {
    let server = Upstream::start();
    for entry in fs::read_dir(folder)? {
        let mut path = PathBuf::from(entry?.file_name());
        if folder.join(&path).is_dir() {
            path.push("all.zip");
        }
        server.put(
            &format!("/feeds/{}", path.display()),
            fs::read(folder.join(&path))?,
        );
    }
    Ok(server)
}

fn without_feeds(builder: GatewayBuilder) -> GatewayBuilder {
    let names = ["OSV_URL", "EPSS_URL", "KEV_URL"].into_iter();
    names.fold(builder, |builder, name| builder.env(name, "off"))
}

/// Downloads `release` over and over until the feeds' jobs have ended.
async fn report_sync(title: &str, started: Instant, gateway: &Gateway, release: &Release) {
    let syncing = Cell::new(true);
    let sync = async {
        while !generated_feeds::have_synced(gateway).await {
            sleep(Duration::from_millis(200)).await;
        }
        syncing.set(false);
        started.elapsed()
    };
    let downloads = async {
        let mut latencies = Vec::new();
        while syncing.get() {
            let (answer, took) = timed(gateway.download(&Npm, "default", release)).await;
            answer.expect(200);
            latencies.push(took);
            sleep(Duration::from_millis(10)).await;
        }
        latencies.sort_unstable();
        latencies
    };
    let (latencies, took) = tokio::join!(biased; downloads, sync);
    let peak = megabytes(gateway.peak_resident_bytes());
    println!("{title}: {took:.1?}; peak resident so far {peak} MB");
    let [median, p99, slowest] =
        [50, 99, 100].map(|it| latencies[(latencies.len() - 1) * it / 100]);
    println!(
        "  {} downloads meanwhile, all served: median {median:.1?}, 99th percentile {p99:.1?}, \
         slowest {slowest:.1?}",
        latencies.len()
    );
}

async fn settled_resident(gateway: &Gateway) -> u64 {
    sleep(SETTLING_TIME).await;
    gateway.resident_bytes()
}

async fn timed<T>(work: impl IntoFuture<Output = T>) -> (T, Duration) {
    let started = Instant::now();
    (work.await, started.elapsed())
}

fn megabytes(bytes: u64) -> u64 {
    bytes / 1_000_000
}
