//! Revoking the tokens that malware may have read.

use serde::Serialize;
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

use super::record::IncidentStatus::{Closed, Open};
use crate::{Change, EventType, Result, Topic};

/// Whoever is cleaned and has had their tokens revoked holds only new ones, which stay.
const AT_RISK: &str = "incident_id = $1 AND (cleaned_at IS NULL OR tokens_revoked_at IS NULL)";

#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
#[schema(as = IncidentRevocation)]
pub struct Revocation {
    /// How many registry tokens were active, and are revoked.
    pub registry_tokens: i64,
    /// Whose they were. They have to log in again.
    pub people: Vec<String>,
    /// How many CI tokens were active, and are revoked.
    pub ci_tokens: i64,
    /// The builds' accounts. Their keys still work: rotate those that a build could read.
    pub service_accounts: Vec<String>,
}

impl Change {
    /// Every registry token of the affected people, and the CI tokens of the affected builds.
    pub async fn revoke_incident_tokens(&mut self, id: Uuid) -> Result<Revocation> {
        let incident = self.transaction.incident(id).await?;
        self.require_scopes(["ci-tokens:write", "users:write"], "revoke tokens")?;
        incident.require(&[Open, Closed], "used to revoke tokens")?;
        // Entries of release 0.1.0 hold no token id, so a build is also known by its name.
        let statement = format!(
            "WITH at_risk AS (
                 UPDATE incident_consumers SET tokens_revoked_at = now() WHERE {AT_RISK} RETURNING *
             ), registry AS (
                 DELETE FROM registry_tokens token USING users
                 WHERE users.id = token.user_id AND token.token_epoch = users.token_epoch
                   AND token.expires_at > now()
                   AND email IN (SELECT actor FROM at_risk WHERE metadata IS NULL)
                 RETURNING token.id, token.expires_at, email
             ), ci AS (
                 DELETE FROM ci_tokens WHERE expires_at > now() AND id IN (
                     SELECT token_id FROM at_risk JOIN ledger_callers USING (consumer_id)
                     UNION
                     SELECT token.id FROM ci_tokens token
                     JOIN service_accounts account ON account.id = token.service_account_id
                     JOIN at_risk ON (at_risk.actor, at_risk.token_name, at_risk.metadata)
                         = (account.name, token.name, token.metadata))
                 RETURNING id, expires_at
             ), revoked AS (
                 INSERT INTO revocations (id, until)
                 SELECT id, expires_at FROM registry UNION ALL SELECT id, expires_at FROM ci
                 ON CONFLICT DO NOTHING
             )
             SELECT (SELECT count(*) FROM registry) AS registry_tokens,
                 ARRAY(SELECT DISTINCT email FROM registry ORDER BY email) AS people,
                 (SELECT count(*) FROM ci) AS ci_tokens,
                 ARRAY(SELECT DISTINCT actor FROM at_risk WHERE metadata IS NOT NULL ORDER BY actor)
                     AS service_accounts"
        );
        let query = sqlx::query_as(AssertSqlSafe(statement)).bind(id);
        let revocation: Revocation = query.fetch_one(self.sql()).await?;
        self.bump(Topic::REVOCATIONS);
        let event = incident.event(EventType::IncidentTokensRevoked);
        self.audit(event.after(&revocation)).await?;
        Ok(revocation)
    }
}
