//! Searches find what people would type.

use gateway_e2e::{Fixture, Gateway, fixtures::Npm};
use serde_json::{Value, json};

async fn column(gateway: &Gateway, list: &str, field: &str) -> Vec<Value> {
    let path = format!("/api/admin/{list}");
    let page = gateway.admin.get(&path).await.expect(200).json();
    let items = page["items"].as_array().unwrap();
    items.iter().map(|item| item[field].clone()).collect()
}

#[tokio::test]
async fn the_audit_log_is_searched_by_words_and_follows_a_rename() {
    let gateway = Gateway::start().await;
    let rule = || json!({"conditions": {"youngerThan": "1d"}});
    let id = gateway.policy("Short Cooldown", rule()).await;
    gateway.policy("Unrelated", rule()).await;
    for name in ["Waiting period", "Quarantine"] {
        gateway.update("policies", &id, json!({"name": name})).await;
    }
    let targets =
        async |query: &str| column(&gateway, &format!("audit-events?{query}"), "target").await;

    for query in [
        "search=COOLD",
        "search=quarant",
        "search=cooldown+quarantine",
        "target=Short+Cooldown",
        "target=Quarantine",
        &format!("target={id}"),
    ] {
        let history = ["Quarantine", "Waiting period", "Short Cooldown"];
        assert_eq!(targets(query).await, history, "{query}");
    }
    assert_eq!(targets("search=ADMIN+unrel").await, ["Unrelated"]);
    assert_eq!(targets("search=1d+unrel").await, ["Unrelated"]);
    for query in ["search=%25", "search=unrel+quarantine", "target=Quarant"] {
        assert!(targets(query).await.is_empty(), "{query}");
    }
    let in_ledger = gateway.admin.get("/api/admin/decision-ledger?search=x");
    assert_eq!(in_ledger.await.expect(400).field("field"), "search");
    let export = "/api/admin/audit-events/export?search=cooldown";
    let exported = gateway.admin.get(export).await.expect(200).text();
    assert_eq!(exported.lines().count(), 4);

    let exception = json!({"ecosystem": "npm", "packageName": "widget", "version": "1.0.0",
        "reason": "needed", "expiresAt": "2999-01-01T00:00:00Z", "policyIds": [id]});
    let exception = gateway.create("exceptions", exception).await;
    gateway.delete("exceptions", &exception).await;
    gateway.delete("policies", &id).await;
    let names = column(&gateway, "audit-events?type=exception.created", "names").await;
    assert_eq!(names, [json!({id: "Quarantine"})]);
}

#[tokio::test]
async fn a_build_is_found_by_its_metadata_and_a_report_is_exported_as_searched() {
    let gateway = Gateway::start().await;
    let build = |project, run| json!({"repository": project, "run_id": run});
    let shop = gateway.ci_token("one", build("Acme/Shop", "4711")).await;
    let bank = gateway.ci_token("two", build("acme/bank", "815")).await;
    for search in ["4711", "acme/shop", "run_id%3D4711"] {
        let found = column(&gateway, &format!("ci-tokens?search={search}"), "name").await;
        assert_eq!(found, ["one"], "{search}");
    }

    let packages = json!({"packages": [{"name": Npm.namespace()}]});
    let watching = json!({"mode": "monitor", "conditions": packages});
    let id = gateway.policy("watch", watching).await;
    for (caller, name) in [(shop, "left"), (bank, "right")] {
        let release = Npm.release(name, "1.0.0");
        gateway.upstream.publish(&Npm, [&release]);
        let path = Npm.path_in("default", &Npm.file_path(&release));
        caller.get(&path).await.expect(200);
    }
    for query in ["search=LEFT", "groupBy=consumer&search=shop"] {
        let path = format!("/api/admin/monitor/{id}/export?{query}");
        let csv = gateway.admin.get(&path).await.expect(200).text();
        assert!(csv.contains("left") && !csv.contains("right"), "{csv}");
    }
}
