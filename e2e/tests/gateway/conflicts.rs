//! `If-Match` keeps one person's save from undoing another's.

use futures::future::join_all;
use gateway_e2e::{Caller, Gateway};
use serde_json::{Value, json};

async fn etag(caller: &Caller, path: &str) -> String {
    let answer = caller.get(path).await.expect(200);
    answer.header("etag").unwrap().to_owned()
}

/// Saves `first` over the record as it is, then fails to save `second` over that same version.
async fn check(caller: &Caller, path: &str, first: Value, second: Value) {
    let opened = etag(caller, path).await;
    let save = |body: &Value| caller.put(path, body.clone()).header("if-match", &opened);
    save(&first).await.expect(200);
    let refusal = save(&second).await.expect(412);
    assert_eq!(refusal.field("code"), "record_changed", "{path}");
    let stored = caller.get(path).await.json();
    for (field, value) in first.as_object().unwrap() {
        assert_eq!(&stored[field], value, "{path}");
    }
    if !path.ends_with("settings") {
        let deletion = caller.delete(path).header("if-match", &opened);
        deletion.await.expect(412);
    }
    caller.put(path, second).await.expect(200);
}

#[tokio::test]
async fn no_record_is_saved_or_deleted_over_a_later_version() {
    let gateway = Gateway::builder().cache().start().await;
    let url = gateway.upstream.remote_url("npm");
    let account = json!({"name": "builds"});
    let account = gateway.create("service-accounts", account).await;
    let release = json!({"ecosystem": "npm", "packageName": "widget", "version": "1.0.0",
                         "reason": "needed", "expiresAt": "2999-01-01T00:00:00Z"});
    let texts = |field: &str| (json!({field: "first"}), json!({field: "second"}));
    for (collection, record, (first, second)) in [
        (
            "policies",
            json!({"name": "p", "decision": "BLOCK", "conditions": {"youngerThan": "1d"}}),
            texts("name"),
        ),
        ("exceptions", release.clone(), texts("reason")),
        (
            "repositories",
            json!({"ecosystem": "npm", "key": "ours", "type": "remote", "url": url}),
            (json!({"enabled": false}), json!({"enabled": true})),
        ),
        (
            "namespaces",
            json!({"ecosystem": "npm", "pattern": "@acme/*"}),
            texts("pattern"),
        ),
        ("teams", json!({"name": "web"}), texts("name")),
        ("service-accounts", json!({"name": "ci"}), texts("name")),
        (
            "users",
            json!({"email": "a@example.org", "password": "a long password", "role": "developer"}),
            (json!({"role": "auditor"}), json!({"role": "developer"})),
        ),
        (
            "trust-rules",
            json!({"name": "t", "serviceAccountId": account, "issuer": url, "audience": "gateway",
                   "claims": {"sub": "repo:acme/shop"}}),
            (json!({"enabled": false}), json!({"enabled": true})),
        ),
        (
            "sso-providers",
            json!({"key": "corp", "name": "Corp", "type": "oidc", "allowedDomains": ["*"],
                   "oidc": {"issuer": url, "clientId": "gateway"}}),
            texts("name"),
        ),
        (
            "webhooks",
            json!({"url": url, "events": ["download.blocked"]}),
            texts("name"),
        ),
        (
            "stream-destinations",
            json!({"name": "s", "type": "http", "url": url, "events": ["download.blocked"]}),
            texts("name"),
        ),
        (
            "malicious-packages",
            json!({"ecosystem": "npm", "packageName": "wdiget", "reason": "imitates widget"}),
            texts("reason"),
        ),
    ] {
        let id = gateway.create(collection, record).await;
        let path = format!("/api/admin/{collection}/{id}");
        check(&gateway.admin, &path, first, second).await;
    }

    let [first, second] = ["a.example", "b.example"].map(|it| json!({"allowedDomains": [it]}));
    check(&gateway.admin, "/api/admin/signin-settings", first, second).await;
    let [first, second] = [5, 6].map(|days| json!({"maxAgeDays": days}));
    let settings = "/api/artifact-cache/settings";
    check(&gateway.admin, settings, first, second).await;

    let asker = gateway.person("b@example.org", "developer").await.session;
    let waiver = asker.post("/api/waiver-requests", release).await;
    let path = format!("/api/waiver-requests/{}", waiver.expect(201).field("id"));
    let (first, second) = texts("reason");
    check(&asker, &path, first, second).await;

    let document = gateway.anonymous.get("/api/openapi.json").await.json();
    let unchecked = (document["paths"].as_object().unwrap().iter())
        .filter(|(path, item)| item["put"].is_object() && !path.starts_with("/api/scim/"))
        .filter(|(_, item)| !item["put"]["parameters"].to_string().contains("If-Match"));
    // A schedule has only `paused`, so a save can undo nothing else.
    let unchecked: Vec<_> = unchecked.map(|(path, _)| path).collect();
    assert_eq!(unchecked, ["/api/admin/jobs/schedules/{kind}"]);
}

#[tokio::test]
async fn of_saves_from_one_version_exactly_one_succeeds() {
    let gateway = Gateway::start().await;
    let admin = &gateway.admin;
    let rule = || json!({"conditions": {"youngerThan": "1d"}});
    let one = gateway.policy("one", rule()).await;
    let path = format!("/api/admin/policies/{one}");
    let opened = etag(admin, &path).await;
    let other = gateway.policy("other", rule()).await;

    let save = |body| admin.put(&path, body).header("if-match", &opened);
    let saves = (0..8).map(|n| save(json!({"name": format!("name {n}")})).into_future());
    let mut statuses: Vec<_> = join_all(saves).await.iter().map(|it| it.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 412, 412, 412, 412, 412, 412, 412]);

    // What else is wrong with a request is said first.
    save(json!({"colour": "red"})).await.expect(400);
    let unquoted = admin.delete(&path).header("if-match", "7").await;
    assert_eq!(unquoted.expect(400).field("field"), "If-Match");

    let (policy, order) = (
        etag(admin, &path).await,
        etag(admin, "/api/admin/policies").await,
    );
    let reorder = |ids| {
        let call = admin.post("/api/admin/policies/reorder", json!({"ids": ids}));
        call.header("if-match", &order)
    };
    reorder([&other, &one]).await.expect(200);
    reorder([&one, &other]).await.expect(412);
    let undoing = admin.put(&path, json!({"priority": 1}));
    undoing.header("if-match", policy).await.expect(412);
}
