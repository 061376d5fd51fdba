//! Limits the IP addresses that a connection may go to, against server-side request forgery.
//!
//! The check is made on the addresses that the connection will use, so a name cannot resolve one
//! way for the check and another way for the request.

use std::{
    error::Error,
    io, iter,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::net::{TcpStream, lookup_host};
use url::{Host, Url};

use crate::proxy;

/// Whether a connection may go to a private or loopback address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PrivateAddresses {
    Allow,
    Deny,
}

/// Permits public addresses, and private ones if told to. It never permits a link-local address.
#[derive(Debug, Clone)]
pub struct AddressGuard {
    private: PrivateAddresses,
    /// A forward proxy usually has a private address, and its name must still resolve.
    proxies: Arc<[String]>,
}

#[derive(Debug, thiserror::Error)]
#[error("it leads to an address inside the gateway's own network")]
pub struct ForbiddenAddress;

impl ForbiddenAddress {
    /// Whether a guard's refusal is among the causes of `error`.
    pub fn caused(error: &(dyn Error + 'static)) -> bool {
        iter::successors(Some(error), |&error| error.source()).any(|cause| {
            // `io::Error::source` skips the error that it wraps.
            let wrapped = cause.downcast_ref().and_then(io::Error::get_ref);
            cause.is::<Self>() || wrapped.is_some_and(<dyn Error + Send + Sync>::is::<Self>)
        })
    }
}

impl AddressGuard {
    pub fn new(private: PrivateAddresses) -> Self {
        Self {
            private,
            proxies: proxy::hosts().collect(),
        }
    }

    /// Checks what never reaches the resolver: a literal address, or a name that a proxy resolves.
    pub fn check(&self, url: &Url) -> Result<(), ForbiddenAddress> {
        let permitted = match url.host() {
            Some(Host::Ipv4(address)) => self.permits(address.into()),
            Some(Host::Ipv6(address)) => self.permits(address.into()),
            Some(Host::Domain(name)) => {
                let name = name.trim_end_matches('.');
                let is_local = name.rsplit('.').next() == Some("localhost") || self.is_proxy(name);
                !is_local || self.private == PrivateAddresses::Allow
            }
            None => false,
        };
        permitted.then_some(()).ok_or(ForbiddenAddress)
    }

    /// Opens a TCP connection to a permitted address of `host`. It uses no proxy.
    pub async fn connect(&self, host: &str, port: u16) -> io::Result<TcpStream> {
        TcpStream::connect(&*self.lookup(host, port).await?).await
    }

    async fn lookup(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        let mut found: Vec<_> = lookup_host((host, port)).await?.collect();
        found.retain(|address| self.is_proxy(host) || self.permits(address.ip()));
        if found.is_empty() {
            return Err(io::Error::other(ForbiddenAddress));
        }
        Ok(found)
    }

    fn permits(&self, address: IpAddr) -> bool {
        let address = canonical(address);
        !is_link_local(address) && (self.private == PrivateAddresses::Allow || !is_private(address))
    }

    fn is_proxy(&self, name: &str) -> bool {
        self.proxies.iter().any(|proxy| proxy == name)
    }
}

impl Resolve for AddressGuard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = guard.lookup(name.as_str(), 0).await?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

/// The IPv4 address inside a mapped or NAT64 one.
fn canonical(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            let [.., a, b, c, d] = v6.octets();
            Ipv4Addr::new(a, b, c, d).into()
        }
        other => other.to_canonical(),
    }
}

/// Clouds serve instance credentials at link-local addresses, and AWS also at one unique local one.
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
    use tokio::net::TcpListener;

    use super::{
        PrivateAddresses::{Allow, Deny},
        *,
    };
    use crate::{Outbound, TrustRoots};

    fn guard(private: PrivateAddresses) -> AddressGuard {
        AddressGuard {
            private,
            proxies: ["proxy.example".to_owned()].into(),
        }
    }

    #[test]
    fn private_addresses_pass_only_if_allowed_and_link_local_ones_never() {
        let passes = |private, host: &str| {
            guard(private)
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
        for (hosts, if_denied, if_allowed) in [
            (&outside[..], true, true),
            (&inside, false, true),
            (&link_local, false, false),
        ] {
            for host in hosts {
                assert_eq!(passes(Deny, host), if_denied, "{host}");
                assert_eq!(passes(Allow, host), if_allowed, "{host}");
            }
        }
    }

    #[tokio::test]
    async fn a_name_is_judged_by_what_it_resolves_to() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let refusal = guard(Deny).connect("localhost", port).await.unwrap_err();
        assert!(ForbiddenAddress::caused(&refusal));
        assert!(guard(Allow).connect("127.0.0.1", port).await.is_ok());

        let outbound = Outbound::new(TrustRoots::new(None).unwrap()).unwrap();
        let client = outbound.guarded_http(&guard(Deny)).no_proxy();
        let url = format!("http://localhost:{port}/");
        let refusal = client.build().unwrap().get(url).send().await.unwrap_err();
        assert!(ForbiddenAddress::caused(&refusal));
    }
}
