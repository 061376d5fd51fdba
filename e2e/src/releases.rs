//! What each release leaves behind for later ones to open, in `e2e/releases/<version>`.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Gateway, GatewayBuilder, Upstream, postgres, workspace};

/// The host of every address in a release's database.
pub const HOST: &str = "registry.example";
pub const INTERNAL_REMOTE: &str = "ours";
pub const UPSTREAM_TOKEN: &str = "a token for tests only";

/// What a release said of its own state.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Expected {
    pub service_account_key: String,
    /// The API's answer at each path.
    pub answers: BTreeMap<String, Value>,
    /// The SHA-256 of the cached file at each path.
    pub cached: BTreeMap<String, String>,
    /// What blocks the file at each path.
    pub blocked: BTreeMap<String, String>,
    /// The ids of the ledger entries that are in the spool alone.
    pub spooled: Vec<String>,
}

pub fn folder() -> PathBuf {
    workspace().join("e2e/releases")
}

/// A gateway that lets nothing expire, and finds [`HOST`] at `upstream`.
pub fn timeless_gateway(upstream: &Upstream) -> GatewayBuilder {
    let mut builder = Gateway::builder().upstream(upstream).cache();
    for (value, variables) in [
        (
            upstream.proxy_url().as_str(),
            &["HTTP_PROXY", "http_proxy"][..],
        ),
        ("gateway", &["REPLICA_NAME"]),
        ("https://gateway.example", &["PUBLIC_URL"]),
        (
            "0",
            &[
                "ARTIFACT_CACHE_MAX_AGE_DAYS",
                "ARTIFACT_CACHE_MAX_IDLE_DAYS",
            ],
        ),
        ("36500d", &["OSV_MAX_AGE", "EPSS_MAX_AGE", "KEV_MAX_AGE"]),
        (
            "forever",
            &["LEDGER_RETENTION", "JOB_RETENTION", "DELIVERY_RETENTION"],
        ),
    ] {
        for variable in variables {
            builder = builder.env(variable, value);
        }
    }
    builder
}

/// Copies the contents of one folder into another.
pub async fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("create the folder");
    postgres::copy(&from.join("."), to).await;
}
