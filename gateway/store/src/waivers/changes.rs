//! The steps in a request's life.

use std::collections::HashSet;

use chrono::Utc;
use gateway_model::{Exception, Invalid, Policy, TeamSet, Unreadable};
use serde_json::json;
use sqlx::{AssertSqlSafe, types::Json};
use uuid::Uuid;

use super::{ROWS, WaiverApproval, WaiverRequest, WaiverScope, WaiverSpec, WaiverStatus};
use crate::{Change, EventType, Result, StoreError, Stored, configuration::check_expiry};

const MAX_PENDING_PER_PERSON: usize = 200;
const MAX_REASON_CHARS: usize = 4000;

impl Change {
    pub async fn waiver_request(&mut self, id: Uuid, scope: &WaiverScope) -> Result<WaiverRequest> {
        self.stored_waiver_request(id, scope).await?.require()
    }

    pub async fn stored_waiver_request(
        &mut self,
        id: Uuid,
        scope: &WaiverScope,
    ) -> Result<Stored<WaiverRequest>> {
        self.transaction.waiver_request(id, scope).await
    }

    pub async fn delete_unreadable_waiver_request(&mut self, row: &Unreadable) -> Result<()> {
        self.delete_unreadable("waiver_requests", EventType::WaiverWithdrawn, row)
            .await
    }

    /// In the name of the change's actor, whose id is `requester_id`. The event names `deciders`,
    /// so that a webhook can tell them.
    pub async fn request_waiver(
        &mut self,
        requester_id: Uuid,
        spec: WaiverSpec,
        deciders: &[String],
    ) -> Result<WaiverRequest> {
        let id = Uuid::now_v7();
        self.admit_waiver(id, requester_id, &spec).await?;
        let request: WaiverRequest = sqlx::query_as(
            "INSERT INTO waiver_requests (id, requester_id, requester, spec)
             VALUES ($1, $2, $3, $4) RETURNING *",
        )
        .bind(id)
        .bind(requester_id)
        .bind(self.actor().name.clone())
        .bind(Json(spec))
        .fetch_one(self.sql())
        .await?;
        let mut announced = json!(request);
        announced["deciders"] = json!(deciders);
        self.audit(request.event(EventType::WaiverRequested).after(&announced))
            .await?;
        Ok(request)
    }

    pub async fn edit_waiver_request(
        &mut self,
        before: WaiverRequest,
        spec: WaiverSpec,
    ) -> Result<WaiverRequest> {
        before.require_pending()?;
        if before.spec == spec {
            return Ok(before);
        }
        self.admit_waiver(before.id, before.requester_id, &spec)
            .await?;
        let after = WaiverRequest {
            spec,
            ..before.clone()
        };
        self.replace_waiver_request(EventType::WaiverUpdated, &before, &after)
            .await
    }

    pub async fn withdraw_waiver_request(&mut self, request: WaiverRequest) -> Result<()> {
        request.require_pending()?;
        sqlx::query("DELETE FROM waiver_requests WHERE id = $1")
            .bind(request.id)
            .execute(self.sql())
            .await?;
        self.audit(request.event(EventType::WaiverWithdrawn).before(&request))
            .await
    }

    /// The exceptions hold only for `teams`, which a lead gives. Without any they hold for everyone.
    pub async fn approve_waiver(
        &mut self,
        before: WaiverRequest,
        approval: WaiverApproval,
        teams: &TeamSet,
    ) -> Result<WaiverRequest> {
        before.require_pending()?;
        if approval
            .updated_at
            .is_some_and(|read| read != before.updated_at)
        {
            let message = "the request has been edited since you read it; read it again";
            return Err(StoreError::Conflict(message.to_owned()));
        }
        let mut after = self.decided(&before, WaiverStatus::Approved, approval.reason)?;
        after.spec.expires_at = approval.expires_at.or(after.spec.expires_at);
        after.spec.policy_ids = approval.policy_ids.unwrap_or(after.spec.policy_ids);
        after.team_ids = teams.to_vec();
        for mut spec in after.spec.distinct_exceptions()? {
            spec.team_ids = teams.to_vec();
            let exception: Exception = self.create(spec).await?;
            after.spec.expires_at = Some(exception.spec.expires_at);
            after.exception_ids.push(exception.id);
        }
        after.exception_id = after.exception_ids.first().copied();
        self.replace_waiver_request(EventType::WaiverApproved, &before, &after)
            .await
    }

