//! One waiver request for all that policies block.

use std::collections::BTreeSet;

use anyhow::Context;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::report::Run;
use crate::{Connection, printable};

#[derive(Deserialize)]
struct Created {
    id: String,
}

/// Asks to lift only the policies that block these versions now.
pub async fn request(gateway: &Connection, run: &Run, reason: &str) -> anyhow::Result<()> {
    let items = run.checked.iter().flat_map(|file| &file.report.items);
    let waivable = items.filter(|item| item.waivable);
    let policies: BTreeSet<_> = waivable.clone().flat_map(|it| &it.policy_id).collect();
    let releases: BTreeSet<_> = waivable
        .map(|item| (&item.ecosystem, &item.package, &item.version))
        .collect();
    let mut packages = releases.iter().map(|(ecosystem, name, version)| {
        json!({"ecosystem": ecosystem, "packageName": name, "version": version})
    });
    let Some(mut waiver) = packages.next() else {
        eprintln!("No waiver was requested: no policy blocks anything.");
        return Ok(());
    };
    waiver["alsoCovers"] = packages.collect::<Value>();
    waiver["policyIds"] = json!(policies);
    waiver["reason"] = reason.into();

    let request = gateway.request(Method::POST, "api/waiver-requests");
    let created = gateway.call(request.json(&waiver)).await;
    let Created { id } = created.context("could not request the waiver")?;
    let (id, count) = (printable(&id), releases.len());
    eprintln!("Waiver request {id} is pending. Versions covered: {count}.");
    Ok(())
}
