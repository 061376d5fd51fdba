//! A monitoring report across an edit of its policy.

use gateway_e2e::{Gateway, Release, fixtures::Npm};
use serde_json::json;

#[tokio::test]
async fn a_report_can_leave_out_what_an_earlier_rule_matched() {
    let gateway = Gateway::start().await;
    let (old, new) = (
        Release::new("older", "1.0.0"),
        Release::new("newer", "1.0.0"),
    );
    gateway.upstream.publish(&Npm, [&old]);
    gateway.upstream.publish(&Npm, [&new]);
    let watching = |name| json!({"mode": "monitor", "conditions": {"packages": [{"name": name}]}});
    let id = gateway.policy("watch", watching("older")).await;
    let get = async |path: &str| {
        let path = format!("/api/admin/monitor{path}");
        gateway.admin.get(&path).await.expect(200)
    };
    gateway.download(&Npm, "default", &old).await.expect(200);

    let renamed = json!({"name": "watched", "priority": 5});
    gateway.update("policies", &id, renamed).await;
    let listed = &get("?currentRule=true").await.json()["items"][0];
    assert!(listed["ruleChangedAt"].is_null());
    assert_eq!(listed["downloads"], 1);

    gateway.update("policies", &id, watching("newer")).await;
    gateway.download(&Npm, "default", &new).await.expect(200);
    let listed = &get("?currentRule=true").await.json()["items"][0];
    assert!(listed["ruleChangedAt"].is_string());
    assert_eq!(listed["downloads"], 1);
    for report in [format!("/{id}"), format!("/{id}/export")] {
        let current = get(&format!("{report}?currentRule=true")).await.text();
        assert!(current.contains("newer") && !current.contains("older"));
        assert!(get(&report).await.text().contains("older"));
    }
}
