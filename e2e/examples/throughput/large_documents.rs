//! The gateway's memory while it filters large npm documents that it has never seen.

use std::{
    fs, io,
    pin::pin,
    time::{Duration, Instant},
};

use bytes::Bytes;
use flate2::read::GzDecoder;
use futures::future::join_all;
use gateway_e2e::{Answer, Fixture, Gateway, Reply, fixtures::Pypi, large_npm_document};
use tokio::time::timeout;

use crate::{Note, footprint::megabytes};

const FULL: &str = "application/json";
const ABBREVIATED: &str = "application/vnd.npm.install-v1+json";
const PROBE_INTERVAL: Duration = Duration::from_millis(100);

pub async fn many(gateway: &Gateway) -> Note {
    let names: Vec<_> = (0..50).map(|number| format!("large-{number}")).collect();
    let result = measure(gateway, &names, 21_000_000, &[FULL]).await;
    ("50 cold documents of 21 MB at once".to_owned(), result)
}

pub async fn huge(gateway: &Gateway) -> Note {
    let (names, forms) = (["huge".to_owned()], [FULL, ABBREVIATED]);
    let result = measure(gateway, &names, 108_000_000, &forms).await;
    ("One of 108 MB, in both forms at once".to_owned(), result)
}

async fn measure(gateway: &Gateway, names: &[String], length: usize, forms: &[&str]) -> String {
    let (document, versions) = large_npm_document(length);
    let (document, mut calls) = (Bytes::from(document), Vec::new());
    for name in names {
        let reply = Reply::ok(document.clone());
        gateway.upstream.put(&format!("/npm/{name}"), reply);
        for form in forms {
            let call = gateway.downloader.get(&format!("/npm/default/{name}"));
            let call = call
                .header("accept", form)
                .header("accept-encoding", "gzip");
            calls.push(call.into_future());
        }
    }
    let reset_peak = format!("/proc/{}/clear_refs", gateway.process_id());
    fs::write(reset_peak, "5").expect("reset the gateway's peak memory");

    let (start, mut answers) = (Instant::now(), pin!(join_all(calls)));
    let (mut slowest, mut probes) = (Duration::ZERO, 0);
    let answers = loop {
        if let Ok(answers) = timeout(PROBE_INTERVAL, &mut answers).await {
            break answers;
        }
        probes += 1;
        slowest = slowest.max(small_page(gateway, &format!("{}-{probes}", names[0])).await);
    };
    let (took, peak) = (start.elapsed(), gateway.peak_resident_bytes());

    for answer in answers {
        check(answer, versions);
    }
    for name in names {
        let fetches = gateway.upstream.hits(&format!("/npm/{name}"));
        assert_eq!(fetches, 1, "fetches of {name}");
    }
    format!(
        "{} at most; {took:.1?}; each fetched once; the slowest of {probes} PyPI pages took {slowest:.0?}",
        megabytes(peak)
    )
}

/// How long a cold page of another ecosystem takes.
async fn small_page(gateway: &Gateway, word: &str) -> Duration {
    let release = Pypi.release(word, "1.0.0");
    gateway.upstream.publish(&Pypi, [&release]);
    let start = Instant::now();
    let page = gateway.metadata(&Pypi, "default", &release.name);
    page.await.expect(200);
    start.elapsed()
}

fn check(answer: Answer, versions: usize) {
    let body = answer.expect(200).body;
    let text = io::read_to_string(GzDecoder::new(&body[..])).expect("the reply is whole");
    assert_eq!(text.matches("/npm/default/").count(), versions, "links");
}
