//! Files and callers that the check turns away.

use futures::future::join_all;
use gateway_e2e::Gateway;
use serde_json::json;

use super::{check, stocked};

const MAX_BYTES: usize = 32 << 20;

#[tokio::test]
async fn a_file_is_read_as_windows_saves_it_or_refused_with_the_cause() {
    let gateway = stocked().await;
    let caller = &gateway.downloader;
    let plain = check(caller, "requirements.txt", "good==1.0.0\nbad==1.0.0\n").await;
    let saved = "\u{feff}good==1.0.0\r\nbad==1.0.0\r\n".encode_utf16();
    let saved: Vec<_> = saved.flat_map(u16::to_le_bytes).collect();
    let windows = caller
        .check_lockfile("C:%5Csrc%5CREQUIREMENTS.TXT", saved)
        .await;
    assert_eq!(windows.expect(200).json()["items"], plain["items"]);
    assert_eq!(plain["summary"]["blocked"], 1);

    let broken = caller
        .check_lockfile("dev.txt", "good==1.0.0\nbad=1\n")
        .await;
    let broken = broken.expect(400);
    assert!(
        broken.field("error").starts_with("dev.txt, line 2: "),
        "{broken:?}"
    );
    assert_eq!(broken.json()["line"], 2);
    for filename in ["pom.xml", ""] {
        let refusal = caller.check_lockfile(filename, "").await.expect(400);
        assert_eq!(refusal.field("field"), "filename");
    }
    let oversized = caller.check_lockfile("a.txt", vec![b'#'; MAX_BYTES + 1]);
    assert_eq!(oversized.await.expect(413).field("code"), "too_large");
    let unsigned = gateway
        .anonymous
        .check_lockfile("a.txt", vec![b'#'; MAX_BYTES]);
    unsigned.await.expect(401);
}

#[tokio::test]
async fn more_files_than_are_read_at_once_wait_their_turn_even_behind_broken_ones() {
    let gateway = stocked().await;
    let send = |content| {
        gateway
            .downloader
            .check_lockfile("a.txt", content)
            .into_future()
    };
    let files = ["bad=1\n", "good==1.0.0\nbad==1.0.0\n"].repeat(12);
    for pair in join_all(files.into_iter().map(send)).await.chunks(2) {
        assert_eq!(pair[0].json()["line"], 1);
        assert_eq!(pair[1].json()["summary"]["blocked"], 1);
    }
}

#[tokio::test]
async fn a_file_counts_as_one_package_check() {
    let gateway = Gateway::start().await;
    let caller = &gateway.downloader;
    let pins: Vec<_> = (0..40)
        .map(|number| format!("absent{number}==1.0"))
        .collect();
    let report = check(caller, "a.txt", &pins.join("\n")).await;
    assert_eq!(report["summary"]["unknown"], 40);
    let single = json!({"ecosystem": "pypi", "package": "absent0", "versions": ["1.0"]});
    for _ in 1..30 {
        caller
            .post("/api/package-check", single.clone())
            .await
            .expect(200);
    }

    let refusal = caller.check_lockfile("a.txt", vec![b'#'; MAX_BYTES]).await;
    assert!(refusal.expect(429).header("retry-after").is_some());
}
