//! A client that writes its own HTTP, so that it can do so badly.

use std::time::Duration;

use gateway_e2e::Caller;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

pub struct Socket(TcpStream);

impl Socket {
    pub async fn open(caller: &Caller) -> Self {
        let address = caller.url("/").replace("http://", "").replace('/', "");
        Self(TcpStream::connect(address).await.unwrap())
    }

    /// Sends a request line such as `GET /`, the caller's token, and `rest` as it is.
    pub async fn begin(caller: &Caller, request: &str, rest: &str) -> Self {
        let (mut socket, token) = (Self::open(caller).await, caller.token());
        let head =
            format!("{request} HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer {token}\r\n");
        socket.send(&(head + rest)).await;
        socket
    }

    /// Says whether the gateway took it.
    pub async fn send(&mut self, text: &str) -> bool {
        self.0.write_all(text.as_bytes()).await.is_ok()
    }

    /// Reads no further than the first answer's status.
    pub async fn status(&mut self) -> u16 {
        let mut start = [0; "HTTP/1.1 200".len()];
        let read = timeout(Duration::from_secs(90), self.0.read_exact(&mut start)).await;
        read.unwrap().unwrap();
        str::from_utf8(&start[9..]).unwrap().parse().unwrap()
    }
}
