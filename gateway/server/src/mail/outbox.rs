//! Sends the mail that changes have queued. A mail outlasts a restart and a mail server's outage.

use std::time::Duration;

use gateway_store::{Change, Store, StoreError};
use tokio::time::timeout;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{Mailer, Notice, templates::Content};

/// For retries, and for what another replica left behind.
const POLL_INTERVAL: Duration = Duration::from_secs(15);
/// These take about a day.
const MAX_ATTEMPTS: i32 = 30;

impl Mailer {
    /// Call [`Self::send_queued`] once `change` has committed.
    pub async fn queue(
        &self,
        change: &mut Change,
        recipients: &[String],
        notice: Notice<'_>,
    ) -> Result<(), StoreError> {
        let Content { subject, body } = notice.content(&self.public_url);
        change.queue_mail(recipients, &subject, &body).await
    }

    /// Returns at once.
    pub fn send_queued(&self) {
        self.queued.notify_one();
    }

    pub fn start_outbox(&self, store: &Store, tasks: &TaskTracker, shutdown: &CancellationToken) {
        let (mailer, store) = (self.clone(), store.clone());
        let sending = async move {
            let mut failing = false;
            loop {
                let emptied = mailer.empty_outbox(&store).await;
                if let (Err(error), false) = (&emptied, failing) {
                    tracing::warn!(%error, "cannot look for mail to send");
                }
                failing = emptied.is_err();
                let _ = timeout(POLL_INTERVAL, mailer.queued.notified()).await;
            }
        };
        tasks.spawn(shutdown.clone().run_until_cancelled_owned(sending));
    }

    async fn empty_outbox(&self, store: &Store) -> Result<(), StoreError> {
        while let Some(mail) = store.claim_mail().await? {
            let (to, subject, body) = (mail.recipient, mail.subject, mail.body);
            // Every attempt has the same `Message-ID`, by which a mailbox drops a repeat.
            if let Err(error) = self.send(mail.id, &to, Content { subject, body }).await {
                let error = error.to_string();
                if mail.attempts < MAX_ATTEMPTS {
                    tracing::warn!(to, error, "could not send mail; will try again");
                    continue;
                }
                tracing::error!(to, error, "gave up sending mail");
            }
            store.remove_mail(mail.id).await?;
        }
        Ok(())
    }
}
