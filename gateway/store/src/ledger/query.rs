//! The ledger's filters as SQL.

use chrono::{DateTime, TimeDelta, Utc};
use gateway_model::{Action, Ecosystem, Guard, LedgerEntry};
use serde_json::{Value, json};
use sqlx::{Postgres, QueryBuilder};
use uuid::Uuid;

use super::{package_key, version_key};
use crate::{EventFilter, EventType, Result, StoreError, events::invalid_cursor};

pub(super) type Query = QueryBuilder<Postgres>;

/// A filter that has been checked.
pub(super) struct Search<'a> {
    filter: &'a EventFilter,
    period: [Option<DateTime<Utc>>; 2],
    cursor: Option<(DateTime<Utc>, Uuid)>,
    /// Columns of a facet, each with the value that it must have.
    required: Vec<(&'static str, &'static str)>,
    /// Objects of one key each, which the metadata must contain.
    metadata: Vec<Value>,
}

impl<'a> Search<'a> {
    pub fn new(filter: &'a EventFilter) -> Result<Self> {
        if filter.search.is_some() {
            return Err(StoreError::invalid("search", "is only for the Audit Log"));
        }
        let pair = |text: &String| match text.split_once('=') {
            Some((key, value)) if !key.trim().is_empty() => Ok(json!({key.trim(): value.trim()})),
            _ => Err(StoreError::invalid(
                "metadata",
                "must be a key and its value, like run_id=4711",
            )),
        };
        let cursor = filter.cursor.as_deref();
        let cursor = cursor.map(|text| read_cursor(text).ok_or_else(invalid_cursor));
        let required = [
            ("ecosystem", filter.ecosystem.map(Ecosystem::as_str)),
            ("decision", filter.decision_name()?),
            ("decision", filter.event_type.as_deref().map(decision_of)),
            (
                "coalesce(guard, feature)",
                filter.feature.as_deref().and_then(guard_of),
            ),
        ];
        Ok(Self {
            filter,
            metadata: filter.metadata.iter().map(pair).collect::<Result<_>>()?,
            period: filter.period()?,
            cursor: cursor.transpose()?,
            required: (required.into_iter())
                .filter_map(|(column, value)| Some((column, value?)))
                .collect(),
        })
    }

    pub fn cursor_after(entry: &LedgerEntry) -> String {
        format!("{}_{}", entry.at.timestamp_micros(), entry.id.simple())
    }

    pub fn cursor_time(&self) -> Option<DateTime<Utc>> {
        self.cursor.map(|(at, _)| at)
    }

    pub fn start(&self) -> Option<DateTime<Utc>> {
        self.period[0]
    }

    pub fn start_at(&mut self, start: Option<DateTime<Utc>>) {
        self.period[0] = start;
    }

    /// No entry after this is wanted.
    pub fn end(&self) -> Option<DateTime<Utc>> {
        self.period[1].into_iter().chain(self.cursor_time()).min()
    }

    pub fn names_a_token(&self) -> bool {
        self.filter.token_id.is_some()
    }

    pub fn narrows_callers(&self) -> bool {
        self.names_a_token() || !self.metadata.is_empty()
    }

    pub fn narrows_releases(&self) -> bool {
        let filter = self.filter;
        filter.target.is_some() || filter.package_name.is_some() || filter.version.is_some()
    }

    pub fn narrows_facets(&self) -> bool {
        let filter = self.filter;
        !self.required.is_empty()
            || filter.repository.is_some()
            || filter.actor.is_some()
            || filter.project.is_some()
            || filter.team_id.is_some()
            || filter.scope.is_some()
    }

    pub fn push_period(&self, query: &mut Query) {
        for (comparison, time) in [" AND at >= ", " AND at <= "].into_iter().zip(self.period) {
            if let Some(time) = time {
                query.push(comparison).push_bind(time);
            }
        }
    }

    /// A run is filed under its last entry, which may be up to a second after one in the period.
    pub fn push_period_of_runs(&self, query: &mut Query) {
        if let Some(start) = self.start() {
            query.push(" AND at >= ").push_bind(start);
        }
        if let Some(end) = self.period[1] {
            query
                .push(" AND at < ")
                .push_bind(end + TimeDelta::seconds(1));
        }
    }

    pub fn push_caller(&self, query: &mut Query) {
        if let Some(id) = self.filter.token_id {
            query.push(" AND token_id = ").push_bind(id);
        }
        self.push_metadata(query);
    }

    pub fn push_metadata(&self, query: &mut Query) {
        for pair in &self.metadata {
            query.push(" AND metadata::jsonb @> ").push_bind(pair);
        }
    }

