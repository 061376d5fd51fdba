use chrono::{TimeDelta, Utc};
use gateway_model::{Exception, Policy, Repository};
use gateway_store::Actor;
use serde_json::{Value, json};

use crate::support::{Scene, assert_refused, exception, filter, policy, remote};

#[tokio::test]
async fn entries_hold_before_and_after_and_answer_every_filter() {
    let scene = Scene::new().await;
    let store = &scene.store;
    let mut change = scene.change().await;
    let watching = policy("strict", json!({"mode": "monitor"}));
    let id = change.create::<Policy>(watching).await.unwrap().id;
    change
        .update::<Policy>(id, policy("strict", json!({})))
        .await
        .unwrap();
    change.delete::<Policy>(id).await.unwrap();
    change.act_as(Actor::manifest("Repository gateway/mirror"));
    change.create::<Repository>(remote("mirror")).await.unwrap();
    change
        .create::<Exception>(exception(json!({})))
        .await
        .unwrap();
    change.commit().await.unwrap();

    let all = store.audit_events(&filter(json!({}))).await.unwrap().items;
    let mode = |record: &Option<Value>| record.as_ref().map(|record| record["mode"].clone());
    let modes: Vec<_> = all[2..]
        .iter()
        .map(|e| (mode(&e.before), mode(&e.after)))
        .collect();
    let expected = json!([["enforce", null], ["monitor", "enforce"], [null, "monitor"]]);
    assert_eq!(json!(modes), expected);

    for (fields, positions) in [
        (json!({"actor": "ADA@example.org"}), &[2, 3, 4][..]),
        (json!({"feature": "repositories"}), &[1]),
        (json!({"type": "policy.updated"}), &[3]),
        (json!({"type": "Policy updated"}), &[3]),
        (json!({"target": "strict", "decision": "block"}), &[2, 3, 4]),
        (json!({"target": id}), &[2, 3, 4]),
        (json!({"ecosystem": "npm"}), &[0, 1]),
        (json!({"repository": "mirror"}), &[1]),
        (json!({"packageName": "left-pad", "version": "1.3.0"}), &[0]),
        (json!({"from": all[3].at, "to": all[1].at}), &[1, 2, 3]),
        (json!({"cursor": all[2].id, "limit": 1}), &[3]),
        (json!({"actor": "' OR true --"}), &[]),
    ] {
        let found = store.audit_events(&filter(fields.clone())).await.unwrap();
        let found: Vec<_> = found.items.iter().map(|event| &event.id).collect();
        let expected: Vec<_> = positions
            .iter()
            .map(|&position| &all[position].id)
            .collect();
        assert_eq!(found, expected, "{fields}");
    }
    assert_refused(
        store.audit_events(&filter(json!({"cursor": "x"}))).await,
        "cursor",
    );

    assert_eq!(
        store
            .prune_audit(Utc::now() - TimeDelta::days(1))
            .await
            .unwrap(),
        0
    );
    assert_eq!(store.prune_audit(all[1].at).await.unwrap(), 3);
}
