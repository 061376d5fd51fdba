//! A filter as the ids that it matches, which is what the large tables can be searched by.

use super::query::{Query, Search};
use crate::{Result, Transaction};

/// Each list is sorted, so that probes move through an index in one direction. `None` is all.
pub(super) struct Matching {
    pub facets: Vec<i64>,
    pub releases: Option<Vec<i64>>,
    pub callers: Option<Vec<i64>>,
    /// Those of `releases`.
    pub outcomes: Option<Vec<i64>>,
}

impl Transaction {
    pub(super) async fn matching(&mut self, search: &Search<'_>) -> Result<Matching> {
        let mut query = Query::new("SELECT id FROM ledger_facets WHERE true");
        search.push_facet(&mut query);
        let mut matching = Matching {
            facets: self.ids(query).await?,
            releases: None,
            callers: None,
            outcomes: None,
        };
        if search.narrows_releases() {
            let mut query = Query::new("SELECT id FROM ledger_releases WHERE true");
            search.push_release(&mut query);
            let releases = self.ids(query).await?;
            let mut query = Query::new("SELECT id FROM ledger_outcomes WHERE release_id = ANY(");
            query.push_bind(&releases).push(")");
            matching.outcomes = Some(self.ids(query).await?);
            matching.releases = Some(releases);
        }
        if search.narrows_callers() {
            let mut query = Query::new("SELECT id FROM ledger_callers WHERE true");
            search.push_caller(&mut query);
            matching.callers = Some(self.ids(query).await?);
        }
        Ok(matching)
    }

    async fn ids(&mut self, mut query: Query) -> Result<Vec<i64>> {
        let mut ids: Vec<i64> = query.build_query_scalar().fetch_all(self.sql()).await?;
        ids.sort_unstable();
        Ok(ids)
    }
}

pub(super) fn push_among(query: &mut Query, column: &str, ids: Option<&Vec<i64>>) {
    if let Some(ids) = ids {
        query.push(format_args!(" AND {column} = ANY("));
        query.push_bind(ids).push(")");
    }
}
