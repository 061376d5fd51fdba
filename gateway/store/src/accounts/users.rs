use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;
use uuid::Uuid;

use super::email;
use crate::{
    Change, Event, EventType, Page, PageRequest, Result, Store, StoreError, Stored, Topic,
    Transaction, page::Listing,
};

const ROWS: &str = "
    SELECT *, may_use_password(id), email AS label,
        EXISTS (SELECT FROM scim_users WHERE user_id = id) AS provisioned,
        invited AND NOT disabled AND may_use_password(id)
            AND NOT EXISTS (SELECT FROM scim_users WHERE user_id = id)
            AND NOT EXISTS (SELECT FROM password_links WHERE user_id = id AND expires_at > now())
            AS invitation_expired,
        jsonb_build_object('email', email, 'role', role, 'disabled', disabled, 'invited', invited) AS spec
    FROM users";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum Role {
    /// Administers everything.
    Security,
    /// Reads everything that is not secret.
    Auditor,
    /// Downloads and checks packages.
    Developer,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct User {
    pub id: Uuid,
    pub email: String,
    pub role: Role,
    pub disabled: bool,
    /// Has been invited or provisioned, and has neither chosen a password nor signed in through a
    /// provider.
    pub invited: bool,
    /// Has been invited, and has no link that still works. Left out when false.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[sqlx(default)]
    pub invitation_expired: bool,
    /// An identity provider manages the user through SCIM. Left out when false.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[sqlx(default)]
    pub provisioned: bool,
    /// Goes into each of the user's tokens. Raising it ends all that were issued before.
    #[serde(skip)]
    pub token_epoch: i32,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

pub struct NewUser {
    pub email: String,
    pub role: Role,
    pub password_hash: String,
}

/// What is `None` stays as it is.
#[derive(Default)]
pub struct UserUpdate {
    pub role: Option<Role>,
    pub disabled: Option<bool>,
    pub password_hash: Option<String>,
}

/// What a sign-in is checked against.
#[derive(FromRow)]
pub struct Credentials {
    #[sqlx(flatten)]
    pub user: User,
    /// `None` for someone who has no password.
    pub password_hash: Option<String>,
    /// False while password sign-in is off, except for the break-glass user.
    pub may_use_password: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct UpdatedUser<'a> {
    #[serde(flatten)]
    user: &'a User,
    password_changed: bool,
}

impl User {
    fn administers(&self) -> bool {
        self.role == Role::Security && !self.disabled && !self.invited
    }

    pub(crate) fn event(&self, kind: EventType) -> Event {
        Event::new(kind, &self.email).id(self.id)
    }

    /// The form in which an address is stored and compared.
    pub fn normalize_email(text: &str) -> Result<String> {
        email::normalize(text)
    }
}

impl Transaction {
    pub(crate) async fn user(&mut self, id: Uuid) -> Result<User> {
        self.stored_user(id).await?.require()
    }

    async fn stored_user(&mut self, id: Uuid) -> Result<Stored<User>> {
        sqlx::query_as(AssertSqlSafe(format!("{ROWS} WHERE id = $1")))
            .bind(id)
            .fetch_optional(self.sql())
            .await?
            .ok_or_else(|| StoreError::not_found("user", id))
    }

    async fn has_users(&mut self) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT EXISTS (SELECT FROM users)");
        Ok(query.fetch_one(self.sql()).await?)
    }
}

impl Store {
    pub async fn user(&self, id: Uuid) -> Result<Stored<User>> {
        self.read().await?.stored_user(id).await
    }

    pub async fn users(&self, request: &PageRequest) -> Result<Page<Stored<User>>> {
        let listing = Listing {
            rows: ROWS,
            searched: "email",
            order: "email",
        };
        self.read().await?.page(&listing, request).await
    }

    pub async fn has_users(&self) -> Result<bool> {
        self.read().await?.has_users().await
    }

    /// Finds a user, disabled or not, by an address in any letter case. One whose role this release
    /// does not know is not found.
    pub async fn credentials(&self, email: &str) -> Result<Option<Credentials>> {
        let Ok(email) = User::normalize_email(email) else {
            return Ok(None);
        };
        let query = sqlx::query_as(AssertSqlSafe(format!("{ROWS} WHERE email = $1"))).bind(email);
        let found = query.fetch_optional(self.read().await?.sql()).await?;
        Ok(found.and_then(Stored::readable))
    }
}

impl Change {
    /// Whether the user's tokens of this epoch still stand.
    pub async fn is_current(&mut self, user: &User) -> Result<bool> {
        let query =
            "SELECT EXISTS (SELECT FROM users WHERE id = $1 AND token_epoch = $2 AND NOT disabled)";
        let query = sqlx::query_scalar(query)
            .bind(user.id)
            .bind(user.token_epoch);
        Ok(query.fetch_one(self.sql()).await?)
    }

    pub async fn create_user(&mut self, new: NewUser) -> Result<User> {
        let hash = Some(new.password_hash);
        let email = email::parse_entered(&new.email)?;
        self.insert_user(&email, new.role, hash, false).await
    }

    pub(crate) async fn insert_user(
        &mut self,
        email: &str,
        role: Role,
        password_hash: Option<String>,
        invited: bool,
    ) -> Result<User> {
        let email = User::normalize_email(email)?;
        let user: User = sqlx::query_as(
            "INSERT INTO users (id, email, role, password_hash, invited)
             VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (email) DO NOTHING RETURNING *",
        )
        .bind(Uuid::now_v7())
        .bind(&email)
        .bind(role)
        .bind(password_hash)
        .bind(invited)
        .fetch_optional(self.sql())
        .await?
        .ok_or_else(|| StoreError::Conflict(format!("the user {email} already exists")))?;
        self.audit(user.event(EventType::UserCreated).after(&user))
            .await?;
        self.join_awaiting_teams(&user).await?;
        self.bump(Topic::REVOCATIONS);
        Ok(user)
    }

