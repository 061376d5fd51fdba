//! A virtual renders a document again only if it has changed.
//!
//! A reply that is used again has the same buffer. Each test holds on to its first answer, so no
//! other buffer can get that address.

use crate::harness::*;

#[tokio::test]
async fn an_unchanged_document_outlasts_the_ttl_and_a_changed_one_does_not() {
    each_ecosystem(Options::CACHE.with_short_ttl(), async |scene| {
        let [old, new] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let (internal, public) = (
            scene.internal("internal", &[]),
            scene.public("public", &[&old]),
        );
        let all = scene.virtual_of("all", &[&internal, &public]);
        let first = all.metadata(&old.name).await.expect(200);

        for _ in 0..2 {
            let_expire().await;
            let members = [internal.upstream(), public.upstream()];
            for member in members {
                member.forget_requests();
            }
            assert_eq!(
                all.metadata(&old.name).await.body.as_ptr(),
                first.body.as_ptr()
            );
            assert!(members.iter().all(|it| !it.requests().is_empty()));
        }

        public.upstream().publish(scene.fixture, [&new]);
        let_expire().await;
        assert_eq!(all.offered(&old.name).await, versions(&[&old, &new]));
    })
    .await;
}

#[tokio::test]
async fn it_outlasts_the_internal_members_answer_that_the_name_is_absent() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let internal = scene.internal("internal", &[]);
        let public = scene.public("public", &[&widget]);
        let all = scene.virtual_of("all", &[&internal, &public]);
        scene.cooldown();
        let first = all.metadata(&widget.name).await.expect(200);
        internal.upstream().forget_requests();

        eventually("the internal member to be asked again", async || {
            assert_eq!(
                all.metadata(&widget.name).await.body.as_ptr(),
                first.body.as_ptr()
            );
            !internal.upstream().requests().is_empty()
        })
        .await;
    })
    .await;
}
