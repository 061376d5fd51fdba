//! While a virtual's internal member is slow or down, its last "absent" counts for the public files
//! that have been served before, and for nothing else.

use std::time::Duration;

use crate::harness::*;

/// A virtual through which one public file has been served.
struct Served<'a> {
    internal: Repository<'a>,
    public: Repository<'a>,
    all: Repository<'a>,
    widget: Release,
    /// Another version of it, and another package. Their metadata has been read.
    others: [Release; 2],
}

impl<'a> Served<'a> {
    async fn new(scene: Scene<'a>) -> Self {
        let [widget, sibling] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let gadget = scene.fixture.release("gadget", "1.0.0");
        let internal = scene.internal("internal", &[]);
        let public = scene.public("public", &[&widget, &sibling, &gadget]);
        let all = scene.virtual_of("all", &[&internal, &public]);
        for name in [&widget.name, &gadget.name] {
            all.metadata(name).await.expect(200);
        }
        all.serves(&widget).await;
        public.upstream().forget_requests();
        Self {
            internal,
            public,
            all,
            widget,
            others: [sibling, gadget],
        }
    }

    /// Expects the one file to be served while the member hangs, and when it is down. All else
    /// waits for the member, and then fails.
    async fn assert_only_it_is_served(&self, cache: &str) {
        let Self { all, widget, .. } = self;
        self.internal.hang();
        let_expire().await;
        let served = async {
            for _ in 0..2 {
                assert_eq!(all.serves(widget).await, cache);
            }
            self.internal.upstream().go_down().await;
        };
        tokio::join!(self.assert_others_fail(), served);

        assert_eq!(all.serves(widget).await, cache);
        self.assert_others_fail().await;
    }

    async fn assert_others_fail(&self) {
        let Self { all, others, .. } = self;
        let calls = others
            .iter()
            .flat_map(|it| [all.download(it), all.metadata(&it.name)]);
        for answer in join_all(calls.map(Call::into_future)).await {
            assert_failed(&answer);
        }
        assert_eq!(self.public.file_requests(&others[0]), 0);
        self.public.assert_never_heard("gadget");
    }
}

#[tokio::test]
async fn a_cached_file_goes_on_being_served() {
    each_ecosystem(Options::CACHE.with_short_ttl(), async |scene| {
        scene.cooldown();
        Served::new(scene)
            .await
            .assert_only_it_is_served("HIT")
            .await;
    })
    .await;
}

#[tokio::test]
async fn so_does_one_that_is_not_cached() {
    each_ecosystem(Options::NO_CACHE.with_short_ttl(), async |scene| {
        Served::new(scene)
            .await
            .assert_only_it_is_served("BYPASS")
            .await;
    })
    .await;
}

#[tokio::test]
async fn so_does_one_that_only_the_release_store_knows_after_a_restart() {
    each_ecosystem(Options::NO_CACHE.with_short_ttl(), async |scene| {
        let served = Served::new(scene).await;
        scene.gateway.restart().await;
        served.assert_only_it_is_served("BYPASS").await;
    })
    .await;
}

#[tokio::test]
async fn a_replica_that_never_heard_absent_serves_nothing() {
    each_ecosystem(Options::CACHE, async |scene| {
        let served = Served::new(scene).await;
        served.internal.upstream().go_down().await;

        let replica = scene.gateway.replica();
        assert_failed(&served.all.on(&replica).download(&served.widget).await);
        assert!(served.public.upstream().requests().is_empty());
    })
    .await;
}

#[tokio::test]
async fn an_absence_counts_only_for_its_time_also_after_a_restart() {
    const KEPT_FOR: Duration = Duration::from_millis(600);
    let run = async |options: Options| {
        let options = Options {
            absence_kept_for: KEPT_FOR,
            ..options.with_short_ttl()
        };
        each_ecosystem(options, async |scene| {
            let Served {
                internal,
                all,
                widget,
                ..
            } = &Served::new(scene).await;
            internal.upstream().go_down().await;
            let end = Utc::now() + KEPT_FOR;
            // Being used must not prolong it.
            eventually("the absence to be too old", async || {
                let (asked, answer) = (Utc::now(), all.download(widget).await);
                if asked > end {
                    assert_failed(&answer);
                }
                asked > end
            })
            .await;

            scene.gateway.restart().await;
            assert_failed(&all.download(widget).await);
        })
        .await;
    };
    tokio::join!(run(Options::CACHE), run(Options::NO_CACHE));
}

/// A static Composer repository has its packages in one document, so it never answers 404.
#[tokio::test]
async fn an_absence_inside_a_document_has_the_same_limits() {
    const KEPT_FOR: Duration = Duration::from_secs(2);
    let options = Options {
        absence_kept_for: KEPT_FOR,
        ..Options::CACHE.with_short_ttl()
    };
    each_of(&["composer"], options, async |scene| {
        let [served, unserved] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let internal = scene.internal("internal", &[]);
        let root = json!({"packages": {}});
        internal.upstream().put("/composer/packages.json", root);
        let public = scene.public("public", &[&served, &unserved]);
        let all = scene.virtual_of("all", &[&internal, &public]);
        all.metadata(&served.name).await.expect(200);
        all.serves(&served).await;

        internal.upstream().go_down().await;
        let_expire().await;
        assert_failed(&all.metadata(&served.name).await);
        assert_failed(&all.download(&unserved).await);
        tokio::time::sleep(KEPT_FOR).await;
        assert_failed(&all.download(&served).await);
    })
    .await;
}

#[tokio::test]
async fn a_silent_public_member_is_passed_over_for_a_cached_file() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let (silent, second) = (
            scene.public("silent", &[]),
            scene.public("second", &[&widget]),
        );
        second.serves(&widget).await;
        silent.hang();
        let all = scene.virtual_of("all", &[&silent, &second]);
        assert_eq!(all.serves(&widget).await, "HIT");
    })
    .await;
}
