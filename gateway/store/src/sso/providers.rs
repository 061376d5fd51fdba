//! Reading and changing the records of identity providers.

use std::mem;

use chrono::{DateTime, Utc};
use gateway_model::{Secret, Unreadable};
use serde::Serialize;
use serde_json::Value;
use sqlx::{AssertSqlSafe, FromRow, types::Json};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{ClientSecretChange, SsoProviderSpec, domains};
use crate::{
    Change, Event, EventType, Page, PageRequest, Result, Scopes, Store, StoreError, Stored,
    Transaction, ownership::Owned, page::Listing, stored::event_about,
};

const KIND: &str = "identity provider";
const MAX_PROVIDERS: i64 = 20;

const ROWS: &str = "
    SELECT *, key AS label, EXISTS (SELECT FROM secrets WHERE owner = id) AS has_client_secret,
        (SELECT count(*) FROM sso_identities WHERE provider_id = id) AS linked_users
    FROM sso_providers";

#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
#[schema(as = StoredSsoProvider)]
pub struct SsoProvider {
    pub id: Uuid,
    #[serde(flatten)]
    #[sqlx(json)]
    pub spec: SsoProviderSpec,
    pub has_client_secret: bool,
    /// How many users have signed in through it.
    pub linked_users: i64,
    /// The manifest that owns it, if one does.
    pub managed_by: Option<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

impl SsoProvider {
    fn event(&self, kind: EventType) -> Event {
        Event::new(kind, &self.spec.key).id(self.id)
    }

    /// What the Audit Log keeps.
    fn audited(&self) -> Result<Value> {
        let mut record = serde_json::to_value(&self.spec)?;
        record["hasClientSecret"] = self.has_client_secret.into();
        if let Some(manifest) = &self.managed_by {
            record["managedBy"] = manifest.as_str().into();
        }
        Ok(record)
    }
}

impl Owned for SsoProvider {
    const NOUN: &'static str = KIND;

    fn label(&self) -> &str {
        &self.spec.key
    }

    fn managed_by(&self) -> Option<&str> {
        self.managed_by.as_deref()
    }
}

/// Secrets are not compared.
fn is_same(one: &SsoProviderSpec, other: &SsoProviderSpec) -> Result<bool> {
    Ok(serde_json::to_value(one)? == serde_json::to_value(other)?)
}

impl Transaction {
    async fn sso_provider(&mut self, id: Uuid) -> Result<Stored<SsoProvider>> {
        let query = sqlx::query_as(AssertSqlSafe(format!("{ROWS} WHERE id = $1"))).bind(id);
        let provider = query.fetch_optional(self.sql()).await?;
        provider.ok_or_else(|| StoreError::not_found(KIND, id))
    }
}

impl Store {
    pub async fn sso_providers(&self, page: &PageRequest) -> Result<Page<Stored<SsoProvider>>> {
        let listing = Listing {
            rows: ROWS,
            searched: "concat_ws(' ', key, spec ->> 'name')",
            order: "id",
        };
        self.read().await?.page(&listing, page).await
    }

    pub async fn sso_provider(&self, id: Uuid) -> Result<Stored<SsoProvider>> {
        self.read().await?.sso_provider(id).await
    }

    /// In the order in which they were added. Nobody signs in through an unreadable one.
    pub async fn enabled_sso_providers(&self) -> Result<Vec<SsoProviderSpec>> {
        let query = sqlx::query_scalar("SELECT spec FROM sso_providers WHERE enabled ORDER BY id");
        let specs: Vec<Value> = query.fetch_all(self.read().await?.sql()).await?;
        Ok(specs.into_iter().flat_map(serde_json::from_value).collect())
    }

    /// An enabled provider, with its client secret.
    pub async fn enabled_sso_provider(
        &self,
        key: &str,
    ) -> Result<Option<(SsoProvider, Option<Secret>)>> {
        let mut transaction = self.read().await?;
        let query = AssertSqlSafe(format!("{ROWS} WHERE key = $1 AND enabled"));
        let query = sqlx::query_as::<_, Stored<SsoProvider>>(query).bind(key);
        let Some(Stored::Readable(provider)) = query.fetch_optional(transaction.sql()).await?
        else {
            return Ok(None);
        };
        let secret = transaction.secret(self.keys(), provider.id).await?;
        let secret = secret.map(|it| Secret::new(String::from_utf8_lossy(&it)));
        Ok(Some((provider, secret)))
    }
}

impl Change {
    pub async fn sso_provider(&mut self, id: Uuid) -> Result<Stored<SsoProvider>> {
        self.transaction.sso_provider(id).await
    }

