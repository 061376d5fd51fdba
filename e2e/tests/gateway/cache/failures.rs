//! Damaged files and absent servers.

use std::fs;

use gateway_e2e::{Gateway, Postgres, Tarball, eventually, fixtures};
use serde_json::json;

use super::support::*;

#[tokio::test]
async fn failure_table_a_file_that_is_deleted_or_cut_short_is_downloaded_again() {
    let gateway = caching_gateway().await;
    for (name, length, delete) in [
        ("deleted", 1000, true),
        ("shortened", 1000, false),
        ("large-deleted", MIB, true),
        ("large-shortened", MIB, false),
    ] {
        let file = cached(&gateway, name, length).await;
        let path = stored_files(&gateway).remove(0);
        if delete {
            fs::remove_file(path).unwrap();
        } else {
            fs::write(path, &file.bytes()[..length / 2]).unwrap();
        }
        assert_eq!(fetch(&gateway, &file).await, "MISS", "{name}");
        assert_eq!(fetch(&gateway, &file).await, "HIT", "{name}");

        purge_package(&gateway, name).await;
        eventually("deletion", async || stored_files(&gateway).is_empty()).await;
    }
}

#[tokio::test]
async fn failure_table_a_read_error_in_mid_download_closes_the_connection() {
    let gateway = caching_gateway().await;
    let file = cached(&gateway, "damaged", 2 * MIB).await;
    fs::write(&stored_files(&gateway)[0], vec![0; file.length]).unwrap();
    let download = gateway.downloader.get(&file.path_in("default"));
    assert!(download.attempt().await.is_err());
    assert_eq!(fetch(&gateway, &file).await, "MISS");
}

#[tokio::test]
async fn failure_table_with_the_registry_down_cached_files_are_served_and_others_are_not() {
    let builder = Gateway::builder().env("METADATA_TTL", "1s");
    let mut gateway = builder.cache().start().await;
    let files = Tarball::publish_versions(&gateway.upstream, "lib", 2, 100);
    assert_eq!(fetch(&gateway, &files[0]).await, "MISS");
    gateway.upstream.go_down().await;

    let cold = files[1].path_in("default");
    gateway.downloader.get(&cold).await.expect(502);
    eventually("requests to be paused", async || {
        gateway.downloader.get(&cold).await.status == 503
    })
    .await;
    assert_eq!(fetch(&gateway, &files[0]).await, "HIT");

    gateway.restart().await;
    assert_eq!(fetch(&gateway, &files[0]).await, "HIT");
}

#[tokio::test]
async fn failure_table_every_ecosystems_files_outlast_the_registry_and_its_cached_metadata() {
    let mut gateway = caching_gateway().await;
    for expected in ["MISS", "HIT"] {
        for &fixture in fixtures::ALL {
            let release = fixture.release("lib", "1.0.0");
            gateway.upstream.publish(fixture, [&release]);
            let answer = gateway.download(fixture, "default", &release).await;
            assert_eq!(result(&answer), expected, "{}", fixture.ecosystem());
        }
        gateway.upstream.go_down().await;
        gateway.terminate().await;
        fs::remove_dir_all(gateway.data_dir()).unwrap();
        gateway.restart().await;
    }
}

#[tokio::test]
async fn with_the_database_down_the_cache_serves_and_stores_and_a_purge_is_refused() {
    let mut postgres = Postgres::start().await;
    let builder = Gateway::builder().database(postgres.create_database().await);
    let gateway = builder.cache().start().await;
    postgres.stop().await;

    let file = cached(&gateway, "lib", 100).await;
    let everything = json!({"all": true});
    let refused = gateway.admin.post("/api/artifact-cache/purge", everything);
    refused.await.expect(503);
    assert_eq!(fetch(&gateway, &file).await, "HIT");
    assert_eq!(own_row(&gateway).await["files"], 1);
}
