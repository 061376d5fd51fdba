use std::sync::Arc;

use chrono::{DateTime, Utc};
use gateway_model::{Action, Ecosystem, Guard, LedgerEntry};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use sqlx::{Postgres, QueryBuilder, Row, postgres::PgRow, types::Json};
use uuid::Uuid;

use super::{package_key, version_key};
use crate::{EventFilter, EventPage, EventType, Result, Store, events::invalid_cursor};

type Query = QueryBuilder<Postgres>;

impl Store {
    /// Download decisions, newest first.
    pub async fn ledger_entries(&self, filter: &EventFilter) -> Result<EventPage<LedgerEntry>> {
        let filter = filter.tidied()?;
        let limit = filter.page_size()?;
        let mut query = Query::new("SELECT * FROM ledger WHERE true");
        filter.push_period(&mut query)?;
        if let Some(cursor) = &filter.cursor {
            let (at, id) = read_cursor(cursor).ok_or_else(invalid_cursor)?;
            // Only the plain comparison lets the planner leave out later partitions.
            query.push(" AND at <= ").push_bind(at);
            query.push(" AND (at, id) < (").push_bind(at);
            query.push(", ").push_bind(id).push(")");
        }
        push_outcome(&mut query, &filter)?;
        push_package(&mut query, &filter);
        if let Some(key) = &filter.repository {
            query.push(" AND ").push_bind(key);
            query.push(" IN (repository, remote)");
        }
        if let Some(actor) = &filter.actor {
            query.push(" AND lower(actor) = ");
            query.push_bind(actor.to_ascii_lowercase());
        }
        query.push(format_args!(
            " ORDER BY at DESC, id DESC LIMIT {}",
            limit + 1
        ));

        let mut transaction = self.read().await?;
        let rows = query.build().try_map(|row| read_entry(&row));
        let entries = rows.fetch_all(transaction.sql()).await?;
        Ok(EventPage::cut(entries, limit, |entry| {
            format!("{}_{}", entry.at.timestamp_micros(), entry.id.simple())
        }))
    }
}

fn read_cursor(cursor: &str) -> Option<(DateTime<Utc>, Uuid)> {
    let (micros, id) = cursor.split_once('_')?;
    let micros = micros.parse().ok().filter(|micros| *micros >= 0)?;
    Some((DateTime::from_timestamp_micros(micros)?, id.parse().ok()?))
}

fn push_outcome(query: &mut Query, filter: &EventFilter) -> Result<()> {
    let by_type = filter
        .event_type
        .as_deref()
        .map(|name| match EventType::find(name) {
            Some(EventType::DownloadAllowed) => Action::Allow.as_str(),
            Some(EventType::DownloadWarned) => Action::Warn.as_str(),
            Some(EventType::DownloadBlocked) => Action::Block.as_str(),
            _ => "",
        });
    for decision in [filter.decision_name()?, by_type].into_iter().flatten() {
        query.push(" AND decision = ").push_bind(decision);
    }
    // Every entry belongs to the catalogue's `downloads`, and to the check that decided it.
    let guard = match filter
        .feature
        .as_deref()
        .map(str::to_ascii_lowercase)
        .as_deref()
    {
        None | Some("downloads") => return Ok(()),
        Some("policy" | "policies") => Guard::Policy.as_str(),
        Some("namespace" | "namespaces") => Guard::Namespace.as_str(),
        Some("malware") => Guard::Malware.as_str(),
        Some(_) => "",
    };
    query.push(" AND feature = ").push_bind(guard);
    Ok(())
}

fn push_package(query: &mut Query, filter: &EventFilter) {
    let mut ecosystems = Ecosystem::ALL.to_vec();
    if let Some(ecosystem) = filter.ecosystem {
        query
            .push(" AND ecosystem = ")
            .push_bind(ecosystem.as_str());
        ecosystems = vec![ecosystem];
    }
    let (name, version) = filter.target.as_deref().map(split_target).unzip();
    for name in [name, filter.package_name.as_deref()].into_iter().flatten() {
        let key = |ecosystem| package_key(ecosystem, name).into_owned();
        push_any_spelling(query, "package_key", &ecosystems, key);
    }
    for version in [version.flatten(), filter.version.as_deref()]
        .into_iter()
        .flatten()
    {
        let key = |ecosystem| version_key(ecosystem, version);
        push_any_spelling(query, "version_key", &ecosystems, key);
    }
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
    // With one key, the index gives the rows in order.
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

fn read_entry(row: &PgRow) -> sqlx::Result<LedgerEntry> {
    let text = |column| row.try_get::<&str, _>(column).map(Arc::from);
    let optional = |column| {
        row.try_get::<Option<&str>, _>(column)
            .map(|text| text.map(Arc::from))
    };
    Ok(LedgerEntry {
        id: row.try_get("id")?,
        at: row.try_get("at")?,
        ecosystem: variant(row, "ecosystem")?,
        repository: text("repository")?,
        remote: optional("remote")?,
        package_name: row.try_get("package_name")?,
        version: row.try_get("version")?,
        file: row.try_get("file")?,
        decision: variant(row, "decision")?,
        feature: variant(row, "feature")?,
        policy_id: row.try_get("policy_id")?,
        policy_name: optional("policy_name")?,
        reasons: json(row, "reasons")?,
        exception_id: row.try_get("exception_id")?,
        monitored: json(row, "monitored")?,
        status: row.try_get::<i16, _>("status")?.cast_unsigned(),
        actor: text("actor")?,
        token_name: optional("token_name")?,
        metadata: json(row, "metadata")?,
    })
}

/// An enum stored under its JSON name.
fn variant<T: DeserializeOwned>(row: &PgRow, column: &str) -> sqlx::Result<T> {
    T::deserialize(row.try_get::<&str, _>(column)?.into_deserializer())
        .map_err(|error: value::Error| sqlx::Error::Decode(error.into()))
}

/// An empty value is stored as `NULL`, which takes no room.
fn json<T: DeserializeOwned + Default>(row: &PgRow, column: &str) -> sqlx::Result<T> {
    let value: Option<Json<T>> = row.try_get(column)?;
    Ok(value.map(|json| json.0).unwrap_or_default())
}
