//! Client-side timeouts for statements. A connection that is cut off without a reset never fails by
//! itself, and the server's `statement_timeout` error cannot arrive over it.

use std::{io::ErrorKind, time::Duration};

use futures::{
    FutureExt, StreamExt, TryStreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use sqlx::{
    Describe, Either, Execute, Executor, PgConnection, Postgres, SqlStr,
    postgres::{PgQueryResult, PgRow, PgStatement, PgTypeInfo},
};
use tokio::time::timeout;

/// Runs the statements of one transaction.
#[derive(Debug)]
pub(crate) struct Connection {
    transaction: sqlx::Transaction<'static, Postgres>,
    time_limit: Duration,
}

async fn answered<T>(
    time_limit: Duration,
    request: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    let answer = timeout(time_limit, request).await;
    answer.map_err(|_| sqlx::Error::Io(ErrorKind::TimedOut.into()))?
}

impl Connection {
    pub fn new(transaction: sqlx::Transaction<'static, Postgres>, time_limit: Duration) -> Self {
        Self {
            transaction,
            time_limit,
        }
    }

    /// For what sqlx offers on its own connection only. The caller sets the time limit.
    pub fn without_limit(&mut self) -> &mut PgConnection {
        &mut self.transaction
    }

    pub async fn commit(self) -> sqlx::Result<()> {
        answered(self.time_limit, self.transaction.commit()).await
    }
}

impl<'c> Executor<'c> for &'c mut Connection {
    type Database = Postgres;

    fn fetch_many<'e, 'q: 'e, E>(
        self,
        query: E,
    ) -> BoxStream<'e, sqlx::Result<Either<PgQueryResult, PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        let time_limit = self.time_limit;
        let rows = self.without_limit().fetch_many(query);
        stream::try_unfold(rows, move |mut rows| async move {
            let row = answered(time_limit, rows.try_next()).await?;
            Ok(row.map(|row| (row, rows)))
        })
        .boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        answered(self.time_limit, self.without_limit().fetch_optional(query)).boxed()
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [PgTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<PgStatement>>
    where
        'c: 'e,
    {
        let time_limit = self.time_limit;
        answered(
            time_limit,
            self.without_limit().prepare_with(sql, parameters),
        )
        .boxed()
    }

    fn describe<'e>(self, sql: SqlStr) -> BoxFuture<'e, sqlx::Result<Describe<Postgres>>>
    where
        'c: 'e,
    {
        answered(self.time_limit, self.without_limit().describe(sql)).boxed()
    }
}
