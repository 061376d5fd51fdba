//! What a job proves itself with: its own OIDC token, or a service account's key.

use std::{env, fs, path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use clap::Args;
use gateway_model::{Secret, WithoutBom};
use serde::Deserialize;

use crate::Connection;

const TOKEN_VARIABLE: &str = "PACKAGE_GATEWAY_OIDC_TOKEN";
const KEY_PREFIX: &str = "pgw_key_";
const GITHUB_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Args)]
#[command(next_help_heading = "Without a key")]
pub struct WorkloadOptions {
    /// File with the workload's OIDC token, such as a pod's projected token. The token itself may
    /// be in `PACKAGE_GATEWAY_OIDC_TOKEN` instead.
    #[arg(long, env = "PACKAGE_GATEWAY_OIDC_TOKEN_FILE", value_name = "FILE")]
    oidc_token_file: Option<PathBuf>,

    /// Audience to ask GitHub Actions for [default: the gateway's address, without a final slash].
    #[arg(long, env = "PACKAGE_GATEWAY_AUDIENCE")]
    audience: Option<String>,
}

impl WorkloadOptions {
    /// `given` is `--token`. It may hold a CI token from an earlier step, which cannot mint.
    pub async fn credential(
        &self,
        given: Option<Secret>,
        gateway: &Connection,
    ) -> anyhow::Result<Secret> {
        if let Some(path) = &self.oidc_token_file {
            let token = fs::read_to_string(path)
                .map_err(anyhow::Error::new)
                .and_then(|text| jwt(&text));
            return token.with_context(|| format!("could not use {}", path.display()));
        }
        if let Some(text) = variable(TOKEN_VARIABLE) {
            return jwt(&text).with_context(|| format!("could not use {TOKEN_VARIABLE}"));
        }
        let given = given.filter(|token| !token.expose().is_empty());
        let has_key = given
            .as_ref()
            .is_some_and(|token| token.expose().starts_with(KEY_PREFIX));
        if let Some(address) = variable("ACTIONS_ID_TOKEN_REQUEST_URL").filter(|_| !has_key) {
            let token = self.ask_github(&address, gateway).await;
            return token.context("could not get an OIDC token from GitHub Actions");
        }
        given.with_context(|| {
            format!(
                "there is nothing to mint with: put a service-account key in PACKAGE_GATEWAY_TOKEN, give an OIDC \
                 token in --oidc-token-file or {TOKEN_VARIABLE}, or on GitHub Actions permit `id-token: write`"
            )
        })
    }

    async fn ask_github(&self, address: &str, gateway: &Connection) -> anyhow::Result<Secret> {
        #[derive(Deserialize)]
        struct Answer {
            value: Secret,
        }
        let password = variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
            .context("ACTIONS_ID_TOKEN_REQUEST_TOKEN is not set")?;
        let audience = (self.audience.as_deref())
            .unwrap_or_else(|| gateway.url().as_str().trim_end_matches('/'));
        let request = gateway.http().get(address).query(&[("audience", audience)]);
        let request = request.bearer_auth(password).timeout(GITHUB_TIMEOUT);
        let answer = async {
            request
                .send()
                .await?
                .error_for_status()?
                .json::<Answer>()
                .await
        };
        jwt(answer
            .await
            .map_err(reqwest::Error::without_url)?
            .value
            .expose())
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The check also keeps a file that was named by mistake from being sent anywhere.
fn jwt(text: &str) -> anyhow::Result<Secret> {
    let text = text.without_bom().trim();
    let is_base64 = |part: &str| {
        part.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    ensure!(
        text.split('.').count() == 3 && text.split('.').all(is_base64),
        "it does not hold a JWT"
    );
    Ok(Secret::new(text))
}
