//! Memory under large and crowded downloads.

use std::time::Instant;

use futures::future::join_all;
use gateway_e2e::{Gateway, GatewayBuilder, Tarball};

use crate::{download, report};

const CLIENTS: usize = 200;

pub async fn streaming(builder: GatewayBuilder) {
    let gateway = builder.start().await;
    let file = Tarball::publish(&gateway.upstream, "huge", 1 << 30);
    for expected in ["MISS", "HIT"] {
        let start = Instant::now();
        assert_eq!(download(&gateway, &file).await, expected);
        let result = format!("{:.1?}; {}", start.elapsed(), peak_memory(&gateway));
        report(format!("A 1 GiB file, `{expected}`"), result);
    }
}

pub async fn stampede(builder: GatewayBuilder) {
    let gateway = builder.start().await;
    let file = Tarball::publish(&gateway.upstream, "wanted", 64 << 20);
    let start = Instant::now();
    let results = join_all((0..CLIENTS).map(|_| download(&gateway, &file))).await;
    let count = |result| results.iter().filter(|found| *found == result).count();
    report(
        format!("{CLIENTS} clients ask for one cold 64 MiB file"),
        format!(
            "every byte right after {:.1?} ({} `MISS`, {} `BYPASS`, {} `HIT`); {}",
            start.elapsed(),
            count("MISS"),
            count("BYPASS"),
            count("HIT"),
            peak_memory(&gateway)
        ),
    );
}

pub fn peak_memory(gateway: &Gateway) -> String {
    let megabytes = gateway.peak_resident_bytes().div_ceil(1_000_000);
    format!("{megabytes} MB resident at most")
}
