//! Everything under `/<ecosystem>/`: what package managers talk to.

use std::sync::Arc;

use axum::{
    extract::Request,
    response::{IntoResponse, Response},
};
use gateway_model::Ecosystem;
use http::StatusCode;

use crate::{Gateway, Problem, auth};

#[expect(clippy::unused_async, reason = "no upstream is asked yet")]
pub async fn serve(gateway: Arc<Gateway>, ecosystem: Ecosystem, request: Request) -> Response {
    if let Err(problem) = auth::authenticate_download(&gateway, request.headers()) {
        return problem.into_response();
    }
    let message = format!("This build does not serve {ecosystem} packages.");
    Problem::new(StatusCode::NOT_IMPLEMENTED, "not_implemented", message).into_response()
}
