//! The forward proxies that the environment names.

use std::env;

use url::Url;

const VARIABLES: [&str; 3] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

/// The host of every proxy that an HTTP client may use.
pub(crate) fn hosts() -> impl Iterator<Item = String> {
    VARIABLES
        .into_iter()
        .flat_map(|name| [env::var(name), env::var(name.to_lowercase())])
        .flatten()
        .filter_map(|address| host(&address))
}

/// As in curl, the scheme may be left out.
fn host(address: &str) -> Option<String> {
    let scheme = if address.contains("://") {
        ""
    } else {
        "http://"
    };
    let url = Url::parse(&format!("{scheme}{address}")).ok()?;
    url.host_str().map(str::to_owned)
}
