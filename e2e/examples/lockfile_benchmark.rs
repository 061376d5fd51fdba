//! Measures the lockfile check and prints a Markdown table. See `docs/performance.md`.
//!
//! Usage: `lockfile_benchmark <path of package-gateway> [entries]`
//!
//! Each package has 50 versions. Four policies apply, three of which need facts. One entry in ten
//! is blocked, half of those by a cooldown, so `nearestAllowed` and `allowedAt` are worked out too.

use std::{
    env, fs,
    process::ExitCode,
    time::{Duration, Instant},
};

use chrono::Utc;
use gateway_e2e::Gateway;
use serde_json::{Map, Value, json};

const DEFAULT_ENTRIES: usize = 2000;
const VERSIONS: usize = 50;
const RUNS: usize = 5;
/// The version of every package that was published today, and the one with a denied licence.
const FRESH: usize = VERSIONS - 1;
const DENIED: usize = 10;

#[tokio::main]
async fn main() -> ExitCode {
    let mut arguments = env::args().skip(1);
    let program = arguments.next().and_then(|it| fs::canonicalize(it).ok());
    let entries = arguments
        .next()
        .map_or(Ok(DEFAULT_ENTRIES), |it| it.parse());
    let (Some(program), Ok(entries)) = (program, entries) else {
        eprintln!("usage: lockfile_benchmark <path of package-gateway> [entries]");
        return ExitCode::from(2);
    };
    let builder = Gateway::builder().program(program);
    let gateway = builder.env("METADATA_TTL", "10m").start().await;
    let pins: Vec<_> = (0..entries).map(pin).collect();
    for (name, _) in &pins {
        gateway
            .upstream
            .put(&format!("/npm/{name}"), document(&gateway, name));
    }
    for (name, conditions) in [
        ("cooldown", json!({"youngerThan": "3d"})),
        ("licences", json!({"licenses": {"deny": ["AGPL-3.0-only"]}})),
        ("new-scripts", json!({"installScripts": "added"})),
        ("prereleases", json!({"releaseTypes": ["prerelease"]})),
    ] {
        let policy = json!({"ecosystems": ["npm"], "conditions": conditions});
        gateway.policy(name, policy).await;
    }

    let npm = ("package-lock.json", npm_lockfile(&gateway, &pins));
    let pnpm = ("pnpm-lock.yaml", pnpm_lockfile(&pins));
    println!("| {entries} entries | Result |\n|---|---|");
    let cold = check(&gateway, &npm, entries).await;
    println!("| No metadata in memory, registry on loopback | {cold:.2?} |");
    gateway.upstream.forget_requests();
    for file in [npm, pnpm] {
        let mut times = Vec::new();
        for _ in 0..RUNS {
            times.push(check(&gateway, &file, entries).await);
        }
        times.sort();
        let (name, median, longest) = (file.0, times[RUNS / 2], times[RUNS - 1]);
        println!("| Warm, `{name}`: median and longest of {RUNS} | {median:.0?}, {longest:.0?} |");
    }
    let requests = gateway.upstream.requests().len();
    println!("| Requests to the registry during the warm checks | {requests} |");
    let megabytes = gateway.peak_resident_bytes() / 1_000_000;
    println!("| The gateway's peak resident size | {megabytes} MB |");
    ExitCode::SUCCESS
}

/// From sending the first byte to receiving the last.
async fn check(gateway: &Gateway, (name, content): &(&str, String), entries: usize) -> Duration {
    let call = gateway.downloader.check_lockfile(name, content.clone());
    let start = Instant::now();
    let answer = call.await;
    let time = start.elapsed();
    let report = answer.expect(200).json();
    let blocked = entries.div_ceil(10);
    assert_eq!(report["summary"]["blocked"], blocked);
    assert_eq!(report["summary"]["allowed"], entries - blocked);
    let items = report["items"].as_array().expect("a list");
    let having = |field| items.iter().filter(|item| !item[field].is_null()).count();
    assert_eq!(having("nearestAllowed"), blocked);
    assert_eq!(having("allowedAt"), entries.div_ceil(20));
    time
}

fn pin(number: usize) -> (String, String) {
    let minor = match number % 20 {
        0 => FRESH,
        10 => DENIED,
        other => 20 + other,
    };
    (format!("package-{number}"), format!("1.{minor}.0"))
}

fn integrity() -> String {
    format!("sha512-{}==", "A".repeat(86))
}

fn document(gateway: &Gateway, name: &str) -> Value {
    let mut document = json!({"name": name, "dist-tags": {"latest": format!("1.{FRESH}.0")}});
    for minor in 0..VERSIONS {
        let version = format!("1.{minor}.0");
        let tarball = gateway
            .upstream
            .url(&format!("/npm/{name}/-/{name}-{version}.tgz"));
        document["versions"][&version] = json!({
            "name": name,
            "version": version,
            "license": if minor == DENIED { "AGPL-3.0-only" } else { "MIT" },
            "dist": {"tarball": tarball, "integrity": integrity()},
        });
        document["time"][&version] = match minor {
            FRESH => json!(Utc::now()),
            _ => json!("2020-01-01T00:00:00Z"),
        };
    }
    document
}

fn npm_lockfile(gateway: &Gateway, pins: &[(String, String)]) -> String {
    let entry = |(name, version): &(String, String)| {
        let package = json!({
            "version": version,
            "resolved": gateway.url(&format!("/npm/default/{name}/-/{name}-{version}.tgz")),
            "integrity": integrity(),
            "dependencies": {"package-1": "^1.0.0", "package-2": "^1.0.0"},
            "engines": {"node": ">=18"},
        });
        (format!("node_modules/{name}"), package)
    };
    let packages: Map<_, _> = pins.iter().map(entry).collect();
    format!("{:#}", json!({"lockfileVersion": 3, "packages": packages}))
}

fn pnpm_lockfile(pins: &[(String, String)]) -> String {
    let section = |body: &str| {
        let entry = |(name, version): &(String, String)| format!("  {name}@{version}:\n    {body}");
        pins.iter().map(entry).collect::<Vec<_>>().join("\n\n")
    };
    let packages = section(&format!("resolution: {{integrity: {}}}", integrity()));
    let snapshots = section("dependencies:\n      package-1: 1.21.0\n      package-2: 1.22.0");
    format!("lockfileVersion: '9.0'\npackages:\n{packages}\nsnapshots:\n{snapshots}\n")
}
