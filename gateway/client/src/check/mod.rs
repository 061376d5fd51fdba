//! `package-gateway check`: sends lockfiles to the gateway and reports what it says.

mod findings;
pub mod folder;
mod progress;
mod report;
mod sarif;
mod table;
mod waiver;

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail, ensure};
use clap::{Args, ValueEnum, builder::NonEmptyStringValueParser};
use gateway_lockfiles::{Format, MAX_BYTES};
use itertools::Itertools;
use reqwest::{Method, StatusCode, header};
use serde::Deserialize;
use serde_json::{Value, json};

use self::{
    progress::Progress,
    report::{Checked, Report, Run},
};
use crate::{ApiError, Connection, ConnectionOptions, Outcome, print};

#[derive(Debug, Args)]
#[command(
    after_help = "Exits with 1 if anything is blocked, and with 2 on an error or if a file could not be judged."
)]
pub struct Check {
    /// Lockfiles, bills of materials, or folders to search for them. A file's name tells its format.
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What to print.
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Output,

    /// Key of the repository for entries whose address names none [default: default].
    #[arg(long, value_name = "KEY")]
    repository: Option<String>,

    /// Check for this user's address or service account's name. Needs the session token of a
    /// Security user or an auditor.
    #[arg(long = "as", value_name = "ACCOUNT", conflicts_with_all = ["request_waiver", "request_fixes"])]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    account: Option<String>,

    #[command(flatten)]
    criteria: Criteria,

    /// Make one waiver request for all that policies block. Needs a session token.
    #[arg(long, value_name = "REASON")]
    request_waiver: Option<String>,

    /// Ask for the fixes of blocked vulnerabilities that are still in a cooldown. Needs a session
    /// token.
    #[arg(long)]
    request_fixes: bool,

    /// Show no progress.
    #[arg(long, short)]
    quiet: bool,

    #[command(flatten)]
    gateway: ConnectionOptions,
}

#[derive(Debug, Args)]
struct Criteria {
    /// Pass although the status of some entries is unknown.
    #[arg(long)]
    allow_unknown: bool,

    /// Pass although none of a file's dependencies could be judged.
    #[arg(long)]
    allow_unjudged: bool,

    /// Count an entry that may be fetched from elsewhere as a block.
    #[arg(long)]
    deny_bypass: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Output {
    Table,
    Json,
    Sarif,
}

impl Check {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let gateway = self.gateway.connect()?;
        let mut run = Run::default();
        let files = files(&self.paths, &mut run);
        let query = [
            ("repository", self.repository.as_deref()),
            ("as", self.account.as_deref()),
        ];
        for (done, file) in files.iter().enumerate() {
            let path = file.display().to_string();
            let label = format!("Checking {path} ({} of {})", done + 1, files.len());
            let progress = Progress::begin(&label, self.quiet);
            let sent = send(&gateway, file, &query, &progress);
            match progress.during(sent).await? {
                Ok(answer) => run.checked.push(Checked {
                    report: Report::deserialize(&answer)
                        .context("the gateway's answer is not a lockfile report")?,
                    path,
                    answer,
                }),
                Err(error) => run.fail(path, &error),
            }
        }
        match self.format {
            Output::Table if run.checked.is_empty() => {}
            Output::Table => print(&table::render(&run))?,
            Output::Json => print(&format!("{:#}", json(&run)))?,
            Output::Sarif => print(&format!(
                "{:#}",
                sarif::render(&run, self.criteria.allow_unjudged)
            ))?,
        }
        if let Some(reason) = &self.request_waiver {
            waiver::for_blocks(&gateway, &run, reason).await?;
        }
        if self.request_fixes {
            waiver::for_fixes(&gateway, &run).await?;
        }
        self.criteria.conclude(&run)
    }
}

impl Criteria {
    /// Missing data is not clean data, so what was not judged does not pass unless the caller says so.
    fn conclude(&self, run: &Run) -> anyhow::Result<Outcome> {
        if !run.failed.is_empty() {
            let (failed, checked) = (run.failed.len(), run.checked.len());
            bail!("could not check {failed} of {} files", failed + checked);
        }
        let total = run.total();
        if total.blocked > 0 || (self.deny_bypass && total.bypassing > 0) {
            return Ok(Outcome::Blocked);
        }
        ensure!(
            total.unknown == 0 || self.allow_unknown,
            "nothing is blocked, but the status of {} is unknown; --allow-unknown lets that pass",
            total.unknown
        );
        let unjudged = run.not_judged().map(|file| &file.path).join(", ");
        ensure!(
            unjudged.is_empty() || self.allow_unjudged,
            "nothing in {unjudged} could be judged; pin its dependencies to versions in a registry, \
             or pass --allow-unjudged"
        );
        Ok(Outcome::Passed)
    }
}

/// Each file once, with the lockfiles of a folder in its place.
fn files(paths: &[PathBuf], run: &mut Run) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let shown = path.display().to_string();
        let mut found = folder::lockfiles(path).peekable();
        if found.peek().is_none() {
            let error = anyhow!("{shown}: this folder holds no lockfile");
            run.fail(shown.clone(), &error);
        }
        for entry in found {
            match entry {
                Ok(entry) => files.push(without_dot(entry.path()).to_owned()),
                Err(error) => run.fail(shown.clone(), &anyhow!("{error}")),
            }
        }
    }
    let files = files.into_iter();
    files.unique_by(|it| without_dot(it).to_owned()).collect()
}

fn without_dot(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}

/// The inner error concerns only this file; the outer one would meet every file.
async fn send(
    gateway: &Connection,
    file: &Path,
    query: &[(&str, Option<&str>)],
    progress: &Progress,
) -> anyhow::Result<anyhow::Result<Value>> {
    let path = file.display().to_string();
    let bytes = match read(file) {
        Ok(bytes) => bytes,
        Err(error) => return Ok(Err(error.context(path))),
    };
    let request = gateway
        .request(Method::POST, "api/package-check/lockfile")
        .query(&[("filename", &path)])
        .query(query)
        .header(header::CONTENT_TYPE, "application/octet-stream")
        .body(bytes);
    let answer = gateway.call_with_notices(request, |notice| progress.note(notice));
    let error = match answer.await {
        Ok(answer) => return Ok(Ok(answer)),
        Err(error) => error,
    };
    match error.downcast_ref::<ApiError>().map(|it| it.status) {
        // The message names the file and the line.
        Some(StatusCode::BAD_REQUEST) => Ok(Err(error)),
        Some(StatusCode::UNAUTHORIZED | StatusCode::TOO_MANY_REQUESTS) | None => Err(error),
        Some(_) => Ok(Err(error.context(path))),
    }
}

/// What is no lockfile by its name is not sent, whatever a wildcard has caught.
fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    let opened = File::open(file)?;
    Format::of(&file.to_string_lossy())?;
    let mut bytes = Vec::new();
    opened.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "is over {} MiB", MAX_BYTES >> 20);
    Ok(bytes)
}

fn json(run: &Run) -> Value {
    let answers: Vec<_> = run.checked.iter().map(|file| &file.answer).collect();
    json!({"files": answers, "errors": run.failed})
}
