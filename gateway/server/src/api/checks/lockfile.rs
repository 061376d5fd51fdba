//! Which of a lockfile's packages the gateway would serve.

use std::sync::Arc;

use axum::{body::Body, extract::State};
use bytes::Bytes;
use gateway_lockfiles::{Broken, Format, Lockfile, MAX_BYTES};
use gateway_model::DEFAULT_REPOSITORY;
use gateway_pipeline::LockfileReport;
use gateway_upstream::Reservation;
use http::StatusCode;
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::package::admit;
use crate::{
    Gateway, Problem,
    api::{
        answer_for::answer_for,
        extract::{Caller, Json, Query},
        routes::Routes,
    },
    auth::Access,
    uploads,
};

/// Files held in memory, whether arriving or waiting to be parsed.
static UPLOADS: Semaphore = Semaphore::const_new(8);

pub fn routes() -> Routes {
    Routes::new().route(Access::AnyToken, routes!(check_lockfile))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct LockfileQuery {
    /// The file's name or path, which tells its format.
    #[param(example = "package-lock.json")]
    filename: String,
    /// The key of the repository for entries whose address names none.
    #[param(default = "default")]
    repository: Option<String>,
    /// For Security and auditors: answer for this user's address, service account's name, or id.
    #[serde(rename = "as")]
    other: Option<String>,
}

/// The file's bytes, in UTF-8, or in UTF-16 with a byte order mark.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct LockfileBytes(Bytes);

/// Check a lockfile
///
/// Reports what a download of each entry would meet. Nothing is served, cached or recorded, and no
/// address in the file is fetched. It counts as one package check. A file that cannot be read gets
/// a 400 with its `line`.
#[utoipa::path(post, path = "/api/package-check/lockfile", tag = "Package check",
    params(LockfileQuery),
    request_body(content = inline(LockfileBytes), content_type = "application/octet-stream"),
    responses((status = 200, body = LockfileReport)))]
async fn check_lockfile(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Query(query): Query<LockfileQuery>,
    body: Body,
) -> Result<Json<LockfileReport>, Problem> {
    let filename = query.filename;
    let format = Format::of(&filename).map_err(|error| Problem::invalid("filename", error))?;
    admit(&gateway, &caller).await?;
    let caller = answer_for(&gateway, &caller.0, query.other.as_deref()).await?;
    let upload = UPLOADS.acquire().await.map_err(Problem::internal)?;
    let (bytes, memory) = receive(&gateway, &filename, body).await?;
    let (format, parsed) = parse(format, LockfileBytes(bytes), memory).await?;
    let lockfile = parsed.map_err(|broken| {
        Problem::bad_request(format!("{filename}, {broken}")).with_member("line", broken.line)
    })?;
    drop(upload);
    let repository = query.repository.as_deref().unwrap_or(DEFAULT_REPOSITORY);
    let report =
        (gateway.pipeline).check_lockfile(&caller, repository, (filename, format), lockfile);
    Ok(Json(report.await?))
}

async fn receive(
    gateway: &Gateway,
    filename: &str,
    body: Body,
) -> Result<(Bytes, Reservation), Problem> {
    let received = uploads::read(&gateway.pipeline, body, MAX_BYTES).await;
    received.map_err(|problem| {
        if problem.status() != StatusCode::PAYLOAD_TOO_LARGE {
            return problem;
        }
        let message = format!("{filename} is over {} MiB.", MAX_BYTES >> 20);
        Problem::new(problem.status(), problem.code(), message)
    })
}

/// Also gives the format, which the content can correct.
async fn parse(
    format: Format,
    bytes: LockfileBytes,
    memory: Reservation,
) -> Result<(Format, Result<Lockfile, Broken>), Problem> {
    let parsing = tokio::task::spawn_blocking(move || {
        let _memory = memory;
        let format = format.with_content(&bytes.0);
        (format, format.read(&bytes.0))
    });
    parsing.await.map_err(Problem::internal)
}
