//! Calling the decision, and fetching the facts that it asks for.

use chrono::{DateTime, Utc};
use gateway_model::{
    Action, Decision, Evidence, FactKind, Facts, FileRole, Knowledge, Relative, Subject,
    ThreatData, Verdict,
};
use gateway_protocols::Listing;
use gateway_upstream::{Purpose, Session};

use crate::{
    context::Context,
    evidence::{Candidate, Sources, take_listed},
    first_sight,
};

#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    context: &'a Context,
    threats: &'a ThreatData,
    /// `None` for the present.
    moment: Option<DateTime<Utc>>,
}

impl<'a> Judge<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            threats: &context.table.threats,
            moment: None,
        }
    }

    /// Decides as it would at `moment`, given `threats`.
    pub fn as_of(context: &'a Context, moment: DateTime<Utc>, threats: &'a ThreatData) -> Self {
        Self {
            context,
            threats,
            moment: Some(moment),
        }
    }

    /// Decides, fetching the facts that enforcing policies need. The verdict is final. The facts
    /// that only monitor policies lack stay `wanted`.
    pub async fn enforce(self, candidate: Candidate<'_>, evidence: &mut Evidence) -> Decision {
        self.settle(candidate, evidence, |_| None).await
    }

    /// Decides, fetching the facts of monitor policies too.
    pub async fn enforce_and_monitor(
        self,
        candidate: Candidate<'_>,
        evidence: &mut Evidence,
    ) -> Decision {
        let first_wanted = |decision: &Decision| decision.wanted.first().copied();
        self.settle(candidate, evidence, first_wanted).await
    }

    /// Decides from the listing alone. A fact that an enforcing policy lacks stays `needed`.
    pub fn as_listed(self, candidate: Candidate<'_>) -> Decision {
        let (mut evidence, mut consulted) = (Evidence::default(), Vec::new());
        loop {
            let decision = self.decide(candidate, &evidence);
            let mut relatives = decision.wanted.iter().map(|(relative, _)| *relative);
            let relative = relatives.find(|it| !consulted.contains(it));
            let (Some(relative), Some(listing)) = (relative, candidate.listing) else {
                return self.provisional(decision);
            };
            take_listed(self.threats, listing, candidate, relative, &mut evidence);
            self.date_by_sight(candidate, listing, &mut evidence);
            consulted.push(relative);
        }
    }

    /// The facts of a version, among which `kind` is either known or unavailable.
    pub async fn facts(self, candidate: Candidate<'_>, kind: FactKind) -> Facts {
        let (mut evidence, fact) = (Evidence::default(), (Relative::Itself, kind));
        self.gather(candidate, fact, Purpose::Serving, &mut evidence)
            .await;
        evidence.itself
    }

    /// `optional` picks a fact to fetch once the enforcing policies have all of theirs.
    async fn settle(
        self,
        candidate: Candidate<'_>,
        evidence: &mut Evidence,
        optional: fn(&Decision) -> Option<(Relative, FactKind)>,
    ) -> Decision {
        loop {
            let decision = self.decide(candidate, evidence);
            let (fact, purpose) = match (decision.needed, optional(&decision)) {
                (Some(needed), _) => (needed, Purpose::Serving),
                (None, Some(wanted)) => (wanted, Purpose::Monitoring),
                (None, None) => return decision,
            };
            Box::pin(self.gather(candidate, fact, purpose, evidence)).await;
        }
    }

    fn decide(self, candidate: Candidate<'_>, evidence: &Evidence) -> Decision {
        let subject = Subject {
            caller: &self.context.caller,
            name: candidate.name,
            version: candidate.version,
            file: candidate.file.map(|file| file.file_name.as_str()),
            role: candidate.file.map_or(FileRole::Content, |file| file.role),
            repositories: &candidate.member.through,
            visibility: candidate.member.remote.visibility(),
        };
        let knowledge = Knowledge {
            threats: self.threats,
            evidence,
            now: self.moment.unwrap_or_else(Utc::now),
        };
        let decision = self.context.table.rulebook.decide(subject, knowledge);
        if let Some(until) = decision.valid_until {
            self.context.dependencies().expire_at(until.into());
        }
        decision
    }

    /// A block is not final while an earlier `ALLOW` has been passed over for an unread fact.
    fn provisional(self, mut decision: Decision) -> Decision {
        if matches!(decision.verdict, Verdict::Blocked(_)) && decision.needed.is_some() {
            let policies = &self.context.table.rulebook.configuration().policies;
            let might_allow = decision.skipped.iter().find(|skipped| {
                let policy = policies.iter().find(|it| Some(it.id) == skipped.policy_id);
                policy.is_some_and(|policy| policy.spec.decision == Action::Allow)
            });
            if let Some(finding) = might_allow {
                decision.verdict = Verdict::Unknown(finding.clone());
            }
        }
        decision
    }

    async fn gather(
        self,
        candidate: Candidate<'_>,
        fact: (Relative, FactKind),
        purpose: Purpose,
        evidence: &mut Evidence,
    ) {
        let reader = self.context.reader.clone().with_purpose(purpose);
        let sources = Sources {
            session: Session::new(candidate.member.remote.clone(), reader),
            facts: &self.context.services.facts,
            threats: self.threats,
        };
        let listing = sources.gather(candidate, fact, evidence).await;
        self.date_by_sight(candidate, &listing, evidence);
    }

    fn date_by_sight(self, candidate: Candidate<'_>, listing: &Listing, evidence: &mut Evidence) {
        if first_sight::applies(candidate, evidence) {
            let sightings = &self.context.services.sightings;
            first_sight::note(sightings, candidate, listing);
            evidence.first_seen = first_sight::date(sightings, candidate);
            // Another replica can report an earlier sighting while the documents stay the same.
            self.context.reader.expire_with_metadata();
        }
    }
}
