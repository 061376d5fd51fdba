//! What only Composer has, beyond the shared properties.

use gateway_e2e::{Fixture, Gateway, eventually, fixtures::Composer};

#[tokio::test]
async fn a_branch_is_served_only_at_commits_that_have_been_its_head() {
    let gateway = Gateway::builder().env("METADATA_TTL", "1s").start().await;
    let locked = Composer.release("tool", "dev-main");
    let [moved, stray] = ["moved", "from a fork"].map(|it| locked.clone().containing(it));
    let (upstream, stray_path) = (&gateway.upstream, Composer.upstream_file_path(&stray));
    upstream.publish(&Composer, [&locked]);
    upstream.put(&stray_path, Composer.archive(&stray));
    gateway
        .metadata(&Composer, "default", "acme/tool~dev")
        .await
        .expect(200);
    upstream.publish(&Composer, [&moved]);

    // This replica never sees the locked commit listed.
    let other = gateway.replica().start().await;
    for release in [&moved, &locked] {
        eventually("the commit to be served", async || {
            let answer = other.download(&Composer, "default", release).await;
            answer.body == Composer.archive(release)
        })
        .await;
    }
    let refusal = other
        .download(&Composer, "default", &stray)
        .await
        .expect(400);
    assert!(refusal.text().contains("never seen"), "{refusal:?}");
    assert_eq!(upstream.hits(&stray_path), 0);
}
