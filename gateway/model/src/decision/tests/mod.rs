mod advisories;
mod order;
mod projects;
mod properties;
mod rules;
mod teams;

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::*;
use crate::{
    Affected, Configuration, Ecosystem, Feed, FeedContent, Namespace, NamespaceSpec, OsvEntry,
    OsvIndex, OsvKind, Policy, PolicySpec,
};

const REMOTE: Uuid = Uuid::from_u128(1);

fn start() -> DateTime<Utc> {
    "2030-01-01T00:00:00Z".parse().unwrap()
}

/// One download's circumstances, changed a piece at a time.
#[derive(Clone)]
struct Case {
    ecosystem: Ecosystem,
    configuration: Configuration,
    threats: ThreatData,
    evidence: Evidence,
    caller: crate::Caller,
    role: FileRole,
    visibility: Visibility,
    now: DateTime<Utc>,
}

impl Case {
    fn new(ecosystem: Ecosystem) -> Self {
        Self {
            ecosystem,
            configuration: Configuration::default(),
            threats: ThreatData::default(),
            evidence: Evidence::default(),
            caller: crate::Caller::default(),
            role: FileRole::Content,
            visibility: Visibility::Public,
            now: start(),
        }
    }

    fn blocking(ecosystem: Ecosystem, conditions: &Value) -> Self {
        Self::new(ecosystem).policy("p", "BLOCK", conditions, &json!({}))
    }

    /// Policies are tried in the order in which they are added, unless `more` gives a priority.
    fn policy(mut self, name: &str, decision: &str, conditions: &Value, more: &Value) -> Self {
        let priority = self.configuration.policies.len();
        let mut fields = json!({"name": name, "decision": decision, "conditions": conditions, "priority": priority});
        fields
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        let spec: PolicySpec = serde_json::from_value(fields).unwrap();
        spec.validate().unwrap();
        let (created_at, updated_at) = (start(), start());
        let policy = Policy {
            id: Uuid::new_v4(),
            spec,
            managed_by: None,
            created_at,
            updated_at,
        };
        self.configuration.policies.push(policy);
        self
    }

    /// It lasts an hour.
    fn exception(mut self, name: &str, version: &str, more: &Value) -> Self {
        let mut fields = json!({
            "ecosystem": self.ecosystem, "packageName": name, "version": version,
            "expiresAt": start() + TimeDelta::hours(1), "reason": "reviewed",
        });
        fields
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        let spec = serde_json::from_value(fields).unwrap();
        self.configuration.exceptions.insert(Uuid::new_v4(), &spec);
        self
    }

    fn reserving(mut self, pattern: &str) -> Self {
        let spec = NamespaceSpec {
            ecosystem: self.ecosystem,
            pattern: pattern.to_owned(),
        };
        let (created_at, updated_at) = (start(), start());
        let namespace = Namespace {
            id: Uuid::new_v4(),
            spec,
            managed_by: None,
            created_at,
            updated_at,
        };
        self.configuration.namespaces.push(namespace);
        self
    }

    /// The feed is good for a day.
    fn osv(mut self, entries: impl IntoIterator<Item = OsvEntry>) -> Self {
        let content = FeedContent::Osv(OsvIndex::new(self.ecosystem, entries));
        let feed = Feed::Osv(self.ecosystem);
        self.threats =
            self.threats
                .with_content([content])
                .with_sync(feed, start(), TimeDelta::days(1));
        self
    }

    fn later(mut self, by: TimeDelta) -> Self {
        self.now += by;
        self
    }

    fn by(&self, teams: &[Uuid]) -> Self {
        let mut case = self.clone();
        case.caller.teams = teams.to_vec().into();
        case
    }

    fn decide(&self, name: &str, version: &str) -> Decision {
        self.ask(name, version, |rulebook, subject, knowledge| {
            rulebook.decide(subject, knowledge)
        })
    }

    fn ask<T>(
        &self,
        name: &str,
        version: &str,
        question: impl FnOnce(&Rulebook, Subject<'_>, Knowledge<'_>) -> T,
    ) -> T {
        let subject = Subject {
            name: &PackageName::parse(self.ecosystem, name).unwrap(),
            version: &Version::parse(self.ecosystem, version).unwrap(),
            caller: &self.caller,
            file: None,
            role: self.role,
            repositories: &[REMOTE],
            visibility: self.visibility,
        };
        let knowledge = Knowledge {
            threats: &self.threats,
            evidence: &self.evidence,
            now: self.now,
        };
        question(
            &Rulebook::compile(self.configuration.clone()),
            subject,
            knowledge,
        )
    }

    /// The verdict and the check behind it, such as `blocked by p`.
    fn outcome(&self, name: &str, version: &str) -> String {
        match self.decide(name, version).verdict {
            Verdict::Allowed(None) => "allowed".to_owned(),
            Verdict::Allowed(Some(by)) => format!("allowed by {}", by.policy_name),
            Verdict::Blocked(by) => format!("blocked by {}", by.policy_name),
            Verdict::Unknown(by) => format!("unknown to {}", by.policy_name),
        }
    }
}

fn named(name: &str) -> Value {
    json!({"packages": [{"name": name}]})
}

fn flaw(id: &str, package: &str, fixed: &str) -> OsvEntry {
    OsvEntry::new(id, OsvKind::Vulnerability, package, Affected::before(fixed))
}
