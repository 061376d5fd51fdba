//! Finds a page of the ledger without scanning it, whatever the filters.
//!
//! The small tables give the ids of the matching facets, releases and callers. An index gives the
//! newest runs or postings of each id, and so the callers and seconds that hold the page. Only
//! those runs are unpacked. So a filter that matches nothing reads no run at all.

use std::{cmp::Reverse, collections::BTreeSet};

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use gateway_model::LedgerEntry;

use super::{
    entry::{RUN_DETAILS, read_entry},
    matching::{Matching, push_among},
    query::{Query, Search},
};
use crate::{EventFilter, EventPage, Result, Store, Transaction};

/// How far back each step of a search goes, before a last one takes the rest. A filter that matches
/// often has many ids, and the first steps spare it the older entries of each.
const STEPS: [TimeDelta; 2] = [TimeDelta::hours(2), TimeDelta::hours(48)];

/// A run or a posting: the time of its last entry, its caller, and how many entries it has.
type Group = (DateTime<Utc>, i64, i32);

impl Store {
    /// Download decisions, newest first.
    pub async fn ledger_entries(&self, filter: &EventFilter) -> Result<EventPage<LedgerEntry>> {
        let filter = filter.tidied()?;
        let limit = filter.page_size()?;
        let (mut search, wanted) = (Search::new(&filter)?, limit + 1);

        let mut transaction = self.read().await?;
        let matching = transaction.matching(&search).await?;
        transaction.keep_to_indexes().await?;
        let places = transaction.places(&search, &matching, wanted).await?;
        let mut entries = (transaction.entries_in(places, &search, &matching, wanted)).await?;
        if entries.len() == wanted {
            search.start_at(entries.iter().map(|entry| entry.at).min());
        }
        entries.extend((transaction.wide_entries(&search, &matching, wanted)).await?);
        entries.sort_by_key(|entry| Reverse((entry.at, entry.id)));
        // Release 0.1.0 may have stored an entry of a spool that was handed to both of us.
        entries.dedup_by_key(|entry| entry.id);
        if let Some(scope) = &filter.scope {
            // Which other teams a member is in is not for a lead to see.
            for entry in &mut entries {
                entry.team_ids = entry.team_ids.only(|team| scope.teams.contains(&team));
            }
        }
        Ok(EventPage::cut(entries, limit, Search::cursor_after))
    }
}

impl Transaction {
    /// The callers, each with a second of the clock, whose runs hold the `wanted` newest entries.
    async fn places(
        &mut self,
        search: &Search<'_>,
        matching: &Matching,
        wanted: usize,
    ) -> Result<BTreeSet<(i64, DateTime<Utc>)>> {
        let newest = sqlx::query_scalar("SELECT max(at) FROM ledger_runs");
        let newest: Option<DateTime<Utc>> = newest.fetch_one(self.sql()).await?;
        let Some(end) = newest.map(|at| search.end().map_or(at, |end| end.min(at))) else {
            return Ok(BTreeSet::new());
        };
        let second = end.trunc_subsecs(0);
        // A run that ends at or after `end` may hold entries on both sides of it.
        let mut query = Query::new("SELECT caller_id FROM ledger_runs WHERE at >= ");
        query.push_bind(end).push(" AND at < ");
        query.push_bind(second + TimeDelta::seconds(1));
        push_among(&mut query, "caller_id + 0", matching.callers.as_ref());
        let callers: Vec<i64> = query.build_query_scalar().fetch_all(self.sql()).await?;
        let mut places: BTreeSet<_> = callers.into_iter().map(|id| (id, second)).collect();

        let (mut before, mut found) = (end, 0);
        for start in STEPS
            .map(|step| Some(second - step))
            .into_iter()
            .chain([None])
        {
            let period = (start.max(search.start()), before);
            let groups = self.groups(search, matching, period, wanted).await?;
            // Within a second, groups overlap. So a second is taken whole.
            for groups in groups.chunk_by(|a, b| a.0.timestamp() == b.0.timestamp()) {
                for &(at, caller, count) in groups {
                    places.insert((caller, at.trunc_subsecs(0)));
                    found += count.unsigned_abs() as usize;
                }
                if found >= wanted {
                    return Ok(places);
                }
            }
            match start {
                Some(start) if Some(start) > search.start() => before = start,
                _ => break,
            }
        }
        Ok(places)
    }

