//! Setting up one ecosystem's rules.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use gateway_e2e::{Fixture, Release};
use gateway_model::{
    Affected, Ecosystem, ExceptionSpec, MalwareList, MalwareListing, Namespace, NamespaceSpec,
    PackageName, Policy, PolicySpec, ThreatData,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Gateway, only};

pub(super) const CREATED: DateTime<Utc> = DateTime::UNIX_EPOCH;

/// One ecosystem's side of a gateway.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub gateway: &'a Gateway,
    pub fixture: &'static dyn Fixture,
}

impl Scene<'_> {
    pub fn ecosystem(self) -> Ecosystem {
        self.fixture.ecosystem().parse().unwrap()
    }

    pub fn parse_name(self, name: &str) -> PackageName {
        PackageName::parse(self.ecosystem(), name).unwrap()
    }

    pub fn releases<const N: usize>(self, word: &str, versions: [&str; N]) -> [Release; N] {
        versions.map(|version| self.fixture.release(word, version))
    }

    /// An enforcing `BLOCK` policy with priority 10, unless `fields` says otherwise.
    pub fn policy_spec(name: &str, fields: Value) -> PolicySpec {
        let defaults = json!({"name": name, "decision": "BLOCK", "priority": 10});
        let spec: PolicySpec = overlay(defaults, fields);
        spec.validate().unwrap();
        spec
    }

    /// Stores [`Self::policy_spec`].
    pub fn policy(self, name: &str, fields: Value) -> Uuid {
        let id = Uuid::now_v7();
        let policy = Policy {
            id,
            spec: Self::policy_spec(name, fields),
            managed_by: None,
            created_at: CREATED,
            updated_at: CREATED,
        };
        (self.gateway.database).configure(|all| all.policies.push(policy));
        id
    }

    pub fn block(self, policy: &str, release: &Release) -> Uuid {
        self.policy(policy, json!({"conditions": only(release)}))
    }

    pub fn cooldown(self) -> Uuid {
        self.policy("cooldown", json!({"conditions": {"youngerThan": "3d"}}))
    }

    pub fn allow_only_mit(self) -> Uuid {
        let conditions = json!({"licenses": {"allow": ["MIT"]}});
        self.policy("licences", json!({"conditions": conditions}))
    }

    /// Lasts a day, unless `fields` says otherwise.
    pub fn exception(self, release: &Release, fields: Value) -> Uuid {
        let defaults = json!({
            "ecosystem": self.ecosystem(),
            "packageName": release.name,
            "version": release.version,
            "expiresAt": Utc::now() + TimeDelta::days(1),
            "reason": "needed by a test",
        });
        let (id, spec): (_, ExceptionSpec) = (Uuid::now_v7(), overlay(defaults, fields));
        spec.validate().unwrap();
        (self.gateway.database).configure(|all| all.exceptions.insert(id, &spec));
        id
    }

    pub fn reserve(self, pattern: &str) -> Uuid {
        let (id, ecosystem, pattern) = (Uuid::now_v7(), self.ecosystem(), pattern.to_owned());
        let namespace = Namespace {
            id,
            spec: NamespaceSpec { ecosystem, pattern },
            managed_by: None,
            created_at: CREATED,
            updated_at: CREATED,
        };
        (self.gateway.database).configure(|all| all.namespaces.push(namespace));
        id
    }

    /// Deletes a policy, an exception or a namespace.
    pub fn delete(self, id: Uuid) {
        self.gateway.database.delete(id);
    }

    /// Replaces all threat data with a malware list of these releases.
    pub fn set_malware(self, releases: &[&Release]) {
        let listing = |release: &&Release| MalwareListing {
            id: "TEST-1".to_owned(),
            name: self.parse_name(&release.name),
            affected: Affected::only(&release.version),
            reason: "steals-secrets".to_owned(),
        };
        let listings: Vec<_> = releases.iter().map(listing).collect();
        let list = Arc::new(MalwareList::new(&listings, &[]));
        (self.gateway.database).set_threats(ThreatData::default().with_malware_list(list));
    }
}

pub(super) fn overlay<T: DeserializeOwned>(mut record: Value, fields: Value) -> T {
    let Value::Object(fields) = fields else {
        panic!("{fields} is not an object");
    };
    record.as_object_mut().unwrap().extend(fields);
    serde_json::from_value(record).unwrap()
}
