//! No edit through the API breaks or widens a record that names a repository.

use super::*;

#[tokio::test]
async fn cycles_and_dangling_members_are_refused() {
    let gateway = Gateway::start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let member = scene.public("member", &[&widget]).await;
        let inner = scene.virtual_of("inner", &[&member]).await;
        let outer = scene.virtual_of("outer", &[&inner]).await;
        let record = |repository: &Repository| format!("/api/admin/repositories/{}", repository.id);

        for wrong in ["outer", "inner", "missing"] {
            let change = json!({"members": ["member", wrong]});
            let answer = gateway.admin.put(&record(&inner), change).await.expect(400);
            assert!(answer.text().contains(wrong), "{answer:?}");
        }
        gateway.admin.delete(&record(&member)).await.expect(409);
        outer.serves(&widget).await;
    })
    .await;
}

#[tokio::test]
async fn deleting_an_exceptions_only_repository_does_not_widen_it() {
    let gateway = Gateway::start().await;
    each_ecosystem(&gateway, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]).await;
        let other = scene.public("other", &[&widget]).await;
        scene.block("no-widget", &widget).await;
        scene
            .exception(&widget, json!({"repositoryIds": [main.id]}))
            .await;
        main.serves(&widget).await;

        // It may be refused, or take the exception with it.
        gateway
            .admin
            .delete(&format!("/api/admin/repositories/{}", main.id))
            .await;
        other.refuses(&widget, "no-widget").await;
    })
    .await;
}
