//! Mail is queued by the change that it is about, and any replica may send it.

use sqlx::FromRow;
use uuid::Uuid;

use crate::{Change, Result, Store};

#[derive(Debug, FromRow)]
pub struct QueuedMail {
    pub id: Uuid,
    pub recipient: String,
    pub subject: String,
    pub body: String,
    /// This one included.
    pub attempts: i32,
}

impl Change {
    /// As it is now, which a provider may have changed. `None` for a deleted user.
    pub async fn address_of(&mut self, user_id: Uuid) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT email FROM users WHERE id = $1");
        Ok(query.bind(user_id).fetch_optional(self.sql()).await?)
    }

    /// One mail for each of `recipients` who is an active user.
    pub async fn queue_mail(
        &mut self,
        recipients: &[String],
        subject: &str,
        body: &str,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO mail_outbox (recipient, subject, body)
             SELECT email, $2, $3 FROM users WHERE email = ANY($1) AND NOT disabled",
        )
        .bind(recipients)
        .bind(subject)
        .bind(body)
        .execute(self.sql())
        .await?;
        Ok(())
    }
}

impl Store {
    /// A mail that is due. Unless it is removed, it is due again after a minute, and then after
    /// twice as long each time, up to an hour.
    pub async fn claim_mail(&self) -> Result<Option<QueuedMail>> {
        let mut transaction = self.write().await?;
        let mail = sqlx::query_as(
            "UPDATE mail_outbox
             SET attempts = attempts + 1,
                 next_attempt_at = now() + least(2 ^ least(attempts, 6), 60) * interval '1 minute'
             WHERE id = (
                 SELECT id FROM mail_outbox WHERE next_attempt_at <= now()
                 ORDER BY next_attempt_at LIMIT 1 FOR UPDATE SKIP LOCKED
             )
             RETURNING *",
        )
        .fetch_optional(transaction.sql())
        .await?;
        transaction.commit().await?;
        Ok(mail)
    }

    pub async fn remove_mail(&self, id: Uuid) -> Result<()> {
        let mut transaction = self.write().await?;
        let delete = sqlx::query("DELETE FROM mail_outbox WHERE id = $1").bind(id);
        delete.execute(transaction.sql()).await?;
        transaction.commit().await
    }
}
