//! Policies and exceptions. An empty list of ids means "all", so one whose reference does not
//! resolve is refused whole rather than written without it.

use std::collections::HashMap;

use gateway_model::{Ecosystem, Exception, ExceptionSpec, Policy, PolicySpec, Repository};
use gateway_store::{Result, Stored};
use uuid::Uuid;

use super::{
    pass::{ApplyError, Attempt, Reconciler, Rows, keep_order, reject},
    set::Manifest,
};
use crate::{
    declaration::{Declaration, ExceptionDeclaration, PolicyDeclaration},
    error::Reason,
};

impl Reconciler<'_> {
    pub(super) async fn policies(
        &mut self,
        mut rows: Rows<Policy>,
        all: &[Repository],
    ) -> Result<()> {
        // The rows of the manifests that cannot be applied.
        let mut left = Vec::new();
        for manifest in &self.set.manifests {
            let Declaration::Policy(declared) = &manifest.declares else {
                continue;
            };
            let name = declared.spec.name.trim();
            let current = rows.take(manifest, |row| row.spec.name.trim() == name);
            let stored = current.as_ref().and_then(|it| it.record.as_ref());
            let attempt = match self.policy(&manifest.name, declared, stored, all) {
                Ok(spec) => self.write(&manifest.name, current.as_ref(), spec).await,
                Err(error) => Err(error),
            };
            if attempt.is_err() {
                left.extend(current.and_then(|it| it.record));
            }
            self.note(&manifest.name, attempt)?;
        }
        left.extend(rows.owned.into_values().filter_map(|it| it.record));
        for policy in left {
            self.follow_with_last_good(policy).await?;
        }
        Ok(())
    }

    fn policy(
        &self,
        manifest: &str,
        declared: &PolicyDeclaration,
        stored: Option<&Policy>,
        all: &[Repository],
    ) -> Attempt<PolicySpec> {
        let mut spec = declared.spec.clone();
        let known = stored.map_or(&[][..], |it| &it.spec.repository_ids);
        spec.repository_ids =
            self.resolve(manifest, &declared.repositories, spec.scope(), all, known)?;
        spec.team_ids = self.team_ids("teams", &declared.teams)?;
        spec.also_team_ids = self.team_ids("alsoTeams", &declared.also_teams)?;
        if let Some(teams) = self.followed_by(manifest)
            && !follow(&mut spec, teams)
        {
            return Err(reject(
                Reason::MissingReference,
                "a team's policy applies to that team's virtual repositories, and there is none yet, \
                 nor a Team that names the namespace",
            ));
        }
        if let Some(Policy { spec: stored, .. }) = stored {
            keep_order(&mut spec.team_ids, &stored.team_ids);
            keep_order(&mut spec.also_team_ids, &stored.also_team_ids);
            keep_order(&mut spec.ecosystems, &stored.ecosystems);
        }
        Ok(spec)
    }

    /// For a manifest in a team's namespace, the teams that name that namespace.
    fn followed_by(&self, manifest: &str) -> Option<Vec<Uuid>> {
        let teams = self.namespace_teams.get(self.set.team_of(manifest)?);
        Some(teams.cloned().unwrap_or_default())
    }

    /// Whom a namespace's policy follows is for the Team to say, so a broken Policy manifest must
    /// not hold on to callers.
    async fn follow_with_last_good(&mut self, policy: Policy) -> Result<()> {
        let owner = policy.managed_by.unwrap_or_default();
        let Some(teams) = self.followed_by(&owner) else {
            return Ok(());
        };
        let mut spec = policy.spec.clone();
        let covers_anything = follow(&mut spec, teams);
        if spec == policy.spec {
            return Ok(());
        }
        self.begin().await?;
        let change = self.acting_as(&owner);
        let written = if covers_anything {
            change.update::<Policy>(policy.id, spec).await.map(drop)
        } else {
            change.delete::<Policy>(policy.id).await
        };
        self.end_pruning(written).await
    }

    pub(super) async fn exceptions(
        &mut self,
        mut rows: Rows<Exception>,
        all: &[Repository],
    ) -> Result<()> {
        let stored = self.change.all_stored::<Policy>().await?;
        let policies: HashMap<_, _> = stored
            .into_iter()
            .map(|stored| match stored {
                Stored::Readable(policy) => (policy.spec.name, policy.id),
                Stored::Unreadable(row) => (row.label, row.id),
            })
            .collect();
        let accounts = self.change.all_service_accounts().await?.into_iter();
        let accounts: HashMap<_, _> = accounts.map(|it| (it.name, it.id)).collect();
        for manifest in &self.set.manifests {
            if let Declaration::Exception(declared) = &manifest.declares {
                let attempt =
                    self.exception(manifest, declared, &mut rows, all, (&policies, &accounts));
                let attempt = attempt.await;
                self.note(&manifest.name, attempt)?;
            }
        }
        Ok(())
    }

    /// An exception has no name, so it adopts the row with its id, or else one that says the same.
    async fn exception(
        &mut self,
        manifest: &Manifest,
        declared: &ExceptionDeclaration,
        rows: &mut Rows<Exception>,
        all: &[Repository],
        (policies, accounts): (&HashMap<String, Uuid>, &HashMap<String, Uuid>),
    ) -> Attempt {
        let id = manifest.adopts.and_then(|it| it.id);
        let current = rows.take(manifest, |row| Some(row.id) == id);
        let stored = current.as_ref().and_then(|it| it.record.as_ref());
        let known = stored.map_or(&declared.spec, |it| &it.spec);
        let policy_id = |policy: &String| {
            let id = known_id(policy, &known.policy_ids).or_else(|| policies.get(policy).copied());
            let message = format!("policies: there is no policy {policy}");
            id.ok_or_else(|| reject(Reason::MissingReference, message))
        };
        let mut spec = declared.spec.clone();
        let (name, references) = (&manifest.name, &declared.repositories);
        spec.repository_ids = self.resolve(
            name,
            references,
            &[spec.ecosystem],
            all,
            &known.repository_ids,
        )?;
        spec.policy_ids = declared
            .policies
            .iter()
            .map(policy_id)
            .collect::<Attempt<_>>()?;
        spec.team_ids = self.team_ids("teams", &declared.teams)?;
        let account_id = |account: &String| {
            let id = known_id(account, &known.service_account_ids);
            let message = format!("serviceAccounts: there is no service account {account}");
            (id.or_else(|| accounts.get(account).copied()))
                .ok_or_else(|| reject(Reason::MissingReference, message))
        };
        let account_ids = declared.service_accounts.iter().map(account_id);
        spec.service_account_ids = account_ids.collect::<Attempt<_>>()?;
        let says_the_same = |row: &Exception| {
            let mut spec = spec.clone();
            keep_lists(&mut spec, &row.spec);
            spec == row.spec
        };
        let current = current.or_else(|| rows.take(manifest, says_the_same));
        if let Some(stored) = current.as_ref().and_then(|it| it.record.as_ref()) {
            keep_lists(&mut spec, &stored.spec);
        }
        self.write(name, current.as_ref(), spec).await.map(drop)
    }

    /// The ids of the repositories in `scope` that `references` name.
    ///
    /// A bare key reaches only those of the manifest's own side, or a team could choose a key that
    /// brings it under an `ALLOW`. `ecosystem/key` lets the gateway's namespace name a team's.
    fn resolve(
        &self,
        manifest: &str,
        references: &[String],
        scope: &[Ecosystem],
        all: &[Repository],
        known: &[Uuid],
    ) -> Attempt<Vec<Uuid>> {
        let team = self.set.team_of(manifest);
        let is_own = |row: &Repository| {
            row.managed_by
                .as_deref()
                .and_then(|owner| self.set.team_of(owner))
                == team
        };
        let in_scope = all.iter().filter(|row| scope.contains(&row.spec.ecosystem));
        let mut ids = Vec::new();
        if team.is_some() && references.is_empty() {
            ids.extend(in_scope.clone().filter(|row| is_own(row)).map(|row| row.id));
        }
        for reference in references {
            if let Some(id) = known_id(reference, known).filter(|_| team.is_none()) {
                ids.push(id);
                continue;
            }
            let (ecosystem, key) = reference
                .split_once('/')
                .map_or((None, &**reference), |(ecosystem, key)| {
                    (Some(ecosystem), key)
                });
            let is_named = |row: &&Repository| {
                row.spec.key == key
                    && ecosystem.is_none_or(|ecosystem| ecosystem == row.spec.ecosystem.as_str())
            };
            let (reached, others): (Vec<_>, Vec<_>) = (in_scope.clone().filter(is_named))
                .partition(|row| is_own(row) || (team.is_none() && ecosystem.is_some()));
            if reached.is_empty() {
                return Err(unresolved(reference, others.first().copied(), team));
            }
            ids.extend(reached.iter().map(|row| row.id));
        }
        ids.sort();
        ids.dedup();
        keep_order(&mut ids, known);
        Ok(ids)
    }
}

