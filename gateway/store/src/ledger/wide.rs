//! Finds entries in the table `ledger`, where release 0.1.0 keeps a wide row for each.
//!
//! A short scan of the newest rows fills the page for filters that match often. For other filters,
//! an index gives the newest rows of each matching id, and the page is the newest of those.

use chrono::{DateTime, Utc};
use gateway_model::LedgerEntry;

use super::{
    entry::{WIDE_DETAILS, read_entry},
    matching::{Matching, push_among},
    query::{Query, Search},
};
use crate::{Result, Transaction};

/// How many of the newest rows are scanned for each one that is wanted.
const SCAN_FACTOR: usize = 40;
const NEWEST_FIRST: &str = "ORDER BY at DESC, id DESC";

impl Transaction {
    pub(super) async fn wide_entries(
        &mut self,
        search: &Search<'_>,
        matching: &Matching,
        wanted: usize,
    ) -> Result<Vec<LedgerEntry>> {
        if !self.has_wide_rows(search).await? {
            return Ok(Vec::new());
        }
        let start = |source: &str| {
            let mut query = Query::new(format!(
                "SELECT {WIDE_DETAILS} FROM (SELECT * FROM (SELECT * FROM ledger WHERE {source}"
            ));
            search.push_window(&mut query);
            query
        };
        let mut query = start("true");
        query.push(format_args!(
            " {NEWEST_FIRST} LIMIT {}",
            wanted * SCAN_FACTOR
        ));
        let entries = self.newest_of(query, search, matching, wanted).await?;
        let is_narrowed = search.narrows_releases() || search.narrows_facets();
        if entries.len() == wanted || !(is_narrowed || search.narrows_callers()) {
            return Ok(entries);
        }

        let mut query = start("true");
        if search.narrows_callers() {
            // The index of metadata gives only bitmaps, and a week may still lack it.
            let allowing = "SET LOCAL enable_bitmapscan = on; SET LOCAL enable_seqscan = on";
            sqlx::raw_sql(allowing).execute(self.sql()).await?;
            search.push_metadata(&mut query);
            push_among(&mut query, "release_id", matching.releases.as_ref());
            push_among(&mut query, "facet_id", Some(&matching.facets));
            // Sorted afterwards, or the planner would walk the whole table in the order of time.
            query.push(" OFFSET 0");
        } else {
            let mut times = self.times_from_index(search, matching, wanted).await?;
            // The page before may have ended among entries of one and the same time.
            times.extend(search.cursor_time());
            query.push(" AND at = ANY(").push_bind(times).push(")");
        }
        self.newest_of(query, search, matching, wanted).await
    }

    /// Whether any could match. They name no token.
    pub(super) async fn has_wide_rows(&mut self, search: &Search<'_>) -> Result<bool> {
        if search.names_a_token() {
            return Ok(false);
        }
        let mut query = Query::new("SELECT FROM ledger WHERE true");
        search.push_period(&mut query);
        query.push(" ORDER BY at DESC LIMIT 1");
        Ok(query.build().fetch_optional(self.sql()).await?.is_some())
    }

    async fn newest_of(
        &mut self,
        mut query: Query,
        search: &Search<'_>,
        matching: &Matching,
        wanted: usize,
    ) -> Result<Vec<LedgerEntry>> {
        query.push(") candidates WHERE true");
        push_among(&mut query, "release_id + 0", matching.releases.as_ref());
        push_among(&mut query, "facet_id + 0", Some(&matching.facets));
        search.push_metadata(&mut query);
        query.push(format_args!(" {NEWEST_FIRST} LIMIT {wanted}) entry"));
        let rows = query.build().try_map(|row| read_entry(&row));
        Ok(rows.fetch_all(self.sql()).await?)
    }

    /// The times of the newest matching rows from before the cursor's time.
    async fn times_from_index(
        &mut self,
        search: &Search<'_>,
        matching: &Matching,
        wanted: usize,
    ) -> Result<Vec<DateTime<Utc>>> {
        let (column, ids) = match &matching.releases {
            Some(releases) => ("release_id", releases),
            None => ("facet_id", &matching.facets),
        };
        let mut query = Query::new("SELECT at FROM unnest(");
        query.push_bind(ids).push(format_args!(
            ") wanted_id, LATERAL (SELECT at FROM ledger WHERE {column} = wanted_id"
        ));
        search.push_period(&mut query);
        if let Some(time) = search.cursor_time() {
            query.push(" AND at < ").push_bind(time);
        }
        if matching.releases.is_some() {
            // `+ 0` stops the planner from using the facet index, which cannot filter by release.
            push_among(&mut query, "facet_id + 0", Some(&matching.facets));
        }
        let newest = format!("ORDER BY at DESC LIMIT {wanted}");
        query.push(format_args!(" {newest}) found {newest}"));
        Ok(query.build_query_scalar().fetch_all(self.sql()).await?)
    }
}
