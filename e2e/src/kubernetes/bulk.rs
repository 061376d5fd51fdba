//! Many manifests at once.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Namespace, blocking_package, manifest};

/// Of every ten: a repository, two exceptions and seven policies.
pub fn numbered_manifests(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|number| {
        let name = format!("number-{number}");
        match number % 10 {
            0 => {
                let spec = json!({"ecosystem": "npm", "type": "virtual", "members": ["default"]});
                manifest("Repository", &name, spec)
            }
            1 | 2 => {
                let spec = json!({
                    "ecosystem": "npm", "packageName": name, "version": "*",
                    "reason": "one of many", "expiresAt": "2999-01-01T00:00:00Z",
                });
                manifest("Exception", &name, spec)
            }
            _ => blocking_package(&name, &name),
        }
    })
}

impl Namespace {
    /// Waits until `kubectl get` shows that many [`numbered_manifests`] as ready.
    pub async fn until_numbered_are_ready(&self, count: usize) {
        self.eventually("every manifest to be ready", async || {
            // So long a list is work for the API server too.
            tokio::time::sleep(Duration::from_millis(700)).await;
            let table = self.kubectl(&["get", "pgrepo,pgexc,pgpol"]).await;
            let is_ready = |row: &&str| {
                let cells: Vec<_> = row.split_whitespace().collect();
                row.contains("number-") && matches!(cells[..], [.., "True", "Applied", _age])
            };
            table.lines().filter(is_ready).count() == count
        })
        .await;
    }
}
