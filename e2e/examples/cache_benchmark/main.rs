//! Measures the artifact cache and prints a Markdown table. See `docs/performance.md`.
//!
//! Usage: `cache_benchmark <path of package-gateway> [streaming|stampede|full|spread]...`

mod full;
mod spread;
mod transfers;

use std::{env, fmt::Display, fs, process::ExitCode, sync::LazyLock};

use bytes::Bytes;
use gateway_e2e::{Gateway, Reply, Tarball};

const SCENARIOS: [&str; 4] = ["streaming", "stampede", "full", "spread"];

#[tokio::main]
async fn main() -> ExitCode {
    let mut arguments = env::args().skip(1);
    let program = arguments.next().and_then(|it| fs::canonicalize(it).ok());
    let chosen: Vec<String> = arguments.collect();
    let known = chosen.iter().all(|name| SCENARIOS.contains(&name.as_str()));
    let Some(program) = program.filter(|_| known) else {
        let scenarios = SCENARIOS.join("|");
        eprintln!("usage: cache_benchmark <path of package-gateway> [{scenarios}]...");
        return ExitCode::from(2);
    };
    let builder = Gateway::builder().program(program).cache();
    let builder = builder.env("ARTIFACT_CACHE_MAX_SIZE_GB", "4");
    let wanted = |name| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name);

    println!("| Measurement | Result |\n|---|---|");
    if wanted("streaming") {
        transfers::streaming(builder.clone()).await;
    }
    if wanted("stampede") {
        transfers::stampede(builder.clone()).await;
    }
    if wanted("full") {
        full::start_and_evict(builder.clone()).await;
    }
    if wanted("spread") {
        spread::between_replicas(builder).await;
    }
    ExitCode::SUCCESS
}

fn report(measurement: impl Display, result: impl Display) {
    println!("| {measurement} | {result} |");
}

/// Compares every byte as it arrives, and returns the value of `X-Gateway-Cache`.
async fn download(gateway: &Gateway, file: &Tarball) -> String {
    const PERIOD: usize = 251;
    const PIECE: usize = 64 << 10;
    static PATTERN: LazyLock<Bytes> = LazyLock::new(|| Reply::generated(PERIOD + PIECE).bytes());

    let call = gateway.downloader.get(&file.path_in("default"));
    let mut response = call.stream().await.expect("an answer");
    assert_eq!(response.status(), 200, "{file:?}");
    let mut received = 0;
    while let Some(chunk) = response.chunk().await.expect("the rest of the file") {
        for piece in chunk.chunks(PIECE) {
            let expected = &PATTERN[received % PERIOD..];
            assert!(expected.starts_with(piece), "wrong bytes at {received}");
            received += piece.len();
        }
    }
    assert_eq!(received, file.length);
    let result = response.headers()["x-gateway-cache"].to_str();
    result.expect("a header of ASCII").to_owned()
}
