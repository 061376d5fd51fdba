//! The one error body, for the API and for package managers alike.

use std::{
    fmt::{self, Display},
    time::Duration,
};

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use gateway_model::Invalid;
use gateway_pipeline::Denial;
use gateway_protocols::RouteError;
use gateway_store::StoreError;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

/// An error answer. Boxed, so that a `Result` on the download path stays small.
#[derive(Debug, Clone)]
pub struct Problem(Box<Parts>);

#[derive(Debug, Clone)]
struct Parts {
    status: StatusCode,
    headers: HeaderMap,
    body: ProblemBody,
}

/// The body of every error.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Problem)]
pub struct ProblemBody {
    /// What went wrong, for a person to read.
    error: String,
    /// The name of the HTTP status.
    title: &'static str,
    status: u16,
    /// The same text as `error`, for clients that read RFC 9457 problems.
    detail: String,
    /// What went wrong, for a program to match on. Codes do not change between releases.
    code: &'static str,
    /// The request field or query parameter at fault, such as `conditions.cvssMin`.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    #[serde(flatten)]
    #[schema(ignore)]
    members: Map<String, Value>,
}

/// Left in a response's extensions for the request log.
#[derive(Debug, Clone, Copy)]
pub struct ProblemCode(pub &'static str);

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        let body = ProblemBody {
            error: message.clone(),
            title: status.canonical_reason().unwrap_or("Error"),
            status: status.as_u16(),
            detail: message,
            code,
            field: None,
            members: Map::new(),
        };
        let headers = HeaderMap::new();
        Self(Box::new(Parts {
            status,
            headers,
            body,
        }))
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    /// A 400 that names the field or query parameter at fault.
    pub fn invalid(field: impl Into<String>, reason: impl Display) -> Self {
        let field = field.into();
        let mut problem = Self::bad_request(format!("{field}: {reason}"));
        problem.0.body.field = Some(field);
        problem
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub fn rate_limited(message: impl Into<String>, wait: Duration) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message).with_retry_after(wait)
    }

    /// A fault of our own. The cause goes to the log, where the request id finds it.
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(error = format!("{cause:#}"), "request failed");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal_error",
            "The gateway failed. Its log has the cause, under this answer's X-Request-Id.",
        )
    }

    #[must_use]
    pub fn with_header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.0.headers.insert(name, value);
        self
    }

    /// Sets `Retry-After`, rounded up so that a client that obeys it is not early.
    #[must_use]
    pub fn with_retry_after(self, wait: Duration) -> Self {
        let seconds = wait.as_secs() + u64::from(wait.subsec_nanos() > 0);
        self.with_header(header::RETRY_AFTER, seconds.max(1).into())
    }

    /// Adds a member to the body, beside the standard ones.
    #[must_use]
    pub fn with_member(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0.body.members.insert(name.to_owned(), value.into());
        self
    }

    pub fn status(&self) -> StatusCode {
        self.0.status
    }

    pub fn code(&self) -> &'static str {
        self.0.body.code
    }

    pub fn message(&self) -> &str {
        &self.0.body.error
    }

    pub fn body(&self) -> &ProblemBody {
        &self.0.body
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Problem {}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        Self::invalid(invalid.field, invalid.message)
    }
}

impl From<Denial> for Problem {
    fn from(denial: Denial) -> Self {
        let mut problem = Self::new(denial.status(), denial.code(), denial.to_string());
        if let Some(wait) = denial.retry_after() {
            problem = problem.with_retry_after(wait);
        }
        match denial {
            Denial::Transfer(error) => return Self::internal(anyhow::Error::new(error)),
            Denial::Upstream(error) if problem.status() == StatusCode::BAD_GATEWAY => {
                tracing::warn!(%error, "a registry failed");
            }
            Denial::Route(RouteError::ReadOnly) => {
                return problem.with_header(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
            }
            Denial::PreconditionFailed(headers) | Denial::RangeNotSatisfiable(_, headers) => {
                problem.0.headers.extend(*headers);
            }
            _ => {}
        }
        problem
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Invalid(invalid) => invalid.into(),
            StoreError::NotFound { .. } => Self::not_found(error.to_string()),
            StoreError::Conflict(message) => Self::new(StatusCode::CONFLICT, "conflict", message),
            StoreError::Outdated => Self::new(
                StatusCode::PRECONDITION_FAILED,
                "record_changed",
                error.to_string(),
            ),
            StoreError::Forbidden(message) => {
                Self::new(StatusCode::FORBIDDEN, "forbidden", message)
            }
            StoreError::Managed { .. } => Self::new(
                StatusCode::CONFLICT,
                "managed_by_manifest",
                error.to_string(),
            ),
            StoreError::Unreadable(_) => {
                Self::new(StatusCode::CONFLICT, "record_unreadable", error.to_string())
            }
            StoreError::Unavailable(cause) => {
                tracing::warn!(error = %cause, "the database is unavailable");
                let message = "The database is unavailable. Downloads are still served.";
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "database_unavailable",
                    message,
                )
                .with_retry_after(Duration::from_secs(5))
            }
            _ => Self::internal(anyhow::Error::new(error)),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Parts {
            status,
            headers,
            body,
        } = *self.0;
        let code = ProblemCode(body.code);
        let mut response = (status, headers, Json(body)).into_response();
        response.extensions_mut().insert(code);
        response
    }
}
