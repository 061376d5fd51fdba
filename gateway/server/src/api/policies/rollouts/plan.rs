//! From what a policy would stop, to what each project keeps and who is left out.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use gateway_model::{Mode, Policy, PolicySpec, Rulebook, TeamSet};
use gateway_pipeline::replay::{Consumer, Draft, Stopped};
use gateway_store::ProjectVersions;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::api::policies::replay::Replay;

const MOST_LISTED: usize = 100;
/// A project's name has to fit an entry of a database index.
pub(super) const MAX_PROJECT_BYTES: usize = 2000;

#[derive(Default)]
pub(super) struct Plan {
    pub projects: Vec<ProjectVersions>,
    pub summary: RolloutPlan,
}

#[derive(Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RolloutPlan {
    /// How many projects keep versions.
    projects: usize,
    /// How many different versions they keep.
    versions: usize,
    /// How many of those are kept because a fact or a feed was missing, so the policy might match.
    unjudged: usize,
    /// Up to 100 of those who used such versions and will be refused them, the hardest hit first.
    not_kept: Vec<NotKept>,
    not_kept_total: usize,
}

#[derive(Serialize, ToSchema)]
struct NotKept {
    /// A person's e-mail address, or a service account's name.
    actor: String,
    #[schema(required)]
    project: Option<String>,
    cause: NotKeptCause,
    /// How many versions they lose.
    versions: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
enum NotKeptCause {
    /// The build's CI token had no `repository` in its metadata.
    NoProject,
    /// The service account has been deleted or renamed.
    UnknownAccount,
    /// The person is in no team of a project that keeps the version.
    NoTeam,
}

/// The stored policy, as if it were enabled and enforcing.
pub(super) fn enforced(policy: &Policy) -> PolicySpec {
    PolicySpec {
        mode: Mode::Enforce,
        enabled: true,
        ..policy.spec.clone()
    }
}

pub(super) fn draft(replay: &Replay<'_>, rulebook: &Rulebook, policy: &Policy) -> Draft {
    let stored = rulebook.configuration();
    replay.draft(stored, enforced(policy), Some(policy.id), Vec::new())
}

/// Who is who, today.
pub(super) struct Directory<'a> {
    pub service_accounts: &'a HashMap<String, Uuid>,
    pub teams_by_actor: &'a HashMap<String, TeamSet>,
}

impl Directory<'_> {
    fn teams_of(&self, actor: &str) -> &[Uuid] {
        self.teams_by_actor
            .get(actor)
            .map_or(&[], TeamSet::as_slice)
    }

    /// The project and the account of a build whose versions can be kept.
    fn build<'c>(&self, consumer: &'c Consumer) -> Result<(&'c str, Uuid), NotKeptCause> {
        let project = consumer.project.as_deref();
        let project = project.filter(|it| (1..=MAX_PROJECT_BYTES).contains(&it.len()));
        match (project, self.service_accounts.get(&consumer.actor)) {
            (Some(project), Some(&account)) => Ok((project, account)),
            (Some(_), None) => Err(NotKeptCause::UnknownAccount),
            (None, Some(_)) => Err(NotKeptCause::NoProject),
            (None, None) => Err(NotKeptCause::NoTeam),
        }
    }
}

impl Plan {
    /// `served` is all who have been served anything, so a project keeps all its accounts.
    pub fn new<'a>(
        directory: &Directory<'_>,
        served: impl Iterator<Item = &'a Consumer>,
        stopped: impl Iterator<Item = Stopped<'a>>,
    ) -> Self {
        let mut projects = BTreeMap::<&str, ProjectVersions>::new();
        for consumer in served {
            if let Ok((project, account)) = directory.build(consumer) {
                let kept = projects.entry(project).or_default();
                kept.service_account_ids.push(account);
                kept.team_ids.extend(directory.teams_of(&consumer.actor));
            }
        }
        let (mut summary, mut refused) = (RolloutPlan::default(), HashMap::<_, usize>::new());
        for version in stopped {
            let (mut teams, mut others) = (Vec::<Uuid>::new(), Vec::new());
            let mut keepers = Vec::new();
            for consumer in version.consumers {
                match directory.build(consumer) {
                    Ok((project, _)) => keepers.push(project),
                    Err(cause) => others.push((consumer, cause)),
                }
            }
            for &project in keepers.iter().unique() {
                let kept = projects.entry(project).or_default();
                let release = version.release;
                (kept.releases).push((release.name.clone(), release.version.clone()));
                teams.extend(&kept.team_ids);
            }
            summary.versions += usize::from(!keepers.is_empty());
            summary.unjudged += usize::from(!keepers.is_empty() && version.is_unjudged);
            let teams = TeamSet::from(teams);
            for (consumer, cause) in others {
                let is_member = teams.intersects(directory.teams_of(&consumer.actor));
                if !(cause == NotKeptCause::NoTeam && is_member) {
                    *refused.entry((consumer, cause)).or_default() += 1;
                }
            }
        }

        let projects: Vec<_> = (projects.into_iter())
            .filter(|(_, kept)| !kept.releases.is_empty())
            .map(|(project, kept)| ProjectVersions {
                project: project.to_owned(),
                service_account_ids: kept.service_account_ids.into_iter().sorted().collect(),
                team_ids: kept.team_ids.into_iter().sorted().dedup().collect(),
                releases: kept.releases,
            })
            .collect();
        (summary.projects, summary.not_kept_total) = (projects.len(), refused.len());
        summary.not_kept = (refused.into_iter())
            .sorted_by_key(|&((it, _), versions)| (Reverse(versions), &it.actor, &it.project))
            .take(MOST_LISTED)
            .map(|((consumer, cause), versions)| NotKept {
                actor: consumer.actor.clone(),
                project: consumer.project.clone(),
                cause,
                versions,
            })
            .collect();
        Self { projects, summary }
    }
}
