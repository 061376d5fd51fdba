use gateway_model::{Invalid, Namespace, NamespaceSpec};

use super::record::{Header, Kind};
use crate::{Change, EventType, Result};

impl Kind<NamespaceSpec> for Namespace {
    const NOUN: &'static str = "reserved namespace";
    const TABLE: &'static str = "namespaces";
    const ORDER: &'static str = "identity";
    const CREATED: EventType = EventType::NamespaceCreated;
    const UPDATED: EventType = EventType::NamespaceUpdated;
    const DELETED: EventType = EventType::NamespaceDeleted;

    fn assemble(header: Header, spec: NamespaceSpec) -> Self {
        Self {
            id: header.id,
            spec,
            managed_by: header.managed_by,
            created_at: header.created_at,
            updated_at: header.updated_at,
        }
    }

    fn parse(spec: &NamespaceSpec) -> Result<(), Invalid> {
        spec.name_pattern().map(drop)
    }

    fn label(spec: &NamespaceSpec) -> String {
        spec.pattern.clone()
    }

    fn identity(spec: &NamespaceSpec) -> Result<Option<String>> {
        let pattern = spec.name_pattern()?;
        Ok(Some(format!("{}/{}", spec.ecosystem, pattern.key())))
    }

    async fn check(_: &mut Change, before: Option<&Self>, spec: &NamespaceSpec) -> Result<()> {
        spec.validate()?;
        if before.is_none_or(|before| before.spec != *spec) {
            spec.require_effect()?;
        }
        Ok(())
    }
}
