use std::time::Duration;

use chrono::{DateTime, SubsecRound, Utc};
use gateway_model::Invalid;
use serde::Serialize;
use serde_json::json;
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Change, Event, EventType, KeyHash, NewCiToken, Page, PageRequest, Result, Store, StoreError,
    Topic, Transaction, ownership::Owned, page::Listing,
};

const MAX_NAME_CHARS: usize = 128;
const MAX_OVERLAP: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct ServiceAccount {
    pub id: Uuid,
    pub name: String,
    pub created_by: String,
    pub created_at: DateTime<Utc>,
    pub key_rotated_at: Option<DateTime<Utc>>,
    /// When the key before the last rotation ends, or ended.
    pub previous_key_expires_at: Option<DateTime<Utc>>,
    /// The manifest that owns it, if one does.
    pub managed_by: Option<String>,
}

impl Owned for ServiceAccount {
    const NOUN: &'static str = "service account";

    fn label(&self) -> &str {
        &self.name
    }

    fn managed_by(&self) -> Option<&str> {
        self.managed_by.as_deref()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, FromRow)]
pub struct ServiceAccountKey {
    #[sqlx(flatten)]
    pub account: ServiceAccount,
    /// Only a key that has been rotated out has an end.
    pub expires_at: Option<DateTime<Utc>>,
}

impl Transaction {
    pub(super) async fn service_account(&mut self, id: Uuid) -> Result<ServiceAccount> {
        sqlx::query_as("SELECT * FROM service_accounts WHERE id = $1")
            .bind(id)
            .fetch_optional(self.sql())
            .await?
            .ok_or_else(|| StoreError::not_found("service account", id))
    }
}

impl Store {
    pub async fn service_account(&self, id: Uuid) -> Result<ServiceAccount> {
        self.read().await?.service_account(id).await
    }

    pub async fn service_accounts(&self, request: &PageRequest) -> Result<Page<ServiceAccount>> {
        let listing = Listing {
            rows: "SELECT * FROM service_accounts",
            searched: "name",
            order: "name",
        };
        self.read().await?.page(&listing, request).await
    }

    /// The key may have expired.
    pub async fn service_account_key(&self, key: &KeyHash) -> Result<Option<ServiceAccountKey>> {
        let query = sqlx::query_as(
            "SELECT expires_at, account.*
             FROM service_account_keys JOIN service_accounts account ON id = service_account_id
             WHERE sha256 = $1",
        )
        .bind(key);
        Ok(query.fetch_optional(self.read().await?.sql()).await?)
    }
}

impl Change {
    /// Oldest first.
    pub async fn all_service_accounts(&mut self) -> Result<Vec<ServiceAccount>> {
        let query = sqlx::query_as("SELECT * FROM service_accounts ORDER BY id");
        Ok(query.fetch_all(self.sql()).await?)
    }

    /// An account that only trusted workloads use needs no key.
    pub async fn create_service_account(
        &mut self,
        name: &str,
        key: impl Into<Option<KeyHash>>,
    ) -> Result<ServiceAccount> {
        let name = name.trim();
        Invalid::check_label("name", name, MAX_NAME_CHARS)?;
        self.require_scopes_of_account_name(name).await?;
        let account: ServiceAccount = sqlx::query_as(
            "INSERT INTO service_accounts (id, name, created_by, managed_by) VALUES ($1, $2, $3, $4)
             ON CONFLICT (name) DO NOTHING RETURNING *",
        )
        .bind(Uuid::now_v7())
        .bind(name)
        .bind(self.actor().name.clone())
        .bind(self.new_owner())
        .fetch_optional(self.sql())
        .await?
        .ok_or_else(|| name_taken(name))?;
        if let Some(key) = key.into() {
            self.add_key(account.id, key).await?;
        }
        let event = Event::new(EventType::ServiceAccountCreated, name).id(account.id);
        self.audit(event.after(&account)).await?;
        self.bump(Topic::REVOCATIONS);
        Ok(account)
    }

