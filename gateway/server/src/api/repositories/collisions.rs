//! Finding our own package names on public registries. This is the only place from which a
//! reserved name is sent to one.

use std::{collections::BTreeSet, sync::Arc};

use axum::extract::State;
use chrono::{TimeDelta, Utc};
use futures::{StreamExt, stream};
use gateway_model::{
    Configuration, Ecosystem, Invalid, NamePattern, PackageName, Repository, RepositoryKind,
    Visibility,
};
use gateway_protocols::Upstream;
use gateway_store::{Event, EventType};
use gateway_upstream::{Remote, Session};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::{
    Gateway, Problem,
    api::{
        extract::{Caller, Json},
        routes::Routes,
    },
    auth::Access,
};

const MAX_NAMES: usize = 1000;
const CONCURRENT_REQUESTS: usize = 16;
const LEDGER_DAYS: i64 = 30;

pub fn routes() -> Routes {
    Routes::new().route(Access::Security, routes!(check_collisions))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CollisionCheck {
    ecosystem: Ecosystem,
    /// Left out: the reserved patterns that have no `*`, and the packages that internal remotes
    /// supplied in the last 30 days.
    #[schema(max_items = 1000)]
    package_names: Option<Vec<String>>,
}

#[derive(Default, Serialize, ToSchema)]
struct CollisionReport {
    /// The names that were asked about.
    checked: Vec<String>,
    /// The names that were sent nowhere, because they are outside the `names` of every public remote.
    skipped: Vec<String>,
    collisions: Vec<Collision>,
    /// The questions that got no answer. These names are not known to be free.
    failures: Vec<CollisionFailure>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Collision {
    package_name: String,
    /// The public remote that has it.
    repository: String,
    latest_version: Option<String>,
    /// The reserved pattern that keeps the public package out, if one does.
    reserved_by: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct CollisionFailure {
    package_name: String,
    repository: String,
    error: String,
}

/// Look for our names on public registries
///
/// Sends each name, reserved or not, to every enabled public remote of the ecosystem whose `names`
/// allow it, and so tells those registries that the name is of interest. The check is audited.
#[utoipa::path(post, path = "/api/admin/namespaces/collision-check", tag = "Namespaces",
    request_body = CollisionCheck, responses((status = 200, body = CollisionReport)))]
async fn check_collisions(
    State(gateway): State<Arc<Gateway>>,
    caller: Caller,
    Json(CollisionCheck {
        ecosystem,
        package_names,
    }): Json<CollisionCheck>,
) -> Result<Json<CollisionReport>, Problem> {
    let rulebook = gateway.snapshots.configuration();
    let names = match package_names {
        Some(texts) => parse(ecosystem, &texts)?,
        None => our_names(&gateway, rulebook.configuration(), ecosystem).await?,
    };
    let upstreams = gateway.pipeline.upstreams();
    let public = remotes(rulebook.configuration(), ecosystem, Visibility::Public);
    let public: Vec<_> = public.filter_map(|it| upstreams.remote(it)).collect();
    if public.is_empty() {
        return Err(Problem::invalid(
            "ecosystem",
            "it has no enabled public remote with an address",
        ));
    }
    let (names, skipped): (Vec<_>, Vec<_>) =
        (names.into_iter()).partition(|name| public.iter().any(|it| is_asked_for(it, name)));
    let checked: Vec<String> = names.iter().map(ToString::to_string).collect();
    let mut change = gateway.store.change(&caller.actor()).await?;
    let event = Event::new(EventType::CollisionsChecked, ecosystem.as_str());
    change
        .audit(event.after(&json!({"packageNames": checked})))
        .await?;
    change.commit().await?;

    let mut questions = Vec::new();
    for name in &names {
        for remote in public.iter().filter(|it| is_asked_for(it, name)) {
            let session = Session::new(Arc::clone(remote), upstreams.reader());
            questions
                .push(async move { (name, remote.key().to_string(), session.listing(name).await) });
        }
    }
    let mut report = CollisionReport {
        checked,
        skipped: skipped.iter().map(ToString::to_string).collect(),
        ..CollisionReport::default()
    };
    let mut answers = stream::iter(questions).buffered(CONCURRENT_REQUESTS);
    while let Some((name, repository, answer)) = answers.next().await {
        let package_name = name.to_string();
        match answer {
            Ok(None) => {}
            Ok(Some(listing)) => report.collisions.push(Collision {
                package_name,
                repository,
                latest_version: listing
                    .releases()
                    .last()
                    .map(|release| release.version.to_string()),
                reserved_by: rulebook.reserved_by(name).map(str::to_owned),
            }),
            Err(error) => {
                let error = error.to_string();
                report.failures.push(CollisionFailure {
                    package_name,
                    repository,
                    error,
                });
            }
        }
    }
    Ok(Json(report))
}

fn is_asked_for(remote: &Remote, name: &PackageName) -> bool {
    NamePattern::admit(remote.names(), name)
}

fn parse(ecosystem: Ecosystem, texts: &[String]) -> Result<BTreeSet<PackageName>, Invalid> {
    Invalid::check_count("packageNames", texts.len(), MAX_NAMES)?;
    let parse = |(i, text): (usize, &String)| {
        PackageName::parse(ecosystem, text)
            .map_err(|error| Invalid::new(format!("packageNames[{i}]"), error))
    };
    texts.iter().enumerate().map(parse).collect()
}

async fn our_names(
    gateway: &Gateway,
    configuration: &Configuration,
    ecosystem: Ecosystem,
) -> Result<BTreeSet<PackageName>, Problem> {
    let internal = remotes(configuration, ecosystem, Visibility::Internal);
    let keys: Vec<&str> = internal
        .map(|repository| repository.spec.key.as_str())
        .collect();
    gateway.ledger.flush().await;
    let since = Utc::now() - TimeDelta::days(LEDGER_DAYS);
    let served = gateway
        .store
        .packages_served_from(ecosystem, &keys, since)
        .await?;
    let reserved = configuration
        .namespaces
        .iter()
        .filter(|it| it.spec.ecosystem == ecosystem);
    let texts = served
        .iter()
        .chain(reserved.map(|namespace| &namespace.spec.pattern));
    let exact = texts.filter(|text| !text.contains('*'));
    let names: BTreeSet<_> = exact
        .flat_map(|text| PackageName::parse(ecosystem, text))
        .collect();
    if names.len() > MAX_NAMES {
        let message = format!("is needed, as we know over {MAX_NAMES} names; check them in parts");
        return Err(Problem::invalid("packageNames", message));
    }
    Ok(names)
}

fn remotes(
    configuration: &Configuration,
    ecosystem: Ecosystem,
    visibility: Visibility,
) -> impl Iterator<Item = &Repository> {
    configuration
        .repositories
        .iter()
        .filter(move |Repository { spec, .. }| {
            (spec.ecosystem, spec.kind, spec.visibility)
                == (ecosystem, RepositoryKind::Remote, visibility)
                && spec.enabled
        })
}
