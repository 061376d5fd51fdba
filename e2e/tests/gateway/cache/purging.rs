use gateway_e2e::{ADMIN_EMAIL, Tarball, eventually, fixtures};
use serde_json::json;

use super::support::*;

#[tokio::test]
async fn a_purge_removes_a_version_a_package_or_everything_and_is_audited() {
    let gateway = caching_gateway().await;
    let mut files = Tarball::publish_versions(&gateway.upstream, "lib", 2, 100);
    files.push(Tarball::publish(&gateway.upstream, "lib-extra", 100));
    for file in &files {
        fetch(&gateway, file).await;
    }
    let lib = |version| json!({"ecosystem": "npm", "package": "lib", "version": version});
    for (request, target, removed) in [
        (
            json!({"ecosystem": "pypi", "package": "lib"}),
            "pypi lib",
            0,
        ),
        (lib("1.0.0"), "npm lib@1.0.0", 1),
        (lib(""), "npm lib", 2),
        (json!({"all": true}), "all files", 3),
    ] {
        let answer = purge(&gateway, request).await;
        assert_eq!(answer["files"], removed);
        assert_eq!(answer["bytes"], removed * 100);
        for (position, file) in files.iter().enumerate() {
            let expected = if position < removed { "MISS" } else { "HIT" };
            assert_eq!(fetch(&gateway, file).await, expected, "{target}");
        }
        let entry = &audit(&gateway).await[0];
        assert_eq!(entry["title"], "Artifact cache purged");
        assert_eq!(entry["actor"], ADMIN_EMAIL);
        assert_eq!(entry["target"], target);
    }
    assert_eq!(
        metric(&gateway, r#"evicted_total{reason="purge"}"#).await,
        6
    );
    eventually("deletion", async || stored_files(&gateway).len() == 3).await;

    for unclear in [json!({}), json!({"ecosystem": "npm"}), json!({"al": true})] {
        let answer = gateway.admin.post("/api/artifact-cache/purge", unclear);
        answer.await.expect(400);
    }
    assert_eq!(metric(&gateway, "files").await, 3);
}

#[tokio::test]
async fn a_purge_takes_every_spelling_in_every_ecosystem() {
    let gateway = caching_gateway().await;
    for &fixture in fixtures::ALL {
        let release = fixture.release("some-lib", "1.0.0");
        gateway.upstream.publish(fixture, [&release]);
        let (name, version) = (&release.name, &release.version);
        let mut spellings = vec![(name.clone(), version.clone())];
        let names = fixture.name_spellings(name).into_iter();
        spellings.extend(names.map(|name| (name, version.clone())));
        let versions = fixture.version_spellings(version).into_iter();
        spellings.extend(versions.map(|version| (name.clone(), version)));

        for (name, version) in spellings {
            let download = gateway.download(fixture, "default", &release).await;
            assert_eq!(result(&download), "MISS");
            let ecosystem = fixture.ecosystem();
            let request = json!({"ecosystem": ecosystem, "package": name, "version": version});
            let answer = purge(&gateway, request).await;
            assert_eq!(answer["files"], 1, "{answer}");
        }
    }
}

#[tokio::test]
async fn a_purge_beats_a_write_in_flight() {
    let gateway = caching_gateway().await;
    let (file, download) = stalled_download(&gateway, "doomed").await;
    purge_package(&gateway, "doomed").await;
    gateway.upstream.resume();
    assert!(download.bytes().await.unwrap() == file.bytes());
    assert_eq!(fetch(&gateway, &file).await, "MISS");
}

#[tokio::test]
async fn a_replica_that_was_down_applies_the_purges_it_missed_once() {
    let running = caching_gateway().await;
    let mut absent = running.replica().start().await;
    let purged = cached(&absent, "purged", 100).await;
    let spared = cached(&absent, "spared", 100).await;
    absent.kill().await;
    purge_package(&running, "purged").await;

    absent.restart().await;
    assert_eq!(fetch(&absent, &purged).await, "MISS");
    assert_eq!(fetch(&absent, &spared).await, "HIT");
    absent.restart().await;
    assert_eq!(fetch(&absent, &purged).await, "HIT");
}

#[tokio::test]
async fn a_replica_that_cannot_tell_what_it_missed_empties_its_cache() {
    let mut gateway = caching_gateway().await;
    purge_package(&gateway, "other").await;
    let file = cached(&gateway, "lib", 100).await;
    for change in [
        // More purges than are kept, and then a database restored from an older backup.
        "UPDATE cache_purges SET number = 1002",
        "DELETE FROM cache_purges",
    ] {
        gateway.terminate().await;
        gateway.database().sql(change).await;
        gateway.restart().await;
        assert_eq!(fetch(&gateway, &file).await, "MISS");
        gateway.restart().await;
        assert_eq!(fetch(&gateway, &file).await, "HIT");
    }
}
