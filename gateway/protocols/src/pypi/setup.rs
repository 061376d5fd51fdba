use url::Url;

use crate::{ClientSetup, SetupFile, under};

/// The user name goes unread: the token says who is asking.
const USER: &str = "token";

pub(super) fn all(repository: &Url, token: &str) -> Vec<ClientSetup> {
    let index = under(repository, ["simple", ""]);
    let credentials = |prefix: &str| {
        vec![
            (format!("{prefix}_USERNAME"), USER.to_owned()),
            (format!("{prefix}_PASSWORD"), token.to_owned()),
        ]
    };
    let setup = |client, path, content, environment, note: &str| ClientSetup {
        client,
        files: vec![SetupFile { path, content }],
        environment,
        notes: vec![note.to_owned()],
    };
    vec![
        setup(
            "pip",
            "~/.config/pip/pip.conf",
            pip_conf(&index, token),
            Vec::new(),
            "Remove any extra-index-url: pip installs from there what the gateway blocks.",
        ),
        setup(
            "uv",
            "~/.config/uv/uv.toml",
            format!("[[index]]\nname = \"gateway\"\nurl = \"{index}\"\ndefault = true\n"),
            credentials("UV_INDEX_GATEWAY"),
            "Run uv lock once: with --frozen, an older uv.lock bypasses the gateway.",
        ),
        setup(
            "poetry",
            "pyproject.toml",
            format!(
                "[[tool.poetry.source]]\nname = \"gateway\"\nurl = \"{index}\"\n\
                 priority = \"primary\"\n"
            ),
            credentials("POETRY_HTTP_BASIC_GATEWAY"),
            "Add this to the project's pyproject.toml, then run poetry lock.",
        ),
    ]
}

fn pip_conf(index: &Url, token: &str) -> String {
    let address = index
        .as_str()
        .replacen("://", &format!("://{USER}:{token}@"), 1);
    let plain_http = match (index.scheme(), index.host_str()) {
        ("http", Some(host)) => format!("trusted-host = {host}\n"),
        _ => String::new(),
    };
    format!("[global]\nindex-url = {address}\n{plain_http}")
}
