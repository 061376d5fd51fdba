//! What an entry says about the file and the client, and finding one build's entries.

use gateway_e2e::{Gateway, Tarball};
use serde_json::json;
use sha2::{Digest, Sha256};

#[tokio::test]
async fn a_builds_entries_name_its_token_its_client_and_each_files_digest() {
    let builder = Gateway::builder().cache();
    let mut gateway = builder.env("TRUSTED_PROXIES", "127.0.0.1/32").start().await;
    let paths = [("small", 100), ("large", 3 << 20)]
        .map(|(name, length)| Tarball::publish(&gateway.upstream, name, length).path_in("default"));
    let user_agent = format!("=npm/11 {}", "x".repeat(300));

    // A miss, a hit, a remembered hit, and a hit on a copy that the process has not hashed.
    for run in 1..=4 {
        if run == 4 {
            gateway.restart().await;
        }
        let metadata = json!({"repository": "acme/shop", "run_id": run.to_string()});
        let build = gateway.ci_token(&format!("shop-{run}"), metadata).await;
        let mut digests = Vec::new();
        for path in &paths {
            let call = build.get(path).header("user-agent", &user_agent);
            let answer = call.header("x-forwarded-for", "192.0.2.7").await;
            digests.insert(
                0,
                json!(hex::encode(Sha256::digest(answer.expect(200).body))),
            );
        }

        let filters = format!("metadata=run_id={run}&metadata=repository=acme/shop");
        let entries = gateway.ledger(&filters, 2).await;
        let recorded: Vec<_> = entries.iter().map(|it| it["sha256"].clone()).collect();
        assert_eq!(recorded, digests, "run {run}");
        let entry = &entries[0];
        assert_eq!(entry["project"], "acme/shop");
        assert_eq!(entry["clientAddress"], "192.0.2.7");
        assert_eq!(entry["userAgent"], user_agent[..256]);
        let by_token = format!("tokenId={}", entry["tokenId"].as_str().unwrap());
        assert_eq!(gateway.ledger(&by_token, 2).await, entries);
    }

    assert_eq!(gateway.ledger("project=acme/shop", 8).await.len(), 8);
    let export = "/api/admin/decision-ledger/export?metadata=run_id=2";
    let csv = gateway.admin.get(export).await.expect(200).text();
    assert_eq!(csv.matches("'=npm/11").count(), 2, "{csv}");
    for refused in ["decision-ledger?metadata=run_id", "audit-events?project=a"] {
        let path = format!("/api/admin/{refused}");
        gateway.admin.get(&path).await.expect(400);
    }
}
