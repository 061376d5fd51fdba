//! The page that an invitation or a password reset leads to. Opened without a link, it asks for a
//! reset.
//!
//! It is one fixed document. Its policy admits its own script and style, by hash, and nothing else.

use axum::{response::Html, routing::get};
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use http::header;
use sha2::{Digest, Sha256};

use super::routes::Routes;
use crate::auth::{Access, PASSWORD_PAGE};

const DOCUMENT: &str = include_str!("page.html");
const SCRIPT: &str = include_str!("page.js");
const STYLE: &str = include_str!("page.css");

pub fn routes() -> Routes {
    let page = DOCUMENT
        .replace("<style></style>", &format!("<style>{STYLE}</style>"))
        .replace("<script></script>", &format!("<script>{SCRIPT}</script>"));
    let [script, style] = [SCRIPT, STYLE].map(|it| BASE64_STANDARD.encode(Sha256::digest(it)));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    );
    let headers = [
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::REFERRER_POLICY, "no-referrer".to_owned()),
    ];
    let answer = (headers, Html(Bytes::from(page)));
    Routes::new().page(Access::Anyone, PASSWORD_PAGE, get(answer))
}
