use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, FromRow, postgres::PgRow};
use utoipa::{IntoParams, ToSchema};

use crate::{Result, StoreError, Transaction, error::check_line};

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 200;
const MAX_SEARCH_CHARS: usize = 256;

/// Which part of a list to return.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PageRequest {
    /// How many items to return. Accounts and tokens: up to 200, by default 50. Other records:
    /// up to 1000, by default all.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
    /// How many items to skip.
    pub offset: Option<u32>,
    /// Only items whose name contains this text, in any letter case.
    pub search: Option<String>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// How many items there are on all pages together.
    pub total: i64,
}

impl<T> Page<T> {
    /// A list that has only this page.
    pub fn whole(items: Vec<T>) -> Self {
        let total = i64::try_from(items.len()).unwrap_or(i64::MAX);
        Self { items, total }
    }

    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page {
            items: self.items.into_iter().map(convert).collect(),
            total: self.total,
        }
    }
}

pub(crate) fn page_size(limit: Option<u32>, max: u32) -> Result<u32> {
    match limit.unwrap_or(DEFAULT_LIMIT) {
        limit if (1..=max).contains(&limit) => Ok(limit),
        _ => Err(StoreError::invalid(
            "limit",
            format!("must be between 1 and {max}"),
        )),
    }
}

/// The SQL that describes a list.
pub(crate) struct Listing<'a> {
    /// A complete `SELECT`.
    pub rows: &'a str,
    /// An expression over its columns, in which `search` looks.
    pub searched: &'static str,
    pub order: &'static str,
}

impl Transaction {
    pub(crate) async fn page<T>(
        &mut self,
        listing: &Listing<'_>,
        request: &PageRequest,
    ) -> Result<Page<T>>
    where
        T: for<'r> FromRow<'r, PgRow> + Send + Unpin,
    {
        let limit = page_size(request.limit, MAX_LIMIT)?;
        self.page_of(Some(limit), listing, request).await
    }

    /// A page of up to `limit` items, whatever the request's own limit.
    pub(crate) async fn page_of<T>(
        &mut self,
        limit: Option<u32>,
        listing: &Listing<'_>,
        request: &PageRequest,
    ) -> Result<Page<T>>
    where
        T: for<'r> FromRow<'r, PgRow> + Send + Unpin,
    {
        let search = request.search.as_deref().unwrap_or_default().trim();
        check_line("search", search, MAX_SEARCH_CHARS)?;

        let Listing {
            rows,
            searched,
            order,
        } = listing;
        let matches =
            format!("FROM ({rows}) listed WHERE strpos(lower({searched}), lower($1)) > 0");
        let total = sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) {matches}")))
            .bind(search)
            .fetch_one(self.sql())
            .await?;
        let window = format!("SELECT * {matches} ORDER BY {order} LIMIT $2 OFFSET $3");
        let items = sqlx::query_as(AssertSqlSafe(window))
            .bind(search)
            .bind(limit.map(i64::from))
            .bind(i64::from(request.offset.unwrap_or_default()))
            .fetch_all(self.sql())
            .await?;
        Ok(Page { items, total })
    }
}
