//! What a person at the terminal needs in order to begin. It goes to standard output, apart from
//! the log, and holds no secret but a password that was generated just now.

use std::{
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use anyhow::Context;
use gateway_model::{DEFAULT_REPOSITORY, Secret};
use tempfile::NamedTempFile;
use url::{Position, Url};

use super::starter_policies::{COMPROMISED_POLICY, SABOTAGED_RELEASE};
use crate::Gateway;

const NPMRC: &str = "quick-start.npmrc";

pub async fn print(gateway: &Gateway, generated_password: Option<&Secret>) {
    let first_start = &gateway.settings.first_start;
    if generated_password.is_none() && !first_start.quick_start {
        return;
    }
    let password = match generated_password {
        Some(password) => format!("{}   (shown only this once)", password.expose()),
        None => {
            "as at the first start; `package-gateway reset-password` makes a new one".to_owned()
        }
    };
    let mut text = format!(
        "\nPackage Gateway is running.\n\n  \
         Console:        {base}\n  \
         API reference:  {base}api/docs\n  \
         Admin e-mail:   {email}\n  \
         Admin password: {password}\n",
        base = gateway.public_url,
        email = first_start.admin_email,
    );
    if first_start.quick_start {
        match commands_to_try(gateway).await {
            Ok(commands) => text.push_str(&commands),
            Err(error) => tracing::warn!("there are no commands to try: {error:#}"),
        }
    }
    if let Err(error) = writeln!(io::stdout(), "{text}") {
        tracing::warn!(%error, "could not write to standard output");
    }
}

async fn commands_to_try(gateway: &Gateway) -> anyhow::Result<String> {
    let settings = &gateway.settings;
    let credentials = gateway.store.credentials(&settings.first_start.admin_email);
    let admin = (credentials.await?.map(|it| it.user))
        .filter(|user| !user.disabled)
        .context("ADMIN_EMAIL is not an active user")?;
    let lifetime = settings.registry_token_lifetime;
    let claims = (gateway
        .auth
        .automatic_registry_token(&admin, "Quick start", lifetime))
    .await?;
    let token = gateway.auth.tokens.sign(&claims)?;
    let registry = gateway
        .public_url
        .join(&format!("npm/{DEFAULT_REPOSITORY}/"))?;
    let npmrc = write_npmrc(&settings.data_dir, &registry, &token).context(NPMRC)?;

    // `--registry` beats a mirror that is set in the environment.
    let install = format!(
        "npm install --prefix \"$(mktemp -d)\" --userconfig {} --registry {}",
        shell_word(&npmrc.to_string_lossy()),
        shell_word(registry.as_str()),
    );
    let (name, version) = SABOTAGED_RELEASE;
    Ok(format!(
        "\nIn another terminal, an install that works:\n\n  {install} express\n\n\
         and one that the starter policy \"{COMPROMISED_POLICY}\" blocks:\n\n  \
         {install} {name}@{version}\n"
    ))
}

/// Readable by its owner only, as it holds a token.
fn write_npmrc(data_dir: &Path, registry: &Url, token: &str) -> io::Result<PathBuf> {
    let file = path::absolute(data_dir.join(NPMRC))?;
    let mut draft = NamedTempFile::new_in(data_dir)?;
    let scope = &registry[Position::BeforeHost..];
    writeln!(draft, "registry={registry}\n//{scope}:_authToken={token}")?;
    draft.persist(&file)?;
    Ok(file)
}

fn shell_word(text: &str) -> String {
    if (text.chars()).all(|c| c.is_ascii_alphanumeric() || "/:._-".contains(c)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
