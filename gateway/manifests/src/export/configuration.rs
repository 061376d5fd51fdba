//! Repositories, reserved namespaces, policies, exceptions and the cache's settings.

use std::collections::HashMap;

use gateway_model::{CacheSettings, Ecosystem, Exception, Namespace, Policy, Repository, Team};
use gateway_store::{Change, Result, Stored};
use itertools::Itertools;
use uuid::Uuid;

use super::records::{Records, object_name};
use crate::{
    kind::ManifestKind,
    spec::{
        CacheSettingsSpec, ExceptionSpec, HostCredentials, NameRef, PolicySpec, RepositorySpec,
        ReservedNamespaceSpec,
    },
};

/// What manifests call the records that others refer to by id.
#[derive(Default)]
struct Names {
    repositories: HashMap<Uuid, (Ecosystem, String)>,
    /// Policies, teams and service accounts.
    others: HashMap<Uuid, String>,
}

impl Names {
    /// One that no name would reach is given by its id. Leaving it out could leave the list empty,
    /// which means "all".
    fn repositories(&self, ids: &[Uuid], scope: &[Ecosystem]) -> Vec<String> {
        let name = |id: &Uuid| match self.repositories.get(id) {
            Some((ecosystem, key)) if scope.contains(ecosystem) => format!("{ecosystem}/{key}"),
            _ => id.to_string(),
        };
        ids.iter().map(name).sorted().dedup().collect()
    }

    fn of(&self, ids: &[Uuid]) -> Vec<String> {
        let name = |id: &Uuid| {
            self.others
                .get(id)
                .map_or_else(|| id.to_string(), Clone::clone)
        };
        ids.iter().map(name).sorted().dedup().collect()
    }
}

pub(super) async fn add(change: &mut Change, records: &mut Records) -> Result<()> {
    let repositories = change.all_stored::<Repository>().await?;
    let repositories = records.readable(ManifestKind::Repository, repositories);
    let policies = change.all_stored::<Policy>().await?;
    let mut names = Names::default();
    for row in &repositories {
        let name = (row.spec.ecosystem, row.spec.key.clone());
        names.repositories.insert(row.id, name);
    }
    names.others.extend(policies.iter().map(|it| match it {
        Stored::Readable(row) => (row.id, row.spec.name.clone()),
        Stored::Unreadable(row) => (row.id, row.label.clone()),
    }));
    let teams = change.all_stored::<Team>().await?;
    names.others.extend(teams.into_iter().map(|it| match it {
        Stored::Readable(row) => (row.id, row.spec.name),
        Stored::Unreadable(row) => (row.id, row.label),
    }));
    let accounts = change.all_service_accounts().await?.into_iter();
    names.others.extend(accounts.map(|it| (it.id, it.name)));

    for row in repositories {
        add_repository(records, row, &names)?;
    }
    let namespaces = change.all_stored::<Namespace>().await?;
    for row in records.readable(ManifestKind::ReservedNamespace, namespaces) {
        let label = format!("{}/{}", row.spec.ecosystem, row.spec.pattern);
        let spec = ReservedNamespaceSpec {
            gateway_ref: None,
            ecosystem: row.spec.ecosystem,
            pattern: row.spec.pattern,
        };
        let (kind, owner) = (ManifestKind::ReservedNamespace, row.managed_by.as_deref());
        records.add(kind, Some(row.id), &label, owner, &spec)?;
    }
    for row in records.readable(ManifestKind::Policy, policies) {
        add_policy(records, row, &names)?;
    }
    let exceptions = change.all_stored::<Exception>().await?;
    for row in records.readable(ManifestKind::Exception, exceptions) {
        add_exception(records, row, &names)?;
    }
    add_cache_settings(change, records).await
}

