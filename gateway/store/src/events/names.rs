//! Names for the ids in audit entries.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use uuid::{Uuid, fmt::Hyphenated};

use super::AuditEvent;
use crate::{Result, Store};

/// For one page. Any further id stays without a name.
const MAX_NAMES: usize = 5000;

impl Store {
    /// Fills in each entry's `names`. A deleted record has the name of its last entry.
    pub async fn name_ids_in(&self, events: &mut [AuditEvent]) -> Result<()> {
        let all: BTreeSet<_> = events.iter().flat_map(ids_in).collect();
        if all.is_empty() {
            return Ok(());
        }
        let query = sqlx::query_as::<_, (Uuid, Option<String>)>(
            "SELECT wanted, coalesce(
                 (SELECT label FROM policies WHERE id = wanted),
                 (SELECT label FROM teams WHERE id = wanted),
                 (SELECT label FROM repositories WHERE id = wanted),
                 (SELECT label FROM exceptions WHERE id = wanted),
                 (SELECT email FROM users WHERE id = wanted),
                 (SELECT name FROM service_accounts WHERE id = wanted),
                 (SELECT target FROM audit_events WHERE target_id BETWEEN wanted AND wanted
                  ORDER BY target_id DESC, id DESC LIMIT 1))
             FROM unnest($1::uuid[]) wanted",
        );
        let query = query.bind(all.into_iter().take(MAX_NAMES).collect::<Vec<_>>());
        let rows = query.fetch_all(self.read().await?.sql()).await?;
        let names: HashMap<_, _> = rows.into_iter().collect();
        for event in events {
            let with_name = |id: Uuid| Some((id.to_string(), names.get(&id)?.clone()?));
            event.names = ids_in(event).into_iter().filter_map(with_name).collect();
        }
        Ok(())
    }
}

/// Apart from that of the entry's own record, which `target` names.
fn ids_in(event: &AuditEvent) -> Vec<Uuid> {
    let mut pending: Vec<_> = event.before.iter().chain(&event.after).collect();
    let mut ids = Vec::new();
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            Value::String(text) => ids.extend(text.parse().ok().map(Hyphenated::into_uuid)),
            _ => {}
        }
    }
    ids.retain(|id| Some(*id) != event.target_id);
    ids
}
