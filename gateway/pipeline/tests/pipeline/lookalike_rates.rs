//! How many confirmed imitations the `lookalike` rule finds, and how many honest names it suspects.

use std::{fs, sync::Arc};

use chrono::{DateTime, Utc};
use gateway_e2e::public_data;
use gateway_model::{
    Action, Caller, Configuration, Ecosystem, Evidence, FileRole, Knowledge, Lookalike, NamesInUse,
    PackageName, Policy, PolicySpec, Rule, Rulebook, ServedPackage, Subject, ThreatData, Version,
    Visibility,
};
use uuid::Uuid;

/// A gateway that served some names before it had a `lookalike` policy.
struct Organisation {
    ecosystem: Ecosystem,
    rulebook: Rulebook,
    threats: ThreatData,
}

impl Organisation {
    fn using<'a>(ecosystem: Ecosystem, names: impl Iterator<Item = &'a str>) -> Self {
        let now = Utc::now();
        let served = names.map(|name| ServedPackage {
            name: PackageName::parse(ecosystem, name).unwrap(),
            remote: "default".to_owned(),
            is_internal: false,
            first_at: DateTime::UNIX_EPOCH,
            last_at: now,
        });
        let in_use = NamesInUse::default();
        in_use.update(&served.collect::<Vec<_>>(), now);
        let policy = Policy {
            id: Uuid::now_v7(),
            spec: PolicySpec::new(
                "lookalikes",
                Action::Block,
                Rule::Lookalike(Lookalike::default()),
            ),
            managed_by: None,
            created_at: now,
            updated_at: now,
        };
        Self {
            ecosystem,
            rulebook: Rulebook::compile(Configuration {
                policies: vec![policy],
                ..Configuration::default()
            }),
            threats: ThreatData::default().with_names_in_use(Arc::new(in_use)),
        }
    }

    fn blocks(&self, name: &str) -> bool {
        let subject = Subject {
            caller: &Caller::default(),
            name: &PackageName::parse(self.ecosystem, name).unwrap(),
            version: &Version::parse(self.ecosystem, "1.0.0").unwrap(),
            file: None,
            role: FileRole::Content,
            repositories: &[],
            visibility: Visibility::Public,
        };
        let knowledge = Knowledge {
            threats: &self.threats,
            evidence: &Evidence::default(),
            now: Utc::now(),
        };
        self.rulebook.decide(subject, knowledge).action() == Action::Block
    }
}

/// Returns how many imitations were caught, and how many there are.
fn measure(ecosystem: Ecosystem, read: impl Fn(&str) -> String) -> (usize, usize) {
    let table = read("typosquats.csv");
    let rows = table
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>());
    let rows: Vec<_> = rows.filter(|row| row[0] == ecosystem.as_str()).collect();
    let [popular, honest] = ["in-use", "honest"].map(|it| read(&format!("{ecosystem}-{it}.txt")));
    let in_use = popular.lines().chain(rows.iter().map(|row| row[2]));
    let organisation = Organisation::using(ecosystem, in_use);

    let caught = rows
        .iter()
        .filter(|row| organisation.blocks(row[1]))
        .count();
    println!("{ecosystem}: {caught} of {} imitations", rows.len());
    for (skipped, half) in ["odd", "even"].into_iter().enumerate() {
        let names: Vec<_> = honest.lines().skip(skipped).step_by(2).collect();
        let alarms = names
            .iter()
            .filter(|name| organisation.blocks(name))
            .count();
        println!(
            "{ecosystem}: {alarms} of {} honest names on {half} lines",
            names.len()
        );
        assert!(names.len() > 1000 && alarms * 1000 <= names.len() * 15);
    }
    (caught, rows.len())
}

#[test]
#[ignore = "reads PUBLIC_DATA"]
fn most_imitations_are_caught_with_few_false_alarms() {
    let folder = public_data().join("names");
    let read = |file: &str| fs::read_to_string(folder.join(file)).unwrap();
    let (npm, pypi) = (
        measure(Ecosystem::Npm, read),
        measure(Ecosystem::Pypi, read),
    );
    let (caught, all) = (npm.0 + pypi.0, npm.1 + pypi.1);
    assert!(all > 50 && caught * 100 >= all * 80);
}