    /// Oldest first.
    pub async fn all_sso_providers(&mut self) -> Result<Vec<Stored<SsoProvider>>> {
        let query = sqlx::query_as(AssertSqlSafe(format!("{ROWS} ORDER BY id")));
        Ok(query.fetch_all(self.sql()).await?)
    }

    pub async fn sso_client_secret(&mut self, id: Uuid) -> Result<Option<Secret>> {
        let secret = self.transaction.secret(self.store.keys(), id).await?;
        Ok(secret.map(|it| Secret::new(String::from_utf8_lossy(&it))))
    }

    pub async fn create_sso_provider(&mut self, mut spec: SsoProviderSpec) -> Result<SsoProvider> {
        spec.tidy()?;
        self.require_scopes_of_provider()?;
        let count = sqlx::query_scalar::<_, i64>("SELECT count(*) FROM sso_providers");
        if count.fetch_one(self.sql()).await? >= MAX_PROVIDERS {
            let message = format!("there are {MAX_PROVIDERS} {KIND}s already, which is the most");
            return Err(StoreError::Conflict(message));
        }
        let owner = self.new_owner();
        let provider = self.save_sso_provider(Uuid::now_v7(), spec, owner).await?;
        let event = provider.event(EventType::SsoProviderCreated);
        self.audit(event.after(&provider.audited()?)).await?;
        Ok(provider)
    }

    pub async fn update_sso_provider(
        &mut self,
        current: Stored<SsoProvider>,
        mut spec: SsoProviderSpec,
    ) -> Result<SsoProvider> {
        spec.tidy()?;
        let owner = self.claim(&current)?;
        let current = match current {
            Stored::Readable(current) => current,
            Stored::Unreadable(row) => return self.replace_sso_provider(&row, spec, owner).await,
        };
        if spec.protocol != current.spec.protocol {
            return Err(StoreError::invalid("type", "cannot be changed"));
        }
        let secret = spec.oidc.as_ref().map(|it| &it.client_secret);
        let sets_secret = match secret {
            Some(ClientSecretChange::Set(new)) => {
                let old = self.sso_client_secret(current.id).await?;
                old.is_none_or(|old| old.expose() != new.expose())
            }
            _ => false,
        };
        let drops_secret =
            current.has_client_secret && matches!(secret, Some(ClientSecretChange::Remove));
        let keeps_secret = !sets_secret && !drops_secret;
        if keeps_secret && is_same(&spec, &current.spec)? && owner == current.managed_by {
            return Ok(current);
        }
        let renamed_or_disabled = SsoProviderSpec {
            name: spec.name.clone(),
            enabled: spec.enabled && current.spec.enabled,
            ..current.spec.clone()
        };
        if !keeps_secret || !is_same(&spec, &renamed_or_disabled)? {
            self.require_scopes_of_provider()?;
        }
        if spec.subject_space() != current.spec.subject_space() {
            // Otherwise a person with the same subject at the new issuer would get someone else's
            // account.
            if current.linked_users > 0 {
                let message = "users have signed in through this provider, so its issuer, entity \
                               ID and subject attribute are fixed; add another provider";
                return Err(StoreError::Conflict(message.to_owned()));
            }
            if current.has_client_secret && matches!(secret, Some(ClientSecretChange::Keep)) {
                let message = "must be given again, or null, when the issuer changes";
                return Err(StoreError::invalid("oidc.clientSecret", message));
            }
        }
        if !spec.enabled {
            self.require_other_way_in(current.id).await?;
        }
        let provider = self.save_sso_provider(current.id, spec, owner).await?;
        self.require_admin_sign_in().await?;
        let (before, mut after) = (current.audited()?, provider.audited()?);
        if sets_secret {
            after["clientSecretChanged"] = true.into();
        }
        let event = provider.event(EventType::SsoProviderUpdated);
        self.audit(event.before(&before).after(&after)).await?;
        Ok(provider)
    }

