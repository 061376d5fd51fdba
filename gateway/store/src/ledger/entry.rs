//! The ledger's rows as entries.

use std::sync::Arc;

use gateway_model::{Action, Guard, LedgerEntry};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use sqlx::{Row, postgres::PgRow, types::Json};
use uuid::Uuid;

/// The columns that [`read_entry`] needs, of a run's `entry` and the rows that its ids stand for.
pub(super) const RUN_DETAILS: &str = "
    entry.id, at, ecosystem, repository, remote, decision, feature, guard, team_ids, status,
    package_name, version, file, sha256, policy_id, policy_name, reasons, exception_id, monitored,
    caller.actor, token_id, token_name, metadata, client_address, user_agent";

/// The same, of a row of release 0.1.0.
pub(super) const WIDE_DETAILS: &str = "
    *, (SELECT team_ids FROM ledger_facets AS facet WHERE facet.id = facet_id) AS team_ids,
    NULL::text AS sha256, NULL::uuid AS token_id, NULL::text AS client_address,
    NULL::text AS user_agent";

/// A value that only a newer release knows is replaced by the nearest one, and the entry's reasons
/// say so.
pub(super) fn read_entry(row: &PgRow) -> sqlx::Result<LedgerEntry> {
    let text = |column| row.try_get::<&str, _>(column).map(Arc::from);
    let optional = |column| {
        row.try_get::<Option<&str>, _>(column)
            .map(|text| text.map(Arc::from))
    };
    let status = row.try_get::<i16, _>("status")?.cast_unsigned();
    let by_status = if status < 400 {
        Action::Allow
    } else {
        Action::Block
    };
    let feature_column = optional("guard")?.map_or("feature", |_: Arc<str>| "guard");
    let team_ids: Option<Vec<Uuid>> = row.try_get("team_ids")?;
    let (sha256, address): (Option<String>, Option<&str>) =
        (row.try_get("sha256")?, row.try_get("client_address")?);
    let mut reader = Reader {
        row,
        notes: Vec::new(),
    };
    let mut entry = LedgerEntry {
        id: row.try_get("id")?,
        at: row.try_get("at")?,
        ecosystem: variant(row, "ecosystem")?,
        repository: text("repository")?,
        remote: optional("remote")?,
        package_name: text("package_name")?,
        version: optional("version")?,
        file: optional("file")?,
        sha256: sha256.and_then(|it| it.try_into().ok()),
        decision: reader.variant_or("decision", by_status),
        feature: reader.variant_or(feature_column, Guard::Policy),
        policy_id: row.try_get("policy_id")?,
        policy_name: optional("policy_name")?,
        reasons: reader.json("reasons"),
        exception_id: row.try_get("exception_id")?,
        monitored: reader.json("monitored"),
        status,
        actor: text("actor")?,
        token_id: row.try_get("token_id")?,
        token_name: optional("token_name")?,
        project: None,
        metadata: reader.json("metadata"),
        team_ids: team_ids.unwrap_or_default().into(),
        client_address: address.and_then(|it| it.parse().ok()),
        user_agent: optional("user_agent")?,
    };
    entry.reasons.extend(reader.notes);
    Ok(entry.with_project())
}

struct Reader<'r> {
    row: &'r PgRow,
    /// What could not be read.
    notes: Vec<String>,
}

impl Reader<'_> {
    fn variant_or<T: DeserializeOwned>(&mut self, column: &str, nearest: T) -> T {
        self.note(column, variant(self.row, column))
            .unwrap_or(nearest)
    }

    /// An empty value is stored as `NULL`, which takes no room.
    fn json<T: DeserializeOwned + Default>(&mut self, column: &str) -> T {
        let value = self.row.try_get::<Option<Json<T>>, _>(column);
        let value = self.note(column, value).flatten();
        value.map(|json| json.0).unwrap_or_default()
    }

    fn note<T>(&mut self, column: &str, read: sqlx::Result<T>) -> Option<T> {
        if let Err(error) = &read {
            self.notes
                .push(format!("this entry's {column} is unreadable: {error}"));
        }
        read.ok()
    }
}

/// An enum stored under its JSON name.
fn variant<T: DeserializeOwned>(row: &PgRow, column: &str) -> sqlx::Result<T> {
    T::deserialize(row.try_get::<&str, _>(column)?.into_deserializer())
        .map_err(|error: value::Error| sqlx::Error::Decode(error.into()))
}
