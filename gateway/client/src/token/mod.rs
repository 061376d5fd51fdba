//! `package-gateway token`: mints a CI token.

mod credential;

use std::{
    collections::BTreeMap,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use clap::Args;
use gateway_model::{Secret, Span};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use tempfile::NamedTempFile;

use self::credential::WorkloadOptions;
use crate::{ConnectionOptions, Outcome, print};

#[derive(Args)]
pub struct Token {
    /// What the Decision Ledger calls the token.
    #[arg(long, default_value = "ci")]
    name: String,

    /// How long it lasts, at most 1d.
    #[arg(long, default_value = "1h", value_name = "DURATION")]
    expires_in: Span,

    /// Recorded with every download. May be repeated.
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    metadata: Vec<(String, String)>,

    /// The account to mint for, where several trust this workload.
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,

    /// Write the token to this file, which only its owner can read, instead of printing it.
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    workload: WorkloadOptions,

    #[command(flatten)]
    gateway: ConnectionOptions,
}

#[derive(Deserialize)]
struct Minted {
    token: Secret,
}

impl Token {
    pub async fn run(mut self) -> anyhow::Result<Outcome> {
        let given = self.gateway.token.take();
        let gateway = self.gateway.connect()?;
        let credential = self.workload.credential(given, &gateway).await?;
        let body = json!({
            "name": self.name,
            "expiresIn": self.expires_in,
            "metadata": BTreeMap::from_iter(self.metadata),
            "serviceAccount": self.service_account,
        });
        let request = gateway.request(Method::POST, "api/admin/ci-tokens");
        let request = request.bearer_auth(credential.expose()).json(&body);
        let Minted { token } = gateway.call(request).await?;
        match &self.output {
            Some(path) => {
                save(&token, path)
                    .with_context(|| format!("could not write {}", path.display()))?;
            }
            None => print(token.expose())?,
        }
        Ok(Outcome::Passed)
    }
}

/// A new file takes the old one's place, so that it has neither its permissions nor its readers.
fn save(token: &Secret, path: &Path) -> anyhow::Result<()> {
    ensure!(
        !path.exists() || path.is_file() && !path.is_symlink(),
        "it is not a regular file"
    );
    let mut file = NamedTempFile::new_in(path.parent().context("it is not a file name")?)?;
    writeln!(file, "{}", token.expose())?;
    file.persist(path)?;
    Ok(())
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("must be like build=4711")?;
    Ok((key.to_owned(), value.to_owned()))
}
