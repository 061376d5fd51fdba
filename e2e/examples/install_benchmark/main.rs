//! Times locked installs from a slow registry, directly and through the gateway, and prints a
//! Markdown table. `e2e/install-benchmark` builds what it needs; `docs/performance.md` has the method.

mod bench;
mod client;
mod options;
mod registry;
mod report;

use std::{
    fs::File,
    time::{Duration, Instant},
};

use clap::Parser;
use tokio::{task::block_in_place, time::sleep};

use crate::{
    bench::{Bench, Route},
    options::{Options, Scenario},
    registry::Ecosystem,
    report::{Case, Report},
};

const SHORT_TTL: &str = "2s";
/// Longer than [`SHORT_TTL`], and than the 3 s for which the gateway remembers a 404.
const PAST_TTL: Duration = Duration::from_secs(4);

#[tokio::main]
async fn main() {
    let (options, mut report) = (Options::parse(), Report::default());
    if options.wants(Scenario::Cold) || options.wants(Scenario::Concurrent) {
        cold(&options, &mut report).await;
    }
    if options.wants(Scenario::Cached) || options.wants(Scenario::Restart) {
        cached(&options, &mut report).await;
    }
    if options.wants(Scenario::Later) {
        cached_later(&options, &mut report).await;
    }
    let (packages, rounds) = (options.packages, options.rounds);
    println!("{packages} packages. Median and range of {rounds} rounds.\n");
    report.print();
}

/// Each install through the gateway is of packages that it has never seen.
async fn cold(options: &Options, report: &mut Report) {
    let _lock = lock(options);
    let bench = Bench::start(options, None).await;
    let mut cases = vec![(Case::Cold, 1)];
    if options.wants(Scenario::Concurrent) {
        cases.push((Case::ConcurrentCold, Case::CONCURRENT_JOBS));
    }
    for _ in 0..options.rounds {
        for ecosystem in Ecosystem::ALL {
            for &(case, jobs) in &cases {
                let lockfile = bench.registry.publish(ecosystem);
                let sample = bench.install(&lockfile, Route::Remote, jobs).await;
                report.add(ecosystem, case, sample);
            }
        }
    }
    direct(&bench, options, report).await;
}

async fn cached(options: &Options, report: &mut Report) {
    let _lock = lock(options);
    let mut bench = Bench::start(options, Some(SHORT_TTL)).await;
    let installs = bench.warm_each_route().await;
    if options.wants(Scenario::Cached) {
        for _ in 0..options.rounds {
            sleep(PAST_TTL).await;
            for (lockfile, route) in &installs {
                let case = match route {
                    Route::Virtual => Case::CachedVirtual,
                    _ => Case::Cached,
                };
                let sample = bench.install_cached(lockfile, *route).await;
                report.add(lockfile.ecosystem, case, sample);
            }
        }
    }
    // Last, because a restart empties the memory that the rounds above rely on.
    if options.wants(Scenario::Restart) {
        for _ in 0..options.rounds {
            sleep(PAST_TTL).await;
            bench.restart().await;
            for (lockfile, route) in installs.iter().filter(|(_, it)| *it == Route::Remote) {
                let sample = bench.install_cached(lockfile, *route).await;
                report.add(lockfile.ecosystem, Case::Restarted, sample);
            }
        }
    }
    direct(&bench, options, report).await;
}

/// Each round has its own packages, because an install refreshes their metadata.
async fn cached_later(options: &Options, report: &mut Report) {
    let warming = lock(options);
    let bench = Bench::start(options, None).await;
    let mut installs = Vec::new();
    for _ in 0..options.rounds {
        installs.extend(bench.warm_each_route().await);
    }
    drop(warming);

    eprintln!("The cache is warm. Waiting for {} s.", options.wait);
    let warmed = Instant::now();
    sleep(Duration::from_secs(options.wait)).await;
    let _lock = lock(options);
    let waited = warmed.elapsed().as_secs();
    println!("The later cases began {waited} s after the last file was cached.");
    for (lockfile, route) in &installs {
        let case = match route {
            Route::Virtual => Case::LaterVirtual,
            _ => Case::Later,
        };
        let sample = bench.install_cached(lockfile, *route).await;
        report.add(lockfile.ecosystem, case, sample);
    }
    direct(&bench, options, report).await;
}

/// Measures direct installs, unless an earlier scenario has.
async fn direct(bench: &Bench, options: &Options, report: &mut Report) {
    for ecosystem in Ecosystem::ALL {
        if report.has(ecosystem, Case::Direct) {
            continue;
        }
        let lockfile = bench.registry.publish(ecosystem);
        for _ in 0..options.rounds {
            let sample = bench.install(&lockfile, Route::Direct, 1).await;
            report.add(ecosystem, Case::Direct, sample);
        }
    }
}

/// Waits for the lock that `--lock` names. Dropping the file releases it.
fn lock(options: &Options) -> Option<File> {
    let path = options.lock.as_ref()?;
    let file = File::options().create(true).append(true).open(path);
    let file = file.expect("open the lock file");
    block_in_place(|| file.lock()).expect("lock the file");
    Some(file)
}
