//! The gateway noticing by itself that a threat covers what it has served.

use gateway_e2e::{
    ADMIN_EMAIL, Caller, Fixture, Gateway, Release, Upstream, eventually, fixtures::Npm, wait_for,
};
use serde_json::{Value, json};

use super::{Feeds, get, lines, record};

/// Waits for at least `count` alerts, and returns them oldest first.
async fn alerts(gateway: &Gateway, count: usize) -> Value {
    wait_for(&format!("{count} exposure alerts"), async || {
        let mut items = get(gateway, "exposure/alerts").await["items"].take();
        let list = items.as_array_mut().unwrap();
        list.reverse();
        (list.len() >= count).then_some(items)
    })
    .await
}

async fn fetch(gateway: &Gateway, caller: &Caller, name: &str, version: &str) {
    let releases = ["1.0.0", "1.1.0", "2.0.0"].map(|it| Release::new(name, it));
    gateway.upstream.publish(&Npm, &releases);
    let path = Npm.path_in("default", &Npm.file_path(&Release::new(name, version)));
    caller.get(&path).await.expect(200);
}

async fn list_as_malware(gateway: &Gateway, name: &str) -> String {
    let entry = json!({"ecosystem": "npm", "packageName": name, "reason": "steals keys"});
    gateway.create("malicious-packages", entry).await
}

/// An alert that each replica raises only after it has dealt with all that came before.
async fn settle(gateway: &Gateway, name: &str) {
    fetch(gateway, &gateway.downloader, name, "1.0.0").await;
    list_as_malware(gateway, name).await;
    eventually(&format!("an alert for {name}"), async || {
        lines(&alerts(gateway, 0).await, &["packageName"]).contains(&name.to_owned())
    })
    .await;
}

/// The first event that was sent to `path`, alone or in a batch.
fn received(receiver: &Upstream, path: &str) -> Option<Value> {
    let request = receiver.requests().into_iter().find(|it| it.path == path)?;
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    Some(body.get(0).unwrap_or(&body).clone())
}

#[tokio::test]
async fn new_malware_is_announced_once_by_two_replicas_and_shown_until_acknowledged() {
    let mut first = Gateway::start().await;
    let second = first.replica().start().await;
    let receiver = Upstream::start();
    let events = ["exposure.detected"];
    for (collection, path, fields) in [
        ("webhooks", "/hook", json!({})),
        ("webhooks", "/chat", json!({"format": "slack"})),
        ("stream-destinations", "/logs", json!({"type": "http"})),
    ] {
        receiver.put(path, json!({}));
        let mut record = json!({"name": path, "url": receiver.url(path), "events": events});
        let fields = fields.as_object().unwrap().clone();
        record.as_object_mut().unwrap().extend(fields);
        first.create(collection, record).await;
    }
    let build = first.ci_token("shop", json!({"run_id": "7"})).await;
    fetch(&first, &build, "stealer", "1.0.0").await;
    fetch(&second, &second.downloader, "stealer", "1.1.0").await;
    fetch(&first, &first.downloader, "innocent", "1.0.0").await;
    first.ledger("", 3).await;

    list_as_malware(&first, "never-served").await;
    let entry = list_as_malware(&first, "stealer").await;
    let alert = alerts(&second, 1).await[0].take();
    assert_eq!(alert["cause"], "malware");
    assert_eq!(alert["advisory"], entry);
    assert_eq!(alert["versions"], json!(["1.0.0", "1.1.0"]));
    assert_eq!(alert["actors"], json!([ADMIN_EMAIL, "shop"]));
    assert_eq!(alert["consumers"][1]["metadata"], json!({"run_id": "7"}));
    for path in ["/hook", "/logs", "/chat"] {
        let event = wait_for(path, async || received(&receiver, path)).await;
        if let Some(text) = event["text"].as_str() {
            assert!(text.contains("stealer 1.0.0, 1.1.0 is malware"), "{text}");
        } else {
            assert_eq!(event["type"], "exposure.detected");
            assert_eq!(event["data"]["after"], alert);
        }
    }
    let shown = get(&first, "dashboard/stats").await["exposures"].take();
    assert_eq!(shown, json!({"items": [alert], "total": 1}));

    let id = alert["id"].as_str().unwrap();
    // The alert still leads to those who have it, whatever becomes of its entry.
    let who = format!("exposure?alertId={id}");
    let renamed = json!({"packageName": "other"});
    first.update("malicious-packages", &entry, renamed).await;
    assert_eq!(get(&first, &who).await["total"], 2);
    first.delete("malicious-packages", &entry).await;
    assert_eq!(get(&first, &who).await["total"], 2);
    list_as_malware(&first, "stealer").await;

    let acknowledge = format!("/api/admin/exposure/alerts/{id}/acknowledge");
    let note = json!({"note": "Keys are rotated"});
    let done = first.admin.post(&acknowledge, note).await.expect(200);
    assert_eq!(done.field("acknowledgedBy"), ADMIN_EMAIL);
    first.admin.request("POST", &acknowledge).await.expect(409);
    assert_eq!(
        get(&first, "dashboard/stats").await["exposures"]["total"],
        0
    );
    let audited = get(&first, "audit-events?type=exposure.acknowledged").await;
    assert_eq!(audited["items"][0]["after"]["note"], "Keys are rotated");

    first.restart().await;
    settle(&first, "last").await;
    let raised = get(&first, "audit-events?type=exposure.detected").await;
    assert_eq!(lines(&raised["items"], &["target"]), ["last", "stealer"]);
}

