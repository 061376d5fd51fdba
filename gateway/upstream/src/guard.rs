//! Keeps a registry's links and redirects from leading the gateway into its own network.
//!
//! The check is made on the addresses that the connection will use, so a name cannot resolve one
//! way for the check and another way for the request.

use std::{
    env,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::Arc,
};

use gateway_model::Visibility;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// Where a remote of one visibility may be led, away from its own origin.
#[derive(Debug, Clone)]
pub struct Guard {
    visibility: Visibility,
    /// A forward proxy is usually private, yet has to resolve.
    proxies: Arc<[String]>,
}

#[derive(Debug, thiserror::Error)]
#[error("it leads to an address inside the gateway's own network")]
pub struct Forbidden;

impl Guard {
    pub fn new(visibility: Visibility) -> Self {
        let names = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"].into_iter();
        let values = names.flat_map(|name| [env::var(name), env::var(name.to_lowercase())]);
        let proxies = values
            .flatten()
            .filter_map(|value| proxy_host(&value))
            .collect();
        Self {
            visibility,
            proxies,
        }
    }

    /// Checks what never reaches the resolver: a literal address, or a name that a proxy resolves.
    pub fn check(&self, url: &Url) -> Result<(), Forbidden> {
        let permitted = match url.host() {
            Some(Host::Ipv4(address)) => self.permits(address.into()),
            Some(Host::Ipv6(address)) => self.permits(address.into()),
            Some(Host::Domain(name)) => {
                let name = name.trim_end_matches('.');
                let is_local = name.rsplit('.').next() == Some("localhost") || self.is_proxy(name);
                !is_local || self.visibility == Visibility::Internal
            }
            None => false,
        };
        permitted.then_some(()).ok_or(Forbidden)
    }

    fn permits(&self, address: IpAddr) -> bool {
        let address = unwrapped(address);
        !is_link_local(address) && (self.visibility == Visibility::Internal || !is_private(address))
    }

    fn is_proxy(&self, name: &str) -> bool {
        self.proxies.iter().any(|proxy| proxy == name)
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let name = name.as_str();
            let mut found: Vec<_> = tokio::net::lookup_host((name, 0)).await?.collect();
            found.retain(|address| guard.is_proxy(name) || guard.permits(address.ip()));
            if found.is_empty() {
                return Err(Forbidden.into());
            }
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

fn proxy_host(value: &str) -> Option<String> {
    let scheme = if value.contains("://") { "" } else { "http://" };
    Some(
        Url::parse(&format!("{scheme}{value}"))
            .ok()?
            .host_str()?
            .to_owned(),
    )
}

/// The IPv4 address inside a mapped or NAT64 one.
fn unwrapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            let [.., a, b, c, d] = v6.octets();
            Ipv4Addr::new(a, b, c, d).into()
        }
        other => other.to_canonical(),
    }
}

/// Where clouds keep instance credentials. AWS also answers at one unique local IPv6 address.
fn is_link_local(address: IpAddr) -> bool {
    const AWS_METADATA: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254);
    match address {
        IpAddr::V4(v4) => v4.is_link_local(),
        IpAddr::V6(v6) => v6.is_unicast_link_local() || v6 == AWS_METADATA,
    }
}

fn is_private(address: IpAddr) -> bool {
    let of_family = match address {
        IpAddr::V4(v4) => {
            let is_this_network_or_shared = matches!(v4.octets(), [0, ..] | [100, 64..=127, ..]);
            v4.is_private() || v4.is_broadcast() || is_this_network_or_shared
        }
        IpAddr::V6(v6) => v6.is_unique_local(),
    };
    of_family || address.is_loopback() || address.is_unspecified() || address.is_multicast()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn public_remotes_stay_outside_and_none_reaches_link_local_addresses() {
        let guard = |visibility| Guard {
            visibility,
            proxies: ["proxy.example".to_owned()].into(),
        };
        let passes = |visibility, host: &str| {
            guard(visibility)
                .check(&format!("http://{host}/").parse().unwrap())
                .is_ok()
        };
        let outside = ["cdn.example", "203.0.113.7", "100.128.0.1", "[2001:db8::1]"];
        let inside = [
            "127.0.0.1",
            "2130706433",
            "0x7f.1",
            "0.0.0.0",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.0.1",
            "100.64.0.1",
            "[::1]",
            "[::]",
            "[fd12::1]",
            "[::ffff:10.0.0.1]",
            "[64:ff9b::a00:1]",
            "localhost",
            "LOCALHOST.",
            "a.localhost",
            "proxy.example",
        ];
        let link_local = [
            "169.254.1.1",
            "[fe80::1]",
            "[::ffff:169.254.1.1]",
            "[fd00:ec2::254]",
        ];
        for (hosts, public, internal) in [
            (&outside[..], true, true),
            (&inside, false, true),
            (&link_local, false, false),
        ] {
            for host in hosts {
                assert_eq!(passes(Visibility::Public, host), public, "{host}");
                assert_eq!(passes(Visibility::Internal, host), internal, "{host}");
            }
        }
    }

    #[tokio::test]
    async fn a_name_is_judged_by_what_it_resolves_to() {
        let resolve = |visibility| {
            Guard {
                visibility,
                proxies: [].into(),
            }
            .resolve("localhost".parse().unwrap())
        };
        assert!(
            resolve(Visibility::Public)
                .await
                .is_err_and(|error| error.is::<Forbidden>())
        );
        assert!(resolve(Visibility::Internal).await.is_ok());
    }
}
