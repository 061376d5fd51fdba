use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Ecosystem, Invalid, NamePattern};

/// A stored reservation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Namespace {
    pub id: Uuid,
    #[serde(flatten)]
    pub spec: NamespaceSpec,
    /// The manifest that owns it, if one does.
    pub managed_by: Option<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// Package names that are ours, and are never asked of a public registry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NamespaceSpec {
    pub ecosystem: Ecosystem,
    /// A package name, in which `*` stands for any text: `@acme/*`.
    pub pattern: String,
}

impl NamespaceSpec {
    pub fn validate(&self) -> Result<(), Invalid> {
        self.name_pattern().map(drop)
    }

    /// For a new pattern. npm tells letter case apart and takes only lower case for new packages,
    /// so `@ACME/*` would leave open every name that a stranger can publish.
    pub fn require_effect(&self) -> Result<(), Invalid> {
        let pattern = self.pattern.as_str();
        let decisive = match pattern.split_once('/') {
            _ if pattern.contains('*') => pattern,
            Some((scope, _)) => scope,
            // One old package, such as JSONStream.
            None => "",
        };
        if self.ecosystem == Ecosystem::Npm && decisive.contains(char::is_uppercase) {
            let lower = pattern.to_lowercase();
            let why = format!("{pattern:?} would leave {lower} open; write it in lower case");
            return Err(Invalid::new("pattern", why));
        }
        Ok(())
    }

    pub fn name_pattern(&self) -> Result<NamePattern, Invalid> {
        NamePattern::parse(self.ecosystem, &self.pattern)
            .map_err(|error| Invalid::new("pattern", error))
    }
}
