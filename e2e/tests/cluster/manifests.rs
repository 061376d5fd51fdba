//! What manifests do to a running gateway.

use chrono::{TimeDelta, Utc};
use gateway_e2e::{
    Gateway, Upstream, eventually,
    fixtures::Npm,
    kubernetes::{Installation, condition, manifest, secret},
};
use serde_json::json;

use crate::support::{blocking, file_path, policy_names, records, until_status, widget};

#[tokio::test]
async fn a_policy_blocks_through_an_invalid_edit_until_it_is_deleted() {
    let Some(Installation {
        operator,
        gateway,
        namespace,
    }) = &Installation::start(Gateway::builder()).await
    else {
        return;
    };
    let (downloader, path) = (&gateway.downloader, file_path("default", &widget()));
    gateway.upstream.publish(&Npm, [&widget()]);
    namespace.apply([blocking("no-widget", &widget())]).await;
    until_status(downloader, &path, 403).await;
    namespace.until_reason("policy/no-widget", "Applied").await;
    namespace
        .until("events", |events| events.to_string().contains("no-widget"))
        .await;

    // An edit that only the gateway can tell is wrong keeps the last good row.
    let wrong = json!({"conditions": {"packages": [{"name": "other", "versions": ">="}]}});
    namespace.patch_spec("policy/no-widget", wrong).await;
    let message = namespace.until_reason("policy/no-widget", "Invalid").await;
    assert!(
        message.contains("conditions.packages[0].versions"),
        "{message}"
    );
    downloader.get(&path).await.expect(403);

    namespace.delete("policy/no-widget").await;
    until_status(downloader, &path, 200).await;
    assert_eq!(operator.metric("watch_errors_total").await, 0);
}

#[tokio::test]
async fn secrets_rotate_exceptions_expire_and_the_built_in_remote_comes_back() {
    let Some(Installation {
        operator,
        gateway,
        namespace,
    }) = &Installation::start(Gateway::builder()).await
    else {
        return;
    };
    let (downloader, path) = (&gateway.downloader, file_path("default", &widget()));
    let mirror = Upstream::start();
    mirror.publish(&Npm, [&widget()]);
    mirror.require_authorization("Bearer first-token");

    let adoption = json!({
        "ecosystem": "npm", "key": "default", "type": "remote",
        "url": mirror.remote_url("npm"), "secretRef": {"name": "login"},
    });
    namespace
        .apply([manifest("Repository", "npm", adoption)])
        .await;
    namespace
        .until_reason("repository/npm", "MissingSecret")
        .await;
    namespace
        .apply([secret("login", json!({"token": "first-token\n"}))])
        .await;
    until_status(downloader, &path, 200).await;
    mirror.require_authorization("Bearer second-token");
    namespace
        .apply([secret("login", json!({"token": "second-token"}))])
        .await;
    until_status(downloader, &path, 200).await;
    assert!(!operator.log().contains("-token"));

    let exception = json!({
        "ecosystem": "npm", "packageName": widget().name, "version": "*", "policies": ["no-widget"],
        "reason": "for now", "expiresAt": "2999-01-01T00:00:00Z",
    });
    namespace
        .apply([manifest("Exception", "for-now", exception)])
        .await;
    namespace
        .until_reason("exception/for-now", "MissingReference")
        .await;
    namespace.apply([blocking("no-widget", &widget())]).await;
    namespace.until_reason("exception/for-now", "Applied").await;
    downloader.get(&path).await.expect(200);
    namespace
        .patch_spec(
            "exception/for-now",
            json!({"expiresAt": Utc::now() + TimeDelta::seconds(3)}),
        )
        .await;
    namespace
        .until("exception/for-now", |it| {
            condition(it, "Expired")["status"] == "True"
        })
        .await;
    until_status(downloader, &path, 403).await;

    namespace
        .kubectl(&["delete", "repository/npm", "policy/no-widget"])
        .await;
    until_status(downloader, &path, 404).await;
    let repositories = records(&gateway.admin, "repositories").await;
    let built_in = repositories
        .iter()
        .find(|it| it["ecosystem"] == "npm")
        .unwrap();
    assert_eq!(built_in["url"], gateway.upstream.remote_url("npm"));
    assert_eq!(
        (&built_in["managedBy"], &built_in["hasAuth"]),
        (&json!(null), &json!(false))
    );
}

#[tokio::test]
async fn a_team_tightens_its_own_repository_while_it_is_admitted() {
    let Some(Installation {
        gateway, namespace, ..
    }) = &Installation::start(Gateway::builder()).await
    else {
        return;
    };
    gateway.upstream.publish(&Npm, [&widget()]);
    let team = namespace.another().await;
    let own = manifest(
        "Repository",
        "web",
        json!({"ecosystem": "npm", "type": "virtual", "members": ["default"]}),
    );
    let allow = manifest(
        "Policy",
        "anything",
        json!({"decision": "ALLOW", "conditions": {"cvssMin": 0}}),
    );
    team.apply(
        [blocking("no-widget", &widget()), own, allow].map(|mut object| {
            object["spec"]["gatewayRef"] = json!({"name": "main", "namespace": namespace.name});
            object
        }),
    )
    .await;
    team.until_reason("policy/no-widget", "NamespaceNotAdmitted")
        .await;

    let selector = json!({"matchLabels": {"customer-of": namespace.name}});
    namespace
        .patch_spec(
            "packagegateway/main",
            json!({"teams": {"namespaceSelector": selector}}),
        )
        .await;
    let label = format!("customer-of={}", namespace.name);
    team.kubectl(&["label", "namespace", &team.name, &label])
        .await;
    team.until_reason("policy/anything", "NotAllowed").await;
    until_status(&gateway.downloader, &file_path("web", &widget()), 403).await;
    gateway
        .downloader
        .get(&file_path("default", &widget()))
        .await
        .expect(200);
    assert_eq!(
        policy_names(&gateway.admin).await,
        [format!("{}/no-widget", team.name)]
    );

    team.kubectl(&["label", "namespace", &team.name, "customer-of-"])
        .await;
    eventually("the team's rows to go", async || {
        policy_names(&gateway.admin).await.is_empty()
    })
    .await;
    until_status(&gateway.downloader, &file_path("web", &widget()), 404).await;
}
