//! A reserved name never reaches a public remote, and nothing lifts that.

use super::*;

/// Asks for everything about `release`, under every spelling, and returns the answers.
async fn ask_everything(repository: &Repository<'_>, release: &Release) -> Vec<Answer> {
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

    let mut answers = vec![repository.ask_check(json!({"package": release.name})).await];
    for path in paths {
        answers.push(repository.get(&path).await);
    }
    answers
}

#[track_caller]
fn assert_never_heard(public: &Repository, word: &str) {
    for request in public.upstream().requests() {
        let said = format!("{} {:?}", request.target, request.body).to_lowercase();
        assert!(
            !said.contains(word),
            "{} went to the public remote",
            request.target
        );
    }
}

#[tokio::test]
async fn a_public_remote_is_neither_asked_nor_believed() {
    let gateway = Gateway::builder().cache().start().await;
    each_ecosystem(&gateway, async |scene| {
        let [squatter, listed] = scene.releases("secret-plan", ["1.0.0", "1.77.0"]);
        let open = scene.fixture.release("widget", "1.0.0");
        let public = scene.public("public", &[&squatter, &listed, &open]).await;
        let internal = scene.internal("internal", &[]).await;
        let all = scene.virtual_of("all", &[&internal, &public]).await;
        for repository in [&public, &all] {
            ask_everything(repository, &squatter).await;
            assert_eq!(repository.serves(&squatter).await, "HIT");
        }

        scene.exception(&squatter, json!({})).await;
        let allow = json!({"decision": "ALLOW", "priority": 1, "conditions": only(&squatter)});
        scene.policy("trusted", allow).await;
        let namespace = scene.reserve(&scene.fixture.name("secret-*")).await;
        // A remote with nothing remembered would have to ask.
        let cold = scene.public("cold", &[&squatter, &listed]).await;
        public.upstream().forget_requests();

        for repository in [&public, &cold, &all] {
            for answer in ask_everything(repository, &squatter).await {
                assert!(!answer.text().contains("1.77.0"), "{answer:?}");
                assert_ne!(answer.body, scene.fixture.archive(&squatter));
            }
        }
        public.refuses(&squatter, "reserved").await;
        public.recorded("BLOCK", &squatter, 1).await;
        assert_never_heard(&public, "secret");
        assert_never_heard(&cold, "secret");
        all.serves(&open).await;

        gateway.delete("namespaces", &namespace).await;
        public.serves(&squatter).await;
    })
    .await;
}

#[tokio::test]
async fn an_internal_remote_serves_reserved_names() {
    let gateway = Gateway::start().await;
    each_ecosystem(&gateway, async |scene| {
        let [ours, theirs] = scene.releases("widget", ["1.0.0", "1.77.0"]);
        let internal = scene.internal("internal", &[&ours]).await;
        let public = scene.public("public", &[&theirs]).await;
        let all = scene.virtual_of("all", &[&public, &internal]).await;
        scene.reserve(&scene.fixture.namespace()).await;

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
        assert_never_heard(&public, "acme");
    })
    .await;
}
