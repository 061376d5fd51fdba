//! How fast manifests take effect, and what an idle operator writes, with the chart's pods. Prints
//! a Markdown table, and fails if a promise is missed.
//!
//! `E2E_BIN_DIR=target/release e2e/cluster/run target/debug/examples/operator_benchmark [MANIFESTS [ROUNDS]]`

use std::{
    env,
    process::ExitCode,
    time::{Duration, Instant},
};

use gateway_e2e::{
    Fixture, eventually,
    fixtures::Npm,
    kubernetes::{HelmRelease, blocking_package, numbered_manifests},
};

const BLOCKED_WITHIN: Duration = Duration::from_secs(2);
const READY_WITHIN: Duration = Duration::from_secs(30);
/// Longer than two periodic passes.
const IDLE: Duration = Duration::from_secs(70);
/// For the Events that follow the statuses, and for the pods' next cache reports.
const SETTLE: Duration = Duration::from_secs(35);
/// The ingress takes turns, so these reach both pods.
const ANSWERS_IN_A_ROW: usize = 4;

#[tokio::main]
async fn main() -> ExitCode {
    let argument = |position, default: usize| {
        let given = env::args().nth(position);
        given.map_or(default, |text| text.parse().expect("a number"))
    };
    let (manifests, rounds) = (argument(1, 1000), argument(2, 20));
    let release = &HelmRelease::install().await.expect("a cluster with a node");
    release.until_caches_are_on().await;
    println!("| Measure | Result |\n|---|---|");
    let alone = time_one_policy(release, rounds, "alone").await;

    let started = Instant::now();
    release
        .namespace
        .create_all(numbered_manifests(manifests))
        .await;
    let created = started.elapsed();
    release.namespace.until_numbered_are_ready(manifests).await;
    let ready = started.elapsed();
    println!(
        "| {manifests} manifests, from the start of `kubectl create` until all are `Ready` | {ready:.1?}, of which `kubectl` ran {created:.1?} |"
    );
    let beside = time_one_policy(release, rounds, "beside those").await;

    tokio::time::sleep(SETTLE).await;
    release.log_statements("all").await;
    let before = release.writes().await;
    tokio::time::sleep(IDLE).await;
    let idle = release.writes().await - before;
    println!(
        "| Writes in {IDLE:?} of idleness: to Kubernetes, to PostgreSQL | {} besides {} to the Lease, {} in {} transactions |",
        idle.kubernetes, idle.lease, idle.database, idle.commits
    );
    let is_silent = idle.kubernetes + idle.database == 0;
    if alone.max(beside) <= BLOCKED_WITHIN && ready <= READY_WITHIN && is_silent {
        return ExitCode::SUCCESS;
    }
    eprintln!(
        "The promises are {BLOCKED_WITHIN:?} to a block, {READY_WITHIN:?} to Ready, and no idle write."
    );
    ExitCode::FAILURE
}

/// Gives the worst delay.
async fn time_one_policy(release: &HelmRelease, rounds: usize, company: &str) -> Duration {
    let widget = Npm.release("widget", "1.0.0");
    release.upstream.publish(&Npm, [&widget]);
    let path = Npm.path_in("default", &Npm.file_path(&widget));
    let until = async |status| {
        let mut in_a_row = 0;
        eventually("both pods to change their decision", async || {
            let agrees = release.downloader.get(&path).await.status == status;
            in_a_row = if agrees { in_a_row + 1 } else { 0 };
            in_a_row == ANSWERS_IN_A_ROW
        })
        .await;
    };
    let mut delays = Vec::new();
    for _ in 0..rounds {
        until(200).await;
        let started = Instant::now();
        let policy = blocking_package("no-widget", &widget.name);
        release.namespace.apply([policy]).await;
        until(403).await;
        delays.push(started.elapsed());
        release.namespace.delete("policy/no-widget").await;
    }
    delays.sort();
    let (median, worst) = (delays[rounds / 2], delays[rounds - 1]);
    println!(
        "| One Policy {company}, from the start of `kubectl apply` until both pods answer 403: median, worst of {rounds} | {median:.2?}, {worst:.2?} |"
    );
    worst
}
