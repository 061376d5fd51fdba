//! What the author of a valid policy should still be told.

use gateway_model::{Action, Configuration, PolicySpec, Repository, RepositoryKind};

pub fn about(policy: &PolicySpec, configuration: &Configuration) -> Vec<String> {
    let mut warnings = detours(policy, configuration);
    let blind_spots: Vec<_> = policy.blind_spots().iter().map(|it| it.as_str()).collect();
    if !blind_spots.is_empty() {
        warnings.push(format!(
            "The policy never matches in {}, whose registries do not publish what its rule asks about.",
            blind_spots.join(", ")
        ));
    }
    warnings
}

/// The addresses at which a client gets a virtual repository's packages without this policy.
fn detours(policy: &PolicySpec, configuration: &Configuration) -> Vec<String> {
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
    let is_detour = |repository: &&Repository| {
        repository.spec.direct_access
            && configuration.sources(repository).iter().any(|source| {
                guarded_remotes.contains(&source.remote.id)
                    && !source
                        .through
                        .iter()
                        .any(|id| policy.repository_ids.contains(id))
            })
    };
    let warning = |Repository { spec, .. }: &Repository| {
        format!(
            "Clients can avoid this policy through /{}/{}/. Set directAccess to false on that \
             repository, or add it to repositoryIds.",
            spec.ecosystem, spec.key
        )
    };
    repositories.iter().filter(is_detour).map(warning).collect()
}
