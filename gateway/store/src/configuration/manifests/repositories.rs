use std::collections::BTreeMap;

use gateway_model::{DEFAULT_REPOSITORY, Ecosystem, Repository, RepositoryKind, RepositorySpec};
use serde_json::Value;

use super::{Attempt, Declaration, Reconciler, RefusalKind, reservations, set::namespace_of};
use crate::{
    Event, EventType, Result,
    configuration::{read::open_spec, repositories::identity},
};

/// Every repository, by ecosystem and key.
type Rows = BTreeMap<(Ecosystem, String), Repository>;

fn place(spec: &RepositorySpec) -> (Ecosystem, String) {
    (spec.ecosystem, spec.key.clone())
}

#[derive(Clone, Copy)]
struct Wanted<'a> {
    manifest: &'a str,
    spec: &'a RepositorySpec,
    reserved: &'a [String],
}

impl Reconciler<'_> {
    /// Gives the repositories that can be referred to afterwards.
    pub(super) async fn repositories(&mut self) -> Result<Vec<Repository>> {
        let set = self.set;
        let wanted: Vec<_> = (set.manifests.iter())
            .filter_map(|manifest| match &manifest.declares {
                Declaration::Repository { spec, reserved } => Some(Wanted {
                    manifest: &manifest.name,
                    spec,
                    reserved,
                }),
                _ => None,
            })
            .collect();
        let (teams, global): (Vec<_>, Vec<_>) = wanted
            .iter()
            .copied()
            .partition(|wanted| set.team_of(wanted.manifest).is_some());

        let all = self.change.all::<Repository>().await?;
        let mut rows: Rows = all.into_iter().map(|row| (place(&row.spec), row)).collect();
        self.hand_over(&wanted, &mut rows).await?;
        // Before, to free keys; and after, for the members that a virtual has just let go of.
        self.prune_repositories(&wanted, &mut rows).await?;
        // Of two new manifests that want one key, the global one gets it.
        self.write_repositories(global, &wanted, &mut rows).await?;
        self.write_repositories(teams, &wanted, &mut rows).await?;
        self.outcome.lingering = self.prune_repositories(&wanted, &mut rows).await?;
        self.switch_off_unsafe(&wanted, &rows).await?;
        Ok(rows
            .into_values()
            .filter(|row| !self.is_unwanted(row, &wanted))
            .collect())
    }

    /// Its manifest is gone, or has been made anew for another key.
    fn is_unwanted(&self, row: &Repository, wanted: &[Wanted<'_>]) -> bool {
        let has_moved_on = |wanted: &Wanted<'_>| {
            row.managed_by.as_deref() == Some(wanted.manifest)
                && place(wanted.spec) != place(&row.spec)
        };
        self.departed_owner(row).is_some() || wanted.iter().any(has_moved_on)
    }

    /// A renamed manifest keeps its row, and with it the id that policies and cached files go by.
    async fn hand_over(&mut self, wanted: &[Wanted<'_>], rows: &mut Rows) -> Result<()> {
        for heir in wanted {
            let Some(row) = rows.get_mut(&place(heir.spec)) else {
                continue;
            };
            if self
                .departed_owner(row)
                .and_then(namespace_of)
                .is_none_or(|home| Some(home) != namespace_of(heir.manifest))
            {
                continue;
            }
            self.hand_over_reservations(row.managed_by.as_deref(), heir.manifest)
                .await?;
            let change = self.acting_as(heir.manifest);
            let after = change
                .put(
                    Some(&*row),
                    row.spec.clone(),
                    Some(heir.manifest.to_owned()),
                )
                .await?;
            let event = Event::new(
                EventType::RepositoryUpdated,
                identity(row.spec.ecosystem, &row.spec.key),
            );
            change
                .audit(event.id(row.id).before(row).after(&after))
                .await?;
            *row = after;
        }
        Ok(())
    }

    /// Goes round until nothing more can go, and says why the rest cannot.
    async fn prune_repositories(
        &mut self,
        wanted: &[Wanted<'_>],
        rows: &mut Rows,
    ) -> Result<Vec<String>> {
        loop {
            let unwanted: Vec<_> = rows
                .values()
                .filter(|row| self.is_unwanted(row, wanted))
                .cloned()
                .collect();
            let mut obstacles = Vec::new();
            for row in &unwanted {
                let change = self.acting_as(row.managed_by.as_deref().unwrap_or_default());
                match change.delete::<Repository>(row.id).await {
                    Ok(()) if row.spec.key == DEFAULT_REPOSITORY => {
                        rows.insert(place(&row.spec), change.get(row.id).await?);
                    }
                    Ok(()) => drop(rows.remove(&place(&row.spec))),
                    Err(error) if error.is_refusal() => obstacles.push(error.to_string()),
                    Err(error) => return Err(error),
                }
            }
            if obstacles.len() == unwanted.len() {
                return Ok(obstacles);
            }
        }
    }

    /// Goes round until nothing more can be written, since a member may come after its virtual.
    async fn write_repositories(
        &mut self,
        mut pending: Vec<Wanted<'_>>,
        all: &[Wanted<'_>],
        rows: &mut Rows,
    ) -> Result<()> {
        loop {
            let mut refused = Vec::new();
            for wanted in &pending {
                let attempt = self.write_repository(*wanted, all, rows).await;
                if attempt.is_err() {
                    refused.push(*wanted);
                }
                self.note(wanted.manifest, attempt)?;
            }
            if refused.len() == pending.len() {
                return Ok(());
            }
            pending = refused;
        }
    }

    async fn write_repository(
        &mut self,
        wanted: Wanted<'_>,
        all: &[Wanted<'_>],
        rows: &mut Rows,
    ) -> Attempt {
        let Wanted {
            manifest,
            spec,
            reserved,
        } = wanted;
        let is_team = self.set.team_of(manifest).is_some();
        if is_team && spec.key == DEFAULT_REPOSITORY {
            return Err(
                RefusalKind::NotAllowed.because("a team cannot take over the default repository")
            );
        }
        reservations::validate(spec.ecosystem, reserved)?;
        for key in &spec.members {
            let member = rows
                .get(&(spec.ecosystem, key.clone()))
                .filter(|row| !self.is_unwanted(row, all));
            let member = member.ok_or_else(|| {
                let member = identity(spec.ecosystem, key);
                RefusalKind::MissingReference
                    .because(format!("members: there is no repository {member}"))
            })?;
            // Or a team could take the key of a member that is yet to come, and steer the virtual.
            let owner = member.managed_by.as_deref();
            if !is_team && let Some(team) = owner.and_then(|owner| self.set.team_of(owner)) {
                let message = format!("members: {key} belongs to the team {team}");
                return Err(RefusalKind::NotAllowed.because(message));
            }
            if is_team && let Some(objection) = self.objection_to_team_member(&member.spec) {
                return Err(RefusalKind::NotAllowed.because(format!("members: {key} {objection}")));
            }
        }
        // Only a built-in remote is adopted. For any other row, creating fails with who has it.
        let current = rows.get(&place(spec)).filter(|row| match &row.managed_by {
            Some(owner) => owner == manifest,
            None => spec.key == DEFAULT_REPOSITORY,
        });
        let is_global_rival = |other: &&Wanted<'_>| {
            self.set.team_of(other.manifest).is_none() && place(other.spec) == place(spec)
        };
        if is_team
            && current.is_none()
            && let Some(rival) = all.iter().find(is_global_rival)
        {
            let message = format!("the key {} is wanted by {}", spec.key, rival.manifest);
            return Err(RefusalKind::Conflict.because(message));
        }
        let mut spec = spec.clone();
        if let Some(current) = current
            && spec.key == DEFAULT_REPOSITORY
            && spec.kind == RepositoryKind::Remote
            && spec.url.is_none()
        {
            let built_in = self.built_in(current).await?;
            spec.url = built_in.url;
            spec.auth = spec.auth.or(built_in.auth);
        }
        if let Some(written) = self.write(manifest, current, spec).await? {
            rows.insert(place(&written.spec), written);
        }
        Ok(())
    }

    fn objection_to_team_member(&self, member: &RepositorySpec) -> Option<&'static str> {
        if member.kind != RepositoryKind::Remote {
            Some("is virtual, and a team's members must be remotes")
        } else if !member.direct_access && !self.set.allow_closed_remotes {
            Some("has directAccess off, and the gateway has not set teams.allowClosedRemotes")
        } else {
            None
        }
    }

    /// What a `default` repository is without its manifest.
    async fn built_in(&mut self, row: &Repository) -> Result<RepositorySpec> {
        let displaced: Option<(_, Value, _)> = sqlx::query_as(
            "SELECT id, spec, sealed FROM displaced_defaults LEFT JOIN secrets ON owner = id
             WHERE repository_id = $1",
        )
        .bind(row.id)
        .fetch_optional(self.change.sql())
        .await?;
        match displaced {
            Some((id, spec, sealed)) => {
                open_spec::<Repository>(self.change.store.keys(), id, spec, sealed)
            }
            None => Ok(row.spec.clone()),
        }
    }

    /// Two kinds of last good row may not go on serving: one that could not be pruned, and a
    /// team's way into a remote that has since been closed.
    async fn switch_off_unsafe(&mut self, wanted: &[Wanted<'_>], rows: &Rows) -> Result<()> {
        for row in rows.values().filter(|row| row.spec.enabled) {
            let Some(owner) = &row.managed_by else {
                continue;
            };
            let mut members = (row.spec.members.iter())
                .filter_map(|key| rows.get(&(row.spec.ecosystem, key.clone())));
            let is_a_way_round = self.set.team_of(owner).is_some()
                && members.any(|member| self.objection_to_team_member(&member.spec).is_some());
            if is_a_way_round || self.is_unwanted(row, wanted) {
                let spec = RepositorySpec {
                    enabled: false,
                    ..row.spec.clone()
                };
                self.acting_as(owner)
                    .update::<Repository>(row.id, spec)
                    .await?;
            }
        }
        Ok(())
    }
}
