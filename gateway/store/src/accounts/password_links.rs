//! Single-use links with which a person chooses a password: invitations and resets.

use std::net::IpAddr;

use chrono::{DateTime, SubsecRound, Utc};
use gateway_model::Span;
use serde::Serialize;
use serde_json::json;
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use super::email;
use crate::{Change, EventType, Result, Role, Store, StoreError, Transaction, User, UserUpdate};

/// Limits the reset mail that strangers can trigger for one person. It locks nobody out, since a
/// user at the limit already has this many working links.
const MAX_OPEN_RESETS: i64 = 3;

/// The SHA-256 of a link's random token.
pub type LinkHash = [u8; 32];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum LinkPurpose {
    Invitation,
    Reset,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct PasswordLink {
    #[serde(skip)]
    pub user_id: Uuid,
    /// Whose password it sets.
    pub email: String,
    pub purpose: LinkPurpose,
    pub expires_at: DateTime<Utc>,
    /// An invitation made while password sign-in is off. It is accepted by signing in through an
    /// identity provider, so its link is the sign-in page.
    #[sqlx(default)]
    pub passwordless: bool,
}

/// A link to store. Its purpose, and so its lifetime, follows from the state of its user.
#[derive(Clone, Copy)]
pub struct NewLink {
    pub hash: LinkHash,
    pub invitation_lifetime: Span,
    pub reset_lifetime: Span,
}

impl Transaction {
    async fn password_link(&mut self, hash: &LinkHash) -> Result<Option<PasswordLink>> {
        let query = sqlx::query_as(
            "SELECT user_id, email, purpose, expires_at
             FROM password_links JOIN users ON id = user_id
             WHERE sha256 = $1 AND expires_at > now() AND NOT disabled AND may_use_password(id)",
        );
        Ok(query.bind(hash).fetch_optional(self.sql()).await?)
    }
}

impl Store {
    /// The link, if it can still be used.
    pub async fn password_link(&self, hash: &LinkHash) -> Result<Option<PasswordLink>> {
        self.read().await?.password_link(hash).await
    }

    /// Forgets a link that reached nobody.
    pub async fn discard_password_link(&self, hash: &LinkHash) -> Result<()> {
        let mut transaction = self.write().await?;
        sqlx::query("DELETE FROM password_links WHERE sha256 = $1")
            .bind(hash)
            .execute(transaction.sql())
            .await?;
        transaction.commit().await
    }
}

impl Change {
    /// Adds a user who can sign in once they have used the link.
    pub async fn invite_user(
        &mut self,
        email: &str,
        role: Role,
        new: NewLink,
    ) -> Result<(User, PasswordLink)> {
        let email = email::parse_entered(email)?;
        let user = self.insert_user(&email, role, None, true).await?;
        let link = self.issue_password_link(user.id, new).await?;
        Ok((user, link))
    }

    /// Issues a link at an administrator's request, and invalidates the user's earlier ones.
    pub async fn issue_password_link(&mut self, id: Uuid, new: NewLink) -> Result<PasswordLink> {
        let user = self.transaction.user(id).await?;
        if user.disabled {
            let message = format!("{} is disabled; enable the user first", user.email);
            return Err(StoreError::Conflict(message));
        }
        let settings = self.signin_settings().await?;
        let passwordless = !settings.password_sign_in && !settings.rely_on(id);
        if passwordless && !user.invited {
            let message = "password sign-in is off, so there is no password to reset";
            return Err(StoreError::Conflict(message.to_owned()));
        }
        self.end_password_links(id).await?;
        let link = PasswordLink {
            passwordless,
            ..self.insert_link(&user, new).await?
        };
        let kind = match link.purpose {
            LinkPurpose::Invitation => EventType::UserInvited,
            LinkPurpose::Reset => EventType::PasswordResetRequested,
        };
        self.audit(user.event(kind).after(&link)).await?;
        Ok(link)
    }

    /// Issues a reset link. Anybody can ask for one, so earlier links stay valid. `None` if the
    /// user is disabled, has no password to reset or has too many open links.
    pub async fn request_password_reset(
        &mut self,
        id: Uuid,
        client: IpAddr,
        new: NewLink,
    ) -> Result<Option<PasswordLink>> {
        let user: Option<User> = sqlx::query_as(
            "SELECT * FROM users
             WHERE id = $1 AND NOT disabled AND password_hash IS NOT NULL
                 AND (SELECT password_sign_in FROM signin_settings) AND $2 >
                 (SELECT count(*) FROM password_links WHERE user_id = $1 AND expires_at > now())",
        )
        .bind(id)
        .bind(MAX_OPEN_RESETS)
        .fetch_optional(self.sql())
        .await?;
        let Some(user) = user else {
            return Ok(None);
        };
        let link = self.insert_link(&user, new).await?;
        let mut details = serde_json::to_value(&link)?;
        details["requestedFrom"] = json!(client);
        let event = user.event(EventType::PasswordResetRequested);
        self.audit(event.after(&details)).await?;
        Ok(Some(link))
    }

    /// Sets the password, which ends all the user's links and tokens. `None` if the link can't be
    /// used.
    pub async fn use_password_link(
        &mut self,
        hash: &LinkHash,
        password_hash: String,
    ) -> Result<Option<User>> {
        let Some(link) = self.transaction.password_link(hash).await? else {
            return Ok(None);
        };
        let kind = match link.purpose {
            LinkPurpose::Invitation => EventType::InvitationAccepted,
            LinkPurpose::Reset => EventType::PasswordReset,
        };
        let update = UserUpdate {
            password_hash: Some(password_hash),
            ..UserUpdate::default()
        };
        let user = self.update_user_as(kind, link.user_id, update).await?;
        Ok(Some(user))
    }

    pub(crate) async fn end_password_links(&mut self, user_id: Uuid) -> Result<()> {
        sqlx::query("DELETE FROM password_links WHERE user_id = $1")
            .bind(user_id)
            .execute(self.sql())
            .await?;
        Ok(())
    }

    async fn insert_link(&mut self, user: &User, new: NewLink) -> Result<PasswordLink> {
        let (purpose, lifetime) = if user.invited {
            (LinkPurpose::Invitation, new.invitation_lifetime)
        } else {
            (LinkPurpose::Reset, new.reset_lifetime)
        };
        let expires_at = lifetime.after(Utc::now().trunc_subsecs(0));
        sqlx::query(
            "WITH expired AS (DELETE FROM password_links WHERE expires_at < now())
             INSERT INTO password_links (sha256, user_id, purpose, expires_at)
             VALUES ($1, $2, $3, $4)",
        )
        .bind(new.hash)
        .bind(user.id)
        .bind(purpose)
        .bind(expires_at)
        .execute(self.sql())
        .await?;
        Ok(PasswordLink {
            user_id: user.id,
            email: user.email.clone(),
            purpose,
            expires_at,
            passwordless: false,
        })
    }
}
