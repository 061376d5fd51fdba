//! The memory budget, and what is kept out of memory.

use gateway_e2e::{Gateway, Reply, eventually, gzip, large_npm_document};
use serde_json::json;

#[tokio::test]
async fn the_smallest_budget_serves_large_documents_and_reads_large_questions() {
    let builder = |megabytes| Gateway::builder().env("MEMORY_BUDGET_MB", megabytes);
    let refusal = builder("31").fail_to_start().await;
    assert!(refusal.contains("MEMORY_BUDGET_MB"), "{refusal}");

    let gateway = builder("32").start().await;
    let (document, versions) = large_npm_document(2_000_000);
    gateway.upstream.put("/npm/large", Reply::ok(document));
    let reply = gateway.downloader.get("/npm/default/large").await;
    let reply = reply.expect(200);
    let listed = reply.json()["versions"].as_object().unwrap().len();
    assert_eq!(listed, versions);
    let head = gateway.downloader.head("/npm/default/large").await;
    let length = reply.body.len().to_string();
    assert_eq!(head.header("content-length"), Some(length.as_str()));

    let audit = "/-/npm/v1/security/advisories/bulk";
    gateway.upstream.put(&format!("/npm{audit}"), json!({}));
    let question = format!(r#"{{"large":["3.0.0"]{}}}"#, " ".repeat(2_000_000));
    let path = format!("/npm/default{audit}");
    let ask = || gateway.downloader.request("POST", &path);
    let packed = ask().header("content-encoding", "gzip");
    packed.body(gzip(question.as_bytes())).await.expect(200);
    ask().body(question).await.expect(200);
}

#[tokio::test]
async fn only_old_sightings_of_names_that_never_had_a_version_are_pruned() {
    let gateway = Gateway::start().await;
    let database = gateway.database();
    let insert = "INSERT INTO sightings VALUES
        (0, 'r', 'never', now() - interval '31 days', '{}'),
        (0, 'r', 'recent', now() - interval '29 days', '{}'),
        (0, 'r', 'late', now() - interval '31 days', '{}'),
        (0, 'r', 'late', now() - interval '31 days', '{v1.0.0}')";
    database.sql(insert).await;
    eventually("retention to be queued", async || {
        let job = json!({"kind": "retention"});
        gateway.admin.post("/api/admin/jobs", job).await.status == 201
    })
    .await;
    eventually("the pruning", async || {
        let left = "SELECT string_agg(package_key, ' ' ORDER BY package_key) FROM sightings";
        database.sql(left).await.trim() == "late late recent"
    })
    .await;
}
