//! A reserved name never reaches a public remote, and nothing lifts that.

use bytes::Bytes;

use crate::harness::*;

/// Asks for everything about `release`, under every spelling, and returns the bodies.
async fn ask_everything(repository: &Repository<'_>, release: &Release) -> Vec<Bytes> {
    let fixture = repository.scene.fixture;
    let mut paths = repository.documents(release);
    paths.push(fixture.file_path(release));
    paths.extend(fixture.file_path_spellings(release));
    paths.extend(
        fixture
            .name_spellings(&release.name)
            .iter()
            .map(|name| fixture.metadata_path(name)),
    );

    let report = repository.report(&release.name).await;
    let pins = repository.check_pins(&[release]).await;
    let mut bodies = vec![format!("{report:?} {pins:?}").into()];
    for path in paths {
        bodies.push(repository.get(&path).await.body);
    }
    bodies
}

#[tokio::test]
async fn a_public_remote_is_neither_asked_nor_believed() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [squatter, listed] = scene.releases("secret-plan", ["1.0.0", "1.77.0"]);
        let open = scene.fixture.release("widget", "1.0.0");
        let public = scene.public("public", &[&squatter, &listed, &open]);
        let internal = scene.internal("internal", &[]);
        let all = scene.virtual_of("all", &[&internal, &public]);
        for repository in [&public, &all] {
            ask_everything(repository, &squatter).await;
            assert_eq!(repository.serves(&squatter).await, "HIT");
        }

        scene.exception(&squatter, json!({}));
        let allow = json!({"decision": "ALLOW", "priority": 1, "conditions": only(&squatter)});
        scene.policy("trusted", allow);
        let namespace = scene.reserve(&scene.fixture.name("secret-*"));
        // A remote with nothing remembered would have to ask.
        let cold = scene.public("cold", &[&squatter, &listed]);
        public.upstream().forget_requests();

        for repository in [&public, &cold, &all] {
            for body in ask_everything(repository, &squatter).await {
                assert!(
                    !String::from_utf8_lossy(&body).contains("1.77.0"),
                    "{body:?}"
                );
                assert_ne!(body, scene.fixture.archive(&squatter));
            }
        }
        let earlier = public.entries("BLOCK", &squatter).len();
        public.refuses(&squatter, "reserved").await;
        public.recorded("BLOCK", &squatter, earlier + 1).await;
        public.assert_never_heard("secret");
        cold.assert_never_heard("secret");
        all.serves(&open).await;

        scene.delete(namespace);
        public.serves(&squatter).await;
    })
    .await;
}

#[tokio::test]
async fn an_internal_remote_serves_reserved_names() {
    each_ecosystem(Options::NO_CACHE, async |scene| {
        let [ours, theirs] = scene.releases("widget", ["1.0.0", "1.77.0"]);
        let internal = scene.internal("internal", &[&ours]);
        let public = scene.public("public", &[&theirs]);
        let all = scene.virtual_of("all", &[&public, &internal]);
        scene.reserve(&scene.fixture.namespace());

        for repository in [&internal, &all] {
            repository.serves(&ours).await;
            assert_eq!(repository.offered(&ours.name).await, versions(&[&ours]));
            for path in repository.documents(&ours) {
                repository.get(&path).await.expect(200);
            }
        }
        ask_everything(&all, &theirs).await;
        internal.upstream().go_down().await;
        ask_everything(&all, &scene.fixture.release("gadget", "1.0.0")).await;
        public.assert_never_heard("acme");
    })
    .await;
}
