use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use gateway_model::Ecosystem;
use serde::Serialize;
use serde_json::Value;
use sqlx::{FromRow, Postgres, QueryBuilder};
use utoipa::ToSchema;
use uuid::Uuid;

use super::filter::invalid_cursor;
use crate::{ActorKind, Change, EventFilter, EventPage, EventType, Result, Store, StoreError};

const MAX_SEARCH_WORDS: usize = 16;

/// What a write tells the Audit Log. Its values are stored as given, so pass no secret.
#[derive(Debug)]
#[must_use]
pub struct Event {
    kind: EventType,
    target: String,
    target_id: Option<Uuid>,
    before: Option<serde_json::Result<String>>,
    after: Option<serde_json::Result<String>>,
}

impl Event {
    /// `target` is the name by which people know what was changed.
    pub fn new(kind: EventType, target: impl Into<String>) -> Self {
        Self {
            kind,
            target: target.into(),
            target_id: None,
            before: None,
            after: None,
        }
    }

    pub fn id(mut self, target_id: Uuid) -> Self {
        self.target_id = Some(target_id);
        self
    }

    pub fn before(mut self, value: &impl Serialize) -> Self {
        self.before = Some(serde_json::to_string(value));
        self
    }

    pub fn after(mut self, value: &impl Serialize) -> Self {
        self.after = Some(serde_json::to_string(value));
        self
    }
}

/// An entry of the Audit Log.
#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct AuditEvent {
    #[sqlx(rename = "id_text")]
    pub id: String,
    pub at: DateTime<Utc>,
    pub actor: String,
    #[sqlx(try_from = "String")]
    pub actor_kind: ActorKind,
    /// The API token that made the change, itself or by applying a manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_token_id: Option<Uuid>,
    pub feature: String,
    /// Its name in the event catalogue, such as `policy.updated`.
    #[serde(rename = "type")]
    #[sqlx(rename = "type")]
    pub event_type: String,
    /// The type in words, such as "Policy updated".
    #[sqlx(skip)]
    pub title: String,
    /// The name of what was changed.
    pub target: String,
    pub target_id: Option<Uuid>,
    /// The record before the change; null if it is new.
    pub before: Option<Value>,
    /// The record after the change; null if it was deleted.
    pub after: Option<Value>,
    /// The names of the records whose ids are in `before` and `after`, deleted ones too.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[sqlx(skip)]
    pub names: BTreeMap<String, String>,
}

impl Change {
    /// Adds an entry to the Audit Log, and queues it for webhooks and log streams. Every write ends
    /// here, in its own transaction.
    pub async fn audit(&mut self, event: Event) -> Result<()> {
        let actor = self.actor().clone();
        let mut entry: AuditEvent = sqlx::query_as(
            "INSERT INTO audit_events
                 (actor, actor_kind, feature, type, target, target_id, before, after, api_token_id)
             VALUES ($1, $2, $3, $4, $5, $6, $7::json, $8::json, $9)
             RETURNING *, id::text AS id_text",
        )
        .bind(actor.name)
        .bind(actor.kind)
        .bind(event.kind.feature())
        .bind(event.kind.name())
        .bind(event.target)
        .bind(event.target_id)
        .bind(event.before.transpose()?)
        .bind(event.after.transpose()?)
        .bind(self.api_token_id())
        .fetch_one(self.sql())
        .await?;
        event.kind.title().clone_into(&mut entry.title);
        self.transaction.enqueue_change(&entry).await
    }
}

impl Store {
    /// Removes the entries from before `cutoff`, and says how many there were.
    pub async fn prune_audit(&self, cutoff: DateTime<Utc>) -> Result<u64> {
        let mut transaction = self.bulk().await?;
        let removed = sqlx::query("DELETE FROM audit_events WHERE at < $1")
            .bind(cutoff)
            .execute(transaction.sql())
            .await?;
        transaction.commit().await?;
        Ok(removed.rows_affected())
    }

