use std::{path::Path, process::Command};

use rustix::process::Signal;
use tokio::net::TcpStream;

use crate::{Daemon, Port, find_tool, process::Scratch};

/// A Redis server of a test's own.
#[derive(Debug)]
pub struct Redis {
    daemon: Daemon,
    port: Port,
    folder: Scratch,
}

impl Redis {
    pub async fn start() -> Self {
        let folder = Scratch::new("redis");
        let port = Port::reserve();
        let daemon = serve(folder.path(), &port).await;
        Self {
            daemon,
            port,
            folder,
        }
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.port.address())
    }

    pub async fn stop(&mut self) {
        self.daemon.stop(Signal::KILL).await;
    }

    /// Keeps its connections open but answers nothing, until [`Self::restart`].
    pub fn freeze(&mut self) {
        self.daemon.signal(Signal::STOP);
    }

    /// Comes back empty on the same port.
    pub async fn restart(&mut self) {
        self.stop().await;
        self.daemon = serve(self.folder.path(), &self.port).await;
    }
}

async fn serve(folder: &Path, port: &Port) -> Daemon {
    let program =
        find_tool("redis-server").expect("redis-server is installed (./test installs it)");
    let mut redis = Command::new(program);
    redis.current_dir(folder);
    redis.args([
        "--bind",
        "127.0.0.1",
        "--port",
        &port.number().to_string(),
        "--save",
        "",
    ]);
    let mut daemon = Daemon::spawn(&mut redis, &folder.join("redis.log"));
    let is_ready = async || TcpStream::connect(port.address()).await.is_ok();
    daemon.until_ready("Redis", is_ready).await;
    daemon
}
