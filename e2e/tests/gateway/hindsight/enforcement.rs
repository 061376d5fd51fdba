//! The property behind replay: it foretells what enforcing the draft does.
//!
//! Each round sets up random policies and exceptions, makes every download, replays a random draft,
//! saves that draft, and makes every download again.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use fastrand::Rng;
use gateway_e2e::{
    Fixture, Gateway, Release,
    fixtures::{Maven, Npm, Pypi},
};
use serde_json::{Value, json};

use super::{Feeds, lines, record, replay};

const SEED: u64 = 1;
const ROUNDS: usize = 40;
const DRAFT: &str = "draft";
const TOTALS: [(&str, &str); 4] = [
    ("block", "wouldBlock"),
    ("unknown", "unknown"),
    ("warn", "wouldWarn"),
    ("allow", "wouldAllow"),
];

struct Scene {
    gateway: Gateway,
    /// Each with its ecosystem.
    releases: Vec<(&'static str, Release)>,
    repository_ids: Vec<String>,
    paths: Vec<String>,
}

impl Scene {
    async fn set(gateway: Gateway) -> Self {
        let (mut releases, mut repository_ids, mut paths) = (Vec::new(), Vec::new(), Vec::new());
        for fixture in [&Npm as &dyn Fixture, &Pypi, &Maven] {
            let ecosystem = fixture.ecosystem();
            let young = fixture.release("one", "2.0.0");
            let published = [
                fixture.release("one", "1.0.0"),
                young.published_at(Utc::now() - TimeDelta::days(1)),
                fixture
                    .release("two", "1.0.0")
                    .licensed(Some("GPL-3.0-only")),
            ];
            gateway.upstream.publish(fixture, &published);
            repository_ids.push(gateway.repository_id(ecosystem, "default").await);
            let all = gateway.virtual_repository(ecosystem, "all", &["default"]);
            repository_ids.push(all.await);
            for release in published {
                let file = fixture.file_path(&release);
                paths.extend(["default", "all"].map(|key| fixture.path_in(key, &file)));
                if ecosystem == "maven" {
                    paths.push(fixture.path_in("default", &file.replace(".jar", ".pom")));
                }
                releases.push((ecosystem, release));
            }
        }
        Self {
            gateway,
            releases,
            repository_ids,
            paths,
        }
    }

    fn rule(&self, rng: &mut Rng) -> Value {
        let (_, release) = rng.choice(&self.releases).unwrap();
        let rules = [
            json!({"packages": [{"name": release.name}]}),
            json!({"packages": [{"name": "*", "versions": "<2.0.0"}]}),
            json!({"packages": [{"name": "*one"}]}),
            json!({"cvssMin": 9}),
            json!({"advisories": ["GHSA-aaaa-bbbb-cccc"]}),
            json!({"releaseTypes": ["stable"]}),
            json!({"epssMin": 0.5}),
            json!({"youngerThan": "3d"}),
            json!({"unmaintainedFor": "365d"}),
            json!({"licenses": {"deny": ["GPL-*"]}}),
        ];
        rng.choice(rules).unwrap()
    }

    fn policy(&self, name: &str, rng: &mut Rng) -> Value {
        let conditions = match rng.u8(..4) {
            0 => json!({"allOf": [self.rule(rng), self.rule(rng)]}),
            _ => self.rule(rng),
        };
        // A whole name has to be valid in one of the policy's ecosystems.
        let has_name = conditions.to_string().contains("acme");
        let ecosystems = if !has_name && rng.bool() { 2 } else { 0 };
        let scope = rng.choice([0, 0, 3]).unwrap();
        json!({
            "name": name,
            "decision": rng.choice(["BLOCK", "BLOCK", "ALLOW", "WARN"]),
            "priority": rng.u8(..3),
            "conditions": conditions,
            "onUnknown": rng.choice(["block", "allow"]),
            "repositoryIds": rng.choose_multiple(&self.repository_ids, scope),
            "ecosystems": rng.choose_multiple(["npm", "pypi", "maven"], ecosystems),
            "mode": "enforce",
        })
    }

