//! Calling the decision, and fetching the facts that it asks for.

use std::mem;

use chrono::{DateTime, Utc};
use futures::FutureExt;
use gateway_model::{
    Action, Decision, Evidence, FactKind, Facts, Guard, Knowledge, Relative, ThreatData, Verdict,
};
use gateway_upstream::{Freshness, Purpose, Session, step};
use tracing::Instrument;
use uuid::Uuid;

use crate::{
    candidate::Candidate, changed_content, context::Context, evidence::Sources, malware_reports,
};

#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    context: &'a Context,
    threats: &'a ThreatData,
    /// `None` for the present.
    moment: Option<DateTime<Utc>>,
    /// Policies to pass over.
    lifted: &'a [Uuid],
}

impl<'a> Judge<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            threats: &context.table.threats,
            moment: None,
            lifted: &[],
        }
    }

    /// Decides as it would at `moment`, given `threats`.
    pub fn as_of(context: &'a Context, moment: DateTime<Utc>, threats: &'a ThreatData) -> Self {
        Self {
            context,
            threats,
            moment: Some(moment),
            lifted: &[],
        }
    }

    /// Decides as it would after a waiver of these policies.
    pub fn without(self, lifted: &'a [Uuid]) -> Self {
        Self { lifted, ..self }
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
        if let Some(listing) = candidate.listing {
            malware_reports::take(listing, candidate.version, &mut evidence);
        }
        loop {
            let decision = self.decide(candidate, &evidence);
            let mut relatives = decision.wanted.iter().map(|(relative, _)| *relative);
            let relative = relatives.find(|it| !consulted.contains(it));
            let (Some(relative), Some(listing)) = (relative, candidate.listing) else {
                return self.provisional(decision);
            };
            (self.sources()).take_listed(listing, candidate, relative, &mut evidence);
            consulted.push(relative);
        }
    }

    /// Judges a version's builds from the listing alone. Gives the candidate that stands for the
    /// version, which is blocked only if all builds are, and the other builds that are blocked.
    pub fn by_build(self, candidate: Candidate<'_>) -> (Candidate<'_>, Vec<(&str, Decision)>) {
        let Some(release) = candidate.release().filter(|it| it.builds.len() > 1) else {
            return (candidate, Vec::new());
        };
        let (mut open, mut blocked) = (Vec::new(), Vec::new());
        for build in &release.builds {
            let file_name = release.file_of(build).file_name.as_str();
            let decision = self.as_listed(candidate.with_build(file_name));
            match decision.verdict {
                Verdict::Blocked(_) => blocked.push((file_name, decision)),
                _ => open.push(build),
            }
        }
        match release.typical_build(open.iter().copied()) {
            Some(it) => (
                candidate.with_build(&release.file_of(it).file_name),
                blocked,
            ),
            None => (candidate, Vec::new()),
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
        if let Some(listing) = candidate.listing {
            malware_reports::take(listing, candidate.version, evidence);
        }
        let mut lacks_reports = candidate.listing.is_none()
            && self.moment.is_none()
            && self.context.endpoint.protocol.reports_malware();
        loop {
            let decision = self.decide(candidate, evidence);
            if decision.needed.is_none() && mem::take(&mut lacks_reports) {
                Box::pin(self.read_reports(candidate, &decision, evidence)).await;
                if !evidence.reports.is_empty() {
                    continue;
                }
            }
            let (fact, purpose) = match (decision.needed, optional(&decision)) {
                (Some(needed), _) => (needed, Purpose::Serving),
                (None, Some(wanted)) => (wanted, Purpose::Monitoring),
                (None, None) => return decision,
            };
            Box::pin(self.gather(candidate, fact, purpose, evidence)).await;
        }
    }

    /// Reads the listing for the registry's reports of malware. A cached file does not wait for it,
    /// since the malware list has all earlier reports. A blocked one has it read only to learn of a
    /// report's withdrawal.
    async fn read_reports(
        self,
        candidate: Candidate<'_>,
        so_far: &Decision,
        evidence: &mut Evidence,
    ) {
        let (context, Candidate { name, version, .. }) = (self.context, candidate);
        let blocked_by = match &so_far.verdict {
            Verdict::Blocked(finding) => Some(finding.guard),
            _ => None,
        };
        let is_reported = || {
            self.threats
                .malware_list()
                .reported
                .of(name)
                .next()
                .is_some()
        };
        if blocked_by.is_some_and(|guard| guard != Guard::Malware || !is_reported()) {
            return;
        }
        let session = context.session(candidate.member);
        let reading = session.listing_with(name, version);
        let read = if blocked_by.is_some() || context.reader.freshness() == Freshness::Kept {
            // The read goes on in the background.
            reading.now_or_never()
        } else {
            Some(reading.await)
        };
        if let Some(Ok(Some(listing))) = read {
            context.note_reports(candidate.member, name, &listing);
            malware_reports::take(&listing, version, evidence);
        }
    }

    fn decide(self, candidate: Candidate<'_>, evidence: &Evidence) -> Decision {
        if !self.context.may_read(candidate.member) {
            return Decision::blocked(candidate.member.forbidden());
        }
        let subject = candidate.subject(&self.context.caller);
        let knowledge = Knowledge {
            threats: self.threats,
            evidence,
            now: self.moment.unwrap_or_else(Utc::now),
        };
        let decision = self
            .context
            .table
            .rulebook
            .decide_without(self.lifted, subject, knowledge);
        if let Some(until) = decision.valid_until {
            self.context.dependencies().expire_at(until.into());
        }
        match self.moment {
            None => changed_content::in_version(self.context, candidate, decision),
            Some(_) => decision,
        }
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
        let session = Session::new(candidate.member.remote.clone(), reader);
        let (sources, span) = (self.sources(), step!("fact", gateway.fact = ?fact.1));
        let gathering = sources.gather(&session, candidate, fact, evidence);
        gathering.instrument(span).await;
    }

    fn sources(self) -> Sources<'a> {
        Sources {
            context: self.context,
            threats: self.threats,
            notes_sightings: true,
        }
    }
}
