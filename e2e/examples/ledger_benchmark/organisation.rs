//! An imaginary company's packages, projects, people and builds, the same on every run.

use std::{collections::BTreeSet, sync::Arc};

use chrono::{DateTime, TimeDelta, Utc};
use fastrand::Rng;
use gateway_e2e::Release;
use gateway_model::{Action, Ecosystem, Guard, LedgerEntry, Monitored, Sha256, TeamSet};
use uuid::Uuid;

/// Each ecosystem, how its names begin, and how many packages and projects it has.
const ECOSYSTEMS: [(Ecosystem, &str, usize, usize); 8] = [
    (Ecosystem::Npm, "@some-scope/package", 5900, 220),
    (Ecosystem::Pypi, "some-package", 2000, 60),
    (Ecosystem::Maven, "org.example.group:artifact", 2000, 55),
    (Ecosystem::Go, "modules.example/owner/module", 1200, 35),
    (Ecosystem::Nuget, "some.package", 600, 15),
    (Ecosystem::Cargo, "some-crate", 600, 10),
    (Ecosystem::Rubygems, "some-gem", 300, 4),
    (Ecosystem::Composer, "vendor/package", 200, 1),
];
const VERSIONS_EACH: usize = 12;
const IN_AN_INSTALL: TimeDelta = TimeDelta::milliseconds(20);
const PEOPLE: usize = 400;
const PIPELINES: usize = 40;

pub struct Organisation {
    projects: Vec<Project>,
}

struct Project {
    name: String,
    ecosystem: Ecosystem,
    prefix: &'static str,
    repository: &'static str,
    pipeline: usize,
    /// The number of each package, and of its version.
    dependencies: Vec<(usize, usize)>,
}

/// A rank below `count`, each about as likely as the inverse of its place.
fn skewed(rng: &mut Rng, count: usize) -> usize {
    let bits = rng.u32(..=count.ilog2());
    rng.usize(1 << bits..(2 << bits).min(count + 1)) - 1
}

/// A quarter of the packages are most often wanted in `1.0.0`.
fn version(ecosystem: Ecosystem, package: usize, number: usize) -> String {
    let mark = if ecosystem == Ecosystem::Go { "v" } else { "" };
    match number {
        0 if package.is_multiple_of(4) => format!("{mark}1.0.0"),
        _ => format!("{mark}1.{}.{number}", package % 60 + 1),
    }
}

impl Organisation {
    pub fn new() -> Self {
        let mut rng = Rng::with_seed(1);
        let mut projects = Vec::new();
        for (ecosystem, prefix, packages, count) in ECOSYSTEMS {
            for _ in 0..count {
                let chosen: BTreeSet<_> = (0..rng.usize(packages / 10..packages / 2))
                    .map(|_| skewed(&mut rng, packages))
                    .collect();
                projects.push(Project {
                    name: format!("acme/project-{}", projects.len()),
                    ecosystem,
                    prefix,
                    repository: if rng.bool() { "all" } else { "default" },
                    pipeline: skewed(&mut rng, PIPELINES),
                    dependencies: (chosen.into_iter())
                        .map(|package| (package, skewed(&mut rng, VERSIONS_EACH)))
                        .collect(),
                });
            }
        }
        Self { projects }
    }

    /// What npm's registry has. A few versions came out during the last 30 days.
    pub fn npm_releases(&self) -> Vec<Release> {
        let (ecosystem, prefix, ..) = ECOSYSTEMS[0];
        let projects = self.projects.iter().filter(|it| it.ecosystem == ecosystem);
        let used: BTreeSet<_> = projects.flat_map(|it| &it.dependencies).collect();
        let mut rng = Rng::with_seed(2);
        let release = |&(package, number): &(usize, usize)| {
            let name = format!("{prefix}-{package}");
            Release::new(&name, &version(ecosystem, package, number))
                .published_at(Utc::now() - TimeDelta::days(rng.i64(1..1000)))
        };
        used.into_iter().map(release).collect()
    }

    pub fn service_accounts() -> impl Iterator<Item = String> {
        (0..PIPELINES).map(|number| format!("pipeline-{number}"))
    }

