//! A remote with `names` is asked about no other name.

use crate::harness::*;

/// A remote for the names that begin with `own-`. Its registry has other packages too.
fn limited<'a>(scene: Scene<'a>, visibility: &str, releases: &[&Release]) -> Repository<'a> {
    let fields = json!({"visibility": visibility, "names": [scene.fixture.name("own-*")]});
    scene.remote(visibility, releases, fields)
}

/// A search sends the client's words, which are no package's name.
fn is_search(path: &str) -> bool {
    path.contains("?q=")
}

#[tokio::test]
async fn it_is_neither_asked_nor_believed_about_other_names() {
    each_ecosystem(Options::CACHE, async |scene| {
        let own = scene.fixture.release("own-tool", "1.0.0");
        let [widget, stray] = scene.releases("widget", ["1.0.0", "1.77.0"]);
        let open = scene.public("open", &[&widget]);

        for visibility in ["internal", "public"] {
            let limited = limited(scene, visibility, &[&own, &stray]);
            let all = scene.virtual_of(&format!("with-{visibility}"), &[&limited, &open]);
            all.serves(&own).await;
            all.serves(&widget).await;
            // It makes the checks look for facts.
            let cooldown = scene.cooldown();
            assert_eq!(all.check(&widget.name).await.len(), 1);
            assert_eq!(all.check_pins(&[&stray]).await[&stray.version], "unknown");
            scene.delete(cooldown);
            for repository in [&all, &limited] {
                repository.download(&stray).await.expect(404);
            }
            limited.metadata(&widget.name).await.expect(404);
            limited.report(&widget.name).await.unwrap_err();

            // Searches come last.
            for path in all.documents(&widget) {
                let answer = all.get(&path).await.expect(200);
                assert!(!answer.text().contains("1.77.0"), "{answer:?}");
                if !is_search(&path) {
                    limited.assert_never_heard("widget");
                }
            }
        }
    })
    .await;
}

#[tokio::test]
async fn its_outage_matters_only_for_its_own_names() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [own, widget] = ["own-tool", "widget"].map(|it| scene.fixture.release(it, "1.0.0"));
        let internal = limited(scene, "internal", &[&own]);
        let public = scene.public("open", &[&own, &widget]);
        let all = scene.virtual_of("all", &[&internal, &public]);
        internal.upstream().go_down().await;

        all.serves(&widget).await;
        assert_eq!(all.check(&widget.name).await[&widget.version], "allowed");
        for path in all.documents(&widget) {
            if path.contains("widget") && !is_search(&path) {
                all.get(&path).await.expect(200);
            }
        }

        assert_failed(&all.download(&own).await);
        assert_failed(&all.metadata(&own.name).await);
        public.assert_never_heard("own-tool");
    })
    .await;
}

#[tokio::test]
async fn an_audit_tells_it_only_of_its_own_names() {
    each_of(&["npm", "composer"], Options::CACHE, async |scene| {
        let [own, widget] = ["own-tool", "widget"].map(|it| scene.fixture.release(it, "1.0.0"));
        let limited = limited(scene, "public", &[&own, &widget]);
        let upstream = limited.upstream();
        let (path, question) = if scene.fixture.ecosystem() == "npm" {
            let question = json!({&own.name: ["1.0.0"], &widget.name: ["1.0.0"]});
            ("-/npm/v1/security/advisories/bulk", question.to_string())
        } else {
            limited.edit_reply("/composer/packages.json", |reply| {
                let mut root: Value = serde_json::from_slice(&reply.bytes()).unwrap();
                let api = upstream.url("/composer/api/security-advisories");
                root["security-advisories"] = json!({"api-url": api});
                root.into()
            });
            let question = format!("packages[]={}&packages[]={}", own.name, widget.name);
            ("api/security-advisories", question)
        };
        let report = json!({"advisories": {}});
        upstream.put(&format!("/{}/{path}", scene.ecosystem()), report);

        limited
            .request("POST", path)
            .body(question)
            .await
            .expect(200);
        let audit = upstream.requests().pop().unwrap();
        assert!(
            format!("{:?}", audit.body).contains("own-tool"),
            "{audit:?}"
        );
        limited.assert_never_heard("widget");
    })
    .await;
}
