//! Replaying past downloads under a draft policy.

use chrono::{TimeDelta, Utc};
use gateway_e2e::{ADMIN_EMAIL, Fixture, Gateway, Release, fixtures::Npm, wait_for};
use serde_json::{Value, json};

use super::{backdate, get, lines, replay};

fn blocking(conditions: &Value) -> Value {
    json!({"name": "draft", "decision": "BLOCK", "priority": 50, "conditions": conditions})
}

fn hits(answer: &Value) -> Vec<String> {
    let fields = ["outcome", "packageName", "downloads"];
    lines(&answer["packages"], &fields)
}

#[tokio::test]
async fn a_draft_is_tried_in_its_place_and_nothing_changes() {
    let gateway = Gateway::start().await;
    let [a, b, c] = ["a", "b", "c"].map(|name| Release::new(name, "1.0.0"));
    gateway.upstream.publish(&Npm, [&a, &b, &c]);
    let metadata = json!({"repository": "acme/shop"});
    let build = gateway.ci_token("ci", metadata).await;
    let stored = gateway.block("no-c", &Npm, &c).await;
    for release in [&a, &a, &b, &c] {
        gateway.download(&Npm, "default", release).await;
    }
    let path = Npm.path_in("default", &Npm.file_path(&a));
    build.get(&path).await.expect(200);
    let allow_b = json!({"decision": "ALLOW", "conditions": {"packages": [{"name": "b"}]}});
    gateway.policy("allow-b", allow_b).await;
    let logs = async || {
        (
            get(&gateway, "decision-ledger").await,
            get(&gateway, "audit-events").await,
            get(&gateway, "policies").await,
        )
    };
    let before = logs().await;

    let mut draft = blocking(&json!({"packages": [{"name": "*"}]}));
    draft["mode"] = json!("monitor");
    let answer = replay(&gateway, json!({"policy": draft})).await;
    let counts = ["downloads", "wouldBlock", "unknown", "replaces"];
    assert_eq!(lines(&json!([answer]), &counts), ["4 3 0 null"]);
    assert_eq!(hits(&answer), ["block a 3"]);
    let consumers = lines(&answer["consumers"], &["actor", "project", "wouldBlock"]);
    let expected = [format!("{ADMIN_EMAIL} null 2"), "ci acme/shop 1".into()];
    assert_eq!(consumers, expected);

    draft["priority"] = json!(1);
    let first = replay(&gateway, json!({"policy": draft, "limit": 1})).await;
    assert_eq!(
        lines(&json!([first]), &["wouldBlock", "packagesTotal"]),
        ["4 2"]
    );
    assert_eq!(hits(&first), ["block a 3"]);

    let only_a = blocking(&json!({"packages": [{"name": "a"}]}));
    let edited = replay(&gateway, json!({"policy": only_a, "policyId": stored})).await;
    assert_eq!(hits(&edited), ["block a 3", "allow c 1"]);
    assert_eq!(edited["replaces"], stored);
    assert_eq!(logs().await, before);

    let absent = "00000000-0000-7000-8000-000000000000";
    let mut misplaced = only_a.clone();
    misplaced["repositoryIds"] = json!([absent]);
    for (field, value, fault) in [
        (
            "policy",
            blocking(&json!({"cvssMin": 11})),
            "policy.conditions.cvssMin",
        ),
        ("policy", misplaced, "policy.repositoryIds"),
        ("policyId", json!(absent), "policyId"),
        ("from", json!("yesterday"), "from"),
        ("from", json!("2999-01-01"), "from"),
        ("limit", json!(0), "limit"),
        ("factsTimeout", json!("1h"), "factsTimeout"),
    ] {
        let mut request = json!({"policy": only_a});
        request[field] = value;
        let refusal = gateway.admin.post("/api/admin/policies/replay", request);
        assert_eq!(refusal.await.expect(400).field("field"), fault);
    }
}

