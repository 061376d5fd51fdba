use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Ecosystem, Invalid, NamePattern, Secret, nullable, secret};

/// The key of the remote that every ecosystem starts with.
pub const DEFAULT_REPOSITORY: &str = "default";

const MAX_NAMES: usize = 1000;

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
// It is stored as this JSON, and an earlier release refuses fields that it does not know. So a new
// field must be left out while it is unset.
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
    /// Remote: name patterns, such as `@acme/*`. It is asked for no other name. Left out: any name.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schema(max_items = 1000)]
    pub names: Vec<String>,
    /// Remote: whether its links and redirects may lead to private addresses other than its own.
    /// Left out: true for an internal remote, and false for a public one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allow_private_addresses: Option<bool>,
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
            names: Vec::new(),
            allow_private_addresses: None,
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

    /// The patterns of the names that this remote may be asked for. With none, it may be asked for
    /// any name.
    pub fn name_patterns(&self) -> Result<Vec<NamePattern>, Invalid> {
        let parse = |(i, text): (usize, &String)| {
            NamePattern::parse(self.ecosystem, text)
                .map_err(|error| Invalid::new(format!("names[{i}]"), error))
        };
        self.names.iter().enumerate().map(parse).collect()
    }

    /// Whether this remote's links and redirects may lead to private addresses on other origins.
    pub fn allows_private_addresses(&self) -> bool {
        self.allow_private_addresses
            .unwrap_or(self.visibility == Visibility::Internal)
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
        Invalid::check_count("names", self.names.len(), MAX_NAMES)?;
        self.name_patterns()?;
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
        for (field, is_set) in [
            ("url", self.url.is_some()),
            ("auth", self.auth.is_some()),
            ("names", !self.names.is_empty()),
            (
                "allowPrivateAddresses",
                self.allow_private_addresses.is_some(),
            ),
        ] {
            if is_set {
                return Err(Invalid::new(
                    field,
                    "only a remote repository has this field",
                ));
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

#[cfg(test)]
mod tests {
    use super::*;

    fn remote() -> RepositorySpec {
        let url = "https://registry.example/".to_owned();
        RepositorySpec::remote(Ecosystem::Npm, "vendor", Some(url))
    }

    #[test]
    fn private_addresses_follow_the_visibility_unless_the_remote_says() {
        for (visibility, allow_private_addresses, is_allowed) in [
            (Visibility::Public, None, false),
            (Visibility::Public, Some(true), true),
            (Visibility::Internal, None, true),
            (Visibility::Internal, Some(false), false),
        ] {
            let spec = RepositorySpec {
                visibility,
                allow_private_addresses,
                ..remote()
            };
            assert_eq!(spec.allows_private_addresses(), is_allowed, "{spec:?}");
        }
    }

    #[test]
    fn names_are_a_bounded_list_of_patterns() {
        let refused_field = |names: &[&str]| {
            let names = names.iter().map(ToString::to_string).collect();
            let spec = RepositorySpec { names, ..remote() };
            spec.validate().err().map(|invalid| invalid.field)
        };
        assert_eq!(refused_field(&["@acme/*"; MAX_NAMES]), None);
        assert_eq!(refused_field(&["@acme/*"; MAX_NAMES + 1]).unwrap(), "names");
        assert_eq!(refused_field(&["@acme/*", "a b"]).unwrap(), "names[1]");
    }

    #[test]
    fn a_virtual_repository_has_neither_names_nor_an_address_rule() {
        let mut spec = RepositorySpec {
            kind: RepositoryKind::Virtual,
            url: None,
            members: vec!["default".into()],
            names: vec!["@acme/*".into()],
            allow_private_addresses: Some(false),
            ..remote()
        };
        assert_eq!(spec.validate().unwrap_err().field, "names");
        spec.names.clear();
        assert_eq!(spec.validate().unwrap_err().field, "allowPrivateAddresses");
    }
}
