//! The same projects downloading, with and without a rollout that keeps their versions.

use std::time::Instant;

use chrono::{Days, Utc};
use futures::{StreamExt, stream};
use serde_json::json;

use crate::{
    Note,
    load::Work,
    options::Schedule,
    ours::Ours,
    race::{self, Entrant},
    registry::SCOPE,
};

const PROJECTS: usize = 400;
const ACCOUNTS: usize = 40;
/// Of the files under load, the first so many are kept for every project.
const KEPT_FILES: usize = 100;

pub async fn race(work: &Work, without: &mut Ours, with: &mut Ours, schedule: Schedule) -> Note {
    without.title = "400 projects";
    with.title = "400 projects, each keeping 100 versions";
    let only_kept = Work {
        title: "16 KiB hits over the 100 kept files",
        paths: work.paths[..KEPT_FILES].to_vec(),
        ..work.clone()
    };
    add_projects(without).await;
    add_projects(with).await;
    let downloads = (with.target.crowd.iter())
        .flat_map(|token| only_kept.paths.iter().map(move |path| (token, path)));
    let gateway = &with.gateway;
    let download = async |(token, path): (&String, &String)| {
        let path = format!("/npm/default/{path}");
        gateway
            .downloader
            .with_token(token)
            .get(&path)
            .await
            .expect(200);
    };
    stream::iter(downloads)
        .for_each_concurrent(8, download)
        .await;
    // Warming is done with this token.
    with.target.warm(&only_kept).await;
    with.settle().await;

    let names = (0..KEPT_FILES).map(|it| json!({"name": format!("{SCOPE}/package-{it}")}));
    let fields = json!({"mode": "monitor", "conditions": {"packages": names.collect::<Vec<_>>()}});
    let rollout = json!({
        "policyId": gateway.policy("kept", fields).await,
        "expiresAt": Utc::now() + Days::new(30),
        "reason": "generated",
    });
    let began = Instant::now();
    gateway.create("rollouts", rollout).await;
    let took = format!("{:.1} s", began.elapsed().as_secs_f64());

    let entrants = [Entrant::Ours(without), Entrant::Ours(with)];
    race::run(work, &entrants, schedule).await;
    race::run(&only_kept, &entrants, schedule).await;
    ("Keeping 100 versions for each of 400 projects".into(), took)
}

/// Makes a CI token of each the source of the load. Each account is in a team of its own.
async fn add_projects(ours: &mut Ours) {
    let gateway = &ours.gateway;
    for account in 0..ACCOUNTS {
        let name = json!({"name": format!("ci-{account}")});
        let created = gateway
            .admin
            .post("/api/admin/service-accounts", name)
            .await;
        let team = json!({"name": format!("team-{account}"), "memberIds": [created.field("id")]});
        gateway.create("teams", team).await;
        let key = gateway.caller(&created.field("key"));
        for project in (account..PROJECTS).step_by(ACCOUNTS) {
            let metadata = json!({"repository": format!("acme/service-{project}")});
            let request = json!({"name": "build", "expiresIn": "2h", "metadata": metadata});
            let minted = key.post("/api/admin/ci-tokens", request).await.expect(201);
            ours.target.crowd.push(minted.field("token"));
        }
    }
}
