//! The order of a download's steps, and what a hit looks like.

use futures::future::join_all;
use gateway_e2e::{Gateway, Reply, Tarball, eventually};
use serde_json::json;

use super::support::*;

#[tokio::test]
async fn order_steps_1_and_2_a_cached_file_is_authenticated_and_judged_like_any_other() {
    let gateway = caching_gateway().await;
    let file = cached(&gateway, "judged", 100).await;
    let path = file.path_in("default");
    let hit = gateway.downloader.get(&path).await.expect(200);
    gateway.anonymous.get(&path).await.expect(401);

    let conditions = json!({"conditions": {"packages": [{"name": "judged"}]}});
    let policy = gateway.policy("later", conditions).await;
    let get = || gateway.downloader.get(&path);
    for call in [
        get(),
        gateway.downloader.head(&path),
        get().header("range", "bytes=0-9"),
        get().header("if-none-match", hit.header("etag").unwrap()),
    ] {
        assert_eq!(call.await.expect(403).header("x-gateway-cache"), None);
    }
    let hits = r#"requests_total{ecosystem="npm",result="hit"}"#;
    assert_eq!(metric(&gateway, hits).await, 1);

    gateway.delete("policies", &policy).await;
    assert_eq!(fetch(&gateway, &file).await, "HIT");
    assert_eq!(gateway.ledger("decision=ALLOW", 3).await.len(), 3);
}

#[tokio::test]
async fn order_steps_3_and_4_a_file_is_stored_as_it_streams_and_then_served_from_disk() {
    let gateway = caching_gateway().await;
    let (file, mut download) = stalled_download(&gateway, "streamed").await;
    let start = download.chunk().await.unwrap().unwrap();
    gateway.upstream.resume();
    assert!([start, download.bytes().await.unwrap()].concat() == file.bytes());

    assert_eq!(fetch(&gateway, &file).await, "HIT");
    assert_eq!(gateway.upstream.hits(&file.upstream_path()), 1);
}

#[tokio::test]
async fn header_table_a_file_that_is_already_being_stored_is_a_bypass() {
    let gateway = caching_gateway().await;
    let (file, first) = stalled_download(&gateway, "wanted").await;
    let second = gateway.downloader.get(&file.path_in("default"));
    let second = second.stream().await.unwrap();
    assert_eq!(second.headers()["x-gateway-cache"], "BYPASS");

    gateway.upstream.resume();
    for download in [first, second] {
        assert!(download.bytes().await.unwrap() == file.bytes());
    }
    assert_eq!(fetch(&gateway, &file).await, "HIT");
    assert_eq!(gateway.upstream.hits(&file.upstream_path()), 1);
}

#[tokio::test]
async fn head_range_and_conditional_requests_work_on_hits() {
    let gateway = caching_gateway().await;
    for (name, length) in [("small", 1000), ("large", MIB)] {
        let file = cached(&gateway, name, length).await;
        let (path, bytes) = (file.path_in("default"), file.bytes());
        let get = |name, value: &str| gateway.downloader.get(&path).header(name, value);

        let head = gateway.downloader.head(&path).await.expect(200);
        assert_eq!(head.header("content-length"), Some(&*length.to_string()));
        assert_eq!(head.header("accept-ranges"), Some("bytes"));
        let etag = head.header("etag").unwrap();

        let tail = get("range", "bytes=10-").header("if-range", etag);
        let tail = tail.await.expect(206);
        let position = format!("bytes 10-{}/{length}", length - 1);
        assert_eq!(tail.header("content-range"), Some(&*position));
        assert!(tail.body == bytes[10..]);

        let stale = get("range", "bytes=10-").header("if-range", "\"other\"");
        let stale = stale.await.expect(200);
        assert!(stale.body == bytes);

        let beyond = get("range", &format!("bytes={length}-")).await.expect(416);
        let extent = format!("bytes */{length}");
        assert_eq!(beyond.header("content-range"), Some(&*extent));

        let modified = head.header("last-modified").unwrap();
        let by_tag = get("if-none-match", etag).await.expect(304);
        let by_date = get("if-modified-since", modified).await.expect(304);
        for answer in [head, tail, stale, by_tag, by_date] {
            assert_eq!(result(&answer), "HIT");
        }
        assert_eq!(gateway.upstream.hits(&file.upstream_path()), 1);
    }
}