    pub async fn reject_waiver(
        &mut self,
        before: WaiverRequest,
        reason: String,
    ) -> Result<WaiverRequest> {
        before.require_pending()?;
        if reason.trim().is_empty() {
            return Err(StoreError::invalid("reason", "must not be empty"));
        }
        let after = self.decided(&before, WaiverStatus::Rejected, Some(reason))?;
        self.replace_waiver_request(EventType::WaiverRejected, &before, &after)
            .await
    }

    fn decided(
        &self,
        request: &WaiverRequest,
        status: WaiverStatus,
        reason: Option<String>,
    ) -> Result<WaiverRequest> {
        Invalid::check_prose(
            "reason",
            reason.as_deref().unwrap_or_default(),
            MAX_REASON_CHARS,
        )?;
        Ok(WaiverRequest {
            status,
            decided_by: Some(self.actor().name.clone()),
            decided_at: Some(Utc::now()),
            decision_reason: reason,
            ..request.clone()
        })
    }

    async fn admit_waiver(
        &mut self,
        id: Uuid,
        requester_id: Uuid,
        spec: &WaiverSpec,
    ) -> Result<()> {
        let releases = spec.releases()?;
        // The others differ from the first only in their release.
        if let Some(first) = spec.exceptions().next() {
            first.validate()?;
            check_expiry(first.expires_at, false)?;
        }
        self.newly_named::<Policy>("policyIds", &spec.policy_ids, None)
            .await?;
        let others: Vec<Stored<WaiverRequest>> = sqlx::query_as(AssertSqlSafe(format!(
            "{ROWS} WHERE requester_id = $1 AND status = 'pending' AND id <> $2"
        )))
        .bind(requester_id)
        .bind(id)
        .fetch_all(self.sql())
        .await?;
        // Requests may overlap, or one pending version would stand in the way of a whole lockfile.
        let covers_all = |other: &&WaiverRequest| {
            let pending: HashSet<_> = other.spec.releases().into_iter().flatten().collect();
            releases.iter().all(|release| pending.contains(release))
        };
        let conflict = match others
            .iter()
            .filter_map(Stored::as_readable)
            .find(covers_all)
        {
            Some(other) => format!("your request {} for this is still pending", other.id),
            None if others.len() >= MAX_PENDING_PER_PERSON => {
                format!("you have {MAX_PENDING_PER_PERSON} pending requests, which is the most")
            }
            None => return Ok(()),
        };
        Err(StoreError::Conflict(conflict))
    }

    async fn replace_waiver_request(
        &mut self,
        kind: EventType,
        before: &WaiverRequest,
        after: &WaiverRequest,
    ) -> Result<WaiverRequest> {
        let after: WaiverRequest = sqlx::query_as(
            "UPDATE waiver_requests
             SET spec = $2, status = $3, decided_by = $4, decided_at = $5, decision_reason = $6,
                 exception_id = $7, exception_ids = $8, team_ids = $9,
                 updated_at = clock_timestamp()
             WHERE id = $1 RETURNING *",
        )
        .bind(after.id)
        .bind(Json(&after.spec))
        .bind(after.status)
        .bind(&after.decided_by)
        .bind(after.decided_at)
        .bind(&after.decision_reason)
        .bind(after.exception_id)
        .bind(&after.exception_ids)
        .bind(&after.team_ids)
        .fetch_one(self.sql())
        .await?;
        self.audit(after.event(kind).before(before).after(&after))
            .await?;
        Ok(after)
    }
}
