//! Counting what a replay finds.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use chrono::{DateTime, Utc};
use gateway_model::{Ecosystem, Finding, RecordedRelease};
use serde::Serialize;
use utoipa::ToSchema;

use super::routes::{Consumer, Routes};

/// What the draft would have made of a download, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReplayOutcome {
    Block,
    Unknown,
    Warn,
    Allow,
}

/// How the draft changes a download.
pub(super) struct Effect {
    pub outcome: ReplayOutcome,
    pub finding: Option<Finding>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplayCounts {
    /// Served downloads that the draft would have stopped.
    would_block: u64,
    /// Served downloads that could not be judged, for want of a fact or a feed.
    unknown: u64,
    /// Served downloads that the draft would have warned of.
    would_warn: u64,
    /// Downloads that a policy refused, and that the draft would have let through.
    would_allow: u64,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplayReport {
    /// How many downloads were served in the period.
    downloads: u64,
    #[serde(flatten)]
    counts: ReplayCounts,
    /// An item for each version and outcome: by outcome, then the most downloaded first.
    packages: Vec<ReplayedPackage>,
    packages_total: usize,
    /// The hardest hit first.
    consumers: Vec<ReplayedConsumer>,
    consumers_total: usize,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplayedPackage {
    ecosystem: Ecosystem,
    package_name: String,
    version: String,
    outcome: ReplayOutcome,
    downloads: u64,
    /// How many consumers made them.
    consumers: usize,
    first_at: DateTime<Utc>,
    last_at: DateTime<Utc>,
    /// The policy that would have decided, or that lacked data.
    policy_name: Option<Arc<str>>,
    reasons: Vec<String>,
}

/// A person, or one project of a service account.
#[derive(Serialize, ToSchema)]
pub struct ReplayedConsumer {
    actor: String,
    /// `repository` in the metadata of the CI token.
    project: Option<String>,
    #[serde(flatten)]
    counts: ReplayCounts,
}

impl ReplayCounts {
    fn add(&mut self, outcome: ReplayOutcome, downloads: u64) {
        *match outcome {
            ReplayOutcome::Block => &mut self.would_block,
            ReplayOutcome::Unknown => &mut self.unknown,
            ReplayOutcome::Warn => &mut self.would_warn,
            ReplayOutcome::Allow => &mut self.would_allow,
        } += downloads;
    }
}

/// The downloads of one version.
pub(super) struct ReleaseTally {
    release: RecordedRelease,
    pub downloads: u64,
    hits: BTreeMap<ReplayOutcome, Hits>,
}

struct Hits {
    finding: Option<Finding>,
    first_at: DateTime<Utc>,
    last_at: DateTime<Utc>,
    by_consumer: HashMap<usize, u64>,
}

impl ReleaseTally {
    pub fn new(release: RecordedRelease) -> Self {
        Self {
            release,
            downloads: 0,
            hits: BTreeMap::new(),
        }
    }

    /// Downloads come oldest first.
    pub fn count(&mut self, effect: &Effect, consumer: usize, at: DateTime<Utc>) {
        let hits = self.hits.entry(effect.outcome).or_insert_with(|| Hits {
            finding: effect.finding.clone(),
            first_at: at,
            last_at: at,
            by_consumer: HashMap::new(),
        });
        hits.last_at = at;
        *hits.by_consumer.entry(consumer).or_default() += 1;
    }
}

/// The downloads of all versions.
pub struct Tally {
    routes: Arc<Routes>,
    downloads: u64,
    counts: ReplayCounts,
    packages: Vec<ReplayedPackage>,
    consumers: HashMap<usize, ReplayCounts>,
    /// Each with whether it was never judged, and its consumers.
    stopped: Vec<(RecordedRelease, bool, Vec<usize>)>,
}

/// A version whose downloads the draft would have blocked, or could not judge.
pub struct Stopped<'a> {
    pub release: &'a RecordedRelease,
    /// A fact or a feed was missing for all of them.
    pub is_unjudged: bool,
    pub consumers: Vec<&'a Consumer>,
}

impl Tally {
    pub(super) fn new(routes: Arc<Routes>) -> Self {
        Self {
            routes,
            downloads: 0,
            counts: ReplayCounts::default(),
            packages: Vec::new(),
            consumers: HashMap::new(),
            stopped: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, tally: ReleaseTally) {
        let RecordedRelease { name, version, .. } = &tally.release;
        self.downloads += tally.downloads;
        let stops = tally.hits.range(..=ReplayOutcome::Unknown);
        let stopped: BTreeSet<_> = stops.flat_map(|it| it.1.by_consumer.keys()).collect();
        if !stopped.is_empty() {
            let is_unjudged = !tally.hits.contains_key(&ReplayOutcome::Block);
            let consumers = stopped.into_iter().copied().collect();
            (self.stopped).push((tally.release.clone(), is_unjudged, consumers));
        }
        for (outcome, hits) in tally.hits {
            for (&consumer, &downloads) in &hits.by_consumer {
                let counts = self.consumers.entry(consumer).or_default();
                counts.add(outcome, downloads);
            }
            let downloads = hits.by_consumer.values().sum();
            self.counts.add(outcome, downloads);
            let (policy_name, reasons) =
                hits.finding.map(|it| (it.policy_name, it.reasons)).unzip();
            self.packages.push(ReplayedPackage {
                ecosystem: name.ecosystem(),
                package_name: name.to_string(),
                version: version.to_string(),
                outcome,
                downloads,
                consumers: hits.by_consumer.len(),
                first_at: hits.first_at,
                last_at: hits.last_at,
                policy_name,
                reasons: reasons.unwrap_or_default(),
            });
        }
    }

    pub fn stopped(&self) -> impl Iterator<Item = Stopped<'_>> {
        (self.stopped.iter()).map(|(release, is_unjudged, consumers)| Stopped {
            release,
            is_unjudged: *is_unjudged,
            consumers: consumers
                .iter()
                .map(|&it| self.routes.consumer(it))
                .collect(),
        })
    }

    /// Each consumer who has been served anything, also before the period.
    pub fn served(&self) -> impl Iterator<Item = &Consumer> {
        self.routes.served()
    }

    /// Lists up to `limit` packages, and as many consumers.
    pub fn report(self, limit: usize) -> ReplayReport {
        let mut packages = self.packages;
        packages.sort_unstable_by(|a, b| a.rank().cmp(&b.rank()));
        let mut consumers = Vec::new();
        for (number, counts) in self.consumers {
            let Consumer { actor, project } = self.routes.consumer(number).clone();
            consumers.push(ReplayedConsumer {
                actor,
                project,
                counts,
            });
        }
        consumers.sort_unstable_by(|a, b| a.rank().cmp(&b.rank()));
        let (packages_total, consumers_total) = (packages.len(), consumers.len());
        packages.truncate(limit);
        consumers.truncate(limit);
        ReplayReport {
            downloads: self.downloads,
            counts: self.counts,
            packages,
            packages_total,
            consumers,
            consumers_total,
        }
    }
}

impl ReplayedPackage {
    fn rank(&self) -> impl Ord {
        let identity = (&self.package_name, &self.version, self.ecosystem);
        (self.outcome, Reverse(self.downloads), identity)
    }
}

impl ReplayedConsumer {
    fn rank(&self) -> impl Ord {
        (Reverse(self.counts), &self.actor, &self.project)
    }
}
