//! Bundler and gem follow the proxy variables unless a gemrc names a proxy. RubyGems reads the
//! files in `GEMRC` last, so one of ours overrules the user's.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::Context;

use super::{
    bypass,
    client::Client,
    environment::Environment,
    invocation::Invocation,
    prepared::Prepared,
    proxy::OwnProxy,
    run::{AgentAddress, BUNDLE_FILE, Run, proxy_address},
    settings,
    trust::OwnCas,
};

const GEMRC_FILE: &str = "gemrc";
const CA_SETTING: &str = "BUNDLE_SSL_CA_CERT";

const GEM: Client = Client {
    programs: &["gem"],
    files: &["Gemfile"],
};

const BUNDLER: Client = Client {
    programs: &["bundle", "bundler"],
    files: &["Gemfile"],
};

pub(super) fn variables(folder: &Path) -> Vec<(&'static str, String)> {
    let path = |name| folder.join(name).display().to_string();
    vec![("GEMRC", path(GEMRC_FILE)), (CA_SETTING, path(BUNDLE_FILE))]
}

pub(super) fn write_files(agent: &AgentAddress) -> anyhow::Result<()> {
    let proxy = proxy_address(&agent.proxy);
    // Older releases look the setting up as a string, and newer ones first as a symbol.
    let gemrc = format!("http_proxy: \"{proxy}\"\n:http_proxy: \"{proxy}\"\n");
    agent.write(GEMRC_FILE, gemrc)?;
    Ok(())
}

pub(super) fn prepare(run: &Run, prepared: &mut Prepared) -> anyhow::Result<()> {
    let inherited = run.inherited;
    let named = inherited.get("GEMRC").into_iter();
    let ours = run.agent.folder.join(GEMRC_FILE);
    let list = env::join_paths(named.flat_map(env::split_paths).chain([ours]));
    prepared.set("GEMRC", list.context("could not add to GEMRC")?);

    for path in gemrc_files(inherited) {
        let text = settings::text(&path);
        let lines = text.lines().filter(|it| !it.trim_start().starts_with('#'));
        let mut words = lines.flat_map(|line| line.split([' ', '\t', '"', '\'']));
        if let Some(option) = words.find_map(proxy_option) {
            let problem = bypass::setting_error("gem", option, &path);
            GEM.refuse(run, prepared, problem.to_string())?;
        }
    }

    // Bundler trusts one file alone, where gem adds its own to `SSL_CERT_FILE`.
    let bundle = own_cas(run.invocation()).join_bundle(run.agent, "bundler-ca.pem")?;
    prepared.set(CA_SETTING, bundle);
    if let Some(path) = bundler_project_file(run)
        && setting(&settings::text(&path), CA_SETTING).is_some()
    {
        let warning = format!(
            "Bundler will not trust the agent, so its downloads will fail: {} sets ssl_ca_cert. \
             Set it with `bundle config set --global` instead",
            path.display()
        );
        BUNDLER.warn(run, prepared, warning);
    }
    Ok(())
}

pub(super) fn check_options(invocation: Invocation) -> anyhow::Result<()> {
    let words = invocation.command.iter().filter_map(|it| it.to_str());
    match words.take_while(|it| *it != "--").find_map(proxy_option) {
        Some(option) if invocation.client() == "gem" => Err(bypass::option_error(option)),
        _ => Ok(()),
    }
}

pub(super) fn own_cas(invocation: Invocation) -> OwnCas {
    let gemrcs = gemrc_files(invocation.inherited).into_iter();
    let places = gemrcs.map(|file| (file, "ssl_ca_cert"));
    let bundler = bundler_user_file(invocation.inherited).map(|file| (file, CA_SETTING));
    let named = |(file, name): (PathBuf, &str)| {
        Some(
            invocation
                .project
                .join(setting(&settings::text(&file), name)?),
        )
    };
    places.chain(bundler).filter_map(named).collect()
}

