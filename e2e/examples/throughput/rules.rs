//! Policies and exceptions. None matches a file under load, so every one that applies is tried.

use chrono::{Days, Utc};
use gateway_e2e::Gateway;
use serde_json::{Value, json};

use crate::registry::{SCOPE, SMALL_PACKAGES};

/// One statement's share, which has to fit a command line.
const ROWS_AT_ONCE: usize = 250;

#[derive(Clone, Copy)]
pub struct RuleSet {
    pub title: &'static str,
    policies: usize,
    exceptions: usize,
}

impl RuleSet {
    pub const USUAL: Self = Self {
        title: "Gateway",
        policies: 100,
        exceptions: 0,
    };
    pub const MANY: Self = Self {
        title: "Gateway, 1,000 policies and 10,000 exceptions",
        policies: 1000,
        exceptions: 10_000,
    };

    /// By SQL, which is much quicker than a request for each.
    pub async fn install(self, gateway: &Gateway) {
        let policies = (1..self.policies).map(policy).collect();
        let exceptions = (0..self.exceptions).map(exception).collect();
        insert(gateway, "policies", policies).await;
        insert(gateway, "exceptions", exceptions).await;
        gateway.create("policies", policy(0)).await;
        for (collection, count) in [("policies", self.policies), ("exceptions", self.exceptions)] {
            let page = gateway
                .admin
                .get(&format!("/api/admin/{collection}?limit=1"));
            assert_eq!(page.await.expect(200).json()["total"], count);
        }
    }
}

pub async fn insert(gateway: &Gateway, table: &str, specs: Vec<Value>) {
    for specs in specs.chunks(ROWS_AT_ONCE) {
        let sql = format!(
            "INSERT INTO {table} (id, label, spec) SELECT gen_random_uuid(), 'generated', spec \
             FROM jsonb_array_elements('{}') AS spec",
            json!(specs)
        );
        gateway.database().sql(&sql).await;
    }
}

/// A tenth each of ten kinds of rule.
pub fn policy(number: usize) -> Value {
    let named = |name: String| json!({"packages": [{"name": name, "versions": "<3"}]});
    let conditions = match number % 10 {
        0 => json!({"youngerThan": "3d"}),
        1 => json!({"cvssMin": 9}),
        2 => json!({"epssMin": 0.5}),
        3 => json!({"knownExploited": true}),
        4 => json!({"advisories": [format!("CVE-1999-{number:05}")]}),
        5 => json!({"licenses": {"deny": ["AGPL-3.0", "SSPL-1.0"]}}),
        6 => json!({"allOf": [{"installScripts": "any"}, {"youngerThan": "30d"}]}),
        7 => json!({"releaseTypes": ["prerelease"]}),
        8 => named(format!("{SCOPE}/package-{number}")),
        _ => named(format!("@scope-{number}/*")),
    };
    json!({
        "name": format!("policy {number}"),
        "decision": "BLOCK",
        "mode": "enforce",
        "priority": number,
        "conditions": conditions,
    })
}

/// For other versions of the packages under load.
fn exception(number: usize) -> Value {
    json!({
        "ecosystem": "npm",
        "packageName": format!("{SCOPE}/package-{}", number % SMALL_PACKAGES),
        "version": format!("1.{}.0", number / SMALL_PACKAGES),
        "expiresAt": Utc::now() + Days::new(30),
        "reason": "generated",
    })
}
