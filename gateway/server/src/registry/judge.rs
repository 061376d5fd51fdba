//! Calling the decision, and fetching the facts that it asks for.

use std::sync::Arc;

use gateway_model::{
    Action, Decision, Evidence, FactKind, Facts, FileRole, Knowledge, PackageName, Relative,
    Subject, Verdict, Version,
};
use gateway_protocols::{Listing, Release};
use gateway_upstream::Purpose;

use super::{Visit, table::Member};

/// One version, as one remote would supply it.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub member: &'a Member,
    pub name: &'a PackageName,
    pub version: &'a Version,
    /// That remote's listing, where it has been read already.
    pub listing: Option<&'a Arc<Listing>>,
}

impl Visit {
    /// Decides, fetching any fact that a rule needs.
    pub(super) async fn judge(&self, candidate: Candidate<'_>, role: FileRole) -> Decision {
        let mut evidence = Evidence::default();
        loop {
            let decision = self.decide(candidate, role, &evidence);
            let (fact, purpose) = match (decision.needed, decision.wanted.first()) {
                (Some(needed), _) => (needed, Purpose::Serving),
                (None, Some(&wanted)) => (wanted, Purpose::Monitoring),
                (None, None) => return decision,
            };
            Box::pin(self.learn(candidate, fact, purpose, &mut evidence)).await;
        }
    }

    /// Decides from the listing alone. The facts that it lacks stay `wanted`.
    pub(super) fn judge_as_listed(&self, candidate: Candidate<'_>) -> Decision {
        let mut evidence = Evidence::default();
        let mut consulted = Vec::new();
        loop {
            let decision = self.decide(candidate, FileRole::Content, &evidence);
            let relative = decision
                .wanted
                .iter()
                .map(|(relative, _)| *relative)
                .find(|it| !consulted.contains(it));
            let (Some(relative), Some(listing)) = (relative, candidate.listing) else {
                return self.provisional(decision);
            };
            self.consult(listing, candidate, relative, &mut evidence);
            self.date_by_sight(candidate, listing, &mut evidence);
            consulted.push(relative);
        }
    }

    /// A block is not final while an earlier `ALLOW` has been passed over for an unread fact.
    fn provisional(&self, mut decision: Decision) -> Decision {
        if matches!(decision.verdict, Verdict::Blocked(_)) && !decision.wanted.is_empty() {
            let policies = &self.table.rulebook.configuration().policies;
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

    /// The facts of a version, among which `kind` is either known or unavailable.
    pub(super) async fn facts(&self, candidate: Candidate<'_>, kind: FactKind) -> Facts {
        let mut evidence = Evidence::default();
        self.learn(
            candidate,
            (Relative::Itself, kind),
            Purpose::Serving,
            &mut evidence,
        )
        .await;
        evidence.itself
    }

    fn decide(&self, candidate: Candidate<'_>, role: FileRole, evidence: &Evidence) -> Decision {
        let Candidate {
            member,
            name,
            version,
            ..
        } = candidate;
        let visibility = member.remote.visibility();
        let subject = Subject {
            name,
            version,
            role,
            repositories: &member.through,
            visibility,
        };
        let now = self.now();
        let knowledge = Knowledge {
            threats: self.threats(),
            evidence,
            now,
        };
        let decision = self.table.rulebook.decide(subject, knowledge);
        if let Some(until) = decision.valid_until {
            self.lease
                .end_within((until - now).to_std().unwrap_or_default());
        }
        decision
    }

    /// Leaves the fact known or unavailable, so it is never wanted twice.
    pub(super) async fn learn(
        &self,
        candidate: Candidate<'_>,
        (relative, kind): (Relative, FactKind),
        purpose: Purpose,
        evidence: &mut Evidence,
    ) {
        let Candidate {
            member,
            name,
            version,
            ..
        } = candidate;
        let session = self.session(member).with_purpose(purpose);
        let listing = match candidate.listing {
            Some(listing) => Arc::clone(listing),
            None => match session.listing_with(name, version).await {
                Ok(listing) => listing.unwrap_or_default(),
                Err(error) => return evidence.of_mut(relative).give_up(kind, error),
            },
        };
        let listed = self.consult(&listing, candidate, relative, evidence);
        let facts = evidence.of_mut(relative);
        // An unlisted version is its package's newest where the registry lists none at all.
        let subject = listed.map(|release| &release.version);
        let subject = subject.or((relative != Relative::Predecessor).then_some(version));
        match subject.filter(|_| facts.is_unread(kind)) {
            Some(version) if self.threats().malware(name, version).is_some() => {
                facts.give_up(kind, "known malware is never fetched");
            }
            Some(version) => match session.fact(name, version, kind).await {
                Ok(read) => facts.fill(read),
                Err(error) => facts.give_up(kind, error),
            },
            None => {}
        }
        facts.give_up(kind, "the registry does not say");
        self.date_by_sight(candidate, &listing, evidence);
    }

    /// Takes what `listing` says of the candidate's `relative`, and returns that release.
    fn consult<'l>(
        &self,
        listing: &'l Listing,
        Candidate { name, version, .. }: Candidate<'_>,
        relative: Relative,
        evidence: &mut Evidence,
    ) -> Option<&'l Release> {
        let release = match relative {
            Relative::Itself => listing.release(version),
            Relative::Newest => listing.newest(),
            // Malware sets no precedent for what its successor may do.
            Relative::Predecessor => {
                let earlier = |release: &&Release| listing.predecessor(&release.version);
                let mut lineage = std::iter::successors(listing.predecessor(version), earlier);
                let found = lineage.find(|it| self.threats().malware(name, &it.version).is_none());
                evidence.is_first = found.is_none();
                found
            }
        }?;
        evidence.of_mut(relative).fill(release.facts.clone());
        Some(release)
    }
}
