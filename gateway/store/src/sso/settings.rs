//! The sign-in settings: whether passwords work, and which e-mail domains are allowed.

use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use super::domains;
use crate::{
    Change, Event, EventType, Result, Role, Scopes, Store, StoreError, Transaction,
    ownership::Owned,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SignInSettings {
    /// The e-mail domains of each provider that names none of its own. `*` allows any.
    pub allowed_domains: Vec<String>,
    /// When false, only the break-glass user's password works.
    pub password_sign_in: bool,
    /// An active Security user with a password. Required to switch passwords off.
    pub break_glass_user_id: Option<Uuid>,
}

const TARGET: &str = "sign-in settings";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct StoredSignInSettings {
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub settings: SignInSettings,
    /// The manifest that owns them, if one does.
    pub managed_by: Option<String>,
}

impl Owned for StoredSignInSettings {
    const NOUN: &'static str = "the record";

    fn label(&self) -> &str {
        TARGET
    }

    fn managed_by(&self) -> Option<&str> {
        self.managed_by.as_deref()
    }
}

impl SignInSettings {
    /// Whether someone could sign in whom `before` kept out.
    fn is_wider_than(&self, before: &Self) -> bool {
        let is_new = |domain: &String| !before.allowed_domains.contains(domain);
        let moves_break_glass = self.break_glass_user_id != before.break_glass_user_id;
        self.allowed_domains.iter().any(is_new)
            || !before.password_sign_in && (self.password_sign_in || moves_break_glass)
    }

    /// Whether passwords are off, and this user is the way in when the providers fail.
    pub(crate) fn rely_on(&self, user_id: Uuid) -> bool {
        !self.password_sign_in && self.break_glass_user_id == Some(user_id)
    }
}

impl Transaction {
    async fn signin_settings(&mut self) -> Result<StoredSignInSettings> {
        let query = sqlx::query_as("SELECT * FROM signin_settings");
        Ok(query.fetch_one(self.sql()).await?)
    }
}

impl Store {
    pub async fn signin_settings(&self) -> Result<SignInSettings> {
        Ok(self.stored_signin_settings().await?.settings)
    }

    pub async fn stored_signin_settings(&self) -> Result<StoredSignInSettings> {
        self.read().await?.signin_settings().await
    }
}

impl Change {
    pub async fn signin_settings(&mut self) -> Result<SignInSettings> {
        Ok(self.transaction.signin_settings().await?.settings)
    }

    /// The manifest that owns them, if one does.
    pub async fn signin_settings_owner(&mut self) -> Result<Option<String>> {
        Ok(self.transaction.signin_settings().await?.managed_by)
    }

    /// For an owner that is going away: the settings stay, and the API is free to change them.
    pub async fn release_signin_settings(&mut self) -> Result<()> {
        let before = self.transaction.signin_settings().await?;
        if before.managed_by.is_none() {
            return Ok(());
        }
        self.claim(&before)?;
        self.save_signin_settings(&before, before.settings.clone(), None)
            .await
    }

    pub async fn update_signin_settings(
        &mut self,
        mut wanted: SignInSettings,
    ) -> Result<SignInSettings> {
        domains::tidy(&mut wanted.allowed_domains)?;
        let stored = self.transaction.signin_settings().await?;
        let (before, owner) = (&stored.settings, self.claim(&stored)?);
        if wanted == *before && owner == stored.managed_by {
            return Ok(wanted);
        }
        if wanted.is_wider_than(before) {
            self.require_scopes([Scopes::WRITE_ALL], "let more people sign in")?;
        }
        if !wanted.password_sign_in || wanted.break_glass_user_id != before.break_glass_user_id {
            self.check_break_glass_user(&wanted).await?;
        }
        let (any_enabled, dependent): (bool, Option<String>) = sqlx::query_as(
            "SELECT coalesce(bool_or(enabled), false),
                 min(key) FILTER (WHERE spec -> 'allowedDomains' = '[]')
             FROM sso_providers",
        )
        .fetch_one(self.sql())
        .await?;
        if before.password_sign_in && !wanted.password_sign_in && !any_enabled {
            let message = "cannot be switched off before an identity provider is enabled";
            return Err(StoreError::invalid("passwordSignIn", message));
        }
        if let Some(key) = dependent.filter(|_| wanted.allowed_domains.is_empty()) {
            let message = format!("must not be empty, as the provider {key} names no domains");
            return Err(StoreError::invalid(domains::FIELD, message));
        }
        self.save_signin_settings(&stored, wanted.clone(), owner)
            .await?;
        Ok(wanted)
    }

    async fn save_signin_settings(
        &mut self,
        before: &StoredSignInSettings,
        settings: SignInSettings,
        managed_by: Option<String>,
    ) -> Result<()> {
        sqlx::query(
            "UPDATE signin_settings
             SET allowed_domains = $1, password_sign_in = $2, break_glass_user_id = $3,
                 managed_by = $4",
        )
        .bind(&settings.allowed_domains)
        .bind(settings.password_sign_in)
        .bind(settings.break_glass_user_id)
        .bind(&managed_by)
        .execute(self.sql())
        .await?;
        let after = StoredSignInSettings {
            settings,
            managed_by,
        };
        let event = Event::new(EventType::SignInSettingsChanged, TARGET);
        self.audit(event.before(before).after(&after)).await
    }

    async fn check_break_glass_user(&mut self, wanted: &SignInSettings) -> Result<()> {
        let refuse = |message| Err(StoreError::invalid("breakGlassUserId", message));
        let Some(id) = wanted.break_glass_user_id else {
            if wanted.password_sign_in {
                return Ok(());
            }
            return refuse("is required while password sign-in is off");
        };
        let is_fit = sqlx::query_scalar::<_, bool>(
            "SELECT EXISTS (
                 SELECT FROM users
                 WHERE id = $1 AND role = $2 AND NOT disabled AND password_hash IS NOT NULL
             )",
        );
        let is_fit = is_fit.bind(id).bind(Role::Security);
        if is_fit.fetch_one(self.sql()).await? {
            return Ok(());
        }
        refuse("must be an active Security user who has a password")
    }

    /// Whether a Security user, other than `except`, can sign in as things now stand.
    pub(crate) async fn can_admin_sign_in(&mut self, except: Option<Uuid>) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT EXISTS (
                 SELECT FROM users
                 WHERE role = $1 AND NOT disabled AND id IS DISTINCT FROM $2 AND (
                     password_hash IS NOT NULL AND may_use_password(id)
                     OR id IN (
                         SELECT user_id FROM sso_identities
                         JOIN sso_providers provider ON provider.id = provider_id AND enabled
                     )
                 )
             )",
        );
        let query = query.bind(Role::Security).bind(except);
        Ok(query.fetch_one(self.sql()).await?)
    }

    /// Refuses to remove or disable the last enabled provider while passwords are off.
    ///
    /// Manifests may: they replace a provider by removing the old one first, and a refused removal
    /// would hold up all the others.
    pub(super) async fn require_other_way_in(&mut self, provider_id: Uuid) -> Result<()> {
        let is_last = sqlx::query_scalar::<_, bool>(
            "SELECT NOT password_sign_in AND ARRAY(SELECT id FROM sso_providers WHERE enabled) = ARRAY[$1]
             FROM signin_settings",
        );
        let is_last = is_last.bind(provider_id).fetch_one(self.sql()).await?;
        if !is_last || self.actor().manifest_name().is_some() {
            return Ok(());
        }
        let message = "passwords are off and this is the last enabled provider, so only the \
                       break-glass user could sign in; switch passwords on or enable another first";
        Err(StoreError::Conflict(message.to_owned()))
    }

    /// Call this after the write. If it fails, the change must be dropped.
    pub(super) async fn require_admin_sign_in(&mut self) -> Result<()> {
        if self.can_admin_sign_in(None).await? {
            return Ok(());
        }
        let message = "no Security user could sign in any more; give one a password first";
        Err(StoreError::Conflict(message.to_owned()))
    }
}
