//! Which versions of a package the gateway would serve.

use std::{sync::Arc, time::Duration};

use axum::extract::State;
use gateway_model::{DEFAULT_REPOSITORY, Ecosystem, Invalid, PackageName, Version};
use gateway_pipeline::{PackageReport, Selection};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::{
    Gateway, Problem,
    api::{
        answer_for::answer_for,
        extract::{Caller, Json},
        routes::Routes,
    },
    auth::Access,
};

const CHECKS_PER_MINUTE: u32 = 30;
const MOST_NAMED: usize = 20;
const DEFAULT_LIMIT: usize = 10;
const MAX_LIMIT: usize = 50;

pub fn routes() -> Routes {
    Routes::new().route(Access::AnyToken, routes!(check_package))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PackageCheck {
    ecosystem: Ecosystem,
    /// Maven: `groupId:artifactId`. Composer: `vendor/package`.
    package: String,
    /// A repository's key.
    #[schema(default = "default")]
    repository: Option<String>,
    /// Report on exactly these, in this order, instead of on a window.
    #[schema(max_items = 20)]
    versions: Option<Vec<String>>,
    /// How many of the newest versions to skip.
    #[schema(default = 0)]
    offset: Option<usize>,
    #[schema(default = 10, minimum = 1, maximum = 50)]
    limit: Option<usize>,
    /// For Security and auditors: answer for this user's address, service account's name, or id.
    #[serde(rename = "as")]
    other: Option<String>,
}

impl PackageCheck {
    fn selection(&self) -> Result<Selection, Invalid> {
        let (offset, limit) = (
            self.offset.unwrap_or(0),
            self.limit.unwrap_or(DEFAULT_LIMIT),
        );
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Invalid::new(
                "limit",
                format!("must be between 1 and {MAX_LIMIT}"),
            ));
        }
        let named = self.versions.as_deref().unwrap_or_default();
        if named.is_empty() {
            return Ok(Selection::Window(offset..offset.saturating_add(limit)));
        }
        Invalid::check_count("versions", named.len(), MOST_NAMED)?;
        let parse = |(i, text): (usize, &String)| {
            Version::parse(self.ecosystem, &as_published(self.ecosystem, text.trim()))
                .map_err(|error| Invalid::new(format!("versions[{i}]"), error))
        };
        named
            .iter()
            .enumerate()
            .map(parse)
            .collect::<Result<_, _>>()
            .map(Selection::Named)
    }
}

/// Advisories and people write a Go version without its `v`, but a proxy knows it only with one.
fn as_published(ecosystem: Ecosystem, version: &str) -> String {
    let lacks_v = ecosystem == Ecosystem::Go && version.starts_with(|c: char| c.is_ascii_digit());
    format!("{}{version}", if lacks_v { "v" } else { "" })
}

/// Check a package
///
/// Reports what a download of each version would meet. Nothing is served, cached or recorded.
/// Each person, service account and CI token has 30 checks a minute.
#[utoipa::path(post, path = "/api/package-check", tag = "Package check",
    request_body = PackageCheck, responses((status = 200, body = PackageReport)))]
async fn check_package(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Json(check): Json<PackageCheck>,
) -> Result<Json<PackageReport>, Problem> {
    let name = PackageName::parse(check.ecosystem, &check.package)
        .map_err(|error| Problem::invalid("package", error))?;
    let selection = check.selection()?;
    let key = check.repository.as_deref().unwrap_or(DEFAULT_REPOSITORY);
    admit(&gateway, &caller).await?;
    let caller = answer_for(&gateway, &caller.0, check.other.as_deref()).await?;
    let report = gateway
        .pipeline
        .check_package(&caller, key, name, selection);
    Ok(Json(report.await?))
}

/// Counts one check against the caller's quota. Like a download, it needs a recent snapshot.
pub(super) async fn admit(gateway: &Gateway, caller: &Caller) -> Result<(), Problem> {
    if let Some(max_age) = gateway.settings.snapshot_max_age {
        gateway.snapshots.require_within(max_age)?;
    }
    let quota = format!("package-check:{}", caller.0.quota_holder());
    let admitted = gateway
        .peers
        .rate_limit(&quota, CHECKS_PER_MINUTE, Duration::from_mins(1));
    admitted.await.map_err(|wait| {
        Problem::rate_limited(
            format!("That is over {CHECKS_PER_MINUTE} package checks in a minute."),
            wait,
        )
    })
}
