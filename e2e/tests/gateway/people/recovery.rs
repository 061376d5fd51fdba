//! Somebody can always administer the gateway.

use std::process::Command;

use gateway_e2e::{ADMIN_EMAIL, Gateway, SECRET_KEY, built_program, eventually};
use serde_json::json;

use super::{CHOSEN, audited, invite, set_password};

#[tokio::test]
async fn a_security_user_remains_and_the_command_restores_one_who_was_put_out() {
    let mut gateway = Gateway::start().await;
    let id = gateway.admin.get("/api/auth/me").await.field("id");
    let path = format!("/api/admin/users/{id}");

    // Someone who may never accept is no successor.
    let invitation = invite(&gateway, "next@example.org", "security").await;
    let link = invitation.expect(201).field("url");
    gateway.admin.delete(&path).await.expect(409);
    for change in [json!({"role": "auditor"}), json!({"disabled": true})] {
        gateway.admin.put(&path, change).await.expect(409);
    }
    set_password(&gateway, &link, CHOSEN).await.expect(204);
    let put_out = json!({"role": "developer", "disabled": true});
    gateway.update("users", &id, put_out).await;

    let reset = Command::new(built_program("package-gateway"))
        .args(["reset-password", "--admin-email", ADMIN_EMAIL])
        .env_clear()
        .env("DATABASE_URL", gateway.database().url())
        .env("SECRET_KEY", SECRET_KEY)
        .output()
        .unwrap();
    assert!(reset.status.success(), "{reset:?}");
    let printed = String::from_utf8(reset.stdout).unwrap();
    assert!(printed.contains("is now an active Security user"));
    let password = printed.split_whitespace().last().unwrap();
    let session = gateway.sign_in(ADMIN_EMAIL, password).await.expect(200);
    gateway.admin = gateway.caller(&session.field("token"));
    eventually("the gateway to know the role", async || {
        gateway.admin.put(&path, json!({})).await.status == 200
    })
    .await;
    assert_eq!(
        audited(&gateway, "type=user.admin_restored").await,
        ["user.admin_restored by system"]
    );
}
