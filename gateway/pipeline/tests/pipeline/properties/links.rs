//! No link or redirect that we serve leads to the upstream.

use crate::harness::*;

#[tokio::test]
async fn every_link_is_under_the_public_address() {
    each_ecosystem(Options::NO_CACHE, async |scene| {
        let gadget = scene.fixture.release("gadget", "1.0.0");
        let [widget, blocked] = scene
            .releases("widget", ["1.0.0", "1.1.0"])
            .map(|release| release.depending_on(&gadget));
        let main = scene.public("main", &[&gadget, &widget, &blocked]);
        let all = scene.virtual_of("all", &[&main]);
        scene.block("no-widget", &blocked);

        let file = scene.fixture.upstream_file_path(&widget);
        main.upstream().put(
            "/moved",
            main.upstream()
                .reply(&file)
                .header("content-location", &main.upstream().url("/moved")),
        );
        main.upstream()
            .put(&file, Reply::redirect(&main.upstream().url("/moved")));

        for repository in [&main, &all] {
            let mut answers = vec![repository.download(&widget).await.expect(200)];
            answers.push(repository.refuses(&blocked, PUBLIC_URL).await);
            for path in repository.documents(&widget) {
                answers.push(repository.get(&path).await.expect(200));
            }
            for answer in answers {
                let text = format!("{:?} {}", answer.headers, answer.text());
                assert!(!text.contains("127.0.0.1"), "{answer:?}");
                if answer.status == 200 {
                    let own = format!("{PUBLIC_URL}{}/{}", scene.ecosystem(), repository.key);
                    let elsewhere = text.replace(&own, "");
                    assert!(!elsewhere.contains("packages.example"), "{answer:?}");
                }
            }
        }
    })
    .await;
}
