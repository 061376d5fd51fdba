//! Each ecosystem's `default` remote.

use std::net::{IpAddr, SocketAddr};

use futures::future::join_all;
use gateway_model::{DEFAULT_REPOSITORY, Ecosystem, RepositorySpec, Secret, UpstreamAuth};
use gateway_protocols::protocol;
use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::client_registries;
use crate::{
    Gateway,
    settings::{DefaultRemoteSettings, RemoteAddress},
};

/// The remote as it would be made now. `listening` is the gateway's own socket.
pub async fn describe(
    gateway: &Gateway,
    listening: SocketAddr,
    ecosystem: Ecosystem,
) -> RepositorySpec {
    let built_in = protocol(ecosystem).public_registry();
    let url = match gateway.settings.first_start.default_remotes.get(ecosystem) {
        Some(RemoteAddress::Url(url)) => Some(url.clone()),
        Some(RemoteAddress::None) => None,
        None if built_in.is_none() => {
            let is_elsewhere = |url: &Url| !is_own(url, &gateway.public_url, listening);
            client_registries::find(ecosystem, is_elsewhere).await
        }
        None => built_in.and_then(|address| address.parse().ok()),
    };
    remote_at(ecosystem, url)
}

/// Lines of `DEFAULT_REMOTE_<ECOSYSTEM>=<address>` for what this machine's clients use.
pub async fn list_client_registries() -> String {
    let not_built_in =
        (Ecosystem::ALL.into_iter()).filter(|&it| protocol(it).public_registry().is_none());
    let lines = not_built_in.map(async |ecosystem| {
        let url = client_registries::find(ecosystem, |_| true).await;
        let variable = DefaultRemoteSettings::variable(ecosystem);
        Some(format!("{variable}={}", remote_at(ecosystem, url).url?))
    });
    let lines: Vec<_> = join_all(lines).await.into_iter().flatten().collect();
    lines.join("\n")
}

/// Credentials in a mirror's address move to `auth`, where they are encrypted and never shown.
fn remote_at(ecosystem: Ecosystem, url: Option<Url>) -> RepositorySpec {
    let mut remote = RepositorySpec::remote(ecosystem, DEFAULT_REPOSITORY, None);
    let Some(mut url) = url else {
        return remote;
    };
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    if !url.username().is_empty() {
        remote.auth = Some(UpstreamAuth::Basic {
            username: decode(url.username()),
            password: Secret::new(decode(url.password().unwrap_or_default())),
        });
    }
    // These fail only for an address without a host.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url.set_query(None);
    url.set_fragment(None);
    remote.url = Some(url.into());
    remote
}

/// Whether a client that is set up with `url` would reach this very gateway.
fn is_own(url: &Url, public_url: &Url, listening: SocketAddr) -> bool {
    let is_local = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified() || ip == listening.ip();
    let on_this_machine = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(ip)) => is_local(ip.into()),
        Some(Host::Ipv6(ip)) => is_local(ip.into()),
        None => false,
    };
    (on_this_machine && url.port_or_known_default() == Some(listening.port()))
        || (url.origin() == public_url.origin() && url.path().starts_with(public_url.path()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gateway_knows_itself_by_each_of_its_addresses() {
        let public_url = "https://tools.example/gateway/".parse().unwrap();
        let listening = "0.0.0.0:8080".parse().unwrap();
        for (url, own) in [
            ("https://tools.example/gateway/npm/default/", true),
            ("http://localhost:8080/npm/default/", true),
            ("http://[::1]:8080/npm/default/", true),
            ("https://tools.example/mirror/npm/", false),
            ("http://localhost:4873/", false),
            ("http://mirror.example:8080/", false),
        ] {
            assert_eq!(
                is_own(&url.parse().unwrap(), &public_url, listening),
                own,
                "{url}"
            );
        }
    }

    #[test]
    fn a_mirrors_credentials_leave_its_address() {
        let url = "https://me:p%40ss@mirror.example/simple".parse().ok();
        let remote = remote_at(Ecosystem::Pypi, url);
        assert_eq!(remote.url.as_deref(), Some("https://mirror.example/simple"));
        let (username, password) = ("me".to_owned(), Secret::new("p@ss"));
        assert_eq!(
            remote.auth,
            Some(UpstreamAuth::Basic { username, password })
        );
    }
}
