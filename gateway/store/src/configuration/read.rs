use gateway_model::{Exception, Unreadable};
use serde_json::Value;
use sqlx::{AssertSqlSafe, FromRow};
use uuid::Uuid;

use super::record::{Header, Record};
use crate::{
    Change, KeyRing, Page, PageRequest, Result, Store, StoreError, Stored, Transaction,
    page::{Listing, page_size},
    stored::decode,
};

const MAX_LIMIT: u32 = 1000;

#[derive(FromRow)]
pub(super) struct Row {
    #[sqlx(flatten)]
    header: Header,
    label: String,
    spec: Value,
    sealed: Option<Vec<u8>>,
}

impl Row {
    pub fn open<R: Record>(self, keys: &KeyRing) -> Stored<R> {
        let header = self.header;
        match open_spec::<R>(keys, header.id, &self.spec, self.sealed.as_deref()) {
            Ok(spec) => Stored::Readable(R::assemble(header, spec)),
            Err(cause) => Stored::Unreadable(Box::new(Unreadable {
                managed_by: header.managed_by,
                created_at: Some(header.created_at),
                updated_at: Some(header.updated_at),
                ..Unreadable::new(header.id, self.label, self.spec, cause)
            })),
        }
    }
}

/// Puts a stored spec and the secret of its `owner` back together, or says why it is unreadable.
pub(super) fn open_spec<R: Record>(
    keys: &KeyRing,
    owner: Uuid,
    spec: &Value,
    sealed: Option<&[u8]>,
) -> Result<R::Spec, String> {
    let mut spec = decode(spec)?;
    R::parse(&spec).map_err(|invalid| invalid.to_string())?;
    if let Some(sealed) = sealed {
        keys.open(owner.as_bytes(), sealed)
            .and_then(|secret| R::restore_secret(&mut spec, &secret.plaintext))
            .map_err(|error| format!("auth: {error}"))?;
    }
    Ok(spec)
}

fn rows<R: Record>() -> String {
    format!("SELECT * FROM {} LEFT JOIN secrets ON owner = id", R::TABLE)
}

fn declarable_rows<R: Record>() -> String {
    format!("{} WHERE {}", rows::<R>(), R::DECLARABLE)
}

impl Transaction {
    async fn record<R: Record>(&mut self, keys: &KeyRing, id: Uuid) -> Result<Stored<R>> {
        let query = AssertSqlSafe(format!("{} WHERE id = $1", rows::<R>()));
        let row: Option<Row> = sqlx::query_as(query)
            .bind(id)
            .fetch_optional(self.sql())
            .await?;
        let row = row.ok_or_else(|| StoreError::not_found(R::NOUN, id))?;
        Ok(row.open(keys))
    }

    async fn all_rows<R: Record>(&mut self) -> Result<Vec<Row>> {
        let query = AssertSqlSafe(format!("{} ORDER BY {}", declarable_rows::<R>(), R::ORDER));
        Ok(sqlx::query_as(query).fetch_all(self.sql()).await?)
    }

    /// Those that can be read. The others are added to `unreadable`.
    pub(super) async fn records<R: Record>(
        &mut self,
        keys: &KeyRing,
        unreadable: &mut Vec<Unreadable>,
    ) -> Result<Vec<R>> {
        let mut records = Vec::new();
        for row in self.all_rows::<R>().await? {
            match row.open(keys) {
                Stored::Readable(record) => records.push(record),
                Stored::Unreadable(row) => unreadable.push(*row),
            }
        }
        Ok(records)
    }
}

impl Store {
    pub async fn get<R: Record>(&self, id: Uuid) -> Result<R> {
        self.stored(id).await?.require()
    }

    pub async fn stored<R: Record>(&self, id: Uuid) -> Result<Stored<R>> {
        self.read().await?.record(self.keys(), id).await
    }

    /// Without a `limit`, the whole list. It has no exception of a rollout.
    pub async fn list<R: Record>(&self, request: &PageRequest) -> Result<Page<Stored<R>>> {
        self.list_rows(&declarable_rows::<R>(), request).await
    }

    /// Like [`Self::list`], but only the records with these ids.
    pub async fn list_among<R: Record>(
        &self,
        ids: &[Uuid],
        request: &PageRequest,
    ) -> Result<Page<Stored<R>>> {
        // A UUID prints as hexadecimal digits and hyphens, so it needs no quoting.
        let ids: Vec<_> = ids.iter().map(Uuid::to_string).collect();
        let rows = format!("{} WHERE id = ANY('{{{}}}')", rows::<R>(), ids.join(","));
        self.list_rows(&rows, request).await
    }

    /// The exceptions that a rollout has made.
    pub async fn rollout_exceptions(
        &self,
        id: Uuid,
        request: &PageRequest,
    ) -> Result<Page<Stored<Exception>>> {
        let rows = format!(
            "{} WHERE spec ? 'rolloutId' AND spec ->> 'rolloutId' = '{id}'",
            rows::<Exception>()
        );
        let request = PageRequest {
            limit: request.limit.or(Some(MAX_LIMIT)),
            ..request.clone()
        };
        self.list_rows(&rows, &request).await
    }

    async fn list_rows<R: Record>(
        &self,
        rows: &str,
        request: &PageRequest,
    ) -> Result<Page<Stored<R>>> {
        let limit = request.limit.map(|limit| page_size(Some(limit), MAX_LIMIT));
        let limit = limit.transpose()?;
        let listing = Listing {
            rows,
            searched: "label",
            order: R::ORDER,
        };
        let mut transaction = self.read().await?;
        let page: Page<Row> = transaction.page_of(limit, &listing, request).await?;
        Ok(page.map(|row| row.open(self.keys())))
    }
}

impl Change {
    pub async fn get<R: Record>(&mut self, id: Uuid) -> Result<R> {
        self.stored(id).await?.require()
    }

    pub async fn stored<R: Record>(&mut self, id: Uuid) -> Result<Stored<R>> {
        self.transaction.record(self.store.keys(), id).await
    }

    /// Those that can be read.
    pub async fn all<R: Record>(&mut self) -> Result<Vec<R>> {
        let keys = self.store.keys();
        self.transaction.records(keys, &mut Vec::new()).await
    }

    /// For a caller that rewrites unreadable rows. It fails with the wrong `SECRET_KEY`, as
    /// the caller would then encrypt under a key that the replicas lack.
    pub async fn all_stored<R: Record>(&mut self) -> Result<Vec<Stored<R>>> {
        let (rows, keys) = (self.transaction.all_rows::<R>().await?, self.store.keys());
        if rows.iter().any(|row| row.sealed.is_some()) {
            self.transaction.all_secrets(keys).await?;
        }
        Ok(rows.into_iter().map(|row| row.open(keys)).collect())
    }

    pub(super) async fn find<R: Record>(&mut self, identity: &str) -> Result<Option<Stored<R>>> {
        let query = AssertSqlSafe(format!("{} WHERE identity = $1", rows::<R>()));
        let row: Option<Row> = sqlx::query_as(query)
            .bind(identity)
            .fetch_optional(self.sql())
            .await?;
        Ok(row.map(|row| row.open(self.store.keys())))
    }

    /// The readable records among `ids` that are not in `known`, each of which must exist.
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
            let stored = self.stored::<R>(*id).await.map_err(|error| match error {
                StoreError::NotFound { .. } => {
                    StoreError::invalid(&format!("{field}[{position}]"), error.to_string())
                }
                other => other,
            })?;
            records.extend(stored.readable());
        }
        Ok(records)
    }
}