    pub async fn audit_events(&self, filter: &EventFilter) -> Result<EventPage<AuditEvent>> {
        let filter = filter.tidied()?;
        filter.refuse_ledger_filters()?;
        let limit = filter.page_size()?;
        let mut query =
            QueryBuilder::new("SELECT *, id::text AS id_text FROM audit_events WHERE true");
        filter.push_period(&mut query)?;
        if let Some(cursor) = &filter.cursor {
            let id: i64 = cursor.parse().map_err(|_| invalid_cursor())?;
            query.push(" AND id < ").push_bind(id);
        }
        if let Some(actor) = &filter.actor {
            query.push(" AND lower(actor) = lower(");
            query.push_bind(actor).push(")");
        }
        if let Some(feature) = &filter.feature {
            query.push(" AND feature = ");
            query.push_bind(feature.to_ascii_lowercase());
        }
        if let Some(name) = filter.type_name() {
            query.push(" AND type = ").push_bind(name);
        }
        if let Some(target) = &filter.target {
            query.push(" AND (target = ").push_bind(target);
            query.push(" OR target_id = ");
            query.push_bind(target.parse::<Uuid>().ok()).push(" OR ");
            push_ever_named(&mut query, "target = ", target, "");
            query.push(")");
        }
        push_search(&mut query, filter.search.as_deref().unwrap_or_default())?;
        // The ledger's filters apply to the fields of the record, before or after the change.
        for (field, value) in [
            ("ecosystem", filter.ecosystem.map(Ecosystem::as_str)),
            ("decision", filter.decision_name()?),
            ("key", filter.repository.as_deref()),
            ("packageName", filter.package_name.as_deref()),
            ("version", filter.version.as_deref()),
        ] {
            if let Some(value) = value {
                query.push(" AND ").push_bind(value);
                query.push(format_args!(
                    " IN (before ->> '{field}', after ->> '{field}')"
                ));
            }
        }
        if let Some(team) = filter.team_id {
            query.push(" AND (target_id = ").push_bind(team);
            query.push(
                " OR strpos(concat(before ->> 'teamIds', after ->> 'teamIds',
                     before ->> 'alsoTeamIds', after ->> 'alsoTeamIds'), ",
            );
            query.push_bind(team.to_string()).push(") > 0)");
        }
        query.push(format_args!(" ORDER BY id DESC LIMIT {}", limit + 1));

        let mut transaction = self.read().await?;
        let mut events: Vec<AuditEvent> =
            query.build_query_as().fetch_all(transaction.sql()).await?;
        for event in &mut events {
            let known = EventType::find(&event.event_type).map(EventType::title);
            event.title = known.unwrap_or(&event.event_type).to_owned();
        }
        Ok(EventPage::cut(events, limit, |event| event.id.clone()))
    }
}

fn push_search(query: &mut QueryBuilder<Postgres>, search: &str) -> Result<()> {
    if search.split_whitespace().count() > MAX_SEARCH_WORDS {
        let message = format!("must have at most {MAX_SEARCH_WORDS} words");
        return Err(StoreError::invalid("search", message));
    }
    for word in search.split_whitespace() {
        let titled = types_where(|it| it.title().to_lowercase().contains(&word.to_lowercase()));
        query.push(" AND (type = ANY(").push_bind(titled);
        query.push(") OR strpos(lower(concat_ws(' ', actor, target, target_id, before, after)), ");
        query.push("lower(").push_bind(word).push(")) > 0 OR ");
        push_ever_named(query, "strpos(lower(target), lower(", word, ")) > 0");
        query.push(")");
    }
    Ok(())
}

/// Matches all entries of each record that has one whose `target` passes a test, whose SQL stands
/// around `name`. Only a record that was updated can have had another name, which leaves out the
/// many tokens.
fn push_ever_named(query: &mut QueryBuilder<Postgres>, opening: &str, name: &str, closing: &str) {
    query.push("target_id = ANY(ARRAY(SELECT DISTINCT target_id FROM audit_events WHERE ");
    query.push(opening).push_bind(name).push(closing);
    query.push(" AND target_id IN (SELECT target_id FROM audit_events WHERE type = ANY(");
    let updates = types_where(|it| it.name().ends_with("updated"));
    query.push_bind(updates).push("))))");
}

fn types_where(test: impl Fn(EventType) -> bool) -> Vec<&'static str> {
    let types = EventType::ALL.iter().copied();
    types.filter(|it| test(*it)).map(EventType::name).collect()
}
