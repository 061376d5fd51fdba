use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::LazyLock,
};

use tokio::net::TcpSocket;

/// A loopback port that stays ours, also while its server is down.
///
/// Linux never hands out a port that has a bound socket, yet lets a server with `SO_REUSEADDR`
/// listen on it as long as that socket does not. Until one does, connections are refused.
#[derive(Debug)]
pub struct Port(TcpSocket);

impl Port {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().expect("open a socket");
        socket.set_reuseaddr(true).expect("set SO_REUSEADDR");
        socket
            .bind((Ipv4Addr::LOCALHOST, 0).into())
            .expect("bind a loopback port");
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().expect("the socket is bound")
    }

    pub fn number(&self) -> u16 {
        self.address().port()
    }
}

/// Proxy variables that lead every request for a host other than loopback to a closed port, so
/// that a misconfigured test fails instead of reaching a public registry.
pub(crate) fn loopback_only() -> Vec<(&'static str, String)> {
    static CLOSED: LazyLock<Port> = LazyLock::new(Port::reserve);
    let proxy = format!("http://{}", CLOSED.address());
    let proxies = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
    let exempt = ["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1,localhost".to_owned()));
    proxies
        .map(|name| (name, proxy.clone()))
        .into_iter()
        .chain(exempt)
        .collect()
}
