//! `package-gateway setup`: prints a package manager's configuration.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use clap::Args;
use gateway_model::DEFAULT_REPOSITORY;
use itertools::Itertools;
use reqwest::Method;
use serde::Deserialize;

use crate::{ConnectionOptions, Outcome, print, printable};

/// What the gateway writes where the token goes.
const PLACEHOLDER: &str = "YOUR_TOKEN";
const DOWNLOAD_TOKENS: [&str; 2] = ["pgw_registry_", "pgw_ci_"];
const ENVIRONMENT: &str = "env";

#[derive(Args)]
pub struct Setup {
    /// The package manager, such as npm, pip or gradle.
    client: String,

    /// Key of the repository to use.
    #[arg(long, default_value = DEFAULT_REPOSITORY, value_name = "KEY")]
    repository: String,

    /// Print just one part, without a heading: a file by its name, or `env` for the variables.
    #[arg(long, value_name = "PART")]
    only: Option<String>,

    /// Leave a placeholder where the token goes.
    #[arg(long)]
    no_token: bool,

    #[command(flatten)]
    gateway: ConnectionOptions,
}

#[derive(Deserialize)]
struct Configurations {
    items: Vec<Configuration>,
}

#[derive(Deserialize)]
struct Configuration {
    client: String,
    files: Vec<Part>,
    environment: BTreeMap<String, String>,
    notes: Vec<String>,
}

/// A file, or the variables as a shell script.
#[derive(Deserialize)]
struct Part {
    path: String,
    content: String,
}

impl Setup {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        // A session token or a key may ask, but cannot download and does not belong in a file.
        let token = self.gateway.token.clone().filter(|token| {
            !self.no_token
                && DOWNLOAD_TOKENS
                    .iter()
                    .any(|prefix| token.expose().starts_with(prefix))
        });
        let gateway = self.gateway.connect()?;
        let request = gateway
            .request(Method::GET, "api/setup")
            .query(&[("repository", &self.repository)]);
        let Configurations { items } = gateway.call(request).await?;

        let known = items.iter().map(|it| &it.client).join(", ");
        let wanted = items
            .into_iter()
            .find(|it| it.client.eq_ignore_ascii_case(&self.client));
        let mut configuration = wanted.with_context(|| {
            format!(
                "the repository {:?} has no client {:?}; it has {known}",
                self.repository, self.client
            )
        })?;
        let mut notes = std::mem::take(&mut configuration.notes);
        let parts = select(configuration.into_parts(), self.only.as_deref())?;
        for Part { path, content } in &parts {
            // With one part, standard output can go straight into its file.
            match (parts.len(), &self.only) {
                (1, Some(_)) => {}
                (1, None) => eprintln!("==> {} <==", printable(path)),
                _ => print(&format!("==> {} <==", printable(path)))?,
            }
            let filling = token.as_ref().map_or(PLACEHOLDER, |token| token.expose());
            print(content.replace(PLACEHOLDER, filling).trim_end())?;
        }
        if token.is_none() {
            notes.push(format!(
                "Put a registry token or a CI token in place of {PLACEHOLDER}."
            ));
        }
        for note in notes {
            eprintln!("note: {}", printable(&note));
        }
        Ok(Outcome::Passed)
    }
}

impl Configuration {
    fn into_parts(self) -> Vec<Part> {
        let export = |(name, value): (&String, &String)| {
            format!("export {name}='{}'", value.replace('\'', r"'\''"))
        };
        let environment = (!self.environment.is_empty()).then(|| Part {
            path: ENVIRONMENT.to_owned(),
            content: self.environment.iter().map(export).join("\n"),
        });
        self.files.into_iter().chain(environment).collect()
    }
}

/// `only` is a part's whole path, or else its file name.
fn select(mut parts: Vec<Part>, only: Option<&str>) -> anyhow::Result<Vec<Part>> {
    let Some(only) = only else {
        return Ok(parts);
    };
    let paths = parts.iter().map(|part| &part.path).join(", ");
    let is_exact = parts.iter().any(|part| part.path == only);
    parts.retain(|part| part.path == only || !is_exact && part.path.ends_with(&format!("/{only}")));
    ensure!(parts.len() == 1, "--only must be one of {paths}");
    Ok(parts)
}
