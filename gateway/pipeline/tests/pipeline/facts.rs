//! A fact costs one request for all replicas, and none beside the download if it is in the file.

use std::collections::BTreeSet;

use gateway_model::Ecosystem;

use crate::harness::*;

const LICENCE_IN_ARCHIVE: [&str; 4] = ["cargo", "go", "rubygems", "pypi"];

/// A public remote whose registry has a licence nowhere but in the archive.
fn archives_only<'a>(scene: Scene<'a>, release: &Release) -> Repository<'a> {
    let main = scene.public("main", &[release]);
    let (upstream, file) = (main.upstream(), scene.fixture.upstream_file_path(release));
    match scene.ecosystem() {
        Ecosystem::Pypi => upstream.remove(&format!("{file}.metadata")),
        Ecosystem::Rubygems => {
            upstream.remove(&format!("/rubygems/api/v1/versions/{}.json", release.name));
        }
        _ => {}
    }
    main
}

fn paths_asked(main: &Repository<'_>) -> BTreeSet<String> {
    let requests = main.upstream().requests();
    main.upstream().forget_requests();
    requests.into_iter().map(|request| request.path).collect()
}

#[tokio::test]
async fn a_fact_in_the_file_and_its_downloads_share_one_fetch() {
    for (options, misses, later) in [(Options::CACHE, 1, "HIT"), (Options::NO_CACHE, 0, "BYPASS")] {
        each_of(&LICENCE_IN_ARCHIVE, options, async |scene| {
            let widget = scene.fixture.release("widget", "1.0.0");
            let main = archives_only(scene, &widget);
            scene.allow_only_mit();

            let told = join_all((0..5).map(|_| main.serves(&widget))).await;
            assert_eq!(told.iter().filter(|it| *it == "MISS").count(), misses);
            assert_eq!(main.file_requests(&widget), 1);
            assert_eq!(main.serves(&widget).await, later);
        })
        .await;
    }
}

#[tokio::test]
async fn a_fact_is_read_from_the_cached_file() {
    each_of(&LICENCE_IN_ARCHIVE, Options::CACHE, async |scene| {
        let widget = scene
            .fixture
            .release("widget", "1.0.0")
            .licensed(Some("Apache-2.0"));
        let main = archives_only(scene, &widget);
        main.serves(&widget).await;

        scene.allow_only_mit();
        main.refuses(&widget, "Apache-2.0").await;
        assert_eq!(main.file_requests(&widget), 1);
    })
    .await;
}

#[tokio::test]
async fn a_file_that_its_own_fact_blocks_is_fetched_once_and_not_cached() {
    each_of(&LICENCE_IN_ARCHIVE, Options::CACHE, async |scene| {
        let widget = scene
            .fixture
            .release("widget", "1.0.0")
            .licensed(Some("Apache-2.0"));
        let main = archives_only(scene, &widget);
        let policy = scene.allow_only_mit();

        let replica = scene.gateway.replica();
        for repository in [&main, &main, &main.on(&replica)] {
            repository.refuses(&widget, "Apache-2.0").await;
        }
        assert_eq!(main.file_requests(&widget), 1);
        scene.gateway.assert_nothing_stored();

        scene.delete(policy);
        assert_eq!(main.serves(&widget).await, "MISS");
    })
    .await;
}

#[tokio::test]
async fn a_new_replica_asks_only_for_the_listing() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene
            .fixture
            .release("widget", "1.0.0")
            .licensed(Some("Apache-2.0"));
        let main = scene.public("main", &[&widget]);
        main.metadata(&widget.name).await.expect(200);
        let listing = paths_asked(&main);
        // The cooldown is tried first, so both facts are read.
        scene.cooldown();
        scene.allow_only_mit();
        main.refuses(&widget, "Apache-2.0").await;
        let (_, saved) = scene.gateway.database.facts.lock().last().cloned().unwrap();
        assert_eq!(saved.published_at, Some(widget.published));
        assert_eq!(saved.license, Some(Some("Apache-2.0".into())));
        main.upstream().forget_requests();

        let replica = scene.gateway.replica();
        main.on(&replica).refuses(&widget, "Apache-2.0").await;
        let asked = paths_asked(&main);
        assert!(asked.is_subset(&listing), "{asked:?}");
    })
    .await;
}

/// Rewrites the project's page with these wheels, and leaves their dates to the JSON API.
fn publish_wheels(main: &Repository<'_>, release: &Release, wheels: &[(&str, &str)]) {
    let (Release { name, version, .. }, upstream) = (release, main.upstream());
    let url = upstream.url(&main.scene.fixture.upstream_file_path(release));
    let file = |(tag, _): &(&str, _)| {
        let url = url.replace("py3", tag);
        json!({"filename": url.rsplit('/').next(), "url": url, "hashes": {}})
    };
    let files: Vec<_> = wheels.iter().map(file).collect();
    let page = json!({"meta": {"api-version": "1.0"}, "name": name, "files": files});
    main.edit_reply(&format!("/pypi/simple/{name}/"), |it| {
        it.body(page.to_string())
    });

    let dates: Vec<_> = wheels
        .iter()
        .map(|(_, at)| json!({"upload_time_iso_8601": at}))
        .collect();
    let api = json!({"info": {"version": version}, "urls": dates});
    upstream.put(&format!("/pypi/pypi/{name}/{version}/json"), api);
}

#[tokio::test]
async fn a_wheel_added_to_an_old_release_voids_its_stored_date() {
    each_of(
        &["pypi"],
        Options::NO_CACHE.with_short_ttl(),
        async |scene| {
            let widget = scene.fixture.release("widget", "1.0.0");
            let main = scene.public("main", &[&widget]);
            let old = ("py3", "2020-01-01T00:00:00Z");
            publish_wheels(&main, &widget, &[old]);
            scene.cooldown();
            main.serves(&widget).await;
            let saved = scene.gateway.database.facts.lock().clone();
            assert_eq!(saved.last().unwrap().1.published_at, Some(widget.published));

            publish_wheels(&main, &widget, &[old, ("py2", &Utc::now().to_rfc3339())]);
            let_expire().await;
            // The replica comes first, while the store still has the old date.
            let replica = scene.gateway.replica();
            main.on(&replica).refuses(&widget, "cooldown").await;
            main.refuses(&widget, "cooldown").await;
        },
    )
    .await;
}

#[tokio::test]
async fn no_fact_or_digest_of_an_internal_remote_is_stored() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let internal = scene.internal("internal", &[&widget]);
        scene.cooldown();
        scene.allow_only_mit();

        internal.serves(&widget).await;
        assert_eq!(internal.offered(&widget.name).await, versions(&[&widget]));
        assert_eq!(
            internal.check(&widget.name).await[&widget.version],
            "allowed"
        );
        scene.gateway.assert_nothing_stored();
        assert_eq!(*scene.gateway.database.facts.lock(), []);
    })
    .await;
}

#[tokio::test]
async fn an_internal_release_that_is_replaced_is_judged_anew() {
    each_ecosystem(Options::CACHE.with_short_ttl(), async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let internal = scene.internal("internal", &[&widget]);
        scene.allow_only_mit();
        internal.serves(&widget).await;

        let replaced = widget.clone().licensed(Some("Apache-2.0"));
        internal.upstream().unpublish(scene.fixture, &widget);
        internal.upstream().publish(scene.fixture, [&replaced]);
        let_expire().await;
        internal.refuses(&replaced, "Apache-2.0").await;
    })
    .await;
}
