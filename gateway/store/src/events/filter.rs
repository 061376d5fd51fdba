use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use gateway_model::Ecosystem;
use serde::{Deserialize, Serialize};
use sqlx::{Postgres, QueryBuilder};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::{DownloadScope, EventType, Result, StoreError, error::check_line, page::page_size};

const MAX_LIMIT: u32 = 1000;
const MAX_FILTER_CHARS: usize = 1024;
const MAX_METADATA_FILTERS: usize = 32;

/// Narrows the Audit Log or the Decision Ledger. An entry must match every filter given.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventFilter {
    /// How many entries to return.
    #[param(minimum = 1, maximum = 1000, default = 50)]
    pub limit: Option<u32>,
    /// The `nextCursor` of the previous page.
    pub cursor: Option<String>,
    /// Entries at or after this RFC 3339 time, or from the start of this UTC date.
    pub from: Option<String>,
    /// Entries at or before this RFC 3339 time, or to the end of this UTC date.
    pub to: Option<String>,
    #[param(inline)]
    pub ecosystem: Option<Ecosystem>,
    /// `ALLOW`, `WARN` or `BLOCK`.
    pub decision: Option<String>,
    /// A repository's key.
    pub repository: Option<String>,
    /// An e-mail address, or the name of a service account or a manifest.
    pub actor: Option<String>,
    /// A feature from the event catalogue, such as `policies`.
    pub feature: Option<String>,
    /// An event type from the catalogue, such as `policy.updated`.
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    /// In the Audit Log a record's id, or any name that it has had; in the ledger `name` or `name@version`.
    pub target: Option<String>,
    /// Only in the Audit Log: words that must each occur in the entry, or in a name that its record
    /// has had. Letter case does not matter.
    pub search: Option<String>,
    pub package_name: Option<String>,
    pub version: Option<String>,
    /// In the ledger, downloads made as a member of this team. In the Audit Log, the team and the
    /// records that name it.
    pub team_id: Option<Uuid>,
    /// Only in the ledger: downloads made with this token.
    pub token_id: Option<Uuid>,
    /// Only in the ledger: `repository` in the CI token's metadata.
    pub project: Option<String>,
    /// Only in the ledger: `key=value` in the CI token's metadata. It may be repeated.
    #[serde(default)]
    #[param(required = false)]
    pub metadata: Vec<String>,
    /// All of the ledger that the reader may see. `None` is everything.
    #[serde(skip)]
    pub scope: Option<DownloadScope>,
}

/// Entries, newest first.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventPage<T> {
    pub items: Vec<T>,
    /// Pass this as `cursor` for the next page. Null on the last one.
    pub next_cursor: Option<String>,
}

impl<T> EventPage<T> {
    /// Makes a page from a query that asked for one row more than `limit`.
    pub(crate) fn cut(mut items: Vec<T>, limit: usize, cursor: impl Fn(&T) -> String) -> Self {
        let more = items.len() > limit;
        items.truncate(limit);
        let next_cursor = items.last().filter(|_| more).map(cursor);
        Self { items, next_cursor }
    }
}

impl EventFilter {
    /// The same filter with its text checked and trimmed, and with blank fields, as a form
    /// sends them, left out.
    pub(crate) fn tidied(&self) -> Result<Self> {
        let mut filter = self.clone();
        for (field, value) in [
            ("cursor", &mut filter.cursor),
            ("from", &mut filter.from),
            ("to", &mut filter.to),
            ("decision", &mut filter.decision),
            ("repository", &mut filter.repository),
            ("actor", &mut filter.actor),
            ("feature", &mut filter.feature),
            ("type", &mut filter.event_type),
            ("target", &mut filter.target),
            ("search", &mut filter.search),
            ("packageName", &mut filter.package_name),
            ("version", &mut filter.version),
            ("project", &mut filter.project),
        ] {
            let text = value.as_deref().unwrap_or_default().trim();
            check_line(field, text, MAX_FILTER_CHARS)?;
            *value = (!text.is_empty()).then(|| text.to_owned());
        }
        if filter.metadata.len() > MAX_METADATA_FILTERS {
            let message = format!("can be given at most {MAX_METADATA_FILTERS} times");
            return Err(StoreError::invalid("metadata", message));
        }
        for pair in &filter.metadata {
            check_line("metadata", pair, 2 * MAX_FILTER_CHARS)?;
        }
        Ok(filter)
    }

