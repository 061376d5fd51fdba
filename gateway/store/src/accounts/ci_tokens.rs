use std::collections::BTreeMap;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use gateway_model::Invalid;
use serde::Serialize;
use sqlx::{AssertSqlSafe, FromRow, types::Json};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Actor, Change, Event, EventType, KeyHash, Page, PageRequest, Result, Store, StoreError,
    connection::Connection, error::check_line, page::Listing,
};

const MAX_NAME_CHARS: usize = 200;
const MAX_METADATA_PAIRS: usize = 32;
const MAX_METADATA_KEY_CHARS: usize = 64;
/// Metadata travels inside the token, which has to fit a request header.
const MAX_METADATA_BYTES: usize = 2048;

const ACTIVE: &str = "
    SELECT token.*, account.name AS service_account
    FROM ci_tokens token JOIN service_accounts account ON account.id = token.service_account_id
    WHERE expires_at > now()";

/// What is known of a CI token. The token itself is never stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct CiToken {
    pub id: Uuid,
    pub name: String,
    pub service_account_id: Uuid,
    /// The name of the service account that minted it.
    pub service_account: String,
    #[sqlx(json)]
    pub metadata: BTreeMap<String, String>,
    pub created_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
}

#[derive(Debug, Clone)]
pub struct NewCiToken {
    pub service_account_id: Uuid,
    /// The account's key, if that is what the caller showed.
    pub key: Option<KeyHash>,
    pub name: String,
    pub metadata: BTreeMap<String, String>,
    pub lifetime: TimeDelta,
}

impl NewCiToken {
    pub const MAX_LIFETIME: TimeDelta = TimeDelta::days(1);

    fn validate(&self) -> Result<()> {
        Invalid::check_label("name", &self.name, MAX_NAME_CHARS)?;
        if !(TimeDelta::seconds(1)..=Self::MAX_LIFETIME).contains(&self.lifetime) {
            let message = "must be at least 1 second and at most 1 day";
            return Err(StoreError::invalid("expiresIn", message));
        }
        if self.metadata.len() > MAX_METADATA_PAIRS {
            let message = format!("must have at most {MAX_METADATA_PAIRS} keys");
            return Err(StoreError::invalid("metadata", message));
        }
        if serde_json::to_vec(&self.metadata)?.len() > MAX_METADATA_BYTES {
            let message = format!("must be at most {MAX_METADATA_BYTES} bytes as JSON");
            return Err(StoreError::invalid("metadata", message));
        }
        for (key, value) in &self.metadata {
            Invalid::check_label("metadata keys", key, MAX_METADATA_KEY_CHARS)?;
            // A commit message, for one, has several lines.
            let flattened = value.replace(['\n', '\r', '\t'], " ");
            check_line(&format!("metadata.{key}"), &flattened, MAX_METADATA_BYTES)?;
        }
        Ok(())
    }
}

impl Store {
    /// Records a token with its audit entry. Every build mints one, so this waits neither for other
    /// mints nor for administrative changes, except the deletion of its own account or key.
    pub async fn mint_ci_token(&self, actor: &Actor, new: NewCiToken) -> Result<CiToken> {
        new.validate()?;
        let mut change = self.concurrent_change(actor).await?;
        // Deleting the account waits for this lock, and so revokes the token too.
        let service_account =
            sqlx::query_scalar("SELECT name FROM service_accounts WHERE id = $1 FOR KEY SHARE")
                .bind(new.service_account_id)
                .fetch_optional(change.sql())
                .await?
                .ok_or_else(|| StoreError::not_found("service account", new.service_account_id))?;
        // A replica learns of a rotation a moment late. The rotation waits for this lock in turn.
        if let Some(key) = new.key {
            sqlx::query("SELECT 1 FROM service_account_keys WHERE sha256 = $1 FOR KEY SHARE")
                .bind(key)
                .fetch_optional(change.sql())
                .await?
                .ok_or_else(|| StoreError::Conflict("the key has just been revoked".to_owned()))?;
        }
        // A signed token states its times in whole seconds.
        let created_at = Utc::now().trunc_subsecs(0);
        let token = CiToken {
            id: Uuid::now_v7(),
            name: new.name,
            service_account_id: new.service_account_id,
            service_account,
            metadata: new.metadata,
            created_at,
            expires_at: created_at + new.lifetime,
        };
        sqlx::query(
            "WITH expired AS (
                 DELETE FROM ci_tokens WHERE id IN (
                     SELECT id FROM ci_tokens WHERE expires_at < now()
                     ORDER BY expires_at LIMIT 100 FOR UPDATE SKIP LOCKED))
             INSERT INTO ci_tokens (id, service_account_id, name, metadata, created_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(token.id)
        .bind(token.service_account_id)
        .bind(&token.name)
        .bind(Json(&token.metadata))
        .bind(token.created_at)
        .bind(token.expires_at)
        .execute(change.sql())
        .await?;
        let event = Event::new(EventType::CiTokenMinted, &token.name).id(token.id);
        change.audit(event.after(&token)).await?;
        change.commit().await?;
        Ok(token)
    }

    /// Tokens that are neither expired nor revoked, newest first.
    pub async fn active_ci_tokens(&self, request: &PageRequest) -> Result<Page<CiToken>> {
        let listing = Listing {
            rows: ACTIVE,
            searched: "concat_ws(' ', name, service_account, (
                SELECT string_agg(concat(key, '=', value, ' ', key, ': ', value), ' ')
                FROM jsonb_each_text(metadata::jsonb)))",
            order: "id DESC",
        };
        self.read().await?.page(&listing, request).await
    }

    pub async fn active_ci_token(&self, id: Uuid) -> Result<CiToken> {
        active_token(self.read().await?.sql(), id).await
    }
}

async fn active_token(sql: &mut Connection, id: Uuid) -> Result<CiToken> {
    sqlx::query_as(AssertSqlSafe(format!("{ACTIVE} AND token.id = $1")))
        .bind(id)
        .fetch_optional(sql)
        .await?
        .ok_or_else(|| StoreError::not_found("active CI token", id))
}

impl Change {
    pub async fn revoke_ci_token(&mut self, id: Uuid) -> Result<()> {
        let token = active_token(self.sql(), id).await?;
        sqlx::query("DELETE FROM ci_tokens WHERE id = $1")
            .bind(id)
            .execute(self.sql())
            .await?;
        self.revoke(id, Some(token.expires_at)).await?;
        let event = Event::new(EventType::CiTokenRevoked, &token.name).id(id);
        self.audit(event.before(&token)).await
    }
}
