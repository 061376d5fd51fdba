//! Changed content across replicas. The pipeline's own tests have each ecosystem's cases.

use gateway_e2e::{
    ADMIN_EMAIL, Fixture, Gateway, Release, Upstream, eventually,
    fixtures::{self, Maven, Npm},
    wait_for,
};
use serde_json::{Value, json};
use sha1::{Digest, Sha1};

const CHANGES: &str = "/api/admin/content-changes";

async fn get(gateway: &Gateway, path: &str) -> Value {
    gateway.admin.get(path).await.expect(200).json()
}

async fn open_changes(gateway: &Gateway, count: usize) -> Vec<Value> {
    let enough = async || {
        let page = get(gateway, &format!("{CHANGES}?status=open")).await;
        Some(page["items"].as_array()?.clone()).filter(|it| it.len() >= count)
    };
    let changes = wait_for("changes", enough).await;
    assert_eq!(changes.len(), count, "{changes:?}");
    changes
}

/// Serves a release, waits for its pin, and has the registry replace it. Returns both.
async fn republish(gateway: &Gateway, fixture: &dyn Fixture) -> (Release, Release) {
    let first = fixture.release("widget", "1.0.0");
    let other = first.clone().containing("other code").at_commit("moved");
    gateway.upstream.publish(fixture, [&first]);
    gateway
        .download(fixture, "default", &first)
        .await
        .expect(200);
    let ecosystem = fixture.ecosystem();
    let pinned = format!("SELECT count(*) FROM file_digests WHERE ecosystem = '{ecosystem}'");
    eventually("the pin", async || {
        gateway.database().sql(&pinned).await.trim() == "1"
    })
    .await;
    gateway.upstream.unpublish(fixture, &first);
    gateway.upstream.publish(fixture, [&other]);
    (first, other)
}

#[tokio::test]
async fn a_change_is_refused_by_every_replica_until_security_accepts_it() {
    let caching = Gateway::builder().env("METADATA_TTL", "1s").cache();
    let caching = caching.start().await;
    let streaming = caching.replica().env("ARTIFACT_CACHE_ENABLED", "false");
    let streaming = streaming.start().await;
    let mut releases = Vec::new();
    for &fixture in fixtures::ALL {
        let (first, other) = republish(&caching, fixture).await;
        for _ in 0..2 {
            let refusal = streaming.download(fixture, "default", &other).await;
            assert_eq!(refusal.expect(403).field("code"), "content_changed");
        }
        let hit = caching.download(fixture, "default", &first).await;
        assert!(hit.body == fixture.archive(&first), "{hit:?}");
        releases.push((fixture, other));
    }

    let blocks = streaming.ledger("feature=content", 16).await;
    assert!(blocks.iter().all(|it| it["feature"] == "content"));
    let by_policy = get(
        &streaming,
        "/api/admin/decision-ledger?feature=policy&decision=BLOCK",
    );
    assert_eq!(by_policy.await["items"], json!([]));
    // Release 0.1.0 reads this column, and knows no other value.
    let stored = "SELECT DISTINCT feature FROM ledger_facets";
    assert_eq!(caching.database().sql(stored).await.trim(), "policy");

    for change in open_changes(&caching, 8).await {
        let accept = format!("{CHANGES}/{}/accept", change["id"].as_str().unwrap());
        let accepted = streaming.admin.post(&accept, json!({"note": "Repacked"}));
        assert_eq!(accepted.await.expect(200).field("decidedBy"), ADMIN_EMAIL);
        streaming.admin.request("POST", &accept).await.expect(409);
    }
    for (fixture, other) in releases {
        let served = streaming.download(fixture, "default", &other).await;
        assert!(served.body == fixture.archive(&other), "{served:?}");
        eventually("the acceptance to arrive", async || {
            caching.download(fixture, "default", &other).await.body == fixture.archive(&other)
        })
        .await;
    }
    for kind in ["content.changed", "content.accepted"] {
        let audited = get(&caching, &format!("/api/admin/audit-events?type={kind}")).await;
        assert_eq!(audited["items"].as_array().unwrap().len(), 8, "{kind}");
    }
}