    /// Downloads without end, on average `step` apart: one install after another, three in four by a build.
    pub fn downloads(
        &self,
        start: DateTime<Utc>,
        step: TimeDelta,
    ) -> impl Iterator<Item = LedgerEntry> {
        let mut rng = Rng::with_seed(start.timestamp().unsigned_abs());
        let installs = std::iter::repeat_with(move || {
            let number = rng.usize(..self.projects.len());
            self.projects[number].install(number, &mut rng)
        });
        let mut next_start = start;
        installs.flat_map(move |entries| {
            let times = std::iter::successors(Some(next_start), move |at| {
                Some(*at + step.min(IN_AN_INSTALL))
            });
            next_start += step * entries.len().try_into().expect("an install is small");
            (entries.into_iter().zip(times)).map(|(entry, at)| LedgerEntry { at, ..entry })
        })
    }
}

impl Project {
    fn install(&self, number: usize, rng: &mut Rng) -> Vec<LedgerEntry> {
        let mut caller = self.blank_entry();
        caller.token_id = Some(Uuid::from_u128(rng.u128(..)));
        if rng.u8(..4) == 0 {
            let person = (number + skewed(rng, 8) * 37) % PEOPLE;
            caller.actor = format!("developer-{person}@example.com").into();
        } else {
            let run = rng.u64(..10_000_000_000);
            let metadata = [
                ("repository", self.name.clone()),
                ("run_id", run.to_string()),
                ("pr_number", rng.u16(..).to_string()),
                ("commit", format!("{:032x}", rng.u128(..))),
            ];
            caller.actor = format!("pipeline-{}", self.pipeline).into();
            caller.token_name = Some(format!("{} #{run}", self.name).into());
            caller.metadata = Some(Arc::new(metadata.map(|(k, v)| (k.to_owned(), v)).into()));
        }
        // The client's own cache has the rest.
        let missing = rng.f64().powi(2);
        let wanted = self.dependencies.iter().filter(|_| rng.f64() < missing);
        wanted.map(|&it| self.download(&caller, it)).collect()
    }

    fn download(&self, caller: &LedgerEntry, (package, number): (usize, usize)) -> LedgerEntry {
        let version = version(self.ecosystem, package, number);
        let mut entry = LedgerEntry {
            id: Uuid::now_v7(),
            package_name: format!("{}-{package}", self.prefix).into(),
            file: Some(format!("package-{package}-{version}.tgz").into()),
            version: Some(version.into()),
            sha256: Some(Sha256([package.to_le_bytes()[0]; 32])),
            ..caller.clone()
        };
        let reasons = || vec!["GHSA-0000-0000-0000 has CVSS 9.8: crafted input runs code".into()];
        let (decision, feature, policy) = match (package * VERSIONS_EACH + number + 50) % 4001 {
            0 => (Action::Block, Guard::Malware, "Malware list"),
            lot if lot % 100 == 1 => (Action::Block, Guard::Policy, "No critical flaws"),
            lot if lot % 100 == 2 => (Action::Warn, Guard::Policy, "Unmaintained"),
            lot if lot % 100 == 3 => {
                entry.monitored.push(Monitored {
                    policy_id: Uuid::max(),
                    policy_name: "No serious flaws".into(),
                    decision: Action::Block,
                    reasons: reasons(),
                });
                return entry;
            }
            _ => return entry,
        };
        LedgerEntry {
            decision,
            feature,
            policy_name: Some(policy.into()),
            reasons: reasons(),
            status: if decision == Action::Block { 403 } else { 200 },
            ..entry
        }
    }

    fn blank_entry(&self) -> LedgerEntry {
        LedgerEntry {
            id: Uuid::nil(),
            at: DateTime::UNIX_EPOCH,
            ecosystem: self.ecosystem,
            repository: self.repository.into(),
            remote: Some("default".into()),
            package_name: "".into(),
            version: None,
            file: None,
            decision: Action::Allow,
            feature: Guard::Policy,
            policy_id: None,
            policy_name: None,
            reasons: Vec::new(),
            exception_id: None,
            monitored: Vec::new(),
            status: 200,
            actor: "".into(),
            token_name: None,
            metadata: None,
            team_ids: TeamSet::EMPTY,
            sha256: None,
            token_id: None,
            project: None,
            client_address: Some([192, 0, 2, 1].into()),
            user_agent: Some("npm/11.0.0 node/v22.0.0 linux x64 workspaces/false".into()),
        }
    }
}
