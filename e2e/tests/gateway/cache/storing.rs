//! Which files are kept, and when a file counts as stored.

use gateway_e2e::{Gateway, Reply, Tarball, Upstream, eventually, fixtures};
use serde_json::json;

use super::support::*;

#[tokio::test]
async fn stores_table_every_ecosystems_archive_is_kept_and_its_metadata_is_not() {
    let gateway = caching_gateway().await;
    for (earlier, &fixture) in fixtures::ALL.iter().enumerate() {
        let release = fixture.release("kept", "1.0.0");
        gateway.upstream.publish(fixture, [&release]);
        let metadata = gateway.metadata(fixture, "default", &release.name);
        assert_eq!(metadata.await.expect(200).header("x-gateway-cache"), None);
        assert_eq!(stored_files(&gateway).len(), earlier);

        for expected in ["MISS", "HIT"] {
            let answer = gateway.download(fixture, "default", &release).await;
            assert_eq!(result(&answer), expected, "{}", fixture.ecosystem());
            assert!(answer.body == fixture.archive(&release));
        }
        for spelling in fixture.file_path_spellings(&release) {
            let path = fixture.path_in("default", &spelling);
            let answer = gateway.downloader.get(&path).await;
            // In Go and Maven, another spelling of a version is another file, which is absent.
            if answer.status == 404 && matches!(fixture.ecosystem(), "go" | "maven") {
                continue;
            }
            assert_eq!(result(&answer.expect(200)), "HIT", "{path}");
        }
    }
}

#[tokio::test]
async fn files_of_an_internal_remote_are_never_kept() {
    let (gateway, internal) = (caching_gateway().await, Upstream::start());
    let visibility = json!({"visibility": "internal"});
    gateway.remote("npm", "team", &internal, visibility).await;
    let file = Tarball::publish(&internal, "ours", 100);
    for _ in 0..2 {
        assert_eq!(fetch_from(&gateway, "team", &file).await, "BYPASS");
    }
    assert!(stored_files(&gateway).is_empty());
}

#[tokio::test]
async fn storing_rule_1_a_public_copy_is_never_served_ahead_of_an_internal_remote() {
    let (gateway, internal) = (caching_gateway().await, Upstream::start());
    let visibility = json!({"visibility": "internal"});
    gateway.remote("npm", "team", &internal, visibility).await;
    let members = ["team", "default"];
    gateway.virtual_repository("npm", "all", &members).await;

    let only_public = Tarball::publish(&gateway.upstream, "theirs", 100);
    assert_eq!(fetch_from(&gateway, "all", &only_public).await, "MISS");
    assert_eq!(fetch_from(&gateway, "all", &only_public).await, "HIT");

    cached(&gateway, "both", 100).await;
    let ours = Tarball::publish(&internal, "both", 200);
    assert_eq!(fetch_from(&gateway, "all", &ours).await, "BYPASS");

    let unasked = cached(&gateway, "unasked", 100).await;
    internal.go_down().await;
    let answer = gateway.downloader.get(&unasked.path_in("all")).await;
    assert!(matches!(answer.status, 502 | 503), "{answer:?}");
}

#[tokio::test]
async fn storing_rule_2_only_npm_stops_serving_a_version_that_the_registry_removed() {
    let builder = Gateway::builder().env("METADATA_TTL", "1s");
    let gateway = builder.cache().start().await;
    for &fixture in fixtures::ALL {
        let [kept, removed] = ["1.0.0", "1.0.1"].map(|version| fixture.release("lib", version));
        gateway.upstream.publish(fixture, [&kept, &removed]);
        let download = gateway.download(fixture, "default", &removed);
        assert_eq!(result(&download.await), "MISS");
        gateway.upstream.unpublish(fixture, &removed);
    }
    for &fixture in fixtures::ALL {
        let removed = fixture.release("lib", "1.0.1");
        eventually("the version to leave the metadata", async || {
            let metadata = gateway.metadata(fixture, "default", &removed.name).await;
            !fixture
                .offered_versions(&metadata)
                .contains(&removed.version)
        })
        .await;
        let answer = gateway.download(fixture, "default", &removed).await;
        match fixture.ecosystem() {
            "npm" => drop(answer.expect(404)),
            other => assert_eq!(result(&answer), "HIT", "{other}"),
        }
    }
}

#[tokio::test]
async fn a_repointed_remote_never_serves_the_old_registrys_bytes() {
    let (gateway, other) = (caching_gateway().await, Upstream::start());
    cached(&gateway, "moved", 100).await;
    let replacement = Tarball::publish(&other, "moved", 200);
    let remote = gateway.repository_id("npm", "default").await;
    let change = json!({"url": other.remote_url("npm")});
    gateway.update("repositories", &remote, change).await;
    assert_eq!(fetch(&gateway, &replacement).await, "MISS");
}

#[tokio::test]
async fn a_wrong_digest_or_length_fails_the_transfer_and_stores_nothing() {
    let gateway = caching_gateway().await;
    for (name, length) in [("small", 1000), ("large", 2 * MIB)] {
        let file = Tarball::publish(&gateway.upstream, name, length);
        let (good, forged) = (Reply::generated(length), Reply::ok(vec![7; length]));
        for bad in [
            forged.clone(),
            forged.chunked(),
            good.clone().cut_after(length / 2),
            good.clone().chunked().cut_after(length / 2),
            Reply::generated(length - 1),
        ] {
            gateway.upstream.put(&file.upstream_path(), bad);
            let attempt = gateway.downloader.get(&file.path_in("default")).attempt();
            if let Ok(complete) = attempt.await {
                assert!(matches!(complete.status, 502 | 503), "{complete:?}");
            }
            assert_eq!(metric(&gateway, "files").await, 0);
        }
        gateway.upstream.put(&file.upstream_path(), good);
        eventually("the right bytes to be stored", async || {
            let answer = gateway.downloader.get(&file.path_in("default")).await;
            answer.header("x-gateway-cache") == Some("HIT") && answer.body == file.bytes()
        })
        .await;
        purge_package(&gateway, name).await;
    }
    eventually("deletion", async || partial_files(&gateway).is_empty()).await;
}

#[tokio::test]
async fn error_answers_are_never_stored() {
    let gateway = caching_gateway().await;
    let file = Tarball::publish(&gateway.upstream, "flaky", 100);
    for status in [204, 206, 403, 404, 429, 500] {
        let reply = Reply::status(status).body(if status == 204 { "" } else { "sorry" });
        gateway.upstream.put(&file.upstream_path(), reply);
        let answer = gateway.downloader.get(&file.path_in("default")).await;
        assert!(answer.status >= 400, "{answer:?}");
    }
    assert!(stored_files(&gateway).is_empty() && partial_files(&gateway).is_empty());
}

#[tokio::test]
async fn a_file_is_stored_although_its_client_hangs_up() {
    let gateway = caching_gateway().await;
    let (file, download) = stalled_download(&gateway, "unwanted").await;
    drop(download);
    gateway.upstream.resume();
    eventually("the file", async || metric(&gateway, "files").await == 1).await;
    assert_eq!(fetch(&gateway, &file).await, "HIT");
    assert_eq!(gateway.upstream.hits(&file.upstream_path()), 1);
}