fn add_repository(records: &mut Records, row: Repository, names: &Names) -> Result<()> {
    let stored = row.spec;
    let label = format!("{}-{}", stored.ecosystem, stored.key);
    let reference = |text: &str| NameRef {
        name: object_name(&format!("repository-{text}")),
    };
    let host = |host: &gateway_model::HostCredentials| HostCredentials {
        origin: host.origin.clone(),
        secret_ref: (host.auth.as_ref()).map(|_| reference(&format!("{label} {}", host.origin))),
        token_file: host.token_file.clone().map(Into::into),
    };
    let spec = RepositorySpec {
        gateway_ref: None,
        ecosystem: stored.ecosystem,
        key: Some(stored.key),
        kind: stored.kind,
        url: stored.url,
        aliases: stored.aliases,
        visibility: stored.visibility,
        secret_ref: stored.auth.as_ref().map(|_| reference(&label)),
        token_file: stored.token_file.map(Into::into),
        host_credentials: stored.host_credentials.iter().map(host).collect(),
        names: stored.names.into_iter().unique().collect(),
        allow_private_addresses: stored.allow_private_addresses,
        members: stored.members,
        reserved_namespaces: Vec::new(),
        teams: names.of(&stored.team_ids),
        blocked_versions: stored.blocked_versions,
        direct_access: stored.direct_access,
        agent_default: stored.agent_default,
        trust_author_dates: stored.trust_author_dates,
        enabled: stored.enabled,
    };
    let (kind, owner) = (ManifestKind::Repository, row.managed_by.as_deref());
    let record = records.add(kind, Some(row.id), &label, owner, &spec)?;
    record.auth("secretRef", stored.auth.as_ref());
    for host in &stored.host_credentials {
        let field = format!("hostCredentials[{}].secretRef", host.origin);
        record.auth(&field, host.auth.as_ref());
    }
    Ok(())
}

fn add_policy(records: &mut Records, row: Policy, names: &Names) -> Result<()> {
    let stored = row.spec;
    let spec = PolicySpec {
        gateway_ref: None,
        repositories: names.repositories(&stored.repository_ids, stored.scope()),
        teams: names.of(&stored.team_ids),
        also_teams: names.of(&stored.also_team_ids),
        name: Some(stored.name.clone()),
        decision: stored.decision,
        mode: stored.mode,
        priority: stored.priority,
        conditions: stored.conditions,
        ecosystems: stored.ecosystems.into_iter().unique().collect(),
        visibility: stored.visibility,
        on_unknown: stored.on_unknown,
        enabled: stored.enabled,
        description: Some(stored.description).filter(|it| !it.is_empty()),
    };
    let owner = row.managed_by.as_deref();
    records.add(
        ManifestKind::Policy,
        Some(row.id),
        &stored.name,
        owner,
        &spec,
    )?;
    Ok(())
}

fn add_exception(records: &mut Records, row: Exception, names: &Names) -> Result<()> {
    let stored = row.spec;
    let label = format!(
        "{} {}@{}",
        stored.ecosystem, stored.package_name, stored.version
    );
    let spec = ExceptionSpec {
        gateway_ref: None,
        ecosystem: stored.ecosystem,
        package_name: stored.package_name,
        version: stored.version,
        expires_at: stored.expires_at,
        reason: stored.reason,
        repositories: names.repositories(&stored.repository_ids, &[stored.ecosystem]),
        policies: names.of(&stored.policy_ids),
        projects: stored.projects,
        service_accounts: names.of(&stored.service_account_ids),
        people_only: stored.people_only,
        teams: names.of(&stored.team_ids),
    };
    let owner = row.managed_by.as_deref();
    records.add(ManifestKind::Exception, Some(row.id), &label, owner, &spec)?;
    Ok(())
}

async fn add_cache_settings(change: &mut Change, records: &mut Records) -> Result<()> {
    let (kind, label) = (ManifestKind::CacheSettings, "cache");
    let stored = change.cache_settings().await?;
    let (settings, owner) = (stored.settings, stored.managed_by.as_deref());
    if let Some(cause) = &stored.unreadable {
        records.skip(kind, label, cause);
    } else if owner.is_some() || settings != CacheSettings::default() {
        let spec = CacheSettingsSpec {
            gateway_ref: None,
            enabled: settings.enabled,
            max_size_gb: settings.max_size_gb,
            max_files: settings.max_files,
            max_age_days: settings.max_age_days,
            max_idle_days: settings.max_idle_days,
            max_file_mb: settings.max_file_mb,
        };
        records.add(kind, None, label, owner, &spec)?;
    }
    Ok(())
}
