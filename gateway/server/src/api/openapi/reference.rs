//! The OpenAPI document and Swagger UI, which is compiled in and loads nothing from elsewhere.
//!
//! Links here are paths without a host, so the pages also work through a port forward.

use std::sync::Arc;

use axum::{
    Json,
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use http::{HeaderValue, header};
use serde_json::{Value, json};
use url::Url;
use utoipa_swagger_ui::Config;

use crate::{
    Problem,
    api::{extract::Path, routes::Routes},
    auth::Access,
};

const CONTENT_SECURITY_POLICY: &str =
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'";

pub fn routes(mut document: Value, public_url: &Url) -> Routes {
    let base = public_url.path();
    if base != "/" {
        document["servers"] = json!([{"url": base.trim_end_matches('/')}]);
    }
    let document = get(Json(Arc::new(document)));
    let redirect = get(Redirect::temporary(&format!("{base}api/docs/")));
    let index = get(async || swagger_file("index.html"));
    let file = get(async |Path(name): Path<String>| swagger_file(&name));
    Routes::new()
        .page(Access::Anyone, "/api/openapi.json", document)
        .page(Access::Anyone, "/api/docs", redirect)
        .page(Access::Anyone, "/api/docs/", index)
        .page(Access::Anyone, "/api/docs/{file}", file)
}

fn swagger_file(name: &str) -> Result<Response, Problem> {
    let config = Config::new(["../openapi.json"])
        .use_base_layout()
        .validator_url("none");
    let file = utoipa_swagger_ui::serve(name, Arc::new(config))
        .map_err(Problem::internal)?
        .ok_or_else(|| Problem::not_found("The API reference has no such file."))?;
    let headers = [
        (header::CONTENT_TYPE, file.content_type.as_str()),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
    ];
    let mut response = (headers, file.bytes).into_response();
    if file.gzpipped {
        let gzip = HeaderValue::from_static("gzip");
        response
            .headers_mut()
            .insert(header::CONTENT_ENCODING, gzip);
    }
    Ok(response)
}
