use gateway_model::{Policy, Repository};
use gateway_store::Actor;
use serde_json::json;

use crate::support::{Scene, ada, assert_refused, policy, remote, virtual_over, with_token};

const MANIFEST: &str = "Policy gateway/strict";

#[tokio::test]
async fn only_its_manifest_changes_a_row() {
    let scene = Scene::new().await;
    let mut change = scene
        .store
        .change(&Actor::manifest(MANIFEST))
        .await
        .unwrap();
    let owned: Policy = change.create(policy("strict", json!({}))).await.unwrap();
    assert_eq!(owned.managed_by.as_deref(), Some(MANIFEST));

    let edit = policy("strict", json!({"mode": "monitor"}));
    for other in [
        ada(),
        Actor::user(MANIFEST),
        Actor::manifest("Policy team/strict"),
    ] {
        change.act_as(other);
        assert_refused(
            change.update::<Policy>(owned.id, edit.clone()).await,
            MANIFEST,
        );
        assert_refused(change.delete::<Policy>(owned.id).await, MANIFEST);
        assert_refused(change.create::<Policy>(edit.clone()).await, MANIFEST);
    }

    change.act_as(Actor::manifest(MANIFEST));
    change.update::<Policy>(owned.id, edit).await.unwrap();
    change.delete::<Policy>(owned.id).await.unwrap();
    change.commit().await.unwrap();
}

#[tokio::test]
async fn a_manifest_hands_a_default_remote_back_as_it_found_it() {
    let scene = Scene::new().await;
    let mut change = scene.change().await;
    let original = with_token(remote("default"), "the original token");
    let id = change
        .ensure_default_remote(original.clone())
        .await
        .unwrap()
        .id;
    change.create::<Repository>(remote("mirror")).await.unwrap();

    change.act_as(Actor::manifest("Repository gateway/npm"));
    for spec in [
        with_token(remote("default"), "another"),
        virtual_over("default", &["mirror"]),
    ] {
        change.update::<Repository>(id, spec).await.unwrap();
    }
    change.delete::<Repository>(id).await.unwrap();
    change.commit().await.unwrap();

    let restored: Repository = scene.store.get(id).await.unwrap();
    assert_eq!((restored.managed_by, restored.spec), (None, original));
    assert_eq!(
        scene.database.sql("SELECT count(*) FROM secrets").await,
        "1"
    );
}

#[tokio::test]
async fn a_default_whose_members_are_gone_comes_back_without_an_address() {
    let scene = Scene::new().await;
    let mut change = scene.change().await;
    let mirror: Repository = change.create(remote("mirror")).await.unwrap();
    let default = virtual_over("default", &["mirror"]);
    let id = change.create::<Repository>(default).await.unwrap().id;

    change.act_as(Actor::manifest("Repository gateway/npm"));
    change
        .update::<Repository>(id, remote("default"))
        .await
        .unwrap();
    change.delete::<Repository>(mirror.id).await.unwrap();
    change.delete::<Repository>(id).await.unwrap();
    let restored = change.get::<Repository>(id).await.unwrap().spec;
    assert_eq!((restored.url, restored.members), (None, vec![]));
}
