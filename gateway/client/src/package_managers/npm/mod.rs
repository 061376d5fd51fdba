//! npm, npx, Corepack, pnpm, Yarn and Bun, which share Node's trust settings and `.npmrc`.

mod bun;
mod npmrc;
mod pnpm;
mod yarn;

use std::path::Path;

use url::Url;

use self::npmrc::Npmrc;
use super::{
    invocation::Invocation,
    prepared::Prepared,
    proxy::OwnProxy,
    run::{BUNDLE_FILE, Run, proxy_address},
    trust::{self, OwnCas},
};

pub(super) const CLIENTS: [&str; 7] = ["npm", "npx", "pnpm", "pnpx", "yarn", "bun", "bunx"];

/// An empty variable would not override `noproxy` in `.npmrc`, so it names a host that cannot exist.
const NO_HOST: &str = "none.invalid";

const PROXIES: [&str; 6] = [
    "npm_config_proxy",
    "npm_config_https_proxy",
    // pnpm 11 reads its own prefix instead of npm's.
    "pnpm_config_http_proxy",
    "pnpm_config_https_proxy",
    // Yarn Berry reads neither npm's variables nor HTTPS_PROXY.
    "YARN_HTTP_PROXY",
    "YARN_HTTPS_PROXY",
];

const BUNDLES: [&str; 3] = [
    "NODE_EXTRA_CA_CERTS",
    "npm_config_cafile",
    "YARN_HTTPS_CA_FILE_PATH",
];

pub(super) fn variables(proxy: &Url, folder: &Path) -> Vec<(&'static str, String)> {
    let bundle = folder.join(BUNDLE_FILE).display().to_string();
    let mut variables = vec![
        ("npm_config_noproxy", NO_HOST.to_owned()),
        ("pnpm_config_no_proxy", NO_HOST.to_owned()),
        // Without it Node's `fetch`, which newer versions of Corepack use, ignores the proxy.
        ("NODE_USE_ENV_PROXY", "1".to_owned()),
    ];
    variables.extend(PROXIES.map(|name| (name, proxy_address(proxy))));
    variables.extend(BUNDLES.map(|name| (name, bundle.clone())));
    variables
}

pub(super) fn prepare(run: &Run, prepared: &mut Prepared) -> anyhow::Result<()> {
    let npmrc = Npmrc::read(run.invocation(), &CLIENTS);
    // pnpm and Corepack read this spelling too. It is set only where it is in use, as npm warns of it.
    if npmrc.get("no-proxy").is_some() {
        prepared.set("npm_config_no_proxy", NO_HOST);
    }

    // Node parses a client's CA file again for every connection, which takes 20 ms with the
    // system's roots in it. So a client gets one only in place of its own.
    for name in BUNDLES {
        prepared.set.remove(name);
    }
    let extra = run.inherited.path("NODE_EXTRA_CA_CERTS");
    let extra: OwnCas = extra.iter().collect();
    prepared.set(
        "NODE_EXTRA_CA_CERTS",
        extra.write(run.agent, "node-ca.pem")?,
    );
    let own = npmrc.cas(run.inherited);
    if !own.is_empty() {
        prepared.set("npm_config_cafile", own.write(run.agent, "npm-ca.pem")?);
    }
    trust::extend_option(run, prepared, &CLIENTS, "--cafile")?;

    pnpm::prepare(run, prepared)?;
    yarn::prepare(run, prepared)?;
    bun::prepare(run, prepared, &npmrc)
}

pub(super) fn own_cas(invocation: Invocation) -> OwnCas {
    let npmrc = Npmrc::read(invocation, &CLIENTS);
    let mut own = match invocation.client().as_str() {
        "bun" | "bunx" => bun::own_cas(invocation, &npmrc),
        _ => npmrc.cas(invocation.inherited),
    };
    if invocation.client() == "yarn"
        && let Some(file) = yarn::ca_file(invocation)
    {
        own.add_file(&file);
    }
    own
}

pub(super) fn own_proxy(invocation: Invocation) -> Option<OwnProxy> {
    if !CLIENTS.contains(&invocation.client().as_str()) {
        return None;
    }
    let npmrc = Npmrc::read(invocation, &CLIENTS);
    let value = |key| Some(npmrc.get(key)?.value.clone());
    let addresses = [
        yarn::own_proxy(invocation),
        value("https-proxy"),
        value("proxy"),
    ];
    Some(OwnProxy {
        // `false` and `null` turn the setting off.
        address: (addresses.into_iter().flatten()).find(|it| it.contains(':'))?,
        exempt: value("noproxy").or_else(|| value("no-proxy")),
    })
}
