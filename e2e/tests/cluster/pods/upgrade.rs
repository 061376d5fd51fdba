//! A rolling upgrade under load, and an uninstall.

use std::{
    slice,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use futures::future::join_all;
use gateway_e2e::{
    Fixture,
    fixtures::Npm,
    kubernetes::{HelmRelease, chart},
    wait_for,
};
use serde_json::{Value, json};

use crate::support::{file_path, until_status, widget};

/// Longer than a pod goes on taking requests once it is told to stop, and well within the time that
/// it then gives them.
const SLOW_SECONDS: u8 = 10;

/// The same token, policy and ledger afterwards: the database and its key were kept.
pub async fn an_uninstall_keeps_the_data(release: &HelmRelease) {
    let namespace = &release.namespace;
    let rows = ledger_rows(release).await;
    namespace
        .run("helm", &["uninstall", &namespace.name], "")
        .await;
    namespace
        .until("pods", |list| list["items"][0].is_null())
        .await;
    release.install_again().await;
    until_status(&release.downloader, &file_path("default", &widget()), 403).await;
    assert_eq!(ledger_rows(release).await, rows);
}

/// Rolls every pod onto a new image and another kind of volume.
pub async fn an_upgrade_fails_no_request_and_loses_no_row(release: &HelmRelease) {
    let HelmRelease {
        namespace,
        upstream,
        downloader,
        ..
    } = release;
    let steady = Npm.release("steady", "1.0.0");
    upstream.publish(&Npm, [&steady]);
    let (path, archive) = (file_path("default", &steady), Npm.archive(&steady));
    let pod_names = async || {
        let selector = "--selector=app.kubernetes.io/component=gateway";
        namespace
            .kubectl(&["get", "pods", selector, "--output=name"])
            .await
    };
    let old_pods = pod_names().await;
    let is_over = AtomicBool::new(false);
    let download = async || {
        let mut hits = Vec::new();
        while !is_over.load(Ordering::Relaxed) {
            let answer = downloader.get(&path).await.expect(200);
            assert_eq!(answer.body, archive);
            hits.push(answer.header("x-gateway-cache") == Some("HIT"));
            tokio::time::sleep(Duration::from_millis(40)).await;
        }
        hits
    };
    let upgrade = async {
        let changes =
            json!({"image": {"tag": "e2e-next"}, "gateway": {"spec": {"cacheVolume": {}}}});
        let arguments = [
            "upgrade",
            &namespace.name,
            &chart(),
            "--reuse-values",
            "--values=-",
        ];
        namespace
            .run("helm", &arguments, &changes.to_string())
            .await;
        namespace
            .until_reason(HelmRelease::GATEWAY, "Available")
            .await;
        for pod in old_pods.lines() {
            namespace.until(pod, Value::is_null).await;
        }
        is_over.store(true, Ordering::Relaxed);
    };
    let slow = join_all((0..SLOW_SECONDS).map(|client| download_slowly(release, client, &is_over)));
    let (first, second, _, ()) = tokio::join!(download(), download(), slow, upgrade);
    let served = first.len() + second.len();
    println!("{served} downloads during the upgrade");
    assert_eq!(first.last(), Some(&true), "the new volumes hold the cache");
    assert_eq!(pod_names().await.lines().count(), 2);
    let caught_up = async || Some(ledger_rows(release).await).filter(|rows| *rows >= served);
    assert_eq!(
        wait_for(&format!("{served} ledger rows"), caught_up).await,
        served
    );
}

/// Clients start a second apart, so that every pod has transfers open when it stops.
async fn download_slowly(release: &HelmRelease, client: u8, is_over: &AtomicBool) {
    let (upstream, second) = (&release.upstream, Duration::from_secs(1));
    tokio::time::sleep(second * u32::from(client)).await;
    let mut round = 0;
    while !is_over.load(Ordering::Relaxed) {
        round += 1;
        // A new package each time, or the cache would answer at once.
        let slow = Npm.release(&format!("slow-{client}-{round}"), "1.0.0");
        Npm.stock(upstream, slice::from_ref(&slow));
        let (source, archive) = (Npm.upstream_file_path(&slow), Npm.archive(&slow));
        let per_second = archive.len().div_ceil(SLOW_SECONDS.into());
        upstream.put(&source, upstream.reply(&source).drip(per_second, second));
        let answer = release.downloader.get(&file_path("default", &slow)).await;
        assert_eq!(answer.expect(200).body, archive);
    }
}

async fn ledger_rows(release: &HelmRelease) -> usize {
    let sql = "SELECT count(*) FROM ledger_entries WHERE package_name = '@acme/steady'";
    release.sql("gateway", sql).await.parse().unwrap()
}
