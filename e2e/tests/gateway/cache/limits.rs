//! Limits as an administrator meets them.

use std::fs;

use gateway_e2e::{Reply, Tarball, eventually};
use serde_json::json;

use super::support::*;

#[tokio::test]
async fn limits_rule_1_the_cache_leaves_a_twentieth_of_the_disk_free_and_is_marked_disk() {
    let Some(builder) = on_tmpfs("size=20m") else {
        return;
    };
    let gateway = builder.start().await;
    let row = own_row(&gateway).await;
    assert_eq!(row["limitedBy"], "disk");
    assert_eq!(row["maxSizeBytes"], 19 * MIB);

    let files = Tarball::publish_versions(&gateway.upstream, "bulk", 12, 2 * MIB);
    for file in &files {
        assert_eq!(fetch(&gateway, file).await, "MISS");
        assert!(metric(&gateway, "size_bytes").await <= 19 * MIB);
    }
    assert_eq!(fetch(&gateway, &files[11]).await, "HIT");
    assert_eq!(fetch(&gateway, &files[0]).await, "MISS");

    let smaller = configure(&gateway, json!({"maxSizeGb": 0.01})).await;
    assert_eq!(smaller["maxSizeGb"], 0.01);
    assert_eq!(own_row(&gateway).await["limitedBy"], "setting");
}

#[tokio::test]
async fn failure_table_on_a_full_disk_files_are_served_and_old_ones_make_room() {
    let Some(builder) = on_tmpfs("size=20m") else {
        return;
    };
    let gateway = builder.start().await;
    let old = cached(&gateway, "old", 4 * MIB).await;
    let file = Tarball::publish(&gateway.upstream, "new", 8 * MIB);
    let hanging = Reply::generated(file.length).stall_after(MIB);
    gateway.upstream.put(&file.upstream_path(), hanging);
    let download = gateway.downloader.get(&file.path_in("default"));
    let download = download.stream().await.unwrap();

    // Someone else takes every block that is left, again whenever the cache frees some.
    let (process, directory) = (gateway.process_id(), gateway.cache_dir());
    let ballast = format!("/proc/{process}/root{}/ballast", directory.display());
    let fill_disk = || {
        let error = fs::write(&ballast, vec![0; 21 * MIB]).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
    };
    fill_disk();
    gateway.upstream.resume();
    assert!(download.bytes().await.unwrap() == file.bytes());
    let evicted = r#"evicted_total{reason="size"}"#;
    eventually("eviction", async || metric(&gateway, evicted).await == 1).await;

    eventually("a bypass", async || {
        fill_disk();
        fetch(&gateway, &old).await == "BYPASS"
    })
    .await;

    fs::remove_file(&ballast).unwrap();
    eventually("a hit", async || fetch(&gateway, &file).await == "HIT").await;
}

#[tokio::test]
async fn failure_table_a_write_that_finds_no_space_evicts_and_the_file_is_still_served() {
    // The disk's figures show room, but it runs out of inodes.
    let Some(builder) = on_tmpfs("size=20m,nr_inodes=16") else {
        return;
    };
    let gateway = builder.start().await;
    for file in Tarball::publish_versions(&gateway.upstream, "many", 16, 100) {
        fetch(&gateway, &file).await;
    }
    assert!(gateway.log().contains("No space left on device"));
    let evicted = r#"evicted_total{reason="size"}"#;
    eventually("eviction", async || metric(&gateway, evicted).await > 0).await;
}

#[tokio::test]
async fn limits_rule_2_a_lower_limit_removes_least_recently_used_files_at_once() {
    let gateway = caching_gateway().await;
    let files = Tarball::publish_versions(&gateway.upstream, "lru", 12, 100);
    for file in files.iter().chain(&files[..1]) {
        fetch(&gateway, file).await;
    }
    configure(&gateway, json!({"maxFiles": 10})).await;
    eventually("eviction", async || stored_files(&gateway).len() == 9).await;
    assert_eq!(
        metric(&gateway, r#"evicted_total{reason="files"}"#).await,
        3
    );
    assert_eq!(fetch(&gateway, &files[0]).await, "HIT");
    assert_eq!(fetch(&gateway, &files[4]).await, "HIT");
    assert_eq!(fetch(&gateway, &files[3]).await, "MISS");
}

#[tokio::test]
async fn limits_rule_5_a_file_over_the_largest_size_is_served_but_not_stored() {
    let gateway = caching_gateway().await;
    configure(&gateway, json!({"maxFileMb": 1})).await;
    let over = Tarball::publish(&gateway.upstream, "over", MIB + 1);
    assert_eq!(fetch(&gateway, &over).await, "BYPASS");
    let unannounced = Reply::generated(over.length).chunked();
    gateway.upstream.put(&over.upstream_path(), unannounced);
    fetch(&gateway, &over).await;
    assert!(stored_files(&gateway).is_empty());

    let within = cached(&gateway, "within", MIB).await;
    assert_eq!(fetch(&gateway, &within).await, "HIT");
}

#[tokio::test]
async fn header_table_a_file_that_the_cache_has_no_room_for_is_a_bypass() {
    let gateway = caching_gateway().await;
    configure(&gateway, json!({"maxSizeGb": 0.001})).await;
    let small = cached(&gateway, "small", 100).await;
    let large = Tarball::publish(&gateway.upstream, "large", 2 * MIB);
    assert_eq!(fetch(&gateway, &large).await, "BYPASS");
    assert_eq!(fetch(&gateway, &small).await, "HIT");
}
