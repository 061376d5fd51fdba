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

    pub fn name_pattern(&self) -> Result<NamePattern, Invalid> {
        NamePattern::parse(self.ecosystem, &self.pattern)
            .map_err(|error| Invalid::new("pattern", error))
    }
}
