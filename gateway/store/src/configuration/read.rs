use serde_json::Value;
use sqlx::{AssertSqlSafe, FromRow};
use uuid::Uuid;

use super::record::{Header, Record};
use crate::{
    Change, KeyRing, Page, PageRequest, Result, Store, StoreError, Transaction,
    page::{Listing, page_size},
};

const MAX_LIMIT: u32 = 1000;

#[derive(FromRow)]
struct Row {
    #[sqlx(flatten)]
    header: Header,
    spec: Value,
    sealed: Option<Vec<u8>>,
}

impl Row {
    fn open<R: Record>(self, keys: &KeyRing) -> Result<R> {
        let spec = open_spec::<R>(keys, self.header.id, self.spec, self.sealed)?;
        Ok(R::assemble(self.header, spec))
    }
}

/// Puts a stored spec and the secret of its `owner` back together.
pub(super) fn open_spec<R: Record>(
    keys: &KeyRing,
    owner: Uuid,
    spec: Value,
    sealed: Option<Vec<u8>>,
) -> Result<R::Spec> {
    let mut spec = serde_json::from_value(spec)?;
    if let Some(sealed) = sealed {
        R::restore_secret(&mut spec, &keys.open(owner.as_bytes(), &sealed)?.plaintext)?;
    }
    Ok(spec)
}

fn rows<R: Record>() -> String {
    format!("SELECT * FROM {} LEFT JOIN secrets ON owner = id", R::TABLE)
}

impl Transaction {
    async fn record<R: Record>(&mut self, keys: &KeyRing, id: Uuid) -> Result<R> {
        let query = AssertSqlSafe(format!("{} WHERE id = $1", rows::<R>()));
        let row: Option<Row> = sqlx::query_as(query)
            .bind(id)
            .fetch_optional(self.sql())
            .await?;
        row.ok_or_else(|| StoreError::not_found(R::NOUN, id))?
            .open(keys)
    }

    pub(super) async fn records<R: Record>(&mut self, keys: &KeyRing) -> Result<Vec<R>> {
        let query = AssertSqlSafe(format!("{} ORDER BY {}", rows::<R>(), R::ORDER));
        let rows: Vec<Row> = sqlx::query_as(query).fetch_all(self.sql()).await?;
        rows.into_iter().map(|row| row.open(keys)).collect()
    }
}

impl Store {
    pub async fn get<R: Record>(&self, id: Uuid) -> Result<R> {
        self.read().await?.record(self.keys(), id).await
    }

    /// Without a `limit`, the whole list.
    pub async fn list<R: Record>(&self, request: &PageRequest) -> Result<Page<R>> {
        let limit = request.limit.map(|limit| page_size(Some(limit), MAX_LIMIT));
        let limit = limit.transpose()?;
        let listing = Listing {
            rows: &rows::<R>(),
            searched: "label",
            order: R::ORDER,
        };
        let mut transaction = self.read().await?;
        let page: Page<Row> = transaction.page_of(limit, &listing, request).await?;
        let items = page.items.into_iter().map(|row| row.open(self.keys()));
        Ok(Page {
            items: items.collect::<Result<_>>()?,
            total: page.total,
        })
    }
}

impl Change {
    pub async fn get<R: Record>(&mut self, id: Uuid) -> Result<R> {
        self.transaction.record(self.store.keys(), id).await
    }

    pub async fn all<R: Record>(&mut self) -> Result<Vec<R>> {
        self.transaction.records(self.store.keys()).await
    }

    pub(super) async fn find<R: Record>(&mut self, identity: &str) -> Result<Option<R>> {
        let query = AssertSqlSafe(format!("{} WHERE identity = $1", rows::<R>()));
        let row: Option<Row> = sqlx::query_as(query)
            .bind(identity)
            .fetch_optional(self.sql())
            .await?;
        row.map(|row| row.open(self.store.keys())).transpose()
    }

    /// The records among `ids` that are not in `known`, each of which must exist.
    ///
    /// An id that was there before may name a deleted record. It stays, and matches nothing:
    /// taking it out could leave the list empty, which means "all".
    pub(crate) async fn newly_named<R: Record>(
        &mut self,
        field: &str,
        ids: &[Uuid],
        known: Option<&[Uuid]>,
    ) -> Result<Vec<R>> {
        let mut records = Vec::new();
        for (position, id) in ids.iter().enumerate() {
            if known.is_some_and(|known| known.contains(id)) {
                continue;
            }
            records.push(self.get(*id).await.map_err(|error| match error {
                StoreError::NotFound { .. } => {
                    StoreError::invalid(&format!("{field}[{position}]"), error.to_string())
                }
                other => other,
            })?);
        }
        Ok(records)
    }
}
