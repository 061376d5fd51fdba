//! Every registry path is tried with every kind of token, and no secret gets out.

use base64::{Engine, engine::general_purpose::STANDARD};
use gateway_e2e::{ADMIN_PASSWORD, Reply, SECRET_KEY};

use super::*;

#[tokio::test]
async fn only_registry_and_ci_tokens_download() {
    let gateway = Gateway::builder().cache().start().await;
    let job = gateway.ci_token("job", json!({})).await;
    let account = gateway.service_account("account").await;

    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]).await;
        let mut paths = main.documents(&widget);
        paths.push(scene.fixture.file_path(&widget));

        for path in paths.iter().map(|path| main.path(path)) {
            let get = || gateway.anonymous.get(&path);
            for token in [gateway.downloader.token(), job.token()] {
                for request in [
                    get().header("authorization", format!("Bearer {token}")),
                    get().header("authorization", token),
                    get().basic_auth("anyone", token),
                    get().basic_auth(token, ""),
                ] {
                    request.await.expect(200);
                }
            }
            // After the answers above, so that every cache is warm.
            for request in [get(), gateway.caller("forged").get(&path)] {
                let answer = request.await.expect(401);
                assert!(
                    answer
                        .header("www-authenticate")
                        .unwrap()
                        .starts_with("Basic")
                );
            }
            for wrong_kind in [&gateway.admin, &account] {
                wrong_kind.get(&path).await.expect(403);
            }
        }
        for request in main.upstream().requests() {
            assert_eq!(request.header("authorization"), None);
        }
    })
    .await;
}

#[tokio::test]
async fn no_secret_reaches_a_log_an_error_or_the_ledger() {
    const PASSWORD: &str = "upstream-password";
    const SIGNATURE: &str = "blob-signature";
    let gateway = Gateway::builder().env("RUST_LOG", "debug").start().await;
    let job = gateway.ci_token("job", json!({})).await;
    let basic = STANDARD.encode(format!("reader:{PASSWORD}"));
    let tokens = [&gateway.admin, &gateway.downloader, &job].map(gateway_e2e::Caller::token);
    let secrets = [
        &[PASSWORD, SIGNATURE, &basic, ADMIN_PASSWORD, SECRET_KEY][..],
        &tokens,
    ]
    .concat();
    let assert_clean = |text: &str| {
        for secret in &secrets {
            let line = text.lines().find(|line| line.contains(secret));
            assert_eq!(line, None, "{secret} is shown");
        }
    };

    each_ecosystem(&gateway, async |scene| {
        let [served, blocked, broken] = scene.releases("widget", ["1.0.0", "1.1.0", "1.2.0"]);
        let fields =
            json!({"visibility": "internal", "auth": {"username": "reader", "password": PASSWORD}});
        let main = scene
            .remote(
                "main",
                Upstream::start(),
                &[&served, &blocked, &broken],
                fields,
            )
            .await;
        scene.block("no-widget", &blocked).await;
        let blobs = Upstream::start();
        blobs.go_down().await;
        let signed = blobs.url(&format!("/blob?signature={SIGNATURE}"));
        main.upstream().put(
            &scene.fixture.upstream_file_path(&broken),
            Reply::redirect(&signed),
        );

        let download = |release| job.get(&main.path(&scene.fixture.file_path(release)));
        let mut answers = vec![
            download(&served).await.expect(200),
            download(&blocked).await.expect(403),
            download(&broken).await.expect(502),
        ];
        // Some servers repeat what they were sent.
        main.upstream()
            .fail_with(Reply::status(401).body(format!("bad credentials {basic}")));
        answers.push(download(&served).await.expect(502));
        answers.push(
            main.metadata(&scene.fixture.name("gadget"))
                .await
                .expect(502),
        );
        for answer in answers {
            assert_clean(&format!(
                "{:?} {:?} {}",
                answer.reason,
                answer.headers,
                answer.text()
            ));
        }
        main.recorded("BLOCK", &blocked, 1).await;
    })
    .await;

    for list in [
        "decision-ledger?limit=200",
        "audit-events?limit=200",
        "repositories",
    ] {
        assert_clean(
            &gateway
                .admin
                .get(&format!("/api/admin/{list}"))
                .await
                .expect(200)
                .text(),
        );
    }
    assert_clean(&gateway.anonymous.get("/metrics").await.expect(200).text());
    assert_clean(&gateway.log());
}