    /// Makes `key` the account's key. Its earlier ones end within `overlap`; none is prolonged.
    pub async fn rotate_service_account_key(
        &mut self,
        id: Uuid,
        key: KeyHash,
        overlap: Duration,
    ) -> Result<ServiceAccount> {
        if overlap > MAX_OVERLAP {
            return Err(StoreError::invalid("overlap", "must be at most 30 days"));
        }
        let before = self.transaction.service_account(id).await?;
        self.require_undeclared_key(&before).await?;
        self.require_scopes_of_account(id).await?;
        let now = Utc::now().trunc_subsecs(0);
        // Without an overlap the old keys are deleted rather than expired, so that no replica's
        // clock matters.
        sqlx::query(
            "DELETE FROM service_account_keys
             WHERE service_account_id = $1 AND ($2 OR expires_at < now())",
        )
        .bind(id)
        .bind(overlap.is_zero())
        .execute(self.sql())
        .await?;
        let account: ServiceAccount = sqlx::query_as(
            "WITH earlier AS (
                 UPDATE service_account_keys SET expires_at = least(expires_at, $3)
                 WHERE service_account_id = $1
             )
             UPDATE service_accounts SET key_rotated_at = $2, previous_key_expires_at = $3
             WHERE id = $1 RETURNING *",
        )
        .bind(id)
        .bind(now)
        .bind(now + overlap)
        .fetch_one(self.sql())
        .await?;
        self.add_key(id, key).await?;
        let event = Event::new(EventType::ServiceAccountKeyRotated, &account.name).id(id);
        self.audit(event.before(&before).after(&account)).await?;
        self.bump(Topic::REVOCATIONS);
        Ok(account)
    }

    /// Ends every CI token that the account has minted, and says how many were active.
    pub async fn revoke_minted_tokens(&mut self, account: &ServiceAccount) -> Result<i64> {
        let revoked: i64 = sqlx::query_scalar(
            "WITH ended AS (
                 DELETE FROM ci_tokens WHERE service_account_id = $1 AND expires_at > now()
                 RETURNING id, expires_at
             ), refused AS (
                 INSERT INTO revocations (id, until) TABLE ended ON CONFLICT DO NOTHING
             )
             SELECT count(*) FROM ended",
        )
        .bind(account.id)
        .fetch_one(self.sql())
        .await?;
        if revoked > 0 {
            let event = Event::new(EventType::CiTokenRevoked, &account.name).id(account.id);
            let details = json!({"serviceAccount": account.name, "tokens": revoked});
            self.audit(event.before(&details)).await?;
            self.bump(Topic::REVOCATIONS);
        }
        Ok(revoked)
    }

    pub(super) async fn add_key(&mut self, account_id: Uuid, key: KeyHash) -> Result<()> {
        sqlx::query(
            "INSERT INTO service_account_keys (sha256, service_account_id) VALUES ($1, $2)",
        )
        .bind(key)
        .bind(account_id)
        .execute(self.sql())
        .await?;
        Ok(())
    }

    /// CI tokens that it has minted keep the old name, which is signed into them.
    pub async fn rename_service_account(&mut self, id: Uuid, name: &str) -> Result<ServiceAccount> {
        let before = self.transaction.service_account(id).await?;
        let owner = self.claim(&before)?;
        let name = name.trim();
        Invalid::check_label("name", name, MAX_NAME_CHARS)?;
        if name == before.name && owner == before.managed_by {
            return Ok(before);
        }
        // A team's manifest names its accounts, so whoever frees the name can take the place.
        if name != before.name {
            self.require_scopes_of_account_name(name).await?;
            self.require_scopes_of_account(id).await?;
        }
        let account: ServiceAccount = sqlx::query_as(
            "UPDATE service_accounts SET name = $2, managed_by = $3
             WHERE id = $1 AND NOT EXISTS (SELECT FROM service_accounts WHERE name = $2 AND id <> $1)
             RETURNING *",
        )
        .bind(id)
        .bind(name)
        .bind(owner)
        .fetch_optional(self.sql())
        .await?
        .ok_or_else(|| name_taken(name))?;
        let event = Event::new(EventType::ServiceAccountUpdated, name).id(id);
        self.audit(event.before(&before).after(&account)).await?;
        self.bump(Topic::REVOCATIONS);
        Ok(account)
    }

    /// Also revokes its keys and every CI token that it minted.
    pub async fn delete_service_account(&mut self, id: Uuid) -> Result<()> {
        let account = self.transaction.service_account(id).await?;
        self.claim(&account)?;
        self.require_scopes_of_account(id).await?;
        self.delete_trust_rules_of(id).await?;
        self.leave_teams(id).await?;
        sqlx::query("DELETE FROM service_accounts WHERE id = $1")
            .bind(id)
            .execute(self.sql())
            .await?;
        self.revoke(id, Some(Utc::now() + NewCiToken::MAX_LIFETIME))
            .await?;
        let event = Event::new(EventType::ServiceAccountDeleted, &account.name).id(id);
        self.audit(event.before(&account)).await
    }
}

fn name_taken(name: &str) -> StoreError {
    StoreError::Conflict(format!("the service account {name:?} already exists"))
}