    /// The `wanted` newest groups that match and end in the period. Each has an entry at its own
    /// time, so no older group can hold one of the `wanted` newest entries.
    async fn groups(
        &mut self,
        search: &Search<'_>,
        matching: &Matching,
        (start, before): (Option<DateTime<Utc>>, DateTime<Utc>),
        wanted: usize,
    ) -> Result<Vec<Group>> {
        let (table, index) = match (&matching.releases, &matching.callers) {
            (Some(ids), _) => ("ledger_postings", Some(("release_id", ids))),
            (None, Some(ids)) => ("ledger_runs", Some(("caller_id", ids))),
            (None, None) => {
                let facets = search.narrows_facets().then_some(&matching.facets);
                ("ledger_runs", facets.map(|ids| ("facet_id", ids)))
            }
        };
        let mut query = Query::new("SELECT at, caller_id, count FROM ");
        if let Some((_, ids)) = index {
            query.push("unnest(").push_bind(ids);
            query.push(") wanted_id, LATERAL ");
        }
        query.push(format_args!(
            "(SELECT at, caller_id, count FROM {table} WHERE at < "
        ));
        query.push_bind(before);
        if let Some(start) = start {
            query.push(" AND at >= ").push_bind(start);
        }
        let column = index.map(|(column, _)| column);
        if let Some(column) = column {
            query.push(format_args!(" AND {column} = wanted_id"));
        }
        // `+ 0` keeps the planner to the index that was chosen above.
        if column != Some("facet_id") {
            push_among(&mut query, "facet_id + 0", Some(&matching.facets));
        }
        if column == Some("release_id") {
            push_among(&mut query, "caller_id + 0", matching.callers.as_ref());
        }
        // `LIMIT` sorts less, but could cut between two groups of the same time.
        let newest = format!("ORDER BY at DESC FETCH FIRST {wanted} ROWS WITH TIES");
        query.push(format_args!(" {newest}) found {newest}"));
        Ok(query.build_query_as().fetch_all(self.sql()).await?)
    }

    async fn entries_in(
        &mut self,
        places: BTreeSet<(i64, DateTime<Utc>)>,
        search: &Search<'_>,
        matching: &Matching,
        wanted: usize,
    ) -> Result<Vec<LedgerEntry>> {
        let (callers, seconds): (Vec<_>, Vec<_>) = places.into_iter().unzip();
        let mut query = Query::new(format!(
            "SELECT {RUN_DETAILS} FROM (SELECT * FROM (
                 SELECT facet_id, caller_id, unnest(times) AS at, unnest(ids) AS id,
                        unnest(outcome_ids) AS outcome_id
                 FROM unnest("
        ));
        query.push_bind(callers).push(", ").push_bind(seconds).push(
            ") AS place (caller, second), LATERAL (
                 SELECT * FROM ledger_runs
                 WHERE caller_id = caller AND at >= second AND at < second + interval '1 second'",
        );
        push_among(&mut query, "facet_id + 0", Some(&matching.facets));
        query.push(" OFFSET 0) runs) entries WHERE true");
        search.push_window(&mut query);
        push_among(&mut query, "outcome_id", matching.outcomes.as_ref());
        query.push(format_args!(
            " ORDER BY at DESC, id DESC LIMIT {wanted}) entry,
             LATERAL (SELECT * FROM ledger_facets WHERE id = facet_id OFFSET 0) facet,
             LATERAL (SELECT * FROM ledger_callers WHERE id = caller_id OFFSET 0) caller,
             LATERAL (SELECT * FROM ledger_outcomes WHERE id = outcome_id OFFSET 0) outcome"
        ));
        let rows = query.build().try_map(|row| read_entry(&row));
        Ok(rows.fetch_all(self.sql()).await?)
    }
}