    /// Creates a Security user unless there is any user already.
    pub async fn create_first_admin(
        &mut self,
        email: &str,
        password_hash: String,
    ) -> Result<Option<User>> {
        if self.transaction.has_users().await? {
            return Ok(None);
        }
        let admin = NewUser {
            email: email.to_owned(),
            role: Role::Security,
            password_hash,
        };
        self.create_user(admin).await.map(Some)
    }

    /// Disabling a user or setting their password ends all their tokens and links.
    pub async fn update_user(&mut self, id: Uuid, update: UserUpdate) -> Result<User> {
        self.update_user_as(EventType::UserUpdated, id, update)
            .await
    }

    /// Makes a user an active Security user with this password, whatever they were. While
    /// password sign-in is off, they also become the break-glass user.
    pub async fn restore_admin(&mut self, id: Uuid, password_hash: String) -> Result<User> {
        let update = UserUpdate {
            role: Some(Role::Security),
            disabled: Some(false),
            password_hash: Some(password_hash),
        };
        let kind = EventType::AdminAccessRestored;
        let user = self.update_user_as(kind, id, update).await?;
        let mut settings = self.signin_settings().await?;
        if !settings.password_sign_in {
            settings.break_glass_user_id = Some(id);
            self.update_signin_settings(settings).await?;
        }
        Ok(user)
    }

    pub(crate) async fn update_user_as(
        &mut self,
        kind: EventType,
        id: Uuid,
        update: UserUpdate,
    ) -> Result<User> {
        let before = self.transaction.user(id).await?;
        let wanted = User {
            role: update.role.unwrap_or(before.role),
            disabled: update.disabled.unwrap_or(before.disabled),
            ..before.clone()
        };
        let password_changed = update.password_hash.is_some();
        if wanted == before && !password_changed {
            return Ok(before);
        }
        if !wanted.administers() {
            self.require_another_administrator(&before).await?;
        }
        let ends_tokens = password_changed || wanted.disabled;
        if ends_tokens {
            self.end_password_links(id).await?;
        }
        if wanted.disabled != before.disabled {
            self.note_deactivated_by_scim(id, false).await?;
        }
        sqlx::query(
            "UPDATE users
             SET role = $2, disabled = $3, password_hash = coalesce($4, password_hash),
                 invited = invited AND $4 IS NULL, token_epoch = token_epoch + $5,
                 updated_at = now()
             WHERE id = $1",
        )
        .bind(id)
        .bind(wanted.role)
        .bind(wanted.disabled)
        .bind(update.password_hash)
        .bind(i32::from(ends_tokens))
        .execute(self.sql())
        .await?;
        let user = self.transaction.user(id).await?;
        let after = UpdatedUser {
            user: &user,
            password_changed,
        };
        let event = user.event(kind);
        self.audit(event.before(&before).after(&after)).await?;
        self.bump(Topic::REVOCATIONS);
        Ok(user)
    }

    /// Ends the user's tokens and links, which carry the old address or were sent to it. No
    /// provider has verified the new one, so no other can claim the account by it until one has.
    pub(crate) async fn change_address(&mut self, before: &User, email: &str) -> Result<()> {
        self.end_password_links(before.id).await?;
        sqlx::query(
            "WITH unverified AS (UPDATE sso_identities SET email_verified = false WHERE user_id = $1)
             UPDATE users SET email = $2, token_epoch = token_epoch + 1, updated_at = now()
             WHERE id = $1",
        )
        .bind(before.id)
        .bind(email)
        .execute(self.sql())
        .await?;
        let user = self.transaction.user(before.id).await?;
        let event = user.event(EventType::UserUpdated);
        self.audit(event.before(before).after(&user)).await?;
        self.bump(Topic::REVOCATIONS);
        self.join_awaiting_teams(&user).await
    }

    pub async fn delete_user(&mut self, id: Uuid) -> Result<()> {
        let user = match self.transaction.stored_user(id).await? {
            Stored::Readable(user) => user,
            Stored::Unreadable(row) => {
                self.leave_teams(id).await?;
                self.revoke(id, None).await?;
                return (self.delete_unreadable("users", EventType::UserDeleted, &row)).await;
            }
        };
        self.require_another_administrator(&user).await?;
        self.leave_teams(id).await?;
        sqlx::query("DELETE FROM users WHERE id = $1")
            .bind(id)
            .execute(self.sql())
            .await?;
        self.revoke(id, None).await?;
        self.audit(user.event(EventType::UserDeleted).before(&user))
            .await
    }

    async fn require_another_administrator(&mut self, leaving: &User) -> Result<()> {
        if !leaving.administers() {
            return Ok(());
        }
        if self.signin_settings().await?.rely_on(leaving.id) {
            return Err(StoreError::Conflict(format!(
                "{} is the break-glass user; name another in the sign-in settings first",
                leaving.email
            )));
        }
        let another = self.can_admin_sign_in(Some(leaving.id)).await?;
        another.then_some(()).ok_or_else(|| {
            StoreError::Conflict(format!(
                "{} is the last active Security user; give that role to someone else first",
                leaving.email
            ))
        })
    }
}
