//! The configuration, compiled so that a decision touches only what concerns its package.

use std::collections::HashMap;

use uuid::Uuid;

use super::{
    Decision, FileRole, Finding, Knowledge, Subject, TeamEffect, Verdict, audiences::Audiences,
    case::Case, chapter::Chapter, compiled::covers, walk,
};
use crate::{
    Audience, Caller, Configuration, Ecosystem, Exceptions, Guard, MalwareEntry, PackageName,
    Policy, Readers, Team, TeamSet, ThreatData, Version, Visibility, membership::Membership,
};

const RESERVE_HINT: &str = "if this is your own package and the entry is about a public one of the \
     same name, reserve the name under Namespaces";

#[derive(Default)]
pub struct Rulebook {
    configuration: Configuration,
    chapters: [Chapter; Ecosystem::ALL.len()],
    membership: Membership,
    audiences: Audiences,
    /// Positions in the configuration, by id.
    teams: HashMap<Uuid, usize>,
    /// By a repository's id: its `teamIds`, and the readers of each remote behind it.
    readers: HashMap<Uuid, (TeamSet, Vec<Readers>)>,
}

impl Rulebook {
    pub fn compile(configuration: Configuration) -> Self {
        let unreadable = configuration.unreadable.blocks();
        let mut policies: Vec<&Policy> = configuration
            .policies
            .iter()
            .chain(&unreadable)
            .filter(|policy| policy.spec.enabled)
            .collect();
        policies.sort_by_key(|policy| (policy.spec.priority, &policy.spec.name, policy.id));
        let chapters =
            Ecosystem::ALL.map(|ecosystem| Chapter::compile(ecosystem, &configuration, &policies));
        let membership = Membership::new(&configuration);
        let readers = configuration.repositories.iter().map(|repository| {
            let sources = configuration.sources(repository).into_iter();
            let allowed = TeamSet::from(repository.spec.team_ids.clone());
            (
                repository.id,
                (allowed, sources.map(|it| it.readers).collect()),
            )
        });
        Self {
            audiences: Audiences::new(&configuration, &membership),
            teams: (configuration.teams.iter().map(|it| it.id).zip(0..)).collect(),
            readers: readers.collect(),
            membership,
            chapters,
            configuration,
        }
    }

    /// What it was compiled from.
    pub fn configuration(&self) -> &Configuration {
        &self.configuration
    }

    pub fn exceptions(&self) -> &Exceptions {
        &self.configuration.exceptions
    }

    pub fn team(&self, id: Uuid) -> Option<&Team> {
        Some(&self.configuration.teams[*self.teams.get(&id)?])
    }

    /// The teams that a user or a service account is in: by name, as a lead, or through a group.
    pub fn teams_of(&self, account_id: Uuid) -> TeamSet {
        self.membership.teams_of(account_id)
    }

    pub fn teams_led_by(&self, account_id: Uuid) -> TeamSet {
        self.membership.teams_led_by(account_id)
    }

    /// Whether a caller in `teams` may read the repository. For a virtual one, they must also be
    /// able to read one of its remotes.
    pub fn may_read(&self, teams: &TeamSet, repository_id: Uuid) -> bool {
        self.readers
            .get(&repository_id)
            .is_some_and(|(allowed, remotes)| {
                (allowed.is_empty() || allowed.intersects(teams))
                    && (remotes.is_empty() || remotes.iter().any(|it| it.include(teams)))
            })
    }

    /// The callers who may read the same repositories as `caller`, and get the same decisions
    /// but for [`Exceptions::of_caller`].
    pub fn audience(&self, caller: &Caller) -> Audience {
        self.audiences.of(&caller.teams)
    }

    /// The callers who get the same decisions as `caller` about one package, wherever they may
    /// read it.
    pub fn audience_for(&self, caller: &Caller, name: &PackageName) -> Audience {
        let chapter = self.chapter(name);
        let has_rules = |team| {
            chapter.has_policies_of(team, name)
                || (self.exceptions().of_teams(name)).any(|it| it.scope.teams.contains(&team))
        };
        Audience {
            teams: caller.teams.only(has_rules),
            exceptions: self.exceptions().ids_of_caller(caller, name),
        }
    }

    /// Whether decisions about `name` can differ between callers who may read it.
    pub fn differs_by_caller(&self, name: &PackageName) -> bool {
        self.has_team_rules(name) || self.exceptions().has_caller_exceptions_for(name)
    }

    /// Whether any team has a policy or an exception that could bear on `name`.
    pub fn has_team_rules(&self, name: &PackageName) -> bool {
        self.chapter(name).has_team_policies(name)
            || self.exceptions().of_teams(name).next().is_some()
    }

    /// How many teams the configuration gives rules or rights.
    pub fn team_count(&self) -> usize {
        self.audiences.team_count()
    }

    /// A number below [`Self::team_count`], for each of those teams.
    pub fn team_number(&self, team: Uuid) -> Option<usize> {
        self.audiences.number(team)
    }

