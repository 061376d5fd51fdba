//! The listening socket and the operating system's limits on it.

use std::{io, net::SocketAddr, time::Duration};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpSocket};

const BACKLOG: u32 = 4096;
/// A client that takes no bytes for this long has stalled or vanished.
const STALL_TIMEOUT: Duration = Duration::from_mins(2);

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    socket.set_reuseaddr(true)?;
    // Accepted connections inherit these.
    let options = SockRef::from(&socket);
    options.set_tcp_keepalive(&TcpKeepalive::new().with_time(STALL_TIMEOUT))?;
    #[cfg(target_os = "linux")]
    if let Err(error) = options.set_tcp_user_timeout(Some(STALL_TIMEOUT)) {
        tracing::warn!(%error, "this kernel will not drop clients that stop reading");
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Many systems start a process with 1,024 file descriptors and let it ask for more.
pub fn raise_open_file_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let raised = Rlimit {
        current: maximum,
        maximum,
    };
    if let Err(error) = setrlimit(Resource::Nofile, raised) {
        tracing::debug!(%error, "could not raise the limit on open files");
    }
}