#[tokio::test]
async fn ages_and_exceptions_are_as_of_each_download() {
    let mut gateway = Gateway::start().await;
    let now = Utc::now();
    let ago = |days| now - TimeDelta::days(days);
    let fresh = Release::new("fresh", "1.0.0").published_at(ago(21));
    let dormant = Release::new("revived", "1.0.0").published_at(ago(1000));
    let revival = Release::new("revived", "2.0.0").published_at(ago(10));
    gateway.upstream.publish(&Npm, [&fresh, &dormant, &revival]);
    let downloads = [
        (&fresh, ago(20)),
        (&fresh, ago(19)),
        (&fresh, ago(17)),
        (&dormant, ago(40)),
        (&dormant, ago(15)),
        (&dormant, ago(5)),
    ];
    backdate(&mut gateway, &downloads).await;

    let cooldown = json!({"policy": blocking(&json!({"youngerThan": "3d"}))});
    let answer = replay(&gateway, cooldown.clone()).await;
    assert_eq!(answer["downloads"], 5);
    assert_eq!(hits(&answer), ["block fresh 2"]);

    let mut neglect = json!({"policy": blocking(&json!({"unmaintainedFor": "730d"}))});
    assert_eq!(
        hits(&replay(&gateway, neglect.clone()).await),
        ["block revived 1"]
    );
    neglect["from"] = json!(ago(50).date_naive());
    assert_eq!(hits(&replay(&gateway, neglect).await), ["block revived 2"]);

    let exception = gateway.exception(&Npm, &fresh, ago(-1)).await;
    let ended = json!({"expiresAt": ago(19) - TimeDelta::seconds(1)});
    gateway.update("exceptions", &exception, ended).await;
    assert_eq!(hits(&replay(&gateway, cooldown).await), ["block fresh 1"]);
}

#[tokio::test]
async fn what_cannot_be_known_is_counted_as_unknown() {
    let mut gateway = Gateway::start().await;
    let [listed, gone, slow] = ["listed", "gone", "slow"].map(|name| Release::new(name, "1.0.0"));
    gateway.upstream.publish(&Npm, [&listed, &slow]);
    let stalled = gateway.upstream.reply("/npm/slow").hang();
    gateway.upstream.put("/npm/slow", stalled);
    let at = Utc::now() - TimeDelta::days(1);
    backdate(&mut gateway, &[(&listed, at), (&gone, at), (&slow, at)]).await;

    let by_feed = replay(
        &gateway,
        json!({"policy": blocking(&json!({"cvssMin": 7}))}),
    )
    .await;
    assert_eq!(
        lines(&json!([by_feed]), &["wouldBlock", "unknown"]),
        ["0 3"]
    );
    assert!(by_feed["warnings"].to_string().contains("osv-npm"));

    // A stored policy's facts are fetched only for versions that the draft matches.
    let cooldown = json!({"priority": 90, "conditions": {"youngerThan": "3d"}});
    gateway.policy("cooldown", cooldown).await;
    let by_name = blocking(&json!({"packages": [{"name": "other"}]}));
    assert_eq!(
        replay(&gateway, json!({"policy": by_name})).await["unknown"],
        0
    );
    assert!(gateway.upstream.requests().is_empty());

    let mut by_fact = blocking(&json!({"licenses": {"deny": ["MIT"]}}));
    by_fact["onUnknown"] = json!("allow");
    let request = json!({"policy": by_fact, "factsTimeout": "3s"});
    let answer = wait_for("the quick registry to be in time", async || {
        Some(replay(&gateway, request.clone()).await).filter(|it| it["wouldBlock"] == 1)
    })
    .await;
    let expected = ["block listed 1", "unknown gone 1", "unknown slow 1"];
    assert_eq!(hits(&answer), expected);
    let reasons = answer["packages"][2]["reasons"].to_string();
    assert!(reasons.contains("factsTimeout"), "{reasons}");
}
