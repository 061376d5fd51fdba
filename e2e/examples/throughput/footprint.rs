//! The gateway's resident memory.

use std::{cell::Cell, pin::pin, time::Duration};

use futures::future::join;
use tokio::time::{sleep, timeout};

use crate::{Note, load::Work, ours::Ours};

const CONNECTIONS: u32 = 1000;
const SECONDS: u32 = 10;
/// Lets the allocator give back what is no longer in use.
const SETTLING_TIME: Duration = Duration::from_secs(15);
const SAMPLE_INTERVAL: Duration = Duration::from_millis(50);

pub async fn idle(ours: &Ours, when: &str) -> Note {
    sleep(SETTLING_TIME).await;
    let resident = ours.gateway.resident_bytes();
    (format!("Idle, {when}"), megabytes(resident))
}

pub async fn crowded(ours: &Ours, work: &Work) -> Note {
    ours.target.warm(work).await;
    let mut work = work.clone();
    work.connections = CONNECTIONS;
    let path = &work.paths[0];
    let expected = ours.gateway.upstream.reply(&format!("/npm/{path}")).bytes();
    let is_loaded = Cell::new(true);
    // wrk counts the bytes, but does not compare them.
    let compare = async {
        while is_loaded.get() {
            let download = ours.target.caller.get(&[ours.target.prefix, path].concat());
            assert!(download.await.expect(200).body == expected, "other bytes");
        }
    };
    let load = async {
        ours.target.load(&work, SECONDS).await;
        is_loaded.set(false);
    };
    let mut load = pin!(join(load, compare));
    let mut most = 0;
    while timeout(SAMPLE_INTERVAL, &mut load).await.is_err() {
        most = ours.gateway.resident_bytes().max(most);
    }
    ours.check_that_every_download_has_a_row().await;
    let measurement = format!("{}, {CONNECTIONS} connections", work.title);
    (measurement, format!("{} at most", megabytes(most)))
}

pub fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1_000_000))
}
