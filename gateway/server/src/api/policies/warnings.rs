//! Warnings for a policy that is valid but does less than its author may expect.

use chrono::Utc;
use gateway_model::{
    Action, Configuration, Feed, Mode, OnUnknown, PolicySpec, Repository, RepositoryKind, Rule,
    TeamSet, ThreatData,
};

pub fn about(
    policy: &PolicySpec,
    configuration: &Configuration,
    threats: &ThreatData,
) -> Vec<String> {
    let mut warnings = bypasses(policy, configuration);
    warnings.extend(missing_feeds(policy, threats));
    let blind_spots: Vec<_> = policy.blind_spots().iter().map(|it| it.as_str()).collect();
    if !blind_spots.is_empty() {
        warnings.push(format!(
            "The policy never matches in {}, whose registries do not publish what its rule asks about.",
            blind_spots.join(", ")
        ));
    }
    warnings
}

fn missing_feeds(policy: &PolicySpec, threats: &ThreatData) -> Option<String> {
    let (rule, now) = (&policy.conditions, Utc::now());
    let is_needed = |feed: &Feed| match feed {
        Feed::Osv(ecosystem) => policy.scope().contains(ecosystem) && reads(rule, *feed),
        Feed::Epss | Feed::Kev => reads(rule, *feed),
    };
    let missing = Feed::all()
        .filter(is_needed)
        .filter(|feed| threats.usable_until(*feed, now).is_err());
    let missing: Vec<_> = missing.map(Feed::key).collect();
    let effect = match (policy.mode, policy.decision, policy.on_unknown) {
        (Mode::Enforce, Action::Block, OnUnknown::Block) => "downloads that need them get 503",
        _ => "the policy cannot match there",
    };
    (policy.enabled && !missing.is_empty()).then(|| {
        format!(
            "Feeds that the rule reads have not loaded or are stale, so {effect}: {}.",
            missing.join(", ")
        )
    })
}

fn reads(rule: &Rule, feed: Feed) -> bool {
    match (rule, feed) {
        (Rule::AllOf(parts), _) => parts.iter().any(|part| reads(part, feed)),
        (_, Feed::Osv(_)) => rule.reads_advisories(),
        (Rule::EpssMin(_), Feed::Epss) | (Rule::KnownExploited(_), Feed::Kev) => true,
        _ => false,
    }
}

/// The addresses at which a client gets a virtual repository's packages without this policy.
fn bypasses(policy: &PolicySpec, configuration: &Configuration) -> Vec<String> {
    if policy.decision == Action::Allow {
        return Vec::new();
    }
    let repositories = &configuration.repositories;
    let is_covered = |id| policy.repository_ids.contains(id);
    let guarded_remotes: Vec<_> = (repositories.iter())
        .filter(|it| it.spec.kind == RepositoryKind::Virtual && is_covered(&it.id))
        .flat_map(|it| configuration.sources(it))
        .map(|source| source.remote.id)
        .collect();
    if guarded_remotes.is_empty() {
        return Vec::new();
    }
    // A lead reads these too, so a team's policy names only addresses that its teams can use.
    let teams = TeamSet::from(policy.team_ids.clone());
    let is_detour = |repository: &&Repository| {
        repository.spec.direct_access
            && configuration.sources(repository).iter().any(|source| {
                guarded_remotes.contains(&source.remote.id)
                    && (teams.is_empty() || source.readers.include(&teams))
                    && !source
                        .through
                        .iter()
                        .any(|id| policy.repository_ids.contains(id))
            })
    };
    let close_it = "Set directAccess to false on that repository, or add it to repositoryIds";
    let (who, remedy) = if !teams.is_empty() {
        let remedy = "Leave out repositoryIds, and it follows them to every address";
        ("Members of its teams", remedy)
    } else if policy.also_team_ids.is_empty() {
        ("Clients", close_it)
    } else {
        ("Clients outside its teams", close_it)
    };
    let warning = |Repository { spec, .. }: &Repository| {
        format!(
            "{who} can avoid this policy through /{}/{}/. {remedy}.",
            spec.ecosystem, spec.key
        )
    };
    repositories.iter().filter(is_detour).map(warning).collect()
}
