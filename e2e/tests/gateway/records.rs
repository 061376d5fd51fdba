//! Policies, exceptions, repositories and namespaces through the REST API.

use gateway_e2e::{ADMIN_EMAIL, Gateway};
use serde_json::{Value, json};

fn column(list: &Value, field: &str) -> Vec<Value> {
    let items = list["items"].as_array().unwrap();
    items.iter().map(|item| item[field].clone()).collect()
}

#[tokio::test]
async fn every_collection_follows_the_same_conventions_and_is_audited() {
    let gateway = Gateway::start().await;
    let admin = &gateway.admin;
    let url = gateway.upstream.remote_url("npm");
    for (collection, record, field, changed) in [
        (
            "policies",
            json!({"name": "p", "decision": "BLOCK", "mode": "monitor", "priority": 5,
                   "conditions": {"cvssMin": 7.5}}),
            "mode",
            "enforce",
        ),
        (
            "exceptions",
            json!({"ecosystem": "npm", "packageName": "left-pad", "version": "1.3.0",
                   "expiresAt": "2999-01-01T00:00:00Z", "reason": "<b>it's \"needed\"</b>"}),
            "version",
            "*",
        ),
        (
            "repositories",
            json!({"ecosystem": "npm", "key": "ours", "type": "remote", "url": url}),
            "visibility",
            "internal",
        ),
        (
            "namespaces",
            json!({"ecosystem": "npm", "pattern": "@acme/*"}),
            "pattern",
            "@corp/*",
        ),
    ] {
        let list = format!("/api/admin/{collection}");
        let created = admin.post(&list, record.clone()).await.expect(201).json();
        for (name, value) in record.as_object().unwrap() {
            assert_eq!(&created[name], value, "{collection}: {name}");
        }
        let id = created["id"].as_str().unwrap();
        let one = format!("{list}/{id}");

        admin.put(&one, json!({field: changed})).await.expect(200);
        let typo = admin.put(&one, json!({"colour": "red"})).await.expect(400);
        assert!(typo.field("error").contains("colour"), "{typo:?}");
        let stored = admin.get(&one).await.expect(200).json();
        for (name, value) in record.as_object().unwrap() {
            let expected = if name == field {
                &json!(changed)
            } else {
                value
            };
            assert_eq!(&stored[name], expected, "{collection}: {name}");
        }
        admin.put(&one, stored.clone()).await.expect(200);
        let listed = admin.get(&list).await.expect(200).json();
        assert!(listed["items"].as_array().unwrap().contains(&stored));

        admin.delete(&one).await.expect(204);
        admin.get(&one).await.expect(404);
        admin.delete(&one).await.expect(404);

        let filter = format!("feature={collection}&target={id}&actor={ADMIN_EMAIL}");
        let audit = admin
            .get(&format!("/api/admin/audit-events?{filter}"))
            .await
            .json();
        let values = |side| {
            column(&audit, side)
                .iter()
                .map(|it| it[field].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            values("before"),
            [json!(changed), created[field].clone(), Value::Null]
        );
        assert_eq!(
            values("after"),
            [Value::Null, json!(changed), created[field].clone()]
        );
        for (period, count) in [
            ("to=2000-01-01", 0),
            ("from=2999-01-01", 0),
            ("from=2000-01-01&to=2999-01-01", 3),
        ] {
            let path = format!("/api/admin/audit-events?{filter}&{period}");
            let entries = admin.get(&path).await.expect(200).json();
            assert_eq!(column(&entries, "type").len(), count, "{period}");
        }
        let catalog = admin
            .get("/api/admin/events/catalog")
            .await
            .expect(200)
            .json();
        let known = column(&catalog, "type");
        assert!(
            column(&audit, "type")
                .iter()
                .all(|name| known.contains(name))
        );
    }
}

#[tokio::test]
async fn policies_are_paged_in_order_and_warn_of_detours_and_missing_feeds() {
    let gateway = Gateway::start().await;
    let rule = json!({"conditions": {"youngerThan": "3d"}});
    let a = gateway.policy("a", rule.clone()).await;
    let b = gateway.policy("b", rule.clone()).await;
    let c = gateway.policy("c", rule).await;
    let reorder = gateway
        .admin
        .post("/api/admin/policies/reorder", json!({"ids": [c, a, b]}));
    assert_eq!(
        column(&reorder.await.expect(200).json(), "name"),
        ["c", "a", "b"]
    );
    let page = gateway
        .admin
        .get("/api/admin/policies?limit=1&offset=1")
        .await
        .json();
    assert_eq!(
        (column(&page, "name"), &page["total"]),
        (vec![json!("a")], &json!(3))
    );

    let all = gateway.virtual_repository("npm", "all", &["default"]).await;
    let warnings = async || {
        let scope = json!({"repositoryIds": [all]});
        let saved = gateway
            .admin
            .put(&format!("/api/admin/policies/{a}"), scope)
            .await;
        saved.expect(200).json()["warnings"].clone()
    };
    assert!(
        warnings().await[0]
            .as_str()
            .unwrap()
            .contains("/npm/default/")
    );
    let member = gateway.repository_id("npm", "default").await;
    gateway
        .update("repositories", &member, json!({"directAccess": false}))
        .await;
    assert_eq!(warnings().await, json!([]));

    let needs_feeds = json!({"conditions": {"epssMin": 0.5}, "ecosystems": ["npm"]});
    gateway.update("policies", &a, needs_feeds).await;
    let warning = warnings().await[0].to_string();
    assert!(warning.contains("503: osv-npm, epss."), "{warning}");
}

#[tokio::test]
async fn upstream_credentials_are_kept_but_never_shown_or_moved() {
    let gateway = Gateway::start().await;
    let credentials = json!({"auth": {"username": "svc", "password": "upstream-password"}});
    let id = gateway
        .remote("npm", "ours", &gateway.upstream, credentials)
        .await;
    let path = format!("/api/admin/repositories/{id}");
    let put = |changes| gateway.admin.put(&path, changes);

    let kept = put(json!({"url": gateway.upstream.url("/other/")}))
        .await
        .expect(200);
    assert_eq!(kept.json()["hasAuth"], true);
    let audit = gateway
        .admin
        .get("/api/admin/audit-events")
        .await
        .expect(200);
    assert!(!format!("{}{}", kept.text(), audit.text()).contains("upstream-password"));

    let elsewhere = gateway_e2e::Upstream::start().remote_url("npm");
    assert_eq!(
        put(json!({"url": elsewhere}))
            .await
            .expect(400)
            .field("field"),
        "auth"
    );
    let moved = put(json!({"url": elsewhere, "auth": null}))
        .await
        .expect(200);
    assert_eq!(moved.json()["hasAuth"], false);
}

#[tokio::test]
async fn the_reserved_name_check_reads_any_spelling() {
    let gateway = Gateway::start().await;
    gateway
        .create(
            "namespaces",
            json!({"ecosystem": "pypi", "pattern": "acme-*"}),
        )
        .await;
    let check = |query| {
        gateway
            .admin
            .get(&format!("/api/admin/namespaces/check?{query}"))
    };

    let ours = check("ecosystem=pypi&packageName=Acme_SDK")
        .await
        .expect(200);
    assert_eq!(ours.json(), json!({"reserved": true, "pattern": "acme-*"}));
    let theirs = check("ecosystem=npm&packageName=acme-sdk")
        .await
        .expect(200);
    assert_eq!(theirs.json()["reserved"], false);
    check("ecosystem=pypi&packageName=acme%20sdk")
        .await
        .expect(400);
}
