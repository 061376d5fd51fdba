//! A thousand manifests, and the quiet after them.

use std::time::Duration;

use gateway_e2e::kubernetes::{HelmRelease, blocking_package, numbered_manifests};

const MANIFESTS: usize = 1000;

pub async fn a_thousand_manifests_become_ready(release: &HelmRelease) {
    release
        .namespace
        .create_all(numbered_manifests(MANIFESTS))
        .await;
    release.namespace.until_numbered_are_ready(MANIFESTS).await;
    assert_eq!(numbered_rows(release).await, MANIFESTS);
}

/// Nothing has been downloaded yet, so the caches in the gateway's status stand still.
pub async fn an_idle_operator_writes_nothing(release: &HelmRelease) {
    let namespace = &release.namespace;
    // The pass that wrote the last status may still be writing Events.
    let reports = passes(release, "report").await;
    namespace
        .kubectl(&["annotate", "secret/packages-generated", "touched=yes"])
        .await;
    until_pass_after(release, "report", reports).await;

    release.log_statements("all").await;
    let before = release.writes().await;
    let mut passes_before = Vec::new();
    for stage in ["deploy", "sync", "report", "supervise"] {
        passes_before.push((stage, passes(release, stage).await));
    }
    for (stage, count) in passes_before {
        until_pass_after(release, stage, count).await;
    }
    let has_checked_the_database = async || {
        tokio::time::sleep(Duration::from_secs(2)).await;
        let since = release.writes().await - before;
        since.commits > 0 && since.lease > 0
    };
    namespace
        .eventually("the periodic pass", has_checked_the_database)
        .await;
    let idle = release.writes().await - before;
    assert_eq!((idle.kubernetes, idle.database), (0, 0), "{idle:?}");

    // The same counts do notice a write.
    namespace
        .apply([blocking_package("noticed", "other")])
        .await;
    namespace.until_reason("policy/noticed", "Applied").await;
    let both_rise = async || {
        let busy = release.writes().await - before;
        busy.kubernetes > 0 && busy.database > 0
    };
    namespace
        .eventually("a write to be counted", both_rise)
        .await;
    release.log_statements("none").await;
}

pub async fn a_thousand_manifests_are_pruned(release: &HelmRelease) {
    let namespace = &release.namespace;
    let base = format!(
        "/apis/packagegateway.dev/v1alpha1/namespaces/{}",
        namespace.name
    );
    for kind in ["exceptions", "policies", "repositories"] {
        namespace
            .kubectl(&["delete", "--raw", &format!("{base}/{kind}")])
            .await;
    }
    let are_gone = async || numbered_rows(release).await == 0;
    namespace.eventually("the rows to go", are_gone).await;
}

async fn numbered_rows(release: &HelmRelease) -> usize {
    let mut rows = 0;
    for collection in ["repositories", "exceptions", "policies"] {
        let list = format!("/api/admin/{collection}?search=number-&limit=1");
        let total = release.admin.get(&list).await.expect(200).json()["total"].as_u64();
        rows += usize::try_from(total.unwrap()).unwrap();
    }
    rows
}

async fn passes(release: &HelmRelease, stage: &str) -> u64 {
    let series = format!(r#"reconciles_total{{result="ok",stage="{stage}"}}"#);
    release.operator_metric(&series).await
}

async fn until_pass_after(release: &HelmRelease, stage: &str, count: u64) {
    let has_passed = async || {
        tokio::time::sleep(Duration::from_secs(1)).await;
        passes(release, stage).await > count
    };
    release
        .namespace
        .eventually(&format!("a pass of {stage}"), has_passed)
        .await;
}
