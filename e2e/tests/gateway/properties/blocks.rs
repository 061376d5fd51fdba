//! A block means no bytes, no cache read, no upstream file request, and a ledger row.

use super::*;

#[tokio::test]
async fn every_form_of_request_is_judged_and_recorded() {
    let gateway = Gateway::builder().cache().start().await;
    each_ecosystem(&gateway, async |scene| {
        let [cached, uncached] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&cached, &uncached]).await;
        assert_eq!(main.serves(&cached).await, "MISS");
        assert_eq!(main.serves(&cached).await, "HIT");
        let hits = format!(
            r#"gateway_artifact_cache_requests_total{{ecosystem="{}",result="hit"}}"#,
            scene.ecosystem()
        );
        assert_eq!(gateway.metric(&hits).await, Some(1.0));

        let conditions = json!({"packages": [{"name": cached.name}]});
        let policy = scene
            .policy("no-widgets", json!({"conditions": conditions}))
            .await;
        main.upstream().forget_requests();
        for release in [&cached, &uncached] {
            let path = main.path(&scene.fixture.file_path(release));
            let get = || gateway.downloader.get(&path);
            let requests = [
                get(),
                gateway.downloader.head(&path),
                get().header("range", "bytes=0-9"),
                get().header("if-none-match", "*"),
                get().header("if-modified-since", "Fri, 01 Jan 2100 00:00:00 GMT"),
            ];
            let count = requests.len();
            for request in requests {
                let answer = request.await.expect(403);
                assert!(
                    answer.reason.as_ref().unwrap().contains("no-widgets"),
                    "{answer:?}"
                );
                assert_eq!(answer.header("x-gateway-cache"), None);
            }
            assert_eq!(main.file_requests(release), 0);
            let entries = main.recorded("BLOCK", release, count).await;
            assert_eq!(entries.len(), count);
            assert_eq!(
                entries[0]["policyName"],
                format!("no-widgets-{}", scene.ecosystem())
            );
        }
        assert_eq!(gateway.metric(&hits).await, Some(1.0));

        gateway.delete("policies", &policy).await;
        assert_eq!(main.serves(&cached).await, "HIT");
        assert_eq!(main.recorded("ALLOW", &cached, 3).await.len(), 3);
    })
    .await;
}

#[tokio::test]
async fn nothing_but_its_own_entry_lifts_a_malware_block() {
    let gateway = Gateway::builder().cache().start().await;
    each_ecosystem(&gateway, async |scene| {
        let [clean, infected] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&clean, &infected]).await;
        main.serves(&infected).await;
        let entry = scene.list_as_malware(&infected).await;
        scene.exception(&infected, json!({})).await;
        let allow = json!({"decision": "ALLOW", "priority": 1, "conditions": only(&infected)});
        scene.policy("trusted", allow).await;
        // Reading a licence out of the archive must not fetch known malware either.
        scene
            .policy(
                "licences",
                json!({"conditions": {"licenses": {"deny": ["SSPL-1.0"]}}}),
            )
            .await;
        main.upstream().forget_requests();

        main.refuses(&infected, "steals-secrets").await;
        main.serves(&clean).await;
        assert_eq!(main.offered(&clean.name).await, versions(&[&clean]));
        assert_eq!(main.check(&clean.name).await[&infected.version], "blocked");
        assert_eq!(main.file_requests(&infected), 0);
        main.recorded("BLOCK", &infected, 1).await;

        gateway.delete("malicious-packages", &entry).await;
        main.serves(&infected).await;
    })
    .await;
}

#[tokio::test]
async fn publishing_is_refused_and_never_forwarded() {
    let gateway = Gateway::start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let internal = scene.internal("internal", &[&widget]).await;
        let mut paths = vec![
            scene.fixture.file_path(&widget),
            scene.fixture.metadata_path(&widget.name),
        ];
        // Where twine, cargo, gem and dotnet upload.
        paths.extend(["", "api/v1/crates/new", "api/v1/gems", "v3/package"].map(String::from));

        for path in paths {
            for method in ["PUT", "POST", "PATCH", "DELETE"] {
                let request = gateway.downloader.request(method, &internal.path(&path));
                let answer = request
                    .body(scene.fixture.archive(&widget))
                    .await
                    .expect(405);
                assert!(answer.text().contains("publish"), "{answer:?}");
            }
        }
        assert!(internal.upstream().requests().is_empty());
    })
    .await;
}
