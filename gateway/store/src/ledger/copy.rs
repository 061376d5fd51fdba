//! Runs and postings, in the binary format of PostgreSQL's `COPY`.

use chrono::{DateTime, Utc};

use super::row::{Batch, Row};
use crate::{Result, Transaction};

/// Two such runs fill a page.
const RUN_LENGTH: usize = 120;

/// The signature, no flags and no header extension.
const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: i16 = -1;
/// PostgreSQL counts microseconds from the start of 2000.
const EPOCH_MICROS: i64 = 946_684_800_000_000;

// The ids of the arrays' element types.
const BIGINT: i32 = 20;
const TIMESTAMPTZ: i32 = 1184;
const UUID: i32 = 2950;

impl Transaction {
    pub(super) async fn copy_runs(&mut self, batch: &Batch<'_>) -> Result<()> {
        let group_of = |row: &Row| (row.caller.id, row.facet_id, row.entry.at.timestamp());
        let mut rows: Vec<_> = batch.rows().collect();
        rows.sort_by_key(|row| (row.caller.id, row.facet_id, row.entry.at));
        let (mut runs, mut postings) = (Rows::new(), Rows::new());
        for group in rows.chunk_by_mut(|a, b| group_of(a) == group_of(b)) {
            for run in group.chunks(RUN_LENGTH) {
                runs.push_run(run);
            }
            // The sort is stable, so each release's entries stay in the order of time.
            group.sort_by_key(|row| row.release.id);
            for posting in group.chunk_by(|a, b| a.release.id == b.release.id) {
                postings.push_posting(posting);
            }
        }
        let table = "ledger_runs (at, facet_id, caller_id, count, times, ids, outcome_ids)";
        self.copy_into(table, runs).await?;
        let table =
            "ledger_postings (release_id, at, first_at, facet_id, consumer_id, caller_id, count)";
        self.copy_into(table, postings).await
    }

    async fn copy_into(&mut self, table: &str, Rows(mut bytes): Rows) -> Result<()> {
        let statement = format!("COPY {table} FROM STDIN (FORMAT binary)");
        let mut copy = self.sql().copy_in(&statement).await?;
        bytes.extend(TRAILER.to_be_bytes());
        copy.send(bytes).await?;
        copy.finish().await?;
        Ok(())
    }
}

struct Rows(Vec<u8>);

impl Rows {
    fn new() -> Self {
        Self(HEADER.to_vec())
    }

    fn push_run(&mut self, rows: &[Row<'_>]) {
        let last = &rows[rows.len() - 1];
        self.0.extend(7_i16.to_be_bytes());
        self.field(time(last.entry.at));
        self.field(last.facet_id.to_be_bytes());
        self.field(last.caller.id.to_be_bytes());
        self.field(number(rows.len()));
        self.array(TIMESTAMPTZ, rows, |row| time(row.entry.at));
        self.array(UUID, rows, |row| row.entry.id.into_bytes());
        self.array(BIGINT, rows, |row| row.outcome_id.to_be_bytes());
    }

    fn push_posting(&mut self, rows: &[Row<'_>]) {
        let (first, last) = (&rows[0], &rows[rows.len() - 1]);
        self.0.extend(7_i16.to_be_bytes());
        self.field(last.release.id.to_be_bytes());
        self.field(time(last.entry.at));
        self.field(time(first.entry.at));
        for id in [last.facet_id, last.caller.consumer_id, last.caller.id] {
            self.field(id.to_be_bytes());
        }
        self.field(number(rows.len()));
    }

    fn field<const N: usize>(&mut self, value: [u8; N]) {
        self.0.extend(number(N));
        self.0.extend(value);
    }

    fn array<const N: usize>(&mut self, of: i32, rows: &[Row], value: impl Fn(&Row) -> [u8; N]) {
        // One dimension, no nulls, the type, the length, and the index of the first element.
        let head = [
            number(1),
            number(0),
            of.to_be_bytes(),
            number(rows.len()),
            number(1),
        ];
        self.0
            .extend(number(size_of_val(&head) + rows.len() * (4 + N)));
        self.0.extend(head.as_flattened());
        for row in rows {
            self.field(value(row));
        }
    }
}

fn time(at: DateTime<Utc>) -> [u8; 8] {
    (at.timestamp_micros() - EPOCH_MICROS).to_be_bytes()
}

fn number(value: usize) -> [u8; 4] {
    let value = i32::try_from(value).expect("a batch is far below 2 GiB");
    value.to_be_bytes()
}
