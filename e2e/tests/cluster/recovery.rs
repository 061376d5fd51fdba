//! What happens while something is down or being deleted.

use gateway_e2e::{
    Gateway, Postgres, eventually,
    kubernetes::{Installation, Operator},
};
use serde_json::Value;

use crate::support::{blocking, policy_names, widget};

#[tokio::test]
async fn a_missed_deletion_is_pruned_but_a_deleted_namespace_is_not() {
    let Some(Installation {
        operator,
        gateway,
        namespace,
    }) = &mut Installation::start(Gateway::builder()).await
    else {
        return;
    };
    let until_policies = async |names: &[&str]| {
        eventually(&format!("the policies {names:?}"), async || {
            policy_names(&gateway.admin).await == names
        })
        .await;
    };
    namespace
        .apply(["a", "b", "c"].map(|name| blocking(name, &widget())))
        .await;
    until_policies(&["a", "b", "c"]).await;

    let mut standby = Operator::start(namespace).await;
    assert_eq!(
        (
            operator.metric("leader").await,
            standby.metric("leader").await
        ),
        (1, 0)
    );
    assert_eq!(standby.metric("reconciles_total").await, 0);
    operator.terminate().await;
    namespace.delete("policy/a").await;
    until_policies(&["b", "c"]).await;

    standby.terminate().await;
    namespace.delete("policy/b").await;
    let _operator = Operator::start(namespace).await;
    until_policies(&["c"]).await;

    let itself = format!("namespace/{}", namespace.name);
    namespace
        .kubectl(&["delete", &itself, "--wait=false"])
        .await;
    // The worst order: the manifest goes while the gateway, its Secret and the operator's rights remain.
    namespace
        .kubectl(&["delete", "policy/c", "--ignore-not-found"])
        .await;
    namespace.until(&itself, Value::is_null).await;
    assert_eq!(policy_names(&gateway.admin).await, ["c"]);
}

#[tokio::test]
async fn an_outage_heals_an_idle_operator_rests_and_a_database_has_one_gateway() {
    let mut postgres = Postgres::start().await;
    let builder = Gateway::builder().database(postgres.create_database().await);
    let Some(Installation {
        operator,
        gateway,
        namespace,
    }) = &Installation::start(builder).await
    else {
        return;
    };
    namespace.apply([blocking("before", &widget())]).await;
    namespace.until_reason("policy/before", "Applied").await;

    postgres.stop().await;
    namespace.apply([blocking("during", &widget())]).await;
    namespace
        .until_reason("policy/during", "DatabaseUnavailable")
        .await;
    namespace
        .until_reason("packagegateway/main", "DatabaseUnavailable")
        .await;
    namespace.until_reason("policy/before", "Applied").await;
    postgres.restart().await;
    namespace.until_reason("policy/during", "Applied").await;
    namespace
        .until_reason("packagegateway/main", "Available")
        .await;

    let state = async || {
        let audit = gateway
            .database()
            .sql("SELECT count(*) FROM audit_events")
            .await;
        (audit, namespace.get("package-gateway").await)
    };
    let before = state().await;
    let passes = async || {
        operator
            .metric(r#"reconciles_total{result="ok",stage="sync"}"#)
            .await
    };
    let passes_before = passes().await;
    namespace
        .kubectl(&["annotate", "secret/connections", "touched=yes"])
        .await;
    eventually("another pass", async || passes().await > passes_before).await;
    assert_eq!(state().await, before);

    namespace
        .apply([Installation::external_gateway("second")])
        .await;
    let message = namespace
        .until_reason("packagegateway/second", "Conflict")
        .await;
    assert!(message.contains("/main"), "{message}");
    namespace
        .until_reason("policy/before", "GatewayAmbiguous")
        .await;
    assert_eq!(policy_names(&gateway.admin).await, ["before", "during"]);
}
