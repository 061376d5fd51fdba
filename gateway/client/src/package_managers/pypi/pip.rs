use std::path::Path;

use crate::package_managers::{
    bypass,
    invocation::Invocation,
    prepared::Prepared,
    proxy::OwnProxy,
    run::Run,
    settings::{self, Setting},
    trust::{self, OwnCas},
};

const CLIENTS: [&str; 1] = ["pip"];
const FILE: &str = if cfg!(windows) { "pip.ini" } else { "pip.conf" };

pub(super) fn prepare(run: &Run, prepared: &mut Prepared) -> anyhow::Result<()> {
    let invocation = run.invocation();
    let (user, shared) = (user_settings(invocation), shared_settings(invocation));
    let is_proxy = |it: &&Setting| matches!(it.key.as_str(), "proxy" | "no-proxy-env");

    // With `--isolated`, pip ignores its variables and the user's files, but not the others.
    let options = invocation.options_of(&CLIENTS);
    let is_isolated = options.iter().any(|option| option.name == "--isolated");
    if is_isolated && let Some(setting) = shared.iter().find(is_proxy) {
        return Err(bypass::setting_error("pip", &setting.key, &setting.file));
    }

    // pip copies PIP_PROXY to the command line of a build, where other users could read a password.
    let has_proxy = user.iter().chain(&shared).any(|it| is_proxy(&it));
    if run.agent.proxy.password().is_some() && !has_proxy {
        prepared.remove("PIP_PROXY");
    }

    let own = own_cas(invocation);
    prepared.set("PIP_CERT", own.join_bundle(run.agent, "pip-ca.pem")?);
    trust::extend_option(run, prepared, &CLIENTS, "--cert")
}

pub(in crate::package_managers) fn own_cas(invocation: Invocation) -> OwnCas {
    let all = [user_settings(invocation), shared_settings(invocation)];
    let certs = all.iter().flatten().filter(|it| it.key == "cert");
    certs.map(|it| it.path(invocation.inherited)).collect()
}

pub(in crate::package_managers) fn own_proxy(invocation: Invocation) -> Option<OwnProxy> {
    if invocation.client() != "pip" {
        return None;
    }
    let variable = invocation.inherited.text("PIP_PROXY").map(str::to_owned);
    let address = variable.or_else(|| {
        let mut all = (user_settings(invocation).into_iter()).chain(shared_settings(invocation));
        Some(
            all.find(|it| it.key == "proxy" && !it.value.is_empty())?
                .value,
        )
    })?;
    Some(OwnProxy {
        address,
        exempt: None,
    })
}

fn user_settings(invocation: Invocation) -> Vec<Setting> {
    let environment = invocation.inherited;
    let folders = settings::user_folders(environment).into_iter();
    let legacy = environment.home().map(|home| home.join(".pip"));
    let folders = folders.map(|folder| folder.join("pip")).chain(legacy);
    folders.flat_map(|it| read(&it.join(FILE))).collect()
}

/// Those of `PIP_CONFIG_FILE`, of the virtual environment and of the system.
fn shared_settings(invocation: Invocation) -> Vec<Setting> {
    let environment = invocation.inherited;
    let program = invocation.command.first().map(Path::new);
    let environments = [
        program.and_then(|it| Some(invocation.project.join(it.parent()?.parent()?))),
        environment.path("VIRTUAL_ENV"),
        environment.path("CONDA_PREFIX"),
    ];
    let system = settings::system_folders(environment).into_iter();
    let system = system.flat_map(|folder| [folder.join("pip"), folder]);
    let folders = environments.into_iter().flatten().chain(system);
    let named = environment.path("PIP_CONFIG_FILE").into_iter();
    let files = named.chain(folders.map(|folder| folder.join(FILE)));
    files.flat_map(|file| read(&file)).collect()
}

fn read(file: &Path) -> Vec<Setting> {
    settings::lines(file, &['=', ':'])
}
