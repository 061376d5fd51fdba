//! SAML assertions that have verified: each counts once, on whichever replica it arrives.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store};

impl Store {
    /// Keeps what an assertion says, to be collected with `ticket`. False if it has been seen before.
    ///
    /// An id is remembered for an hour, well past the age at which any assertion is refused.
    pub async fn keep_assertion(
        &self,
        provider_id: Uuid,
        assertion_id: &str,
        ticket: &str,
        vouched: &(impl Serialize + Sync),
    ) -> Result<bool> {
        let mut transaction = self.write().await?;
        let inserted = sqlx::query(
            "WITH spent AS (
                 DELETE FROM saml_assertions WHERE id_sha256 IN (
                     SELECT id_sha256 FROM saml_assertions
                     WHERE received_at < now() - interval '1 hour' FOR UPDATE SKIP LOCKED
                 )
             )
             INSERT INTO saml_assertions (id_sha256, ticket_sha256, vouched)
             VALUES (sha256($1), sha256($2), $3) ON CONFLICT DO NOTHING",
        )
        .bind([provider_id.as_bytes().as_slice(), assertion_id.as_bytes()].concat())
        .bind(ticket.as_bytes())
        .bind(Json(vouched))
        .execute(transaction.sql())
        .await?;
        transaction.commit().await?;
        Ok(inserted.rows_affected() == 1)
    }

    /// A ticket works once, within two minutes.
    pub async fn collect_assertion<T: DeserializeOwned>(&self, ticket: &str) -> Result<Option<T>> {
        let mut transaction = self.write().await?;
        let vouched: Option<Value> = sqlx::query_scalar(
            "UPDATE saml_assertions SET ticket_sha256 = NULL
             WHERE ticket_sha256 = sha256($1) AND received_at > now() - interval '2 minutes'
             RETURNING vouched",
        )
        .bind(ticket.as_bytes())
        .fetch_optional(transaction.sql())
        .await?;
        transaction.commit().await?;
        Ok(vouched.map(serde_json::from_value).transpose()?)
    }
}
