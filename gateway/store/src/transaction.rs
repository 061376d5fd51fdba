//! Every statement runs in a transaction that sets its own time limits. Nothing is left in the
//! session, so a pooler may hand each transaction a different server connection.

use std::{collections::HashMap, time::Duration};

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use tokio::time::timeout;

use crate::{Result, Store, StoreError, connection::Connection, store::RESPONSE_TIMEOUT};

/// A kind of state that replicas hold in memory and reload when its generation changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Topic(&'static str);

impl Topic {
    /// Repositories, policies, exceptions and reserved namespaces.
    pub const CONFIGURATION: Self = Self("configuration");
    /// Everything in [`Revocations`](crate::Revocations).
    pub const REVOCATIONS: Self = Self("revocations");

    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    pub const fn name(self) -> &'static str {
        self.0
    }
}

/// The generation of every topic at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Generations {
    topics: HashMap<String, i64>,
    /// That moment, by the database's clock.
    pub at: DateTime<Utc>,
    /// Differs between a database and a copy of it, and changes when PostgreSQL restarts.
    pub database: String,
}

impl Generations {
    /// Zero for a topic that was never bumped.
    pub fn of(&self, topic: Topic) -> i64 {
        self.topics.get(topic.0).copied().unwrap_or_default()
    }
}

/// The advisory locks of this application, each held until its transaction ends.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Lock {
    Migration = 1,
    Change = 2,
    LedgerPartitions = 3,
    LedgerEntries = 4,
}

/// Keeps our advisory locks apart from those of others in the same database: "pkgw".
const LOCK_SPACE: i32 = 0x706b_6777;

/// How long to wait for an answer: a little over the `statement_timeout` that goes with each.
const SHORT_TIMEOUT: Duration = Duration::from_secs(28);
const BULK_TIMEOUT: Duration = Duration::from_mins(31);

/// An open transaction. Dropping it rolls it back.
#[derive(Debug)]
pub struct Transaction(Connection);

impl Store {
    /// A read-only transaction whose statements all see the same snapshot. JIT is off, since none
    /// of them runs long enough to gain from it.
    pub(crate) async fn read(&self) -> Result<Transaction> {
        self.begin(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
             SET LOCAL jit = off;
             SET LOCAL statement_timeout = '25s';
             SET LOCAL idle_in_transaction_session_timeout = '60s'",
            SHORT_TIMEOUT,
        )
        .await
    }

    /// A short write. The idle limit frees the locks of a replica that has been cut off.
    pub(crate) async fn write(&self) -> Result<Transaction> {
        self.begin(
            "BEGIN ISOLATION LEVEL READ COMMITTED;
             SET LOCAL statement_timeout = '25s';
             SET LOCAL idle_in_transaction_session_timeout = '15s'",
            SHORT_TIMEOUT,
        )
        .await
    }

    /// A write that may take minutes, such as loading a feed. It holds up no [`Change`].
    ///
    /// [`Change`]: crate::Change
    pub async fn bulk(&self) -> Result<Transaction> {
        self.begin(
            "BEGIN ISOLATION LEVEL READ COMMITTED;
             SET LOCAL statement_timeout = '30min';
             SET LOCAL idle_in_transaction_session_timeout = '10min'",
            BULK_TIMEOUT,
        )
        .await
    }

    pub(crate) async fn migration(&self) -> Result<Transaction> {
        let mut transaction = self
            .begin(
                "BEGIN ISOLATION LEVEL READ COMMITTED;
                 SET LOCAL statement_timeout = 0;
                 SET LOCAL idle_in_transaction_session_timeout = '60s';
                 SET LOCAL client_min_messages = warning",
                Duration::MAX,
            )
            .await?;
        transaction.lock(Lock::Migration).await?;
        Ok(transaction)
    }

    async fn begin(&self, statement: &'static str, time_limit: Duration) -> Result<Transaction> {
        let begun = timeout(RESPONSE_TIMEOUT * 2, self.pool.begin_with(statement))
            .await
            .map_err(|_| StoreError::timed_out())?;
        // Whatever keeps a transaction from starting, a refused password included, is no
        // fault of the caller's.
        let begun = begun.map_err(StoreError::Unavailable)?;
        let demotion = self.demotion.clone();
        Ok(Transaction(Connection::new(begun, time_limit, demotion)))
    }

    pub async fn generations(&self) -> Result<Generations> {
        let mut transaction = self.read().await?;
        let query = sqlx::query_as(
            "SELECT coalesce(jsonb_object_agg(topic, generation), '{}'), statement_timestamp(),
                 concat(current_database(), '@', extract(epoch FROM pg_postmaster_start_time()))
             FROM generations",
        );
        let (Json(topics), at, database) =
            timeout(RESPONSE_TIMEOUT, query.fetch_one(transaction.sql()))
                .await
                .map_err(|_| StoreError::timed_out())??;
        Ok(Generations {
            topics,
            at,
            database,
        })
    }
}

impl Transaction {
    pub(crate) fn sql(&mut self) -> &mut Connection {
        &mut self.0
    }

    pub(crate) async fn lock(&mut self, lock: Lock) -> Result<()> {
        sqlx::query("SELECT pg_advisory_xact_lock($1, $2)")
            .bind(LOCK_SPACE)
            .bind(lock as i32)
            .execute(self.sql())
            .await?;
        Ok(())
    }

    pub(crate) async fn generation(&mut self, topic: Topic) -> Result<i64> {
        let generation = sqlx::query_scalar("SELECT generation FROM generations WHERE topic = $1")
            .bind(topic.0)
            .fetch_optional(self.sql())
            .await?;
        Ok(generation.unwrap_or_default())
    }

    /// Makes replicas reload `topic`. This locks the topic's row, so do it last.
    pub async fn bump(&mut self, topic: Topic) -> Result<()> {
        sqlx::query(
            "INSERT INTO generations (topic, generation) VALUES ($1, 1)
             ON CONFLICT (topic) DO UPDATE SET generation = generations.generation + 1",
        )
        .bind(topic.0)
        .execute(self.sql())
        .await?;
        Ok(())
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.0.commit().await?)
    }
}