/// An export gives a record that has been deleted by its id. Such a reference holds only where the
/// row has it already.
fn known_id(reference: &str, known: &[Uuid]) -> Option<Uuid> {
    reference.parse().ok().filter(|id| known.contains(id))
}

/// Makes the policy of a namespace follow the callers in these `teams`. False if it would then
/// cover nothing, which a spec cannot say.
fn follow(spec: &mut PolicySpec, mut teams: Vec<Uuid>) -> bool {
    teams.sort();
    teams.dedup();
    if spec.repository_ids.is_empty() {
        (spec.team_ids, spec.also_team_ids) = (teams, Vec::new());
        return !spec.team_ids.is_empty();
    }
    (spec.team_ids, spec.also_team_ids) = (Vec::new(), teams);
    true
}

fn keep_lists(spec: &mut ExceptionSpec, stored: &ExceptionSpec) {
    keep_order(&mut spec.repository_ids, &stored.repository_ids);
    keep_order(&mut spec.policy_ids, &stored.policy_ids);
    keep_order(&mut spec.projects, &stored.projects);
    keep_order(&mut spec.service_account_ids, &stored.service_account_ids);
    keep_order(&mut spec.team_ids, &stored.team_ids);
}

fn unresolved(
    reference: &str,
    out_of_reach: Option<&Repository>,
    team: Option<&str>,
) -> ApplyError {
    match (out_of_reach, team) {
        (None, _) => reject(
            Reason::MissingReference,
            format!("repositories: there is no repository {reference}"),
        ),
        (Some(_), Some(team)) => reject(
            Reason::NotAllowed,
            format!("repositories: {reference} is not a repository of the namespace {team}"),
        ),
        (Some(row), None) => reject(
            Reason::MissingReference,
            format!(
                "repositories: {reference} is a team's; to mean that one, write {}/{reference}",
                row.spec.ecosystem
            ),
        ),
    }
}
