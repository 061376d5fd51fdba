//! `package-gateway check`: sends lockfiles to the gateway and reports what it says.

mod findings;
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

use anyhow::{Context, bail, ensure};
use clap::{Args, ValueEnum};
use gateway_lockfiles::{Format, MAX_BYTES};
use reqwest::{Method, StatusCode, header};
use serde::Deserialize;
use serde_json::{Value, json};

use self::{
    progress::Progress,
    report::{Checked, Failed, Report, Run},
};
use crate::{ApiError, Connection, ConnectionOptions, Outcome, print, terminal};

#[derive(Debug, Args)]
#[command(after_help = "Exits with 1 if anything is blocked, and with 2 on an error.")]
pub struct Check {
    /// Lockfiles, or bills of materials. A file's name tells its format.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// What to print.
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Output,

    /// Key of the repository for entries whose address names none [default: default].
    #[arg(long, value_name = "KEY")]
    repository: Option<String>,

    /// Pass although the status of some entries is unknown.
    #[arg(long)]
    allow_unknown: bool,

    /// Count an entry that would be fetched from elsewhere as a block.
    #[arg(long)]
    deny_bypass: bool,

    /// Make one waiver request for all that policies block. Needs a session token.
    #[arg(long, value_name = "REASON")]
    request_waiver: Option<String>,

    /// Show no progress.
    #[arg(long, short)]
    quiet: bool,

    #[command(flatten)]
    gateway: ConnectionOptions,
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
        for (done, file) in self.files.iter().enumerate() {
            let path = file.display().to_string();
            let label = format!("Checking {path} ({} of {})", done + 1, self.files.len());
            let progress = Progress::begin(&label, self.quiet);
            let sent = send(&gateway, file, self.repository.as_deref(), &progress);
            match progress.during(sent).await? {
                Ok(answer) => run.checked.push(Checked {
                    report: Report::deserialize(&answer)
                        .context("the gateway's answer is not a lockfile report")?,
                    path,
                    answer,
                }),
                Err(error) => {
                    let message = format!("{error:#}");
                    terminal::report(&error);
                    run.failed.push(Failed { path, message });
                }
            }
        }
        match self.format {
            Output::Table if run.checked.is_empty() => {}
            Output::Table => print(&table::render(&run))?,
            Output::Json => print(&format!("{:#}", json(&run)))?,
            Output::Sarif => print(&format!("{:#}", sarif::render(&run)))?,
        }
        if let Some(reason) = &self.request_waiver {
            waiver::request(&gateway, &run, reason).await?;
        }
        conclude(&run, self.allow_unknown, self.deny_bypass)
    }
}

/// The inner error concerns only this file; the outer one would meet every file.
async fn send(
    gateway: &Connection,
    file: &Path,
    repository: Option<&str>,
    progress: &Progress,
) -> anyhow::Result<anyhow::Result<Value>> {
    let path = file.display().to_string();
    let bytes = match read(file) {
        Ok(bytes) => bytes,
        Err(error) => return Ok(Err(error.context(path))),
    };
    let request = gateway
        .request(Method::POST, "api/package-check/lockfile")
        .query(&[("filename", Some(&*path)), ("repository", repository)])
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
    ensure!(!file.is_dir(), "is a folder; name the lockfiles in it");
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

/// Missing data is not clean data, so `unknown` does not pass unless the caller says so.
fn conclude(run: &Run, allow_unknown: bool, deny_bypass: bool) -> anyhow::Result<Outcome> {
    let summaries = || run.checked.iter().map(|file| &file.report.summary);
    let unknown: usize = summaries().map(|summary| summary.unknown).sum();
    if !run.failed.is_empty() {
        let (failed, checked) = (run.failed.len(), run.checked.len());
        bail!("could not check {failed} of {} files", failed + checked);
    }
    if summaries().any(|it| it.blocked > 0 || (deny_bypass && it.bypassing > 0)) {
        return Ok(Outcome::Blocked);
    }
    ensure!(
        unknown == 0 || allow_unknown,
        "nothing is blocked, but the status of {unknown} is unknown; --allow-unknown lets that pass"
    );
    Ok(Outcome::Passed)
}
