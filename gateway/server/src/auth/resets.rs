//! Password resets that anybody may ask for.
//!
//! The request is answered before the address is looked up, so neither the answer nor the time it
//! takes depends on whether there is such an account.

use std::{net::IpAddr, sync::Arc};

use gateway_store::{Actor, StoreError};
use tokio::sync::Semaphore;
use tracing::Instrument;

use super::LinkToken;
use crate::Gateway;

const MAX_WAITING: usize = 256;
/// Leaves most of the database connections to callers who have a token.
const MAX_RUNNING: usize = 2;

pub(super) struct ResetQueue {
    places: Arc<Semaphore>,
    turns: Semaphore,
}

impl Default for ResetQueue {
    fn default() -> Self {
        Self {
            places: Arc::new(Semaphore::new(MAX_WAITING)),
            turns: Semaphore::new(MAX_RUNNING),
        }
    }
}

/// Returns at once, and mails a link if `email` is that of an active user.
pub fn request_reset(gateway: &Arc<Gateway>, client: IpAddr, email: String) {
    // The caller is not told: how fast the queue moves depends on which addresses have accounts.
    let Ok(place) = Arc::clone(&gateway.auth.resets.places).try_acquire_owned() else {
        tracing::warn!(%client, "dropped a password reset, as too many are waiting");
        return;
    };
    let shared = Arc::clone(gateway);
    let work = async move {
        let _held = (place, shared.auth.resets.turns.acquire().await);
        if let Err(error) = mail_link(&shared, client, &email).await {
            let error = format!("{:#}", anyhow::Error::new(error));
            tracing::error!(error, "could not start a password reset");
        }
    };
    gateway.tasks.spawn(work.in_current_span());
}

async fn mail_link(gateway: &Gateway, client: IpAddr, email: &str) -> Result<(), StoreError> {
    let account = gateway.store.credentials(email).await?;
    let (Some(account), Some(mailer)) = (account, &gateway.mailer) else {
        return Ok(());
    };
    let (token, new) = LinkToken::generate(&gateway.settings.accounts);
    let mut change = gateway.store.change(&Actor::system()).await?;
    let link = change.request_password_reset(account.user.id, client, new);
    let Some(link) = link.await? else {
        return Ok(());
    };
    change.commit().await?;
    if mailer.send_link(&link, &token).await.is_err() {
        // Or it would count against the user's next try.
        gateway.store.discard_password_link(&new.hash).await?;
    }
    Ok(())
}
