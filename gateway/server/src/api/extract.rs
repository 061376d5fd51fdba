//! Handlers use these in place of axum's extractors of the same names. They refuse with a
//! [`Problem`] that names the field, and keep out what PostgreSQL could not store.

use std::sync::Arc;

use axum::{
    extract::{FromRequest, FromRequestParts, OptionalFromRequest, Request},
    response::{IntoResponse, Response},
};
use gateway_model::WithoutBom;
use gateway_store::Actor;
use http::{StatusCode, request::Parts};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use url::form_urlencoded;

use super::deserialize::{from_pairs, from_value};
use crate::{
    Problem,
    auth::{Grant, Principal},
    request_body,
};

const MAX_BODY_BYTES: usize = 1024 * 1024;
const HOLDS_NUL: &str = "must not hold a NUL character";

/// A JSON body, of a request or an answer. Any `Content-Type` will do: a change needs a header,
/// which a cross-site form cannot set.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned, S: Sync + Send> FromRequest<S> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let given = <Self as OptionalFromRequest<S>>::from_request(request, state).await?;
        given.ok_or_else(|| Problem::bad_request("The request needs a JSON body."))
    }
}

/// For a call whose fields are all optional, so that the body may be left out.
impl<T: DeserializeOwned, S: Sync + Send> OptionalFromRequest<S> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Option<Self>, Problem> {
        let body = request_body::read(request.into_body(), MAX_BODY_BYTES).await?;
        let body = body.without_bom();
        if body.trim_ascii().is_empty() {
            return Ok(None);
        }
        Ok(Some(Self(from_value(parse_object(body)?)?)))
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

/// The answer to a `POST` that made a record.
pub struct Created<T>(pub T);

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, axum::Json(self.0)).into_response()
    }
}

pub(super) fn parse_object(body: &[u8]) -> Result<Value, Problem> {
    let value: Value = serde_json::from_slice(body)
        .map_err(|error| Problem::bad_request(format!("The body is not valid JSON: {error}.")))?;
    if !value.is_object() {
        return Err(Problem::bad_request("The body must be a JSON object."));
    }
    match find_nul(&value) {
        Some(path) => Err(Problem::invalid(path.trim_start_matches('.'), HOLDS_NUL)),
        None => Ok(value),
    }
}

/// The path to the first key or string with a NUL in it.
fn find_nul(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => text.contains('\0').then(String::new),
        Value::Array(items) => (items.iter().enumerate())
            .find_map(|(index, item)| Some(format!("[{index}]{}", find_nul(item)?))),
        Value::Object(fields) => fields.iter().find_map(|(key, field)| {
            if key.contains('\0') {
                return Some(format!(".{}", key.escape_default()));
            }
            Some(format!(".{key}{}", find_nul(field)?))
        }),
        _ => None,
    }
}

/// The query parameters. One with an empty value counts as left out, as forms send them.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        from_pairs(query_pairs(parts)?).map(Self)
    }
}

/// Without the empty values that a form sends for its blank fields.
pub(super) fn query_pairs(parts: &Parts) -> Result<Vec<(String, String)>, Problem> {
    let query = parts.uri.query().unwrap_or_default();
    let mut given = Vec::new();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        if value.contains('\0') {
            return Err(Problem::invalid(name, HOLDS_NUL));
        }
        if !value.is_empty() {
            given.push((name.into_owned(), value.into_owned()));
        }
    }
    Ok(given)
}

/// The path's parameters. Ids are opaque, so one of the wrong form is simply not found.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        if parts.uri.path().contains("%00") {
            return Err(Problem::bad_request(format!("The path {HOLDS_NUL}.")));
        }
        let parameters = axum::extract::Path::from_request_parts(parts, state).await;
        parameters
            .map(|parameters| Self(parameters.0))
            .map_err(|_| Problem::not_found(format!("There is nothing at {}.", parts.uri.path())))
    }
}

/// The caller that the route's guard authenticated.
pub struct Caller(pub Arc<Principal>);

impl Caller {
    /// The caller as the Audit Log names them.
    pub fn actor(&self) -> Actor {
        match &self.0.grant {
            Grant::Session { .. } | Grant::Registry { .. } => Actor::user(&*self.0.actor),
            Grant::Ci { .. } | Grant::ServiceAccountKey => Actor::service_account(&*self.0.actor),
            Grant::Api { scopes } => {
                Actor::api_token(self.0.account_id, &*self.0.actor, scopes.clone())
            }
        }
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        (parts.extensions.get().cloned().map(Self))
            .ok_or_else(|| Problem::internal("a route open to anyone asked for its caller"))
    }
}
