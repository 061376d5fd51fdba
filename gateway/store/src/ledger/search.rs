//! Finds a page of the ledger without scanning it, whatever the filters.
//!
//! A glance at the newest entries fills the page for filters that match often. For the rest, the
//! catalogue says which releases and facets match. Each of those is a lane in an index, ordered by
//! time, and the page is the newest of what the lanes begin with. So a value that never occurs, or
//! a combination of common ones that never meet, reads no row of the table.

use chrono::{DateTime, Utc};
use gateway_model::LedgerEntry;

use super::query::{Query, Search, read_entry};
use crate::{EventFilter, EventPage, Result, Store, Transaction};

/// How many entries the glance reads for each that is wanted.
const GLANCE: usize = 40;
const NEWEST_FIRST: &str = "ORDER BY at DESC, id DESC";

impl Store {
    /// Download decisions, newest first.
    pub async fn ledger_entries(&self, filter: &EventFilter) -> Result<EventPage<LedgerEntry>> {
        let filter = filter.tidied()?;
        let limit = filter.page_size()?;
        let (search, wanted) = (Search::new(&filter)?, limit + 1);

        let mut transaction = self.read().await?;
        transaction.keep_to_indexes().await?;
        let mut entries = transaction.glance(&search, wanted).await?;
        if entries.len() < wanted && (search.narrows_releases() || search.narrows_facets()) {
            let times = transaction.times_in_lanes(&search, wanted).await?;
            entries = transaction.entries_at(times, &search, wanted).await?;
        }
        Ok(EventPage::cut(entries, limit, Search::cursor_after))
    }
}

impl Transaction {
    async fn glance(&mut self, search: &Search<'_>, wanted: usize) -> Result<Vec<LedgerEntry>> {
        let mut query = Query::new("SELECT * FROM (SELECT * FROM ledger WHERE true");
        search.push_window(&mut query);
        let glance = wanted * GLANCE;
        query.push(format_args!(
            " {NEWEST_FIRST} LIMIT {glance}) newest WHERE true"
        ));
        self.matching_entries(query, search, wanted).await
    }

    async fn entries_at(
        &mut self,
        mut times: Vec<DateTime<Utc>>,
        search: &Search<'_>,
        wanted: usize,
    ) -> Result<Vec<LedgerEntry>> {
        // The page before may have ended among entries of one and the same time.
        times.extend(search.cursor_time());
        let mut query = Query::new("SELECT * FROM ledger WHERE at = ANY(");
        query.push_bind(times).push(")");
        search.push_window(&mut query);
        self.matching_entries(query, search, wanted).await
    }

    async fn matching_entries(
        &mut self,
        mut query: Query,
        search: &Search<'_>,
        wanted: usize,
    ) -> Result<Vec<LedgerEntry>> {
        search.push_release(&mut query);
        search.push_facet(&mut query);
        query.push(format_args!(" {NEWEST_FIRST} LIMIT {wanted}"));
        let rows = query.build().try_map(|row| read_entry(&row));
        Ok(rows.fetch_all(self.sql()).await?)
    }

    /// The times of the newest matching entries from before the cursor's time.
    async fn times_in_lanes(
        &mut self,
        search: &Search<'_>,
        wanted: usize,
    ) -> Result<Vec<DateTime<Utc>>> {
        let mut facets = None;
        if search.narrows_facets() {
            let mut query = Query::new("SELECT id FROM ledger_facets WHERE true");
            search.push_facet(&mut query);
            facets = Some(self.ids(query).await?);
        }
        if facets.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let (column, lanes) = if search.narrows_releases() {
            let mut query = Query::new("SELECT id FROM ledger_releases WHERE true");
            search.push_release(&mut query);
            ("release_id", self.ids(query).await?)
        } else {
            ("facet_id", facets.take().unwrap_or_default())
        };

        let mut query = Query::new("SELECT at FROM unnest(");
        query.push_bind(lanes).push(format_args!(
            ") lane, LATERAL (SELECT at FROM ledger WHERE {column} = lane"
        ));
        search.push_period(&mut query);
        if let Some(time) = search.cursor_time() {
            query.push(" AND at < ").push_bind(time);
        }
        if let Some(facets) = facets {
            // The sum keeps the planner from the index of facets, which knows no releases.
            query.push(" AND facet_id + 0 = ANY(");
            query.push_bind(facets).push(")");
        }
        let newest = format!("ORDER BY at DESC LIMIT {wanted}");
        query.push(format_args!(" {newest}) found {newest}"));
        Ok(query.build_query_scalar().fetch_all(self.sql()).await?)
    }

    /// Sorted, so that probes move through an index in one direction.
    async fn ids(&mut self, mut query: Query) -> Result<Vec<i64>> {
        let mut ids: Vec<i64> = query.build_query_scalar().fetch_all(self.sql()).await?;
        ids.sort_unstable();
        Ok(ids)
    }
}
