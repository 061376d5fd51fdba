//! Virtual repositories: public versions never merge into an internal package, and an internal
//! remote's error never falls through to a public one.

use crate::harness::*;

/// Our `widget` 1.0.0, a public one of the same version, and a higher public one.
fn rivals(scene: Scene<'_>, word: &str) -> [Release; 3] {
    let [ours, twin, higher] = scene.releases(word, ["1.0.0", "1.0.0", "1.77.0"]);
    [ours.containing("ours"), twin, higher]
}

async fn assert_never_shown(all: &Repository<'_>, [ours, twin, higher]: &[Release; 3]) {
    // A failing internal remote may break off a transfer, which shows nothing either.
    for path in all.documents(ours) {
        if let Ok(answer) = all.get(&path).attempt().await {
            assert!(!answer.text().contains("1.77.0"), "{answer:?}");
        }
    }
    let check = format!("{:?}", all.report(&ours.name).await);
    assert!(!check.contains("1.77.0"), "{check}");

    for theirs in [twin, higher] {
        if let Ok(answer) = all.download(theirs).attempt().await {
            let is_ours = answer.body == all.scene.fixture.archive(ours);
            assert!(is_ours || answer.status >= 400, "{answer:?}");
        }
    }
}

#[tokio::test]
async fn an_internal_package_hides_a_public_one_of_its_name() {
    each_ecosystem(Options::CACHE, async |scene| {
        let rivals = rivals(scene, "widget");
        let [ours, twin, higher] = &rivals;
        let gadget = scene.fixture.release("gadget", "1.0.0");
        let internal = scene.internal("internal", &[ours]);
        let public = scene.public("public", &[twin, higher, &gadget]);
        for cached in [twin, higher] {
            assert_eq!(public.serves(cached).await, "MISS");
        }

        let first = scene.virtual_of("internal-first", &[&internal, &public]);
        let last = scene.virtual_of("internal-last", &[&public, &internal]);
        let inner = scene.virtual_of("inner", &[&internal]);
        let nested = scene.virtual_of("nested", &[&public, &inner]);
        for all in [&first, &last, &nested] {
            // The file first, as from a lockfile.
            assert_eq!(all.serves(ours).await, "BYPASS");
            assert_never_shown(all, &rivals).await;
            assert_eq!(all.offered(&ours.name).await, versions(&[ours]));

            assert_eq!(all.offered(&gadget.name).await, versions(&[&gadget]));
            all.serves(&gadget).await;
            assert_eq!(all.serves(&gadget).await, "HIT");
        }
        assert_eq!(public.file_requests(&gadget), 1);
    })
    .await;
}

