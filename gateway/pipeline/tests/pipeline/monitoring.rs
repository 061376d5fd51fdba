//! Monitor policies delay no answer, and their reports are complete all the same.

use gateway_e2e::Request;

use crate::harness::*;

/// Policies that match every release of 2020 under MIT, and need its date and its licence.
fn watch(scene: Scene<'_>) {
    for (name, conditions) in [
        ("watch-age", json!({"unmaintainedFor": "1d"})),
        ("watch-licence", json!({"licenses": {"deny": ["MIT"]}})),
    ] {
        let fields = json!({"mode": "monitor", "priority": 1, "conditions": conditions});
        scene.policy(name, fields);
    }
}

async fn assert_complete(main: &Repository<'_>, decision: &str, release: &Release, count: usize) {
    for entry in main.recorded(decision, release, count).await {
        let names: Vec<_> = entry.monitored.iter().map(|it| &*it.policy_name).collect();
        assert_eq!(names, ["watch-age", "watch-licence"], "{entry:?}");
        let reasons = &entry.monitored[1].reasons;
        assert!(reasons.concat().contains("MIT"), "{entry:?}");
    }
}

/// The documents that have a date or a licence, where the listing lacks them.
fn hang_facts(request: &Request, reply: Reply) -> Reply {
    let places = [".metadata", ".info", ".pom", "/api/v1/versions/"];
    if places.iter().any(|place| request.path.contains(place)) {
        return reply.hang();
    }
    reply
}

#[tokio::test]
async fn a_download_is_answered_while_its_facts_hang() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        watch(scene);
        main.upstream().sabotage(hang_facts);

        assert_eq!(main.serves(&widget).await, "MISS");
        assert_eq!(main.serves(&widget).await, "HIT");
        main.upstream().resume();
        assert_complete(&main, "ALLOW", &widget, 2).await;
        assert_eq!(main.file_requests(&widget), 1);
    })
    .await;
}

#[tokio::test]
async fn metadata_is_answered_while_facts_hang() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        watch(scene);
        main.upstream().sabotage(hang_facts);
        main.edit_file(&widget, Reply::hang);

        assert_eq!(main.offered(&widget.name).await, versions(&[&widget]));
    })
    .await;
}

#[tokio::test]
async fn hits_are_recorded_in_full_before_and_after_the_facts_arrive() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        main.serves(&widget).await;
        scene.gateway.restart_without_metadata().await;
        scene.gateway.database.ledger.lock().clear();
        watch(scene);
        main.hang();

        for told in join_all([main.serves(&widget), main.serves(&widget)]).await {
            assert_eq!(told, "HIT");
        }
        assert_eq!(main.entries("ALLOW", &widget), []);
        main.upstream().resume();
        assert_complete(&main, "ALLOW", &widget, 2).await;

        for count in 3..=5 {
            assert_eq!(main.serves(&widget).await, "HIT");
            assert_complete(&main, "ALLOW", &widget, count).await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_block_is_answered_at_once_and_recorded_in_full() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        watch(scene);
        scene.block("no-widget", &widget);
        main.hang();

        main.refuses(&widget, "no-widget").await;
        main.upstream().resume();
        assert_complete(&main, "BLOCK", &widget, 1).await;
        scene.gateway.assert_nothing_stored();
    })
    .await;
}

#[tokio::test]
async fn hanging_facts_leave_the_remotes_concurrency_to_clients() {
    let options = Options {
        concurrency: 4,
        ..Options::CACHE
    };
    each_ecosystem(options, async |scene| {
        let words = ["a", "b", "c", "d", "e", "f", "g", "h"];
        let releases = words.map(|word| scene.fixture.release(word, "1.0.0"));
        let main = scene.public("main", &releases.each_ref());
        watch(scene);
        main.upstream().sabotage(hang_facts);

        for release in &releases {
            main.serves(release).await;
        }
        main.upstream().resume();
        for release in &releases {
            assert_complete(&main, "ALLOW", release, 1).await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_fact_inside_an_uncached_file_is_read_from_the_bytes_that_were_served() {
    each_ecosystem(Options::NO_CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        watch(scene);

        main.serves(&widget).await;
        assert_complete(&main, "ALLOW", &widget, 1).await;
        assert_eq!(main.file_requests(&widget), 1);
    })
    .await;
}
