use chrono::{DateTime, Datelike, Utc};
use gateway_model::{Exception, ExceptionSpec, Invalid, Policy, Repository, Team};
use uuid::Uuid;

use super::record::{Header, Kind};
use crate::{Change, EventType, Result, StoreError};

impl Kind<ExceptionSpec> for Exception {
    const NOUN: &'static str = "exception";
    const TABLE: &'static str = "exceptions";
    const ORDER: &'static str = "id DESC";
    const DECLARABLE: &'static str = "NOT spec ? 'rolloutId'";
    const CREATED: EventType = EventType::ExceptionCreated;
    const UPDATED: EventType = EventType::ExceptionUpdated;
    const DELETED: EventType = EventType::ExceptionDeleted;

    fn assemble(header: Header, spec: ExceptionSpec) -> Self {
        Self {
            id: header.id,
            spec,
            managed_by: header.managed_by,
            created_at: header.created_at,
            updated_at: header.updated_at,
        }
    }

    fn parse(spec: &ExceptionSpec) -> Result<(), Invalid> {
        spec.package()?;
        spec.exact_version().map(drop)
    }

    fn label(spec: &ExceptionSpec) -> String {
        format!("{}@{}", spec.package_name, spec.version)
    }

    fn identity(_: &ExceptionSpec) -> Result<Option<String>> {
        Ok(None)
    }

    async fn check(change: &mut Change, before: Option<&Self>, spec: &ExceptionSpec) -> Result<()> {
        if let Some(before) = before {
            refuse_if_kept(before)?;
        }
        if spec.rollout_id.is_some() {
            return Err(StoreError::invalid("rolloutId", "only a rollout sets this"));
        }
        spec.validate()?;
        // An update may end an exception early, and a manifest outlives its exception.
        let may_be_past = before.is_some() || change.owner().is_some();
        check_expiry(spec.expires_at, may_be_past)?;
        let before = before.map(|before| &before.spec);
        let known = before.map(|before| &*before.policy_ids);
        change
            .newly_named::<Policy>("policyIds", &spec.policy_ids, known)
            .await?;
        let known = before.map(|before| &*before.team_ids);
        change
            .newly_named::<Team>("teamIds", &spec.team_ids, known)
            .await?;
        let known = before.map_or(&[][..], |before| &before.service_account_ids);
        check_service_accounts(change, &spec.service_account_ids, known).await?;
        let known = before.map(|before| &*before.repository_ids);
        let repositories: Vec<Repository> = change
            .newly_named("repositoryIds", &spec.repository_ids, known)
            .await?;
        let mut repositories = repositories.iter().map(|repository| &repository.spec);
        match repositories.find(|repository| repository.ecosystem != spec.ecosystem) {
            Some(other) => Err(StoreError::invalid(
                "repositoryIds",
                format!(
                    "{:?} is a repository for {}, not {}",
                    other.key, other.ecosystem, spec.ecosystem
                ),
            )),
            None => Ok(()),
        }
    }

    async fn on_deletion(&self, _: &mut Change) -> Result<Option<ExceptionSpec>> {
        refuse_if_kept(self).map(|()| None)
    }
}

fn refuse_if_kept(exception: &Exception) -> Result<()> {
    exception.spec.rollout_id.map_or(Ok(()), |id| {
        Err(StoreError::Conflict(format!(
            "this exception is part of the rollout {id}; extend or end that, or drop the project from it"
        )))
    })
}

/// An id that is `known` may be a deleted account's. It stays, and matches nobody.
async fn check_service_accounts(change: &mut Change, ids: &[Uuid], known: &[Uuid]) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let query = sqlx::query_scalar("SELECT id FROM service_accounts WHERE id = ANY($1)");
    let existing: Vec<Uuid> = query.bind(ids).fetch_all(change.sql()).await?;
    let is_missing = |id: &Uuid| !existing.contains(id) && !known.contains(id);
    ids.iter().position(is_missing).map_or(Ok(()), |position| {
        let message = format!("service account {} does not exist", ids[position]);
        let field = format!("serviceAccountIds[{position}]");
        Err(StoreError::invalid(&field, message))
    })
}

pub(crate) fn check_expiry(expires_at: DateTime<Utc>, may_be_past: bool) -> Result<()> {
    // RFC 3339 cannot write other years, so one such record would break every reader of its list.
    if !(0..=9999).contains(&expires_at.year()) {
        let message = "must be a time like 2026-01-31T12:00:00Z, up to the year 9999";
        return Err(StoreError::invalid("expiresAt", message));
    }
    if !may_be_past && expires_at <= Utc::now() {
        return Err(StoreError::invalid("expiresAt", "must be in the future"));
    }
    Ok(())
}
