//! `package-gateway replay`: asks the gateway what Policy manifests would have done.

mod manifest;
mod report;
mod repositories;

use std::{env, path::PathBuf};

use anyhow::{Context, bail, ensure};
use clap::{Args, ValueEnum};
use gateway_model::{Mode, PolicySpec, Span};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use self::{manifest::Manifest, report::Report, repositories::Repositories};
use crate::{Connection, ConnectionOptions, Outcome, print, printable};

const PASSWORD_VARIABLE: &str = "PACKAGE_GATEWAY_PASSWORD";

#[derive(Debug, Args)]
#[command(
    after_help = "Needs an auditor's or a Security user's session: a token, or --email. \
                  Exits with 1 if an enforcing policy would have stopped a download, and with 2 on an error."
)]
pub struct Replay {
    /// YAML files with Policy manifests, or - for standard input.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Replay downloads from this RFC 3339 time or UTC date [default: 30 days ago].
    #[arg(long, value_name = "TIME")]
    from: Option<String>,

    /// What to print.
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Output,

    /// How many packages, and how many consumers, to list for each policy.
    #[arg(long, default_value = "20")]
    limit: u32,

    /// For how long the gateway may ask registries for facts, for each policy [default: 45s].
    #[arg(long, value_name = "DURATION")]
    facts_timeout: Option<Span>,

    /// The namespace of the team whose manifests these are, if it is not the gateway's own.
    #[arg(long, value_name = "NAMESPACE")]
    team: Option<String>,

    /// Pass although some downloads could not be judged.
    #[arg(long)]
    allow_unknown: bool,

    /// Sign in as this user, with the password in PACKAGE_GATEWAY_PASSWORD.
    #[arg(long, env = "PACKAGE_GATEWAY_EMAIL")]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    email: Option<String>,

    #[command(flatten)]
    gateway: ConnectionOptions,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Output {
    Table,
    Json,
}

#[derive(Deserialize)]
struct Session {
    token: gateway_model::Secret,
}

impl Replay {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let mut manifests = Vec::new();
        for path in &self.files {
            manifests.extend(manifest::read(path).with_context(|| path.display().to_string())?);
        }
        ensure!(!manifests.is_empty(), "found no Policy manifest");
        let gateway = self.connect().await?;
        let drafts = self.drafts(&gateway, manifests).await?;

        let (mut outcome, mut answers) = (Outcome::Passed, Vec::new());
        for draft in &drafts {
            let name = printable(&draft.name);
            eprintln!("Replaying {name}");
            let answer = self.ask(&gateway, draft, &drafts).await;
            let mut answer = answer.with_context(|| format!("policy {name}"))?;
            let report = Report::deserialize(&answer).context("the answer is not a replay")?;
            let is_enforcing = draft.enabled && draft.mode == Mode::Enforce;
            if is_enforcing && report.stops_anything(self.allow_unknown) {
                outcome = Outcome::Blocked;
            }
            if let Output::Table = self.format {
                print(&report.render(&name, is_enforcing))?;
            }
            answer["policy"] = json!(draft.name);
            answers.push(answer);
        }
        if let Output::Json = self.format {
            print(&format!("{:#}", json!({ "items": answers })))?;
        }
        Ok(outcome)
    }

    async fn connect(&self) -> anyhow::Result<Connection> {
        let mut options = self.gateway.clone();
        if let Some(email) = &self.email {
            let password = env::var(PASSWORD_VARIABLE)
                .ok()
                .with_context(|| format!("set {PASSWORD_VARIABLE} to sign in as {email}"))?;
            options.token = None;
            let anonymous = options.clone().connect()?;
            let request = anonymous.request(Method::POST, "api/auth/login");
            let request = request.json(&json!({"email": email, "password": password}));
            options.token = Some(anonymous.call::<Session>(request).await?.token);
        }
        options.connect()
    }

    /// The policies that the operator would make of `manifests`.
    async fn drafts(
        &self,
        gateway: &Connection,
        manifests: Vec<Manifest>,
    ) -> anyhow::Result<Vec<PolicySpec>> {
        let request = gateway.request(Method::GET, "api/admin/repositories");
        let repositories: Repositories = gateway.call(request).await?;
        let mut drafts: Vec<PolicySpec> = Vec::new();
        for manifest in manifests {
            let name = manifest.spec.name.clone();
            let draft = repositories.resolve(manifest, self.team.as_deref());
            let draft = draft.with_context(|| format!("policy {name}"))?;
            if drafts.iter().any(|earlier| earlier.name == draft.name) {
                bail!("policy {name} is declared twice");
            }
            drafts.push(draft);
        }
        Ok(drafts)
    }

    async fn ask(
        &self,
        gateway: &Connection,
        draft: &PolicySpec,
        all: &[PolicySpec],
    ) -> anyhow::Result<Value> {
        let others: Vec<_> = all.iter().filter(|it| it.name != draft.name).collect();
        let request = gateway.request(Method::POST, "api/admin/policies/replay");
        let request = request.json(&json!({
            "policy": draft,
            "alongside": others,
            "from": self.from,
            "limit": self.limit,
            "factsTimeout": self.facts_timeout,
        }));
        gateway.call(request).await
    }
}
