mod credentials;
#[cfg(test)]
mod tests;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use url::{ParseError, Url};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::credentials::{HostCredentials, TokenFile, UpstreamAuth};
use crate::{Ecosystem, Invalid, MAX_TEAM_IDS, NamePattern, Profile, nullable, secret};

/// The key of the remote that every ecosystem starts with.
pub const DEFAULT_REPOSITORY: &str = "default";

const MAX_NAMES: usize = 1000;
const MAX_HOSTS: usize = 16;
const MAX_ALIASES: usize = 16;

/// A stored repository.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    pub id: Uuid,
    #[serde(flatten)]
    pub spec: RepositorySpec,
    /// Whether `auth` is set. It is never returned itself.
    pub has_auth: bool,
    /// What is unsafe about it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub warnings: Vec<String>,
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
#[expect(
    clippy::struct_excessive_bools,
    reason = "they are independent settings"
)]
pub struct RepositorySpec {
    /// The last part of its address, unique within the ecosystem.
    pub key: String,
    pub ecosystem: Ecosystem,
    #[serde(rename = "type")]
    pub kind: RepositoryKind,
    /// Remote: the address that a client would be given for that upstream.
    #[serde(default)]
    pub url: Option<String>,
    /// Remote: other base addresses that the agent treats as this remote. The gateway never
    /// connects to them.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schema(max_items = 16)]
    pub aliases: Vec<String>,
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
    /// Remote: in place of `auth`, for a token that expires.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token_file: Option<TokenFile>,
    /// Remote: credentials for other hosts that its links and redirects lead to.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schema(max_items = 16)]
    pub host_credentials: Vec<HostCredentials>,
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
    /// Only callers in one of these teams may read it. Left out: everyone.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schema(max_items = 1000)]
    pub team_ids: Vec<Uuid>,
    #[serde(default, deserialize_with = "nullable::or_default")]
    pub blocked_versions: BlockedVersions,
    /// When false, it is reachable only as a member of a virtual repository.
    #[serde(default = "nullable::yes")]
    pub direct_access: bool,
    /// When true, the agent uses it for this ecosystem in place of `default`.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub agent_default: bool,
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

impl RepositorySpec {
    /// An enabled public remote without credentials.
    pub fn remote(ecosystem: Ecosystem, key: impl Into<String>, url: Option<String>) -> Self {
        Self {
            key: key.into(),
            ecosystem,
            kind: RepositoryKind::Remote,
            url,
            aliases: Vec::new(),
            visibility: Visibility::default(),
            auth: None,
            token_file: None,
            host_credentials: Vec::new(),
            names: Vec::new(),
            allow_private_addresses: None,
            members: Vec::new(),
            team_ids: Vec::new(),
            blocked_versions: BlockedVersions::default(),
            direct_access: true,
            agent_default: false,
            trust_author_dates: true,
            enabled: true,
        }
    }

    /// Checks all that does not depend on other repositories.
    pub fn validate(&self) -> Result<(), Invalid> {
        check_key("key", &self.key)?;
        Invalid::check_count("teamIds", self.team_ids.len(), MAX_TEAM_IDS)?;
        if self.agent_default && !self.direct_access {
            let why = "needs directAccess, as the agent asks this repository itself";
            return Err(Invalid::new("agentDefault", why));
        }
        match self.kind {
            RepositoryKind::Remote => self.validate_remote(),
            RepositoryKind::Virtual => self.validate_virtual(),
        }
    }

    /// Refuses a remote that [lacks required names](Self::warnings). One that lacked them `before`
    /// can still be edited, unless the edit lets it serve more.
    pub fn require_names(&self, before: Option<&Self>) -> Result<(), Invalid> {
        let is_no_wider = |before: &Self| {
            before.why_names_are_needed().is_some()
                && (before.visibility, &before.url) == (self.visibility, &self.url)
                && (before.enabled || !self.enabled)
        };
        match self.why_names_are_needed() {
            Some(why) if !before.is_some_and(is_no_wider) => Err(Invalid::new("names", why)),
            _ => Ok(()),
        }
    }

    /// What is unsafe about a stored repository, in whole sentences.
    pub fn warnings(&self) -> Vec<String> {
        self.why_names_are_needed().into_iter().collect()
    }

    /// The upstream's address, if it has one.
    pub fn address(&self) -> Result<Option<Url>, Invalid> {
        self.url.as_deref().map(Self::parse_address).transpose()
    }

    pub fn alias_addresses(&self) -> Result<Vec<Url>, Invalid> {
        let parse = |(i, text): (usize, &String)| {
            Self::parse_address(text)
                .map_err(|error| Invalid::new(format!("aliases[{i}]"), error.message))
        };
        self.aliases.iter().enumerate().map(parse).collect()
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
        let url = match Url::parse(text.strip_prefix("sparse+").unwrap_or(text)) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            Ok(_) | Err(ParseError::RelativeUrlWithoutBase) => {
                return Err(invalid("must start with https:// or http://"));
            }
            Err(ParseError::InvalidPort) => return Err(invalid("must have a port up to 65535")),
            Err(_) => return Err(invalid("must have a host name, such as registry.example")),
        };
        if !url.username().is_empty() || url.password().is_some() {
            return Err(invalid("must not hold credentials; give them in auth"));
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(invalid("must not have a query or a fragment"));
        }
        Ok(url)
    }

    /// Where all accounts share a host, a stranger can publish under any name that `names` admits.
    fn why_names_are_needed(&self) -> Option<String> {
        let profile = Profile::needing_names(&self.address().ok()??)?;
        let is_npm = self.ecosystem == Ecosystem::Npm;
        let admits_any_owner = |pattern: &String| {
            let scope = pattern.split('/').next().unwrap_or_default();
            (is_npm && scope.contains('*')) || !pattern.contains(char::is_alphanumeric)
        };
        let example = if is_npm { ", such as @acme/*" } else { "" };
        (self.names.is_empty() || self.names.iter().any(admits_any_owner)).then(|| {
            format!(
                "{} serves every account's packages at this address, so a stranger's package could \
                 take the place of a public one. Limit this remote's names to your own{example}.",
                profile.label
            )
        })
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
        Invalid::check_count("aliases", self.aliases.len(), MAX_ALIASES)?;
        self.alias_addresses()?;
        let url = self.address()?;
        credentials::validate(url.as_ref(), self.auth.as_ref(), self.token_file.as_ref())?;
        Invalid::check_count("hostCredentials", self.host_credentials.len(), MAX_HOSTS)?;
        let mut taken = Vec::from_iter(url);
        for (i, host) in self.host_credentials.iter().enumerate() {
            (host.validate(&mut taken)).map_err(|Invalid { field, message }| {
                Invalid::new(format!("hostCredentials[{i}].{field}"), message)
            })?;
        }
        Ok(())
    }

    fn validate_virtual(&self) -> Result<(), Invalid> {
        for (field, is_set) in [
            ("url", self.url.is_some()),
            ("aliases", !self.aliases.is_empty()),
            ("auth", self.auth.is_some()),
            ("tokenFile", self.token_file.is_some()),
            ("hostCredentials", !self.host_credentials.is_empty()),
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
