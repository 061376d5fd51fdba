//! A remote's credentials reach its own origin, and nothing else.

use crate::harness::*;

const TOKEN: &str = "upstream-token";
const SIGNATURE: &str = "blob-signature";

fn with_token<'a>(scene: Scene<'a>, releases: &[&Release]) -> Repository<'a> {
    let fields = json!({"visibility": "internal", "auth": {"token": TOKEN}});
    scene.remote("main", releases, fields)
}

/// Moves the archive to a blob store, and leaves a signed redirect.
fn offload(main: &Repository<'_>, release: &Release) -> Upstream {
    let (blobs, signed) = (Upstream::start(), format!("/blob?signature={SIGNATURE}"));
    main.edit_file(release, |archive| {
        blobs.put(&signed, archive);
        Reply::redirect(&blobs.url(&signed))
    });
    blobs
}

#[tokio::test]
async fn they_go_to_no_other_origin_and_a_clients_go_nowhere() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [widget, gadget] = ["widget", "gadget"].map(|it| scene.fixture.release(it, "1.0.0"));
        let main = with_token(scene, &[&widget]);
        let public = scene.public("public", &[&gadget]);
        let all = scene.virtual_of("all", &[&main, &public]);
        let blobs = offload(&main, &widget);
        scene.allow_only_mit();

        for release in [&widget, &gadget] {
            let mut paths = all.documents(release);
            paths.push(scene.fixture.file_path(release));
            for path in paths {
                let request = all
                    .get(&path)
                    .header("authorization", "Bearer client-token");
                request.await.expect(200);
            }
        }

        for request in main.upstream().requests() {
            assert!(
                request.header("authorization").unwrap().ends_with(TOKEN),
                "{request:?}"
            );
        }
        for other in [&blobs, public.upstream()] {
            assert!(!other.requests().is_empty());
            for request in other.requests() {
                assert!(!format!("{request:?}").contains("-token"), "{request:?}");
            }
        }
    })
    .await;
}

#[tokio::test]
async fn they_are_in_no_error_report_or_ledger_entry() {
    each_ecosystem(Options::NO_CACHE.with_short_ttl(), async |scene| {
        let [served, broken, unread] = scene.releases("widget", ["1.0.0", "1.1.0", "1.2.0"]);
        let main = with_token(scene, &[&served, &broken, &unread]);
        offload(&main, &broken).go_down().await;
        let mut texts = Vec::new();
        let mut fail = async |call: Call<'_>| {
            let denial = call.send().await.err().unwrap();
            assert!(denial.status().is_server_error(), "{denial}");
            texts.push(format!("{denial} {denial:?}"));
        };
        main.serves(&served).await;
        fail(main.download(&broken)).await;
        // Why a fact could not be read becomes a decision's reason.
        scene.allow_only_mit();
        fail(main.download(&broken)).await;

        // Some servers repeat what they were sent.
        let echo = Reply::status(401).body(format!("bad credentials {TOKEN}"));
        main.upstream().fail_with(echo);
        let_expire().await;
        fail(main.download(&unread)).await;
        fail(main.metadata(&served.name)).await;
        texts.push(format!("{:?}", main.report(&served.name).await));

        let ledger = scene.gateway.database.ledger.lock().clone();
        assert_eq!(ledger.len(), 4);
        texts.push(json!(ledger).to_string());
        for text in texts {
            assert!(!text.contains(TOKEN) && !text.contains(SIGNATURE), "{text}");
        }
    })
    .await;
}
