//! What is peculiar to Cargo registries.

use gateway_e2e::{Fixture, Gateway, Upstream, fixtures::Cargo};
use serde_json::json;

#[tokio::test]
async fn a_search_shows_no_public_namesake_of_an_internal_crate() {
    let (gateway, internal) = (Gateway::start().await, Upstream::start());
    internal.publish(&Cargo, [&Cargo.release("secret", "1.0.0")]);
    let visibility = json!({"visibility": "internal"});
    gateway.remote("cargo", "ours", &internal, visibility).await;
    let members = ["ours", "default"];
    gateway.virtual_repository("cargo", "all", &members).await;
    let found = |name| json!({"name": name, "max_version": "9.0.0", "description": null});
    let results = json!({"crates": [found("acme_secret"), found("left")]});
    gateway.upstream.put("/cargo/api/v1/crates", results);

    let search = gateway.downloader.get("/cargo/all/api/v1/crates?q=any");

    assert_eq!(
        search.await.expect(200).json()["crates"],
        json!([found("left")])
    );
}
