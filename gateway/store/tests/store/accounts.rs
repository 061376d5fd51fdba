use std::collections::BTreeMap;

use chrono::TimeDelta;
use gateway_store::{NewCiToken, NewUser, PageRequest, Role, UserUpdate};

use crate::support::{Scene, ada, assert_refused};

#[tokio::test]
async fn a_security_user_always_remains() {
    let scene = Scene::new().await;
    let mut change = scene.change().await;
    let first = change.create_first_admin("Ada@Example.org", "hash".into());
    let first = first.await.unwrap().unwrap();
    let again = change.create_first_admin("other@example.org", "hash".into());
    assert_eq!(again.await.unwrap(), None);

    let disable = || UserUpdate {
        disabled: Some(true),
        ..UserUpdate::default()
    };
    assert_refused(
        change.delete_user(first.id).await,
        "last active Security user",
    );
    assert_refused(
        change.update_user(first.id, disable()).await,
        "last active Security user",
    );
    let user = |email: &str| NewUser {
        email: email.into(),
        role: Role::Security,
        password_hash: "hash".into(),
    };
    assert_refused(
        change.create_user(user("ADA@example.org")).await,
        "already exists",
    );
    change
        .create_user(user("second@example.org"))
        .await
        .unwrap();
    assert!(change.is_current(&first).await.unwrap());
    change.update_user(first.id, disable()).await.unwrap();
    assert!(!change.is_current(&first).await.unwrap());
    change.commit().await.unwrap();

    let revocations = scene.store.revocations().await.unwrap();
    assert!(revocations.user(first.id).unwrap().token_epoch > first.token_epoch);
    let credentials = scene.store.credentials(" ada@EXAMPLE.org").await.unwrap();
    assert!(credentials.unwrap().user.disabled);
}

#[tokio::test]
async fn deleting_a_service_account_ends_its_key_and_its_tokens() {
    let scene = Scene::new().await;
    let (store, key) = (&scene.store, [7; 32]);
    let mut change = scene.change().await;
    let account = change.create_service_account("ci", key).await.unwrap();
    change.commit().await.unwrap();
    let token = |hours| NewCiToken {
        service_account_id: account.id,
        key: Some(key),
        name: "build".into(),
        metadata: BTreeMap::from([("run".into(), "7".into())]),
        lifetime: TimeDelta::hours(hours),
    };
    let mint = async |hours| store.mint_ci_token(&ada(), token(hours)).await;
    // An open change holds the lock that all changes share, and minting does not wait for it.
    let mut change = scene.change().await;
    assert_refused(mint(25).await, "expiresIn");
    let with_former_key = NewCiToken {
        key: Some([8; 32]),
        ..token(1)
    };
    let refused = store.mint_ci_token(&ada(), with_former_key).await;
    assert!(refused.unwrap_err().to_string().contains("revoked"));
    let (kept, revoked) = tokio::try_join!(mint(24), mint(1)).unwrap();
    change.revoke_ci_token(revoked.id).await.unwrap();
    change.commit().await.unwrap();

    let active = async || {
        store
            .active_ci_tokens(&PageRequest::default())
            .await
            .unwrap()
            .items
    };
    let revocations = store.revocations().await.unwrap();
    assert!(revocations.revokes(revoked.id) && !revocations.revokes(kept.id));
    assert_eq!(revocations.key(&key).unwrap().account, account);
    assert_eq!(active().await, [kept]);

    let mut change = scene.change().await;
    change.delete_service_account(account.id).await.unwrap();
    let (late, committed) = tokio::join!(mint(1), change.commit());
    committed.unwrap();
    assert!(late.unwrap_err().to_string().contains("service account"));
    let revocations = store.revocations().await.unwrap();
    assert!(revocations.revokes(account.id) && revocations.key(&key).is_none());
    assert_eq!(active().await, []);
}