#[tokio::test]
async fn a_sync_raises_alerts_for_malware_and_for_what_kev_newly_lists() {
    let mut records = vec![
        record("GHSA-aaaa-bbbb-cccc", &["CVE-2024-1000"], "parser"),
        record("OTHER-1", &["CVE-2023-0001", "CVE-2024-1000"], "parser"),
    ];
    let feeds = Feeds::with(&records);
    let gateway = feeds.gateway().await;
    for (name, version) in [("parser", "1.0.0"), ("parser", "2.0.0"), ("worm", "1.0.0")] {
        fetch(&gateway, &gateway.downloader, name, version).await;
    }
    gateway.ledger("", 3).await;

    feeds.put_kev(&["CVE-2024-1000"]);
    let sync = |feed| (gateway.admin).request("POST", &format!("/api/admin/{feed}/sync?full=true"));
    sync("kev").await.expect(202);
    alerts(&gateway, 1).await;
    // From now on it is for a policy to say who gets it.
    let build = gateway.ci_token("shop", json!({})).await;
    fetch(&gateway, &build, "parser", "1.0.0").await;
    gateway.ledger("", 4).await;

    records.push(record("MAL-2024-1", &[], "worm"));
    feeds.put_osv(&records);
    sync("malicious-packages").await.expect(202);
    alerts(&gateway, 2).await;
    settle(&gateway, "last").await;
    let fields = ["cause", "advisory", "versions", "consumersTotal"];
    let raised = lines(&alerts(&gateway, 3).await, &fields);
    let expected = [
        r#"kev CVE-2024-1000 ["1.0.0"] 1"#,
        r#"malware MAL-2024-1 ["1.0.0"] 1"#,
    ];
    assert!(raised.len() == 3 && raised[..2] == expected, "{raised:?}");
    let by_id = get(&gateway, "exposure?advisory=MAL-2024-1").await;
    assert_eq!(lines(&by_id["items"], &["packageName"]), ["worm"]);
}

#[tokio::test]
async fn entries_that_come_late_from_the_spool_raise_an_alert_of_their_own() {
    let gateway = Gateway::start().await;
    let build = gateway.ci_token("shop", json!({})).await;
    fetch(&gateway, &gateway.downloader, "stealer", "1.0.0").await;
    gateway.ledger("", 1).await;

    // While the constraint stands the ledger takes no entry, and all else works.
    let database = gateway.database();
    let close = "ALTER TABLE ledger_runs ADD CONSTRAINT closed CHECK (false) NOT VALID";
    database.sql(close).await;
    fetch(&gateway, &build, "stealer", "1.0.0").await;
    eventually("the entry to be spooled", async || {
        gateway.metric("gateway_ledger_spooled_total").await == Some(1.0)
    })
    .await;
    list_as_malware(&gateway, "stealer").await;
    assert_eq!(alerts(&gateway, 1).await[0]["actors"], json!([ADMIN_EMAIL]));

    let open = "ALTER TABLE ledger_runs DROP CONSTRAINT closed";
    database.sql(open).await;
    assert_eq!(alerts(&gateway, 2).await[1]["actors"], json!(["shop"]));
}
