//! Asks this machine's npm, pip and Cargo which registry they use.

use std::{env, path::Path, process::Stdio, time::Duration};

use gateway_model::Ecosystem;
use tame_index::{CRATES_IO_HTTP_INDEX, IndexUrl};
use tokio::{process::Command, time::timeout};
use url::Url;

const CLIENT_TIMEOUT: Duration = Duration::from_secs(20);
const PIP_COMMANDS: [&[&str]; 3] = [&["pip3"], &["pip"], &["python3", "-m", "pip"]];
/// Where pip's index can be set, strongest first.
const PIP_SECTIONS: [&str; 3] = [":env:", "install", "global"];
/// Any Cargo since 1.70 uses the sparse index; giving a version saves running it.
const CARGO_VERSION: &str = "1.70.0";

/// The mirror that the client is set up with, else the client's own default. An address that
/// `is_usable` turns down is passed over.
pub async fn find(ecosystem: Ecosystem, is_usable: impl Fn(&Url) -> bool) -> Option<Url> {
    // An empty directory, so that no project's own configuration counts.
    let scratch = tempfile::tempdir().ok()?;
    let directory = scratch.path();
    let usable = |text: Option<String>| parse(&text?).filter(&is_usable);
    let configured = match ecosystem {
        Ecosystem::Npm => run(&mut npm(directory)).await,
        Ecosystem::Pypi => pip_mirror(directory).await,
        Ecosystem::Cargo => cargo_mirror(directory),
        _ => None,
    };
    if let Some(url) = usable(configured) {
        return Some(url);
    }
    usable(match ecosystem {
        Ecosystem::Npm => npm_default(directory).await,
        Ecosystem::Pypi => pip_default(directory).await,
        Ecosystem::Cargo => Some(CRATES_IO_HTTP_INDEX.to_owned()),
        _ => None,
    })
}

fn parse(text: &str) -> Option<Url> {
    let text = text.trim();
    let url = Url::parse(text.strip_prefix("sparse+").unwrap_or(text)).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

fn npm(directory: &Path) -> Command {
    let words = ["npm", "config", "get", "registry", "--no-update-notifier"];
    command(&words, directory)
}

async fn npm_default(directory: &Path) -> Option<String> {
    let mut npm = npm(directory);
    for file in ["userconfig", "globalconfig"] {
        npm.arg(format!("--{file}")).arg(directory.join(file));
    }
    run(without_variables(&mut npm, "npm_config_")).await
}

async fn pip_mirror(directory: &Path) -> Option<String> {
    for pip in PIP_COMMANDS {
        if let Some(list) = run(command(pip, directory).args(["config", "list"])).await {
            return index_in_pip_settings(&list).map(str::to_owned);
        }
    }
    None
}

fn index_in_pip_settings(list: &str) -> Option<&str> {
    PIP_SECTIONS.iter().find_map(|section| {
        let value = (list.lines())
            .find_map(|line| line.strip_prefix(section)?.strip_prefix(".index-url="))?;
        Some(value.trim().trim_matches(['\'', '"']))
    })
}

/// pip tells its default nowhere but in its help.
async fn pip_default(directory: &Path) -> Option<String> {
    for pip in PIP_COMMANDS {
        let mut pip = command(pip, directory);
        without_variables(&mut pip, "pip_")
            .envs([("PIP_CONFIG_FILE", "/dev/null"), ("COLUMNS", "1000")])
            .args(["install", "--help"]);
        if let Some(help) = run(&mut pip).await {
            return index_in_pip_help(&help).map(str::to_owned);
        }
    }
    None
}

fn index_in_pip_help(help: &str) -> Option<&str> {
    let (_, option) = help.split_once("-i, --index-url")?;
    let address = &option[option.find("http")?..];
    address.split([')', ' ', '\n']).next()
}

/// A mirror that is a Git repository or a folder is of no use to us.
fn cargo_mirror(directory: &Path) -> Option<String> {
    let root = directory.to_str()?.into();
    let index = IndexUrl::crates_io(Some(root), None, Some(CARGO_VERSION)).ok()?;
    index.is_sparse().then(|| index.as_str().to_owned())
}

fn command(words: &[&str], directory: &Path) -> Command {
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .current_dir(directory)
        .env("NO_COLOR", "1")
        .stdin(Stdio::null())
        .kill_on_drop(true);
    command
}

fn without_variables<'a>(command: &'a mut Command, prefix: &str) -> &'a mut Command {
    for (name, _) in env::vars_os() {
        if name.to_string_lossy().to_lowercase().starts_with(prefix) {
            command.env_remove(name);
        }
    }
    command
}

/// What it printed, if it is installed and succeeds.
async fn run(command: &mut Command) -> Option<String> {
    let output = timeout(CLIENT_TIMEOUT, command.output()).await.ok()?.ok()?;
    let printed = String::from_utf8(output.stdout).ok()?;
    output.status.success().then_some(printed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pips_variable_beats_its_files() {
        let files = "global.extra-index-url='https://extra.example/'\n\
                     global.index-url='https://file.example/simple'\n";
        let both = format!("{files}:env:.index-url='https://variable.example/simple'\n");
        assert_eq!(
            index_in_pip_settings(files),
            Some("https://file.example/simple")
        );
        assert_eq!(
            index_in_pip_settings(&both),
            Some("https://variable.example/simple")
        );
        assert_eq!(index_in_pip_settings("global.cert='/ca.pem'"), None);
    }

    #[test]
    fn pips_default_is_read_from_its_help() {
        let help = "  --proxy <proxy>  As http://proxy.example\n  \
                    -i, --index-url <url>  Base URL (default https://registry.example/simple). More.";
        assert_eq!(
            index_in_pip_help(help),
            Some("https://registry.example/simple")
        );
    }
}
