use gateway_model::{self as model, Action};

use super::not_for_teams;
use crate::{
    error::ReconcileError,
    manifest::Source,
    spec::{ExceptionSpec, PolicySpec},
};

#[derive(Debug, Clone, PartialEq)]
pub struct PolicyDeclaration {
    pub spec: model::PolicySpec,
    pub repositories: Vec<String>,
    pub teams: Vec<String>,
    pub also_teams: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ExceptionDeclaration {
    pub spec: model::ExceptionSpec,
    pub repositories: Vec<String>,
    pub policies: Vec<String>,
    pub service_accounts: Vec<String>,
    pub teams: Vec<String>,
}

pub(super) fn policy(source: &Source<'_>) -> Result<PolicyDeclaration, ReconcileError> {
    let manifest: PolicySpec = source.parse()?;
    let mut name = manifest.name.unwrap_or_else(|| source.name.to_owned());
    if let Some(team) = source.team {
        if manifest.decision != Action::Block {
            return Err(not_for_teams("a policy that is not BLOCK"));
        }
        // Otherwise one team could block the builds of another.
        if !manifest.teams.is_empty() || !manifest.also_teams.is_empty() {
            return Err(not_for_teams("a policy with teams or alsoTeams"));
        }
        name = format!("{team}/{name}");
    }
    Ok(PolicyDeclaration {
        spec: model::PolicySpec {
            mode: manifest.mode,
            priority: manifest.priority,
            ecosystems: manifest.ecosystems,
            visibility: manifest.visibility,
            on_unknown: manifest.on_unknown,
            enabled: manifest.enabled,
            description: manifest.description.unwrap_or_default(),
            ..model::PolicySpec::new(name, manifest.decision, manifest.conditions)
        },
        repositories: manifest.repositories,
        teams: manifest.teams,
        also_teams: manifest.also_teams,
    })
}

pub(super) fn exception(source: &Source<'_>) -> Result<ExceptionDeclaration, ReconcileError> {
    let manifest: ExceptionSpec = source.parse()?;
    Ok(ExceptionDeclaration {
        spec: model::ExceptionSpec {
            projects: manifest.projects,
            people_only: manifest.people_only,
            ..model::ExceptionSpec::new(
                manifest.ecosystem,
                manifest.package_name,
                manifest.version,
                manifest.expires_at,
                manifest.reason,
            )
        },
        service_accounts: manifest.service_accounts,
        repositories: manifest.repositories,
        policies: manifest.policies,
        teams: manifest.teams,
    })
}
