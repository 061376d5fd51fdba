//! A webhook's deliveries: those that wait, and what became of the others.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{FromRow, types::Json};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{Envelope, Progress, ReceiverSpec, WebhookSpec};
use crate::{
    Change, Event, EventType, Page, PageRequest, Result, Store, StoreError, Stored, Transaction,
    page::Listing,
};

const ATTEMPTS_KEPT: i32 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum DeliveryState {
    Pending,
    Delivered,
    Failed,
}

/// One event on its way to one webhook.
#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub id: Uuid,
    #[sqlx(json)]
    #[schema(value_type = Object)]
    pub event: Envelope,
    pub state: DeliveryState,
    /// The latest 20, oldest first.
    #[sqlx(json)]
    pub attempts: Vec<Attempt>,
    /// Failed attempts since it was queued.
    pub failures: i32,
    pub queued_at: DateTime<Utc>,
    pub next_attempt_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = DeliveryAttempt)]
pub struct Attempt {
    pub at: DateTime<Utc>,
    pub delivered: bool,
    /// The HTTP status, if there was an answer.
    pub status: Option<u16>,
    pub error: Option<String>,
    pub duration_ms: i64,
}

/// An attempt at a delivery, and what follows from it.
#[derive(Debug, Serialize)]
pub struct Outcome {
    pub id: Uuid,
    pub attempt: Attempt,
    pub state: DeliveryState,
    pub retry_in_seconds: Option<f64>,
}

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DeliveryFilter {
    /// How many deliveries to return.
    #[param(minimum = 1, maximum = 200, default = 50)]
    pub limit: Option<u32>,
    pub offset: Option<u32>,
    /// Only deliveries whose event type contains this text.
    pub search: Option<String>,
    #[param(inline)]
    pub state: Option<DeliveryState>,
}

impl Store {
    /// Newest first.
    pub async fn deliveries(
        &self,
        webhook: Uuid,
        filter: DeliveryFilter,
    ) -> Result<Page<Stored<Delivery>>> {
        let mut transaction = self.read().await?;
        transaction.receiver::<WebhookSpec>(webhook).await?;
        let state = match filter.state {
            None => "",
            Some(DeliveryState::Pending) => "AND state = 'pending'",
            Some(DeliveryState::Delivered) => "AND state = 'delivered'",
            Some(DeliveryState::Failed) => "AND state = 'failed'",
        };
        let listing = Listing {
            rows: &format!(
                "SELECT *, type AS label, jsonb_build_object('state', state) AS spec
                 FROM webhook_deliveries WHERE receiver_id = '{webhook}' {state}"
            ),
            searched: "type",
            order: "id DESC",
        };
        let page = PageRequest {
            limit: filter.limit,
            offset: filter.offset,
            search: filter.search,
        };
        transaction.page(&listing, &page).await
    }

    pub async fn delivery(&self, webhook: Uuid, id: Uuid) -> Result<Delivery> {
        let mut transaction = self.read().await?;
        sqlx::query_as("SELECT * FROM webhook_deliveries WHERE receiver_id = $1 AND id = $2")
            .bind(webhook)
            .bind(id)
            .fetch_optional(transaction.sql())
            .await?
            .ok_or_else(|| StoreError::not_found("delivery", id))
    }

    pub async fn due_deliveries(&self, webhook: Uuid, limit: i64) -> Result<Vec<Delivery>> {
        let mut transaction = self.read().await?;
        let query = sqlx::query_as(
            "SELECT * FROM webhook_deliveries
             WHERE receiver_id = $1 AND state = 'pending' AND next_attempt_at <= now()
             ORDER BY next_attempt_at, id LIMIT $2",
        );
        Ok(query
            .bind(webhook)
            .bind(limit)
            .fetch_all(transaction.sql())
            .await?)
    }