pub(super) fn own_proxy(invocation: Invocation) -> Option<OwnProxy> {
    let client = invocation.client();
    if ![GEM, BUNDLER]
        .iter()
        .any(|it| it.programs.contains(&client.as_str()))
    {
        return None;
    }
    let files = gemrc_files(invocation.inherited);
    files.iter().rev().find_map(|file| {
        let text = settings::text(file);
        let address = setting(&text, "http_proxy").filter(|it| it.contains("://"))?;
        Some(OwnProxy {
            address: address.to_owned(),
            exempt: None,
        })
    })
}

/// The option's name, without a value that may hold a password. gem also takes the start of a name.
fn proxy_option(word: &str) -> Option<&'static str> {
    match word {
        _ if word.starts_with("--no-http") => Some("--no-http-proxy"),
        _ if word.starts_with("--http") => Some("--http-proxy"),
        _ if word == "-p" || word.starts_with("-phttp") => Some("-p"),
        _ => None,
    }
}

/// Reads a line at a time, since a gemrc may hold Ruby's own YAML tags. A key may be a symbol.
fn setting<'a>(yaml: &'a str, name: &str) -> Option<&'a str> {
    let mut lines = yaml.lines().rev().map(|line| line.trim_start_matches(':'));
    let value = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    Some(value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

/// Weakest first.
fn gemrc_files(inherited: &Environment) -> Vec<PathBuf> {
    let folders = settings::user_folders(inherited);
    let mut files = vec![PathBuf::from("/etc/gemrc")];
    files.extend(folders.iter().map(|it| it.join("gem/gemrc")));
    files.extend(inherited.home().map(|it| it.join(".gemrc")));
    files.extend(
        inherited
            .get("GEMRC")
            .into_iter()
            .flat_map(env::split_paths),
    );
    files
}

fn bundler_user_file(inherited: &Environment) -> Option<PathBuf> {
    let mut names = ["BUNDLE_CONFIG", "BUNDLE_USER_CONFIG"].into_iter();
    names.find_map(|name| inherited.path(name)).or_else(|| {
        let folder = inherited.path("BUNDLE_USER_HOME");
        let folder = folder.or_else(|| Some(inherited.home()?.join(".bundle")));
        Some(folder?.join("config"))
    })
}

/// The one file that Bundler ranks above its variables.
fn bundler_project_file(run: &Run) -> Option<PathBuf> {
    let mut folders = run.project.ancestors();
    let root = folders.find(|it| it.join("Gemfile").is_file())?;
    let folder = run.inherited.text("BUNDLE_APP_CONFIG").unwrap_or(".bundle");
    Some(root.join(folder).join("config"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package_managers::testing::Machine;

    #[test]
    fn the_users_gemrc_is_read_before_ours_and_its_proxy_and_ca_are_kept() {
        let mut machine = Machine::new();
        let (own, ca) = (machine.path("~/own"), machine.path("~/company.pem"));
        let gemrc = format!(
            ":http_proxy: 'http://corp:1'\r\n:ssl_ca_cert: {}\r\n",
            ca.display()
        );
        machine.write("~/own", gemrc);
        machine.set("GEMRC", &own);

        let set = machine.prepare("bundle install").unwrap().set;

        let files: Vec<_> = env::split_paths(&set["GEMRC"]).collect();
        assert_eq!(files, [own, machine.folder().join(GEMRC_FILE)]);
        assert_eq!(
            machine.cas_in(&set[CA_SETTING]),
            ["public", "company", "agent"]
        );
        assert_eq!(machine.own_proxy("gem").unwrap().address, "http://corp:1");
    }

    #[test]
    fn settings_that_no_variable_overrules_are_reported() {
        let machine = Machine::new();
        let refusal = machine.refusal("gem install x --http-proxy=http://ann:secret@corp");
        assert!(refusal.contains("--http-proxy") && !refusal.contains("secret"));
        assert!(machine.prepare("gem install x -- --http-parser").is_ok());

        machine.write("~/.gemrc", "install: \"--no-document --no-http-proxy\"");
        assert!(machine.refusal("gem install x").contains(".gemrc"));

        machine.write("~/.gemrc", "# install: --no-http-proxy");
        machine.write("Gemfile", "");
        machine.write(".bundle/config", "---\nBUNDLE_SSL_CA_CERT: \"ca.pem\"\n");
        assert!(machine.prepare("bundle").unwrap().warnings[0].contains("ssl_ca_cert"));
    }
}