#[tokio::test]
async fn a_pin_outlasts_a_purge_and_a_restart_and_its_change_is_announced() {
    let mut gateway = Gateway::builder().cache().start().await;
    let receiver = Upstream::start();
    receiver.put("/chat", json!({}));
    let webhook =
        json!({"url": receiver.url("/chat"), "format": "slack", "events": ["content.changed"]});
    gateway.create("webhooks", webhook).await;
    let (_, other) = republish(&gateway, &Npm).await;
    let purge = (gateway.admin).post("/api/artifact-cache/purge", json!({"all": true}));
    purge.await.expect(200);
    gateway.restart().await;

    gateway.download(&Npm, "default", &other).await.expect(403);
    let change = open_changes(&gateway, 1).await.remove(0);
    assert_eq!(change["packageName"], other.name);
    assert!(change["pinned"]["sha512"].is_string() && change["offered"]["sha512"].is_string());
    assert_ne!(change["pinned"]["sha512"], change["offered"]["sha512"]);
    let message = wait_for("the message", async || receiver.requests().pop()).await;
    let text = String::from_utf8_lossy(&message.body);
    assert!(text.contains("widget-1.0.0.tgz"), "{text}");

    let acknowledge = format!("{CHANGES}/{}/acknowledge", change["id"].as_str().unwrap());
    gateway
        .admin
        .request("POST", &acknowledge)
        .await
        .expect(200);
    gateway.download(&Npm, "default", &other).await.expect(403);
    open_changes(&gateway, 0).await;
}

#[tokio::test]
async fn one_failed_query_does_not_turn_the_pins_off() {
    let mut gateway = Gateway::builder().start().await;
    let (_, other) = republish(&gateway, &Npm).await;
    let unrelated = Npm.release("gadget", "1.0.0");
    gateway.upstream.publish(&Npm, [&unrelated]);
    gateway.restart().await;

    let hide = "ALTER TABLE file_digests RENAME TO hidden";
    gateway.database().sql(hide).await;
    let download = gateway.download(&Npm, "default", &unrelated);
    download.await.expect(200);
    let restore = "ALTER TABLE hidden RENAME TO file_digests";
    gateway.database().sql(restore).await;

    let refusal = gateway.download(&Npm, "default", &other).await;
    assert_eq!(refusal.expect(403).field("code"), "content_changed");
}

#[tokio::test]
async fn security_can_accept_a_file_whose_published_digest_is_wrong() {
    let gateway = Gateway::builder().cache().start().await;
    let (jar, tarball) = (
        Maven.release("widget", "1.0.0"),
        Npm.release("widget", "1.0.0"),
    );
    gateway.upstream.publish(&Maven, [&jar]);
    let wrong = "0".repeat(40);
    let checksum_file = format!("{}.sha1", Maven.upstream_file_path(&jar));
    gateway.upstream.put(&checksum_file, wrong.clone());
    gateway
        .upstream
        .publish(&Npm, [&tarball.clone().containing("other code")]);
    let sent = Npm.archive(&tarball);
    gateway
        .upstream
        .put(&Npm.upstream_file_path(&tarball), sent.clone());

    let files: [(&dyn Fixture, _); 2] = [(&Maven, &jar), (&Npm, &tarball)];
    for (fixture, release) in files {
        gateway
            .download(fixture, "default", release)
            .await
            .expect(502);
    }
    let changes = open_changes(&gateway, 2).await;
    let of_jar = changes
        .iter()
        .find(|it| it["ecosystem"] == "maven")
        .unwrap();
    assert_eq!(of_jar["pinned"], json!({"sha1": wrong}));
    assert_eq!(of_jar["offered"]["wrongDigest"], wrong);
    for change in &changes {
        let accept = format!("{CHANGES}/{}/accept", change["id"].as_str().unwrap());
        gateway.admin.request("POST", &accept).await.expect(200);
    }

    for (fixture, release) in files {
        let served = gateway.download(fixture, "default", release).await;
        assert!(served.body == fixture.archive(release), "{served:?}");
    }
    // Clients check these, so they have to be right as well.
    let checksum = format!("/maven/default/{}.sha1", Maven.file_path(&jar));
    let checksum = gateway.downloader.get(&checksum).await.expect(200).text();
    assert_eq!(checksum, hex::encode(Sha1::digest(Maven.archive(&jar))));
    let document = gateway
        .downloader
        .get(&format!("/npm/default/{}", tarball.name));
    let document = document.await.expect(200).json();
    let shasum = &document["versions"]["1.0.0"]["dist"]["shasum"];
    assert_eq!(*shasum, hex::encode(Sha1::digest(sent)));
    open_changes(&gateway, 0).await;
}