    pub async fn settle_deliveries(
        &self,
        webhook: Uuid,
        outcomes: &[Outcome],
        progress: &Progress,
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        transaction.record_progress(webhook, progress).await?;
        sqlx::query(
            "UPDATE webhook_deliveries delivery SET
                 state = outcome.state,
                 failures = failures + (outcome.state <> 'delivered')::integer,
                 attempts = CASE WHEN jsonb_array_length(attempts) < $2
                     THEN attempts ELSE attempts - 0 END || outcome.attempt,
                 next_attempt_at = now() + make_interval(secs => outcome.retry_in_seconds)
             FROM jsonb_to_recordset($1)
                 AS outcome (id uuid, attempt jsonb, state text, retry_in_seconds float8)
             WHERE delivery.id = outcome.id",
        )
        .bind(Json(outcomes))
        .bind(ATTEMPTS_KEPT)
        .execute(transaction.sql())
        .await?;
        transaction.commit().await
    }

    /// Adds a test event to the history and the health. It is not retried.
    pub async fn record_test(
        &self,
        webhook: Uuid,
        event: &Envelope,
        attempt: &Attempt,
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        transaction.record_test_result(webhook, attempt).await?;
        sqlx::query(
            "INSERT INTO webhook_deliveries
                 (id, receiver_id, type, event, state, failures, attempts, next_attempt_at)
             SELECT $2, id, $3, $4::json, CASE WHEN $5 THEN 'delivered' ELSE 'failed' END,
                 (NOT $5)::integer, $6, NULL
             FROM receivers WHERE id = $1 FOR KEY SHARE",
        )
        .bind(webhook)
        .bind(event.id)
        .bind(&event.kind)
        .bind(serde_json::to_string(event)?)
        .bind(attempt.delivered)
        .bind(Json([attempt]))
        .execute(transaction.sql())
        .await?;
        transaction.commit().await
    }

    /// A stream destination has no history, so its test shows only in its health.
    pub async fn record_stream_test(&self, destination: Uuid, attempt: &Attempt) -> Result<()> {
        let mut transaction = self.write().await?;
        transaction.record_test_result(destination, attempt).await?;
        transaction.commit().await
    }
}

impl Transaction {
    /// A success ends a pause. A failure starts none, so that a test never holds up real events.
    async fn record_test_result(&mut self, receiver: Uuid, attempt: &Attempt) -> Result<()> {
        sqlx::query(
            "UPDATE receivers SET
                 delivered = delivered + $2::integer,
                 dropped = dropped + (NOT $2 AND kind = 'webhook')::integer,
                 last_error = $3,
                 last_success_at = CASE WHEN $2 THEN now() ELSE last_success_at END,
                 retry_at = CASE WHEN NOT $2 THEN retry_at END
             WHERE id = $1",
        )
        .bind(receiver)
        .bind(attempt.delivered)
        .bind(&attempt.error)
        .execute(self.sql())
        .await?;
        Ok(())
    }
}

impl Change {
    /// Queues one delivery afresh, or else all that have failed, and says how many those were.
    pub async fn redeliver(&mut self, webhook: Uuid, delivery: Option<Uuid>) -> Result<u64> {
        let spec = self.receiver::<WebhookSpec>(webhook).await?.require()?.spec;
        if !spec.enabled {
            let message = "the webhook is disabled; enable it first";
            return Err(StoreError::Conflict(message.to_owned()));
        }
        // What is queued again is no longer given up.
        sqlx::query(
            "UPDATE receivers SET retry_at = NULL, dropped = greatest(overflowed, dropped - (
                 SELECT count(*) FROM webhook_deliveries
                 WHERE receiver_id = $1 AND state = 'failed' AND (id = $2 OR $2 IS NULL)))
             WHERE id = $1",
        )
        .bind(webhook)
        .bind(delivery)
        .execute(self.sql())
        .await?;
        let queued = sqlx::query(
            "UPDATE webhook_deliveries
             SET state = 'pending', failures = 0, queued_at = now(), next_attempt_at = now()
             WHERE receiver_id = $1 AND (id = $2 OR $2 IS NULL AND state = 'failed')",
        )
        .bind(webhook)
        .bind(delivery)
        .execute(self.sql())
        .await?
        .rows_affected();
        match (queued, delivery) {
            (0, Some(id)) => return Err(StoreError::not_found("delivery", id)),
            (0, None) => return Ok(0),
            _ => {}
        }
        let event = Event::new(EventType::WebhookRedelivered, spec.label()).id(webhook);
        let what = json!({"deliveryId": delivery, "deliveries": queued});
        self.audit(event.after(&what)).await?;
        Ok(queued)
    }
}
