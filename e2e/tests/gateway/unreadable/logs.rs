//! What the gateway records by itself.

use gateway_e2e::{
    Fixture, Gateway, Release,
    fixtures::{Cargo, Npm},
};
use serde_json::json;

use super::{expect_unreadable, start, status_of};

#[tokio::test]
async fn the_logs_and_the_dashboard_list_what_a_newer_release_recorded() {
    const ALERT: &str = "0198c0de-0000-7000-8000-000000000001";
    let (gateway, widget) = start().await;
    let foreign = Cargo.release("foreign", "1.0.0");
    gateway.upstream.publish(&Cargo, [&foreign]);
    gateway
        .download(&Cargo, "default", &foreign)
        .await
        .expect(200);
    assert_eq!(status_of(&gateway, "default", &widget).await, 200);
    gateway.ledger("", 2).await;
    let rewrites = format!(
        r#"UPDATE ledger_outcomes SET monitored = '[1]';
           UPDATE ledger_facets SET feature = 'later', decision = 'LATER';
           UPDATE ledger_facets SET ecosystem = 'hex' WHERE ecosystem = 'cargo';
           UPDATE audit_events SET actor_kind = 'later';
           INSERT INTO exposure_alerts (id, finding) VALUES ('{ALERT}', '{{"cause": "later"}}')"#
    );
    gateway.database().sql(&rewrites).await;

    let entries = gateway.ledger("", 1).await;
    assert_eq!(
        (entries.len(), &entries[0]["decision"]),
        (1, &json!("ALLOW"))
    );
    assert_eq!(entries[0]["reasons"].as_array().unwrap().len(), 3);
    let audit = gateway.admin.get("/api/admin/audit-events").await;
    assert_eq!(audit.expect(200).json()["items"][0]["actorKind"], "unknown");
    expect_unreadable(&gateway, "/api/admin/exposure/alerts", ALERT, "later").await;
    let stats = gateway.admin.get("/api/admin/dashboard/stats").await;
    assert_eq!(stats.expect(200).json()["exposures"]["total"], 1);
    let draft = json!({"name": "p", "decision": "BLOCK", "conditions": {"cvssMin": 9}});
    let replay = gateway
        .admin
        .post("/api/admin/policies/replay", json!({"policy": draft}));
    replay.await.expect(200);
}

#[tokio::test]
async fn a_feed_s_row_covers_every_version_of_its_package() {
    let (gateway, widget) = start().await;
    let gadget = Release::new("gadget", "1.0.0");
    gateway.upstream.publish(&Npm, [&gadget]);
    let feed = r#"
        INSERT INTO osv_entries VALUES ('MAL-1', 'npm', 'widget', 'widget', gen_random_uuid(),
            false, true, now(), '{"laterField": 1}', '1', '{"basis": "cvss5"}', 'bad');
        INSERT INTO exploitation VALUES ('kev', '{LATER-1}', '{}');
        INSERT INTO feeds (feed, generation, synced_at) VALUES ('osv-npm', 1, now()), ('kev', 1, now())
            ON CONFLICT (feed) DO UPDATE SET generation = 1"#;
    gateway.database().sql(feed).await;

    let replica: Gateway = gateway.replica().start().await;
    assert_eq!(status_of(&replica, "default", &widget).await, 403);
    assert_eq!(status_of(&replica, "default", &gadget).await, 200);
}
