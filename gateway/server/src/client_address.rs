//! Who is at the other end, seen through the proxies we trust.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use http::{HeaderMap, HeaderName, header, uri::Authority};
use ipnet::IpNet;

/// Besides `X-Forwarded-*`, the headers by which a proxy shows itself.
const PROXY_HEADERS: [&str; 8] = [
    "forwarded",
    "via",
    "x-real-ip",
    "x-client-ip",
    "x-original-forwarded-for",
    "x-envoy-external-address",
    "cf-connecting-ip",
    "true-client-ip",
];

/// In the extensions of every API request on the main listener.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClientAddress {
    /// The connection's peer, or whoever a trusted proxy names. Only this may be recorded.
    pub address: IpAddr,
    /// Whom a peer that is not trusted names in `X-Forwarded-For`. It may be forged.
    claimed: Option<IpAddr>,
    /// `address` is a trusted proxy that named nobody, or a peer inside a private network.
    pub may_be_proxy: bool,
    /// A program on this host, with no sign of a proxy in between.
    pub is_direct_loopback: bool,
}

impl ClientAddress {
    /// Follows `X-Forwarded-For` from the right, only as far as trusted proxies wrote it.
    pub fn recorded(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> IpAddr {
        let (mut address, mut hops) = (peer.to_canonical(), hops(headers));
        while trusted.iter().any(|it| it.contains(&address))
            && let Some(hop) = hops.next()
        {
            address = hop;
        }
        address
    }

    pub fn of(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> Self {
        let is_trusted = |address: IpAddr| trusted.iter().any(|it| it.contains(&address));
        let (peer, address) = (peer.to_canonical(), Self::recorded(peer, headers, trusted));
        Self {
            address,
            claimed: hops(headers).next().filter(|_| !is_trusted(peer)),
            may_be_proxy: is_trusted(address) || !is_trusted(peer) && is_private(peer),
            is_direct_loopback: peer.is_loopback()
                && !is_trusted(peer)
                && !headers.keys().any(is_proxy_header)
                && asks_for_loopback(headers),
        }
    }

    /// What limits count by: the address, and the one that it claims to speak for.
    pub fn limit_key(self) -> (IpAddr, Option<IpAddr>) {
        (network_of(self.address), self.claimed.map(network_of))
    }
}

/// For IPv6 the /64, since one machine can use all of it.
fn network_of(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
    }
}

/// The nearest first.
fn hops(headers: &HeaderMap) -> impl Iterator<Item = IpAddr> {
    let lines = headers.get_all("x-forwarded-for").into_iter();
    let hops = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b','));
    hops.rev().map_while(parse_hop)
}

fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let with_port = || Some(hop.parse::<SocketAddr>().ok()?.ip());
    let address: IpAddr = hop.parse().ok().or_else(with_port)?;
    Some(address.to_canonical())
}

fn is_private(address: IpAddr) -> bool {
    let of_family = match address {
        IpAddr::V4(v4) => {
            v4.is_private() || v4.is_link_local() || matches!(v4.octets(), [100, 64..=127, ..])
        }
        IpAddr::V6(v6) => v6.is_unique_local() || v6.is_unicast_link_local(),
    };
    of_family || address.is_loopback()
}

fn is_proxy_header(name: &HeaderName) -> bool {
    name.as_str().starts_with("x-forwarded-") || PROXY_HEADERS.contains(&name.as_str())
}

/// A proxy that adds no header usually passes on the name that its client asked for. So does a
/// browser on this host whose page has had its name resolved to loopback.
fn asks_for_loopback(headers: &HeaderMap) -> bool {
    headers.get(header::HOST).is_none_or(|host| {
        Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
            let host = authority.host().trim_matches(['[', ']']);
            let address = host.parse().map(|it: IpAddr| it.to_canonical());
            host.eq_ignore_ascii_case("localhost")
                || address.is_ok_and(|it| it.is_loopback() || it.is_unspecified())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(peer: &str, name: &'static str, value: &str) -> ClientAddress {
        let trusted = ["10.0.0.0/8", "127.0.0.2/32"].map(|it| it.parse().unwrap());
        let mut headers = HeaderMap::new();
        headers.insert(name, value.parse().unwrap());
        ClientAddress::of(peer.parse().unwrap(), &headers, &trusted)
    }

    #[test]
    fn only_trusted_proxies_are_believed() {
        #[rustfmt::skip]
        let cases = [
            ("192.0.2.1", "198.51.100.1", "192.0.2.1", Some("198.51.100.1"), false),
            ("172.16.0.1", "192.0.2.9, 192.0.2.1:1", "172.16.0.1", Some("192.0.2.1"), true),
            ("172.16.0.1", "192.0.2.9, unknown", "172.16.0.1", None, true),
            ("fd00::1", "2001:db8::7", "fd00::1", Some("2001:db8::"), true),
            ("10.0.0.1", "172.16.0.1", "172.16.0.1", None, false),
            ("::ffff:10.0.0.1", "198.51.100.1:4711", "198.51.100.1", None, false),
            ("10.0.0.1", "192.0.2.9, 192.0.2.1, 10.0.0.2", "192.0.2.1", None, false),
            ("10.0.0.1", "192.0.2.9, unknown", "10.0.0.1", None, true),
        ];
        for (peer, forwarded, address, claimed, may_be_proxy) in cases {
            let found = client(peer, "x-forwarded-for", forwarded);
            let claimed = claimed.map(|it| it.parse().unwrap());
            assert_eq!(
                (found.address, found.limit_key().1, found.may_be_proxy),
                (address.parse().unwrap(), claimed, may_be_proxy),
                "{peer} saying {forwarded}"
            );
        }
    }

    #[test]
    fn a_direct_loopback_caller_shows_no_sign_of_a_proxy() {
        for (peer, name, value, is_direct) in [
            ("127.0.0.1", "host", "localhost:8080", true),
            ("::1", "host", "[::1]:8080", true),
            ("::ffff:127.0.0.1", "host", "127.0.0.1", true),
            ("127.0.0.2", "host", "127.0.0.1:8080", false),
            ("127.0.0.1", "host", "packages.example", false),
            ("127.0.0.2", "x-forwarded-for", "127.0.0.1", false),
            ("127.0.0.1", "x-forwarded-proto", "https", false),
            ("127.0.0.1", "forwarded", "for=192.0.2.1", false),
            ("10.0.0.1", "x-forwarded-for", "127.0.0.1", false),
            ("192.0.2.1", "host", "localhost", false),
            ("::ffff:192.0.2.1", "host", "localhost", false),
        ] {
            let found = client(peer, name, value).is_direct_loopback;
            assert_eq!(found, is_direct, "{peer} with {name}: {value}");
        }
    }
}