    /// Returns the id of each policy and exception, after its collection.
    async fn arrange(&self, rng: &mut Rng) -> Vec<(&'static str, String)> {
        let mut made = Vec::new();
        for name in ["a", "z", DRAFT] {
            if rng.u8(..3) > 0 {
                let mut policy = self.policy(name, rng);
                policy["mode"] = json!(rng.choice(["enforce", "enforce", "monitor"]));
                made.push(("policies", self.gateway.create("policies", policy).await));
            }
        }
        let (ecosystem, release) = rng.choice(&self.releases).unwrap();
        let lifted = rng.usize(..2);
        let exception = json!({
            "ecosystem": ecosystem, "packageName": release.name, "version": "*",
            "expiresAt": "2999-01-01T00:00:00Z", "reason": "needed",
            "policyIds": rng.choose_multiple(made.iter().map(|(_, id)| id), lifted),
        });
        let exception = self.gateway.create("exceptions", exception).await;
        made.push(("exceptions", exception));
        made
    }

    /// Returns the ledger's entries, in the order of `paths`.
    async fn download_all(&self, from: DateTime<Utc>) -> Vec<Value> {
        for path in &self.paths {
            self.gateway.downloader.get(path).await;
        }
        let from = from.to_rfc3339_opts(SecondsFormat::Micros, true);
        let filter = format!("from={from}");
        self.gateway.ledger(&filter, self.paths.len()).await
    }
}

/// What saving the draft made of one download, in replay's terms.
fn outcome(before: &Value, after: &Value) -> Option<&'static str> {
    let says = |words: &str| {
        let start = format!("policy \"{DRAFT}\" {words}");
        let mut reasons = after["reasons"].as_array().unwrap().iter();
        reasons.any(|reason| reason.as_str().unwrap().starts_with(&start))
    };
    let is_warned = after["decision"] == "WARN" && after["policyName"] == DRAFT;
    match (before["status"].as_u64()?, after["status"].as_u64()?) {
        (200, 403) => Some("block"),
        (200, 503) => Some("unknown"),
        (200, 200) if is_warned || says("warns") => Some("warn"),
        (200, 200) if says("was passed over") => Some("unknown"),
        (403 | 503, 200) => Some("allow"),
        _ => None,
    }
}

#[tokio::test]
async fn replay_gives_the_outcomes_that_enforcing_the_draft_gives() {
    let feeds = Feeds::with(&[record("GHSA-aaaa-bbbb-cccc", &[], &Npm.name("one"))]);
    let scene = Scene::set(feeds.gateway().await).await;
    let (gateway, mut rng) = (&scene.gateway, Rng::with_seed(SEED));
    let mut met = BTreeSet::new();
    for round in 0..ROUNDS {
        let mut made = scene.arrange(&mut rng).await;
        let from = Utc::now();
        let before = scene.download_all(from).await;
        let draft = scene.policy(DRAFT, &mut rng);
        let answer = replay(gateway, json!({"policy": draft, "from": from})).await;

        match answer["replaces"].as_str() {
            Some(id) => gateway.update("policies", id, draft.clone()).await,
            None => made.push(("policies", gateway.create("policies", draft.clone()).await)),
        }
        let after = scene.download_all(Utc::now()).await;
        let mut enforced = BTreeMap::<_, usize>::new();
        for (before, after) in before.iter().zip(&after) {
            if let Some(outcome) = outcome(before, after) {
                let release = lines(&json!([after]), &["packageName", "version"]).concat();
                *enforced.entry(format!("{outcome} {release}")).or_default() += 1;
                met.insert(outcome);
            }
        }
        for (outcome, total) in TOTALS {
            let hits = enforced.iter().filter(|(hit, _)| hit.starts_with(outcome));
            let expected: usize = hits.map(|(_, count)| count).sum();
            assert_eq!(answer[total], expected, "round {round}: {draft}: {answer}");
        }
        let enforced = enforced.iter().map(|(hit, count)| format!("{hit} {count}"));
        let fields = ["outcome", "packageName", "version", "downloads"];
        assert_eq!(
            lines(&answer["packages"], &fields)
                .into_iter()
                .collect::<BTreeSet<_>>(),
            enforced.collect(),
            "round {round}: {draft} among {}",
            super::get(gateway, "policies").await
        );
        let served = before.iter().filter(|entry| entry["status"] == 200);
        assert_eq!(answer["downloads"], served.count());

        for (collection, id) in made.iter().rev() {
            gateway.delete(collection, id).await;
        }
    }
    assert_eq!(met, ["allow", "block", "unknown", "warn"].into());
}
