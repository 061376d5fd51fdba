//! Cargo's variables win over all of its files. Only `--config` wins over them.

use std::path::{Path, PathBuf};

use url::Url;

use super::{
    bypass,
    invocation::Invocation,
    prepared::Prepared,
    proxy::OwnProxy,
    run::{BUNDLE_FILE, Run, proxy_address},
    settings,
    trust::OwnCas,
};

const CLIENTS: [&str; 1] = ["cargo"];

pub(super) fn variables(proxy: &Url, folder: &Path) -> Vec<(&'static str, String)> {
    let bundle = folder.join(BUNDLE_FILE).display().to_string();
    vec![
        ("CARGO_HTTP_PROXY", proxy_address(proxy)),
        ("CARGO_HTTP_CAINFO", bundle),
        // The gateway cannot steer an index that is cloned with Git.
        ("CARGO_REGISTRIES_CRATES_IO_PROTOCOL", "sparse".to_owned()),
    ]
}

pub(super) fn prepare(run: &Run, prepared: &mut Prepared) -> anyhow::Result<()> {
    let bundle = own_cas(run.invocation()).join_bundle(run.agent, "cargo-ca.pem")?;
    prepared.set("CARGO_HTTP_CAINFO", bundle);
    if cfg!(windows) {
        // Windows rejects a certificate whose CA publishes no revocation list.
        prepared.set("CARGO_HTTP_CHECK_REVOKE", "false");
    }
    Ok(())
}

pub(super) fn own_cas(invocation: Invocation) -> OwnCas {
    // A relative path starts at the folder that holds `.cargo`.
    let configured = http_setting(invocation, "cainfo");
    let file = configured.and_then(|(file, path)| Some(file.parent()?.parent()?.join(path)));
    file.iter().collect()
}

pub(super) fn own_proxy(invocation: Invocation) -> Option<OwnProxy> {
    if invocation.client() != "cargo" {
        return None;
    }
    let variable = invocation.inherited.text("CARGO_HTTP_PROXY");
    let configured = || Some(http_setting(invocation, "proxy")?.1);
    let address = variable.map(str::to_owned).or_else(configured)?;
    (!address.is_empty()).then_some(OwnProxy {
        address,
        exempt: None,
    })
}

/// The value of `--config` is a line of TOML or the name of a file.
pub(super) fn check_options(invocation: Invocation) -> anyhow::Result<()> {
    let options = invocation.options_of(&CLIENTS).into_iter();
    let options = options.filter(|option| option.name == "--config");
    for value in options.filter_map(|option| option.value) {
        let config = match toml::from_str::<serde_json::Value>(value) {
            Ok(config) => config,
            Err(_) => settings::document(&invocation.project.join(value))?,
        };
        if !config["http"]["proxy"].is_null() {
            return Err(bypass::option_error("--config http.proxy"));
        }
    }
    Ok(())
}

/// The nearest file that has `http.<key>`, and the value.
fn http_setting(invocation: Invocation, key: &str) -> Option<(PathBuf, String)> {
    let environment = invocation.inherited;
    let home = environment.path("CARGO_HOME");
    let home = home.or_else(|| Some(environment.home()?.join(".cargo")));
    let folders = invocation.project_files(&CLIENTS, ".cargo").into_iter();
    let names = ["config", "config.toml"];
    let mut files = (folders.chain(home)).flat_map(|it| names.map(|name| it.join(name)));
    files.find_map(|file| {
        let config = settings::document(&file).ok()?;
        Some((file, config["http"][key].as_str()?.to_owned()))
    })
}
