//! Password resets that anybody may ask for.
//!
//! The request is answered before the address is looked up, so neither the answer nor the time it
//! takes depends on whether there is such an account.

use std::{net::IpAddr, sync::Arc};

use gateway_store::{Actor, Store, StoreError};
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::{
    auth::{AccountSettings, LinkToken},
    mail::Mailer,
};

const MAX_WAITING: usize = 256;
/// Leaves most of the database connections to callers who have a token.
const MAX_RUNNING: usize = 2;

pub struct PasswordResets {
    store: Store,
    mailer: Mailer,
    settings: AccountSettings,
    tasks: TaskTracker,
    waiting: Arc<Semaphore>,
    running: Semaphore,
}

impl PasswordResets {
    pub fn new(
        store: &Store,
        mailer: Mailer,
        settings: AccountSettings,
        tasks: &TaskTracker,
    ) -> Arc<Self> {
        Arc::new(Self {
            store: store.clone(),
            mailer,
            settings,
            tasks: tasks.clone(),
            waiting: Arc::new(Semaphore::new(MAX_WAITING)),
            running: Semaphore::new(MAX_RUNNING),
        })
    }

    /// Returns at once, and mails a link if `email` is that of an active user.
    pub fn request(self: &Arc<Self>, client: IpAddr, email: String) {
        // The caller is not told that the queue is full, because the queue's speed would reveal
        // which addresses have accounts.
        let Ok(place) = Arc::clone(&self.waiting).try_acquire_owned() else {
            tracing::warn!(%client, "dropped a password reset, as too many are waiting");
            return;
        };
        let resets = Arc::clone(self);
        let work = async move {
            let _permits = (place, resets.running.acquire().await);
            if let Err(error) = resets.mail_link(client, &email).await {
                let error = format!("{:#}", anyhow::Error::new(error));
                tracing::error!(error, "could not start a password reset");
            }
        };
        self.tasks.spawn(work.in_current_span());
    }

    async fn mail_link(&self, client: IpAddr, email: &str) -> Result<(), StoreError> {
        let Some(account) = self.store.credentials(email).await? else {
            return Ok(());
        };
        let (token, new) = LinkToken::generate(&self.settings);
        let mut change = self.store.change(&Actor::system()).await?;
        let link = change.request_password_reset(account.user.id, client, new);
        let Some(link) = link.await? else {
            return Ok(());
        };
        change.commit().await?;
        if self.mailer.send_link(&link, &token).await.is_err() {
            // A link that was never sent must not count toward the user's limit of open links.
            self.store.discard_password_link(&new.hash).await?;
        }
        Ok(())
    }
}