#[tokio::test]
async fn also_while_the_internal_remote_fails() {
    let faults = [
        ("down", None),
        ("error", Some(Reply::status(500))),
        ("unauthorised", Some(Reply::status(401))),
        ("forbidden", Some(Reply::status(403))),
        ("throttled", Some(Reply::status(429))),
        ("cut", Some(Reply::generated(1000).cut_after(10))),
    ];
    each_ecosystem(Options::CACHE.with_short_ttl(), async |scene| {
        let (known, unknown) = (rivals(scene, "widget"), rivals(scene, "gadget"));
        let public = scene.public("public", &[&known[1], &known[2], &unknown[1], &unknown[2]]);
        for cached in known[1..].iter().chain(&unknown[1..]) {
            public.serves(cached).await;
        }

        for (fault, reply) in &faults {
            let internal = scene.internal(fault, &[&known[0], &unknown[0]]);
            let all = scene.virtual_of(&format!("with-{fault}"), &[&internal, &public]);
            assert_eq!(all.offered(&known[0].name).await, versions(&[&known[0]]));
            match reply {
                Some(reply) => internal.upstream().fail_with(reply.clone()),
                None => internal.upstream().go_down().await,
            }

            for request in [all.metadata(&unknown[0].name), all.download(&unknown[2])] {
                assert_failed(&request.await);
            }
            assert_never_shown(&all, &unknown).await;
            assert_never_shown(&all, &known).await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_name_that_becomes_internal_stops_coming_from_outside() {
    each_ecosystem(Options::CACHE.with_short_ttl(), async |scene| {
        let rivals = rivals(scene, "widget");
        let [ours, twin, higher] = &rivals;
        let internal = scene.internal("internal", &[]);
        let public = scene.public("public", &[twin, higher]);
        let all = scene.virtual_of("all", &[&internal, &public]);
        assert_eq!(all.offered(&ours.name).await, versions(&[twin, higher]));
        all.serves(twin).await;
        all.serves(higher).await;

        internal.upstream().publish(scene.fixture, [ours]);
        eventually("the internal package", async || {
            all.offered(&ours.name).await == versions(&[ours])
        })
        .await;
        assert_eq!(all.serves(ours).await, "BYPASS");
        assert_ne!(all.download(higher).await.status, 200);
    })
    .await;
}

#[tokio::test]
async fn also_where_only_its_files_are_asked_for() {
    for options in [Options::CACHE, Options::NO_CACHE] {
        each_ecosystem(options.with_short_ttl(), async |scene| {
            let [ours, twin, higher] = &rivals(scene, "widget");
            let internal = scene.internal("internal", &[]);
            let public = scene.public("public", &[twin, higher]);
            let all = scene.virtual_of("all", &[&internal, &public]);
            for release in [twin, twin, higher, higher] {
                all.serves(release).await;
            }

            internal.upstream().publish(scene.fixture, [ours]);
            eventually("the internal file", async || {
                all.download(ours).await.body == scene.fixture.archive(ours)
            })
            .await;
            eventually("the public file to go", async || {
                all.download(higher).await.status == 404
            })
            .await;
        })
        .await;
    }
}

#[tokio::test]
async fn remotes_of_one_kind_merge_in_order() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [old, shared, new] = scene.releases("widget", ["1.0.0", "1.1.0", "1.2.0"]);
        let other_copy = shared.clone().containing("the second remote's");
        let first = scene.public("first", &[&old, &shared]);
        let second = scene.public("second", &[&other_copy, &new]);
        let all = scene.virtual_of("all", &[&first, &second]);
        second.serves(&other_copy).await;

        for release in [&new, &shared, &old] {
            all.serves(release).await;
        }
        assert_eq!(
            all.offered(&old.name).await,
            versions(&[&old, &shared, &new])
        );
        assert_eq!(all.check(&old.name).await.len(), 3);
        all.metadata(&scene.fixture.name("absent"))
            .await
            .expect(404);

        all.update(|spec| spec.members.reverse());
        all.serves(&other_copy).await;
    })
    .await;
}

#[tokio::test]
async fn a_policy_follows_its_repository() {
    each_ecosystem(Options::NO_CACHE, async |scene| {
        let [free, by_remote, by_virtual] = scene.releases("widget", ["1.0.0", "1.1.0", "1.2.0"]);
        let member = scene.public("member", &[&free, &by_remote, &by_virtual]);
        let other = scene.public("other", &[&by_remote]);
        let all = scene.virtual_of("all", &[&member]);
        let outer = scene.virtual_of("outer", &[&all]);
        for (policy, repository, release) in [
            ("on-remote", &member, &by_remote),
            ("on-virtual", &all, &by_virtual),
        ] {
            scene.policy(
                policy,
                json!({"conditions": only(release), "repositoryIds": [repository.id]}),
            );
        }

        for repository in [&all, &outer] {
            repository.refuses(&by_remote, "on-remote").await;
            repository.refuses(&by_virtual, "on-virtual").await;
            assert_eq!(repository.offered(&free.name).await, versions(&[&free]));
        }
        other.serves(&by_remote).await;
        member.serves(&by_virtual).await;

        member.update(|spec| spec.direct_access = false);
        member.download(&by_virtual).await.expect(403);
        member.metadata(&free.name).await.expect(403);
        all.serves(&free).await;
    })
    .await;
}