    pub(crate) fn refuse_ledger_filters(&self) -> Result<()> {
        let filters = [
            ("tokenId", self.token_id.is_some()),
            ("project", self.project.is_some()),
            ("metadata", !self.metadata.is_empty()),
        ];
        match filters.into_iter().find(|(_, is_given)| *is_given) {
            Some((field, _)) => Err(StoreError::invalid(
                field,
                "is only for the Decision Ledger",
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn page_size(&self) -> Result<usize> {
        Ok(page_size(self.limit, MAX_LIMIT)? as usize)
    }

    /// The first and the last moment that match.
    pub(crate) fn period(&self) -> Result<[Option<DateTime<Utc>>; 2]> {
        let whole_day = TimeDelta::days(1) - TimeDelta::microseconds(1);
        let from = self.from.as_deref();
        let to = self.to.as_deref();
        Ok([
            from.map(|text| moment("from", text, TimeDelta::zero()))
                .transpose()?,
            to.map(|text| moment("to", text, whole_day)).transpose()?,
        ])
    }

    pub(crate) fn push_period(&self, query: &mut QueryBuilder<Postgres>) -> Result<()> {
        let [from, to] = self.period()?;
        if let Some(from) = from {
            query.push(" AND at >= ").push_bind(from);
        }
        if let Some(to) = to {
            query.push(" AND at <= ").push_bind(to);
        }
        Ok(())
    }

    /// The catalogue name that `type` stands for. An unknown one is kept: a newer replica may
    /// have written it.
    pub(crate) fn type_name(&self) -> Option<&str> {
        let text = self.event_type.as_deref()?;
        Some(EventType::find(text).map_or(text, |known| known.name()))
    }

    pub(crate) fn decision_name(&self) -> Result<Option<&'static str>> {
        let known = |text: &str| {
            ["ALLOW", "WARN", "BLOCK"]
                .into_iter()
                .find(|name| name.eq_ignore_ascii_case(text))
                .ok_or_else(|| StoreError::invalid("decision", "must be ALLOW, WARN or BLOCK"))
        };
        self.decision.as_deref().map(known).transpose()
    }
}

pub(crate) fn invalid_cursor() -> StoreError {
    StoreError::invalid("cursor", "must be the nextCursor of an earlier page")
}

/// Reads a time, or a date as its start, as the filter `from` does.
pub fn first_moment(field: &str, text: &str) -> Result<DateTime<Utc>> {
    moment(field, text.trim(), TimeDelta::zero())
}

fn moment(field: &str, text: &str, time_of_day: TimeDelta) -> Result<DateTime<Utc>> {
    // A signed year can lie outside what PostgreSQL compares.
    if text.len() == "2026-01-31".len()
        && !text.starts_with(['+', '-'])
        && let Ok(date) = text.parse::<NaiveDate>()
    {
        return Ok(date.and_time(NaiveTime::MIN).and_utc() + time_of_day);
    }
    // In a query string, the `+` of an offset arrives as a space unless it was escaped.
    let with_plus = text.rsplit_once(' ').map(|(a, b)| format!("{a}+{b}"));
    DateTime::parse_from_rfc3339(text)
        .or_else(|_| DateTime::parse_from_rfc3339(&with_plus.unwrap_or_default()))
        .map(|time| time.to_utc())
        .map_err(|_| {
            let message = "must be a time like 2026-01-31T12:00:00Z or a date like 2026-01-31";
            StoreError::invalid(field, message)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period(from: &str, to: &str) -> Result<[String; 2]> {
        let filter = EventFilter {
            from: Some(from.into()),
            to: Some(to.into()),
            ..EventFilter::default()
        };
        Ok(filter.period()?.map(|time| time.unwrap().to_rfc3339()))
    }

    #[test]
    fn a_date_covers_its_whole_day() {
        assert_eq!(
            period("2026-01-31", "2026-01-31").unwrap(),
            [
                "2026-01-31T00:00:00+00:00",
                "2026-01-31T23:59:59.999999+00:00"
            ]
        );
    }

    #[test]
    fn an_offset_is_read_escaped_or_not() {
        let [from, to] = period("2026-01-31T12:00:00+02:00", "2026-01-31T12:00:00 02:00").unwrap();
        assert_eq!(from, "2026-01-31T10:00:00+00:00");
        assert_eq!(to, from);
    }

    #[test]
    fn a_bad_time_names_its_filter() {
        let error = period("2026-01-31", "yesterday").unwrap_err();
        assert!(matches!(error, StoreError::Invalid(invalid) if invalid.field == "to"));
    }
}
