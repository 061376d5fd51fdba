//! One waiver request for all that policies block, or for all fixes that cooldowns hold.

use std::collections::BTreeSet;

use anyhow::Context;
use itertools::Itertools;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::report::{Item, Run};
use crate::{Connection, printable};

const MAX_REASON_CHARS: usize = 4000;

#[derive(Deserialize)]
struct Created {
    id: String,
}

#[derive(Default)]
struct Request<'a> {
    /// Ecosystem, name and version.
    releases: BTreeSet<[&'a str; 3]>,
    policy_ids: BTreeSet<&'a String>,
}

/// Asks to lift only the policies that block these versions now.
pub async fn for_blocks(gateway: &Connection, run: &Run, reason: &str) -> anyhow::Result<()> {
    let mut request = Request::default();
    for item in items(run).filter(|item| item.waivable) {
        request.add(item, &item.version, item.policy_id.as_slice());
    }
    (request.send(gateway, reason, "no policy blocks anything")).await
}

/// Asks to lift only the cooldowns, and only from the versions with the fixes.
pub async fn for_fixes(gateway: &Connection, run: &Run) -> anyhow::Result<()> {
    let (mut request, mut lines) = (Request::default(), BTreeSet::new());
    for item in items(run) {
        let Some(fix) = &item.held_fix else { continue };
        request.add(item, &fix.version, &fix.policy_ids);
        lines.insert(format!(
            "{} {} fixes {} in {}, which is blocked.",
            item.package,
            fix.version,
            fix.fixes.join(", "),
            fix.vulnerable_version
        ));
    }
    let reason: String = lines
        .iter()
        .join("\n")
        .chars()
        .take(MAX_REASON_CHARS)
        .collect();
    (request.send(gateway, &reason, "no fix is in a cooldown")).await
}

fn items(run: &Run) -> impl Iterator<Item = &Item> {
    run.checked.iter().flat_map(|file| &file.report.items)
}

impl<'a> Request<'a> {
    fn add(&mut self, item: &'a Item, version: &'a str, policy_ids: &'a [String]) {
        self.releases
            .insert([&item.ecosystem, &item.package, version]);
        self.policy_ids.extend(policy_ids);
    }

    async fn send(self, gateway: &Connection, reason: &str, if_empty: &str) -> anyhow::Result<()> {
        let mut packages = self.releases.iter().map(|[ecosystem, name, version]| {
            json!({"ecosystem": ecosystem, "packageName": name, "version": version})
        });
        let Some(mut waiver) = packages.next() else {
            eprintln!("No waiver was requested: {if_empty}.");
            return Ok(());
        };
        waiver["alsoCovers"] = packages.collect::<Value>();
        waiver["policyIds"] = json!(self.policy_ids);
        waiver["reason"] = reason.into();

        let request = gateway.request(Method::POST, "api/waiver-requests");
        let created = gateway.call(request.json(&waiver)).await;
        let Created { id } = created.context("could not request the waiver")?;
        let (id, count) = (printable(&id), self.releases.len());
        eprintln!("Waiver request {id} is pending. Versions covered: {count}.");
        Ok(())
    }
}