    /// Callers whose teams all have no effect get the decision that a caller in no team gets.
    pub fn effect_of(
        &self,
        team: Uuid,
        subject: Subject<'_>,
        knowledge: Knowledge<'_>,
    ) -> TeamEffect {
        if subject.role == FileRole::GraphDescriptor {
            return TeamEffect::None(None);
        }
        let chapter = self.chapter(subject.name);
        let has_exception = self.exceptions().of_teams(subject.name).any(|it| {
            it.scope.teams.contains(&team)
                && it.covers(subject.name, subject.version, knowledge.now)
                && covers(&it.scope.repositories, subject.repositories)
        });
        if has_exception {
            return TeamEffect::Possible;
        }
        // Without exceptions, since a policy that one lifts still shows in the ledger.
        let (case, mut decision) = (Case::new(subject, knowledge), Decision::default());
        walk::policies(
            chapter.policies_of(team, subject),
            &[],
            &case,
            &mut decision,
        );
        let until = decision.valid_until.take();
        if decision == Decision::default() {
            TeamEffect::None(until)
        } else {
            TeamEffect::Possible
        }
    }

    /// All checks but two: whether the caller may read the remote, and changed content.
    pub fn decide(&self, subject: Subject<'_>, knowledge: Knowledge<'_>) -> Decision {
        self.decide_without(&[], subject, knowledge)
    }

    /// As if the policies with these ids had been lifted.
    pub fn decide_without(
        &self,
        lifted: &[Uuid],
        subject: Subject<'_>,
        knowledge: Knowledge<'_>,
    ) -> Decision {
        if subject.visibility == Visibility::Public
            && let Some(finding) = self.reservation(subject.name)
        {
            return Decision::blocked(finding);
        }
        let release = (subject.name, subject.version);
        let (threats, reports) = (knowledge.threats, &knowledge.evidence.reports);
        let known = self.malware(threats, release, subject.visibility);
        // A registry's report counts before it has reached the malware list.
        let reported = || {
            let entry = threats.reported_malware(reports, subject.name, subject.version);
            entry.filter(|_| !self.is_ours(subject.name, subject.visibility))
        };
        if let Some(entry) = known.or_else(reported) {
            let mut reasons = vec![format!("known malware ({}): {}", entry.id, entry.reason)];
            if entry.is_from_feed && subject.visibility == Visibility::Internal {
                reasons.push(RESERVE_HINT.to_owned());
            }
            return Decision::blocked(Finding {
                guard: Guard::Malware,
                policy_id: None,
                policy_name: "Malware list".into(),
                reasons,
            });
        }
        if subject.role == FileRole::GraphDescriptor {
            return Decision::default();
        }
        let chapter = self.chapter(subject.name);
        let mut exceptions = (self.exceptions()).applying(subject.caller, release, knowledge.now);
        exceptions.retain(|it| covers(&it.scope.repositories, subject.repositories));
        let (case, mut decision) = (Case::new(subject, knowledge), Decision::default());
        let company = (chapter.company_policies(subject)).filter(|it| !lifted.contains(&it.id));
        let decider = walk::policies(company, &exceptions, &case, &mut decision);
        if !matches!(decision.verdict, Verdict::Blocked(_)) {
            let teams = chapter.team_policies(subject, decider.unwrap_or(usize::MAX));
            let teams = teams.filter(|it| !lifted.contains(&it.id));
            walk::tighten(teams, &exceptions, &case, &mut decision);
        }
        decision
    }

    /// A feed's entry is about the public package, so it does not apply to a reserved name that an
    /// internal remote serves. That is just what a dependency confusion attempt leaves behind.
    pub fn malware<'a>(
        &self,
        threats: &'a ThreatData,
        (name, version): (&PackageName, &Version),
        visibility: Visibility,
    ) -> Option<MalwareEntry<'a>> {
        let entry = threats.malware(name, version);
        entry.filter(|entry| !(entry.is_from_feed && self.is_ours(name, visibility)))
    }

    fn is_ours(&self, name: &PackageName, visibility: Visibility) -> bool {
        visibility == Visibility::Internal && self.reserved_by(name).is_some()
    }

    /// Why `name` may not be asked of a public remote, if it is reserved.
    pub fn reservation(&self, name: &PackageName) -> Option<Finding> {
        let pattern = self.maybe_reserved_by(name)?;
        let verb = match self.reserved_by(name) {
            Some(_) => "is in the",
            None => "may be in the unreadable",
        };
        Some(Finding {
            guard: Guard::Namespace,
            policy_id: None,
            policy_name: "Namespace protection".into(),
            reasons: vec![format!(
                "{name} {verb} reserved namespace {pattern}, so it may come only from an internal repository"
            )],
        })
    }

    /// The first reserved pattern that covers `name`.
    pub fn reserved_by(&self, name: &PackageName) -> Option<&str> {
        let mut reserved = self.chapter(name).reserved.iter();
        reserved
            .find(|(pattern, _)| pattern.matches(name))
            .map(|(_, text)| text.as_str())
    }

    /// Like [`Self::reserved_by`], but unreadable namespaces count. They keep a name from public
    /// remotes, and must earn it no trust.
    pub fn maybe_reserved_by(&self, name: &PackageName) -> Option<&str> {
        let chapter = self.chapter(name);
        (chapter.reserved.iter().chain(&chapter.maybe_reserved))
            .find(|(pattern, _)| pattern.matches(name))
            .map(|(_, text)| text.as_str())
    }

    fn chapter(&self, name: &PackageName) -> &Chapter {
        &self.chapters[name.ecosystem().index()]
    }
}
