//! `reset-password`: the way back in for whoever holds the gateway's settings.

use anyhow::Context;
use gateway_store::{Actor, Role, Store};

use super::database::Database;
use crate::{
    InvalidSetting,
    auth::{self, Passwords},
    settings::Settings,
};

/// Makes the user of `ADMIN_EMAIL` an active Security user with the password of `ADMIN_PASSWORD`,
/// or a generated one, and tells what was done.
pub async fn reset_password(settings: &Settings) -> anyhow::Result<String> {
    if settings.database_url.is_none() && !settings.data_dir.is_dir() {
        let reason = format!("{} does not exist", settings.data_dir.display());
        return Err(InvalidSetting::new("DATA_DIR", reason).into());
    }
    let database = Database::open(settings).await?;
    let outcome = reset_in(&database.store, settings).await;
    database.close().await;
    outcome
}

async fn reset_in(store: &Store, settings: &Settings) -> anyhow::Result<String> {
    let (email, given) = (
        &settings.first_start.admin_email,
        &settings.first_start.admin_password,
    );
    let credentials = store.credentials(email).await?;
    let credentials = credentials
        .with_context(|| format!("ADMIN_EMAIL: there is no user {email}; name one who exists"))?;
    let user = credentials.user;
    let password = given.clone().unwrap_or_else(auth::generate_password);
    let hash = Passwords::default().hash(password.clone()).await?;
    let mut change = store.change(&Actor::system()).await?;
    change.restore_admin(user.id, hash).await?;
    change.commit().await?;
    let shown = given
        .as_ref()
        .map_or(password.expose(), |_| "that of ADMIN_PASSWORD");
    let restored = if user.disabled || user.role != Role::Security {
        format!("{email} is now an active Security user.\n")
    } else {
        String::new()
    };
    let excepted = if credentials.may_use_password {
        String::new()
    } else {
        format!("Password sign-in is off, so {email} is now the break-glass user.\n")
    };
    Ok(format!(
        "{restored}{excepted}The password of {email} is now: {shown}"
    ))
}