    /// Limits the query to the period, and to entries after the cursor.
    pub fn push_window(&self, query: &mut Query) {
        self.push_period(query);
        if let Some((at, id)) = self.cursor {
            // Only the plain comparison lets the planner leave out later partitions.
            query.push(" AND at <= ").push_bind(at);
            query.push(" AND (at, id) < (").push_bind(at);
            query.push(", ").push_bind(id).push(")");
        }
    }

    pub fn push_facet(&self, query: &mut Query) {
        push_known_ecosystem(query);
        for &(column, value) in &self.required {
            query
                .push(format_args!(" AND {column} = "))
                .push_bind(value);
        }
        if let Some(key) = &self.filter.repository {
            query.push(" AND ").push_bind(key);
            query.push(" IN (repository, remote)");
        }
        if let Some(actor) = &self.filter.actor {
            query.push(" AND lower(actor) = ");
            query.push_bind(actor.to_ascii_lowercase());
        }
        if let Some(project) = &self.filter.project {
            query.push(" AND project = ").push_bind(project);
        }
        if let Some(team) = self.filter.team_id {
            query.push(" AND ").push_bind(team).push(" = ANY(team_ids)");
        }
        if let Some(scope) = &self.filter.scope {
            query.push(" AND ").push(scope.ledger_condition());
        }
    }

    pub fn push_release(&self, query: &mut Query) {
        let filter = self.filter;
        let mut ecosystems = Ecosystem::ALL.to_vec();
        push_known_ecosystem(query);
        if let Some(ecosystem) = filter.ecosystem {
            query.push(format_args!(" AND ecosystem = '{ecosystem}'"));
            ecosystems = vec![ecosystem];
        }
        let (name, version) = filter.target.as_deref().map(split_target).unzip();
        for name in [name, filter.package_name.as_deref()].into_iter().flatten() {
            let key = |ecosystem| package_key(ecosystem, name).into_owned();
            push_any_spelling(query, "package_key", &ecosystems, key);
        }
        let versions = [version.flatten(), filter.version.as_deref()];
        for version in versions.into_iter().flatten() {
            let key = |ecosystem| version_key(ecosystem, version);
            push_any_spelling(query, "version_key", &ecosystems, key);
        }
    }
}

/// An entry in an ecosystem that only a newer release has cannot be shown.
fn push_known_ecosystem(query: &mut Query) {
    let known = Ecosystem::ALL.map(Ecosystem::as_str).join("', '");
    query.push(format_args!(" AND ecosystem IN ('{known}')"));
}

fn read_cursor(cursor: &str) -> Option<(DateTime<Utc>, Uuid)> {
    let (micros, id) = cursor.split_once('_')?;
    let micros = micros.parse().ok().filter(|micros| *micros >= 0)?;
    Some((DateTime::from_timestamp_micros(micros)?, id.parse().ok()?))
}

/// Empty for a type that no entry has.
fn decision_of(event_type: &str) -> &'static str {
    match EventType::find(event_type) {
        Some(EventType::DownloadAllowed) => Action::Allow.as_str(),
        Some(EventType::DownloadWarned) => Action::Warn.as_str(),
        Some(EventType::DownloadBlocked) => Action::Block.as_str(),
        _ => "",
    }
}

/// Every entry belongs to the event catalogue's `downloads`, and to the check that decided it.
fn guard_of(feature: &str) -> Option<&'static str> {
    Some(match feature.to_ascii_lowercase().as_str() {
        "downloads" => return None,
        "policy" | "policies" => Guard::Policy.as_str(),
        "namespace" | "namespaces" => Guard::Namespace.as_str(),
        "repository" | "repositories" => Guard::Repository.as_str(),
        "malware" => Guard::Malware.as_str(),
        "content" => Guard::Content.as_str(),
        _ => "",
    })
}

/// `name` or `name@version`, where the name may itself begin with `@`.
fn split_target(target: &str) -> (&str, Option<&str>) {
    match target.rsplit_once('@') {
        Some((name, version)) if !name.is_empty() => (name, Some(version)),
        _ => (target, None),
    }
}

/// Which spellings are equivalent depends on each row's ecosystem.
fn push_any_spelling(
    query: &mut Query,
    column: &str,
    ecosystems: &[Ecosystem],
    key: impl Fn(Ecosystem) -> String,
) {
    let keys: Vec<String> = ecosystems.iter().copied().map(key).collect();
    if keys.iter().all(|key| *key == keys[0]) {
        query
            .push(format_args!(" AND {column} = "))
            .push_bind(&keys[0]);
        return;
    }
    query.push(" AND (false");
    for (ecosystem, key) in ecosystems.iter().zip(keys) {
        query.push(format_args!(
            " OR ecosystem = '{ecosystem}' AND {column} = "
        ));
        query.push_bind(key);
    }
    query.push(")");
}