    /// Whoever controls a provider can sign in as its users, and as anyone who is invited.
    fn require_scopes_of_provider(&self) -> Result<()> {
        let purpose = "add or change an identity provider, which can sign in Security users";
        self.require_scopes([Scopes::WRITE_ALL], purpose)
    }

    /// Its users and its client secret stay, so it must remain the same provider.
    async fn replace_sso_provider(
        &mut self,
        row: &Unreadable,
        spec: SsoProviderSpec,
        owner: Option<String>,
    ) -> Result<SsoProvider> {
        self.require_scopes_of_provider()?;
        let (before, after) = (
            Value::Object(row.fields.clone()),
            serde_json::to_value(&spec)?,
        );
        let text = |record: &Value, field: &str| Some(record.pointer(field)?.as_str()?.to_owned());
        let fixed = [
            "/type",
            "/oidc/issuer",
            "/saml/entityId",
            "/saml/subjectAttribute",
        ];
        if fixed.iter().any(|it| text(&before, it) != text(&after, it)) {
            let message = "an unreadable provider keeps its type, issuer, entity ID and subject \
                           attribute; delete it, and add another";
            return Err(StoreError::Conflict(message.to_owned()));
        }
        let provider = self.save_sso_provider(row.id, spec, owner).await?;
        self.require_admin_sign_in().await?;
        let event = event_about(EventType::SsoProviderUpdated, row);
        self.audit(event.after(&provider.audited()?)).await?;
        Ok(provider)
    }

    /// Its users keep their accounts and their tokens.
    pub async fn delete_sso_provider(&mut self, id: Uuid) -> Result<()> {
        let kind = EventType::SsoProviderDeleted;
        let stored = self.sso_provider(id).await?;
        self.claim(&stored)?;
        self.require_other_way_in(id).await?;
        let event = match stored {
            Stored::Readable(provider) => provider.event(kind).before(&provider.audited()?),
            Stored::Unreadable(row) => event_about(kind, &row),
        };
        sqlx::query("DELETE FROM sso_providers WHERE id = $1")
            .bind(id)
            .execute(self.sql())
            .await?;
        self.set_secret(id, None).await?;
        self.forget_provider_groups(id).await?;
        self.mark_stranded_users().await?;
        self.require_admin_sign_in().await?;
        self.audit(event).await
    }

    async fn save_sso_provider(
        &mut self,
        id: Uuid,
        mut spec: SsoProviderSpec,
        owner: Option<String>,
    ) -> Result<SsoProvider> {
        let settings = self.signin_settings().await?;
        if spec.allowed_domains.is_empty() && settings.allowed_domains.is_empty() {
            let message = "must name a domain, or *, as the sign-in settings name none";
            return Err(StoreError::invalid(domains::FIELD, message));
        }
        let query = "SELECT EXISTS (SELECT FROM sso_providers WHERE key = $1 AND id <> $2)";
        let is_taken = sqlx::query_scalar::<_, bool>(query)
            .bind(&spec.key)
            .bind(id);
        if is_taken.fetch_one(self.sql()).await? {
            let message = format!("the {KIND} {} already exists", spec.key);
            return Err(StoreError::Conflict(message));
        }
        match spec
            .oidc
            .as_mut()
            .map(|it| mem::take(&mut it.client_secret))
        {
            None | Some(ClientSecretChange::Keep) => {}
            Some(ClientSecretChange::Remove) => self.set_secret(id, None).await?,
            Some(ClientSecretChange::Set(secret)) => {
                self.set_secret(id, Some(secret.expose().as_bytes()))
                    .await?;
            }
        }
        sqlx::query(
            "INSERT INTO sso_providers (id, spec, managed_by) VALUES ($1, $2, $3)
             ON CONFLICT (id) DO UPDATE SET spec = $2, managed_by = $3, updated_at = now()",
        )
        .bind(id)
        .bind(Json(&spec))
        .bind(owner)
        .execute(self.sql())
        .await?;
        self.sso_provider(id).await?.require()
    }
}
