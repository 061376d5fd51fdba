use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Ecosystem, Invalid, Secret, nullable, secret};

/// The key of the remote that every ecosystem starts with.
pub const DEFAULT_REPOSITORY: &str = "default";

/// A stored repository.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    pub id: Uuid,
    #[serde(flatten)]
    pub spec: RepositorySpec,
    /// Whether `auth` is set. It is never returned itself.
    pub has_auth: bool,
    /// The manifest that owns it, if one does.
    pub managed_by: Option<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// An address that clients use: one upstream registry, or a search through several.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RepositorySpec {
    /// The last part of its address, unique within the ecosystem.
    pub key: String,
    pub ecosystem: Ecosystem,
    #[serde(rename = "type")]
    pub kind: RepositoryKind,
    /// Remote: the address that a client would be given for that upstream.
    #[serde(default)]
    pub url: Option<String>,
    #[serde(default, deserialize_with = "nullable::or_default")]
    pub visibility: Visibility,
    /// Remote: credentials for the upstream. Write-only.
    // Plain `skip_serializing` would drop it from the API reference too.
    #[serde(
        default,
        skip_serializing_if = "secret::is_withheld",
        serialize_with = "secret::withhold"
    )]
    #[schema(write_only)]
    pub auth: Option<UpstreamAuth>,
    /// Virtual: keys of the repositories to search, in order.
    #[serde(default, deserialize_with = "nullable::or_default")]
    pub members: Vec<String>,
    #[serde(default, deserialize_with = "nullable::or_default")]
    pub blocked_versions: BlockedVersions,
    /// When false, it is reachable only as a member of a virtual repository.
    #[serde(default = "nullable::yes")]
    pub direct_access: bool,
    /// Go and Composer remotes: when false, a version's age counts from when the gateway first saw
    /// it even in a package that is new to the gateway.
    #[serde(default = "nullable::yes")]
    pub trust_author_dates: bool,
    #[serde(default = "nullable::yes")]
    pub enabled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum RepositoryKind {
    Remote,
    Virtual,
}

/// Who can publish to a remote: anybody, or only we.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Visibility {
    #[default]
    Public,
    Internal,
}

/// How package metadata shows a version that would be blocked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BlockedVersions {
    /// Ranges avoid it, while a pin still reaches the refusal and its reason.
    #[default]
    Steer,
    /// It is left out.
    Hide,
    /// It is listed like any other.
    List,
}

/// `{token}` or `{username, password}`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, ToSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "auth must be {token} or {username, password}"
)]
pub enum UpstreamAuth {
    Token { token: Secret },
    Basic { username: String, password: Secret },
}

impl RepositorySpec {
    /// An enabled public remote without credentials.
    pub fn remote(ecosystem: Ecosystem, key: impl Into<String>, url: Option<String>) -> Self {
        Self {
            key: key.into(),
            ecosystem,
            kind: RepositoryKind::Remote,
            url,
            visibility: Visibility::default(),
            auth: None,
            members: Vec::new(),
            blocked_versions: BlockedVersions::default(),
            direct_access: true,
            trust_author_dates: true,
            enabled: true,
        }
    }

    /// Checks all that does not depend on other repositories.
    pub fn validate(&self) -> Result<(), Invalid> {
        check_key("key", &self.key)?;
        match self.kind {
            RepositoryKind::Remote => self.validate_remote(),
            RepositoryKind::Virtual => self.validate_virtual(),
        }
    }

    /// The upstream's address, if it has one.
    pub fn address(&self) -> Result<Option<Url>, Invalid> {
        self.url.as_deref().map(Self::parse_address).transpose()
    }

    /// Reads an upstream's address. Cargo's `sparse+` prefix may be there or not.
    pub fn parse_address(text: &str) -> Result<Url, Invalid> {
        let invalid = |message: &str| Invalid::new("url", message);
        Invalid::check_label("url", text, 2000)?;
        let text = text.trim();
        let url = Url::parse(text.strip_prefix("sparse+").unwrap_or(text))
            .map_err(|error| invalid(&format!("is not an address: {error}")))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(invalid("must start with https:// or http://"));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(invalid("must not hold credentials; give them in auth"));
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(invalid("must not have a query or a fragment"));
        }
        Ok(url)
    }

    fn validate_remote(&self) -> Result<(), Invalid> {
        if !self.members.is_empty() {
            return Err(Invalid::new(
                "members",
                "only a virtual repository has members",
            ));
        }
        // A built-in remote exists even where nothing told us its address.
        if self.address()?.is_none() && self.key != DEFAULT_REPOSITORY {
            return Err(Invalid::new("url", "a remote repository needs one"));
        }
        match &self.auth {
            None => Ok(()),
            Some(UpstreamAuth::Token { token }) => {
                Invalid::check_label("auth.token", token.expose(), 8000)
            }
            Some(UpstreamAuth::Basic { username, password }) => {
                Invalid::check_label("auth.username", username, 1000)?;
                if username.contains(':') {
                    return Err(Invalid::new("auth.username", "must not contain a colon"));
                }
                Invalid::check_prose("auth.password", password.expose(), 8000)
            }
        }
    }

    fn validate_virtual(&self) -> Result<(), Invalid> {
        for (field, is_set) in [("url", self.url.is_some()), ("auth", self.auth.is_some())] {
            if is_set {
                return Err(Invalid::new(field, "only a remote repository has one"));
            }
        }
        if self.members.is_empty() {
            return Err(Invalid::new(
                "members",
                "a virtual repository needs at least one",
            ));
        }
        Invalid::check_count("members", self.members.len(), 64)?;
        for (i, member) in self.members.iter().enumerate() {
            let field = format!("members[{i}]");
            check_key(&field, member)?;
            if self.members[..i].contains(member) {
                return Err(Invalid::new(field, format!("{member} is listed twice")));
            }
        }
        Ok(())
    }
}

fn check_key(field: &str, key: &str) -> Result<(), Invalid> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let valid = key.len() <= 128
        && key.starts_with(plain)
        && key
            .chars()
            .all(|c| plain(c) || matches!(c, '-' | '_' | '.'));
    if valid {
        return Ok(());
    }
    Err(Invalid::new(
        field,
        "must be 1 to 128 lower-case letters, digits, '-', '_' or '.', starting with a letter or digit",
    ))
}