#[tokio::test]
async fn a_head_or_range_request_for_a_cold_file_never_stores_a_part_of_it() {
    let gateway = caching_gateway().await;
    let file = Tarball::publish(&gateway.upstream, "cold", MIB);
    let path = file.path_in("default");
    gateway.downloader.head(&path).await.expect(200);
    let part = gateway.downloader.get(&path).header("range", "bytes=5-9");
    let part = part.await;
    match part.status {
        206 => assert_eq!(part.body, file.bytes()[5..10]),
        _ => assert!(part.expect(200).body == file.bytes()),
    }
    eventually("a hit", async || fetch(&gateway, &file).await == "HIT").await;
}

#[tokio::test]
async fn metrics_table_and_the_replica_row_count_what_was_served() {
    let gateway = caching_gateway().await;
    let file = Tarball::publish(&gateway.upstream, "counted", 1000);
    let public = Reply::generated(1000).header("cache-control", "public, max-age=31536000");
    gateway.upstream.put(&file.upstream_path(), public);
    for (enabled, expected) in [
        (false, "BYPASS"),
        (true, "MISS"),
        (true, "HIT"),
        (true, "HIT"),
    ] {
        configure(&gateway, json!({"enabled": enabled})).await;
        let answer = gateway.downloader.get(&file.path_in("default")).await;
        assert_eq!(result(&answer), expected);
        assert_eq!(answer.header("cache-control"), Some("private, no-cache"));
    }

    for (series, expected) in [
        (r#"requests_total{ecosystem="npm",result="hit"}"#, 2),
        (r#"requests_total{ecosystem="npm",result="miss"}"#, 1),
        (r#"requests_total{ecosystem="npm",result="bypass"}"#, 1),
        (r#"requests_total{ecosystem="go",result="hit"}"#, 0),
        ("size_bytes", 1000),
        ("files", 1),
    ] {
        assert_eq!(metric(&gateway, series).await, expected, "{series}");
    }
    for reason in ["age", "idle", "size", "files", "purge"] {
        let series = format!("evicted_total{{reason=\"{reason}\"}}");
        assert_eq!(metric(&gateway, &series).await, 0);
    }
    let row = own_row(&gateway).await;
    assert_eq!(
        (&row["sizeBytes"], &row["files"]),
        (&json!(1000), &json!(1))
    );
    assert_eq!(row["hitShare"], 0.5);
    eventually(
        "the dashboard to count hits like other downloads",
        async || {
            let stats = gateway.admin.get("/api/admin/dashboard/stats").await;
            stats.json()["totals"]["allowed"] == 4
        },
    )
    .await;
}

#[tokio::test]
async fn downloads_beyond_a_remotes_concurrency_wait_their_turn() {
    let builder = Gateway::builder().env("UPSTREAM_CONCURRENCY", "2");
    let gateway = builder.cache().start().await;
    let (upstream, warm) = (&gateway.upstream, cached(&gateway, "warm", 100).await);
    let files = Tarball::publish_versions(upstream, "crowd", 10, 100_000);
    for file in &files {
        let stalling = Reply::generated(file.length).stall_after(10);
        upstream.put(&file.upstream_path(), stalling);
    }
    let asked = || {
        let requests = files
            .iter()
            .map(|file| upstream.hits(&file.upstream_path()));
        requests.sum::<usize>()
    };

    let downloads = join_all(files.iter().map(|file| fetch(&gateway, file)));
    let (results, ()) = tokio::join!(downloads, async {
        eventually("two transfers", async || asked() >= 2).await;
        // One for the warm file, and two for the answers that have begun.
        let allowed = r#"gateway_decisions_total{decision="ALLOW",ecosystem="npm"}"#;
        eventually("two answers", async || {
            gateway.metric(allowed).await >= Some(3.0)
        })
        .await;
        assert_eq!(fetch(&gateway, &warm).await, "HIT");
        assert_eq!(asked(), 2);
        upstream.resume();
    });
    assert_eq!(results, ["MISS"; 10]);
}
