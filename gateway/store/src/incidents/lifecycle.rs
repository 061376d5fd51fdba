//! Closing, reopening and withdrawing an incident.

use gateway_model::Invalid;
use uuid::Uuid;

use super::record::{
    Incident,
    IncidentStatus::{self, Closed, Open, Withdrawn},
};
use crate::{Change, EventType, Result, StoreError, Topic};

const MAX_NOTE_CHARS: usize = 4000;

impl Change {
    /// Its list goes on blocking. Leaving anyone open takes a note that says why.
    pub async fn close_incident(&mut self, id: Uuid, note: Option<&str>) -> Result<Incident> {
        let before = self.transaction.incident(id).await?;
        before.require(&[Open], "closed")?;
        let note = checked(note)?;
        let open = before.affected.people.open + before.affected.builds.open;
        if open > 0 && note.is_none() {
            let why = format!("is required while people or builds are not cleaned ({open} now)");
            return Err(StoreError::invalid("note", why));
        }
        self.end_incident(&before, Closed, note).await
    }

    /// Deletes its malware entries. Those of feeds and of other incidents stay.
    pub async fn withdraw_incident(&mut self, id: Uuid, note: Option<&str>) -> Result<Incident> {
        let before = self.transaction.incident(id).await?;
        self.require_scopes(["malicious-packages:write"], "unblock an incident's list")?;
        before.require(&[Open, Closed], "withdrawn")?;
        let note = checked(note)?;
        if before.entries == 0 && before.listed > 0 {
            return Err(StoreError::Conflict(format!(
                "a feed blocks the packages of {:?}, so withdrawing it would unblock nothing; \
                 override the feed's entries, and close the incident",
                before.name
            )));
        }
        sqlx::query(
            "WITH entries AS (DELETE FROM malware_entries WHERE incident_id = $1 RETURNING id)
             DELETE FROM malware_overrides WHERE entry_id IN (SELECT id FROM entries)",
        )
        .bind(id)
        .execute(self.sql())
        .await?;
        self.bump(Topic::MALWARE);
        self.end_incident(&before, Withdrawn, note).await
    }

    pub async fn reopen_incident(&mut self, id: Uuid) -> Result<Incident> {
        let before = self.transaction.incident(id).await?;
        before.require(&[Closed], "reopened")?;
        sqlx::query(
            "UPDATE incidents SET status = 'open', ended_by = NULL, ended_at = NULL, note = NULL
             WHERE id = $1",
        )
        .bind(id)
        .execute(self.sql())
        .await?;
        self.audit_incident(EventType::IncidentReopened, &before)
            .await
    }

    /// Also acknowledges its alerts.
    async fn end_incident(
        &mut self,
        before: &Incident,
        status: IncidentStatus,
        note: Option<&str>,
    ) -> Result<Incident> {
        sqlx::query(
            "WITH alerts AS (
                 UPDATE exposure_alerts SET acknowledged_at = now(), acknowledged_by = $3, note = $4
                 WHERE incident_id = $1 AND acknowledged_at IS NULL
             )
             UPDATE incidents SET status = $2, ended_by = $3, ended_at = now(), note = $4
             WHERE id = $1",
        )
        .bind(before.id)
        .bind(status)
        .bind(self.actor().name.clone())
        .bind(note)
        .execute(self.sql())
        .await?;
        let kind = match status {
            Withdrawn => EventType::IncidentWithdrawn,
            Open | Closed => EventType::IncidentClosed,
        };
        self.audit_incident(kind, before).await
    }

    async fn audit_incident(&mut self, kind: EventType, before: &Incident) -> Result<Incident> {
        let incident = self.transaction.incident(before.id).await?;
        let event = incident.event(kind).before(before).after(&incident);
        self.audit(event).await?;
        Ok(incident)
    }
}

fn checked(note: Option<&str>) -> Result<Option<&str>, Invalid> {
    let note = note.map(str::trim).filter(|note| !note.is_empty());
    Invalid::check_prose("note", note.unwrap_or_default(), MAX_NOTE_CHARS)?;
    Ok(note)
}
