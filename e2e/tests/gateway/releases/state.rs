//! A release's database, cache and spool.

use gateway_e2e::{
    Database, Gateway, Reply, Scratch, Upstream, eventually,
    fixtures::Npm,
    releases::{Expected, HOST, INTERNAL_REMOTE, UPSTREAM_TOKEN, copy_folder, timeless_gateway},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{every_release, read_json};

/// Whether `today` says all that `then` did. It may have gained fields.
fn includes(today: &Value, then: &Value) -> bool {
    match (today, then) {
        (Value::Object(today), Value::Object(then)) => then
            .iter()
            .all(|(name, then)| today.get(name).is_some_and(|today| includes(today, then))),
        (Value::Array(today), Value::Array(then)) => {
            today.len() == then.len() && today.iter().zip(then).all(|(a, b)| includes(a, b))
        }
        _ => today == then,
    }
}

async fn items(gateway: &Gateway, path: &str) -> Vec<Value> {
    let mut page = gateway.admin.get(path).await.expect(200).json();
    serde_json::from_value(page["items"].take()).unwrap()
}

async fn expect_records(gateway: &Gateway, expected: &Expected) {
    for (path, records) in &expected.answers {
        let today = items(gateway, path).await;
        for then in records.as_array().unwrap() {
            let same = today.iter().find(|it| it["id"] == then["id"]);
            let is_kept = same.is_some_and(|same| includes(same, then));
            assert!(is_kept, "{path} had {then}, and has {same:?}");
        }
    }
    assert!(!expected.spooled.is_empty());
    eventually("the spool to reach the ledger", async || {
        let ledger = items(gateway, "/api/admin/decision-ledger?limit=1000").await;
        expected
            .spooled
            .iter()
            .all(|id| ledger.iter().any(|it| it["id"] == *id))
    })
    .await;
}

async fn expect_downloads(gateway: &Gateway, expected: &Expected) {
    let request = json!({"name": "today", "expiresIn": "1h"});
    let minted = gateway
        .caller(&expected.service_account_key)
        .post("/api/admin/ci-tokens", request);
    let job = gateway.caller(&minted.await.expect(201).field("token"));
    for (path, digest) in &expected.cached {
        let file = job.get(path).await.expect(200);
        assert_eq!(&hex::encode(Sha256::digest(&file.body)), digest, "{path}");
    }
    for (path, culprit) in &expected.blocked {
        assert_eq!(
            &job.get(path).await.expect(403).field("policyName"),
            culprit
        );
    }

    gateway.metadata(&Npm, INTERNAL_REMOTE, "any").await;
    let requests = gateway.upstream.requests();
    let internal = requests
        .iter()
        .find(|it| it.path == "/internal/any")
        .unwrap();
    assert_eq!(
        internal.header("authorization"),
        Some(&*format!("Bearer {UPSTREAM_TOKEN}"))
    );
}

#[tokio::test]
async fn every_release_s_state_opens_whole() {
    for release in every_release() {
        let (database, folder) = (Database::create().await, Scratch::new("release"));
        database.restore(&release.join("database.sql")).await;
        for part in ["cache", "spool"] {
            copy_folder(&release.join(part), &folder.path().join(part)).await;
        }
        // With the registry down, a file can only come from the cache.
        let upstream = Upstream::start_as(HOST);
        upstream.fail_with(Reply::status(503));
        let gateway = timeless_gateway(&upstream)
            .database(database)
            .env("DATA_DIR", folder.path())
            .env("ARTIFACT_CACHE_DIR", folder.path().join("cache"))
            .start()
            .await;

        let expected = read_json(&release.join("expected.json"));
        expect_records(&gateway, &expected).await;
        expect_downloads(&gateway, &expected).await;
        assert!(!gateway.log().contains("ERROR"));
    }
}
