//! Upstreams that are not the public registry: a base path, credentials, a blob store, a private CA.

use base64::{Engine, engine::general_purpose::STANDARD};
use gateway_e2e::Reply;

use super::*;

const BASE_PATH: &str = "/artifacts/api/team-local";

/// Moves the archive to a blob store, and leaves a signed redirect.
fn offload(manager: &Repository, release: &Release, blobs: &Upstream) {
    let file = manager.scene.fixture.upstream_file_path(release);
    let signed = "/blob?expires=1&signature=a%2Fb";
    blobs.put(signed, manager.upstream().reply(&file));
    manager
        .upstream()
        .put(&file, Reply::redirect(&blobs.url(signed)));
}

#[tokio::test]
async fn credentials_go_to_the_manager_and_not_to_its_blob_store() {
    let gateway = Gateway::builder().cache().trusting_test_ca().start().await;
    each_ecosystem(&gateway, async |scene| {
        let basic = format!("Basic {}", STANDARD.encode("reader:p@ss:word"));
        // Cargo's registries take a token with no scheme.
        let token = if scene.ecosystem() == "cargo" {
            "t0ken"
        } else {
            "Bearer t0ken"
        };
        for (key, auth, header) in [
            (
                "basic",
                json!({"username": "reader", "password": "p@ss:word"}),
                basic.as_str(),
            ),
            ("token", json!({"token": "t0ken"}), token),
        ] {
            let widget = scene.fixture.release("widget", "1.0.0");
            let (upstream, blobs) = (
                Upstream::start_https_under(BASE_PATH),
                Upstream::start_https(),
            );
            upstream.require_authorization(header);
            // People write the address with and without its last slash.
            let url = upstream.remote_url(scene.ecosystem());
            let url = if key == "basic" {
                url.trim_end_matches('/')
            } else {
                &url
            };
            let fields = json!({"visibility": "internal", "auth": auth, "url": url});
            let manager = scene.remote(key, upstream, &[&widget], fields).await;
            offload(&manager, &widget, &blobs);

            for _ in 0..2 {
                assert_eq!(manager.serves(&widget).await, "BYPASS");
            }
            assert_eq!(manager.offered(&widget.name).await, versions(&[&widget]));
            for path in manager.documents(&widget) {
                let answer = manager.get(&path).await.expect(200);
                assert!(!answer.text().contains(BASE_PATH), "{answer:?}");
            }

            for request in manager.upstream().requests() {
                assert!(request.target.starts_with(BASE_PATH), "{request:?}");
                assert_eq!(request.header("authorization"), Some(header));
            }
            for request in blobs.requests() {
                assert_eq!(request.header("authorization"), None);
            }

            // The client's own token is good, so this is neither a 401 nor the package's absence.
            manager.update(json!({"auth": {"token": "expired"}})).await;
            manager.download(&widget).await.expect(502);
        }
    })
    .await;
}

#[tokio::test]
async fn an_unknown_authority_is_not_trusted() {
    let gateway = Gateway::start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene
            .remote("main", Upstream::start_https(), &[&widget], json!({}))
            .await;

        let answer = main.download(&widget).await.expect(502);
        assert!(answer.text().contains("certificate"), "{answer:?}");
        assert!(main.upstream().requests().is_empty());
    })
    .await;
}

#[tokio::test]
async fn a_public_remote_cannot_lead_to_another_local_address() {
    let gateway = Gateway::start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let (public, inside) = (scene.public("public", &[&widget]).await, Upstream::start());
        offload(&public, &widget, &inside);

        public.download(&widget).await.expect(502);
        assert!(inside.requests().is_empty());
    })
    .await;
}
