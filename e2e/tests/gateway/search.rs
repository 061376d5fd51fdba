//! A search through a virtual repository shows no public namesake of an internal package.

use gateway_e2e::{
    Fixture, Gateway, Upstream,
    fixtures::{Cargo, Composer},
};
use serde_json::json;

/// The virtual `all` searches an internal remote that has `secret`, then the public one.
async fn with_a_secret(fixture: &dyn Fixture) -> (Gateway, Upstream) {
    let (gateway, internal) = (Gateway::start().await, Upstream::start());
    internal.publish(fixture, [&fixture.release("secret", "1.0.0")]);
    gateway.upstream.publish(fixture, []);
    let (ecosystem, visibility) = (fixture.ecosystem(), json!({"visibility": "internal"}));
    gateway
        .remote(ecosystem, "ours", &internal, visibility)
        .await;
    let members = ["ours", "default"];
    gateway.virtual_repository(ecosystem, "all", &members).await;
    (gateway, internal)
}

#[tokio::test]
async fn in_cargo() {
    let (gateway, _internal) = with_a_secret(&Cargo).await;
    let found = |name| json!({"name": name, "max_version": "9.0.0", "description": null});
    let results = json!({"crates": [found("acme_secret"), found("left")]});
    gateway.upstream.put("/cargo/api/v1/crates", results);

    let search = gateway.downloader.get("/cargo/all/api/v1/crates?q=any");

    assert_eq!(
        search.await.expect(200).json()["crates"],
        json!([found("left")])
    );
}

#[tokio::test]
async fn in_composer() {
    let (gateway, _internal) = with_a_secret(&Composer).await;
    let index = json!({"packages": [], "search": "/composer/search.json?q=%query%"});
    gateway.upstream.put("/composer/packages.json", index);
    let results = json!({"results": [{"name": "acme/secret"}, {"name": "other/left"}]});
    gateway.upstream.put("/composer/search.json", results);

    let search = gateway.downloader.get("/composer/all/search.json?q=any");

    assert_eq!(
        search.await.expect(200).json()["results"],
        json!([{"name": "other/left"}])
    );
}
