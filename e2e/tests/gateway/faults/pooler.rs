use std::{fs, os::unix::process::CommandExt, path::PathBuf, process::Command};

use gateway_e2e::{Daemon, Database, Port, Scratch, find_tool, skip};
use rustix::process::geteuid;
use tokio::net::TcpStream;
use url::Url;

const NOBODY: u32 = 65534;

/// A `PgBouncer` in transaction mode, with so few server connections that clients must share them.
pub struct Pooler {
    pub url: Url,
    _running: (Daemon, Port, Scratch),
}

impl Pooler {
    pub async fn before(database: &Database) -> Option<Self> {
        let debian = Some(PathBuf::from("/usr/sbin/pgbouncer")).filter(|path| path.is_file());
        let Some(program) = find_tool("pgbouncer").or(debian) else {
            skip("pgbouncer is not installed");
            return None;
        };
        let (port, folder) = (Port::reserve(), Scratch::new("pgbouncer"));
        let mut url: Url = database.url().parse().unwrap();
        let settings = [
            "[databases]",
            &format!(
                "* = host=127.0.0.1 port={} user=postgres",
                url.port().unwrap()
            ),
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            &format!("listen_port = {}", port.number()),
            "unix_socket_dir =",
            "auth_type = any",
            "pool_mode = transaction",
            "default_pool_size = 3",
            "server_round_robin = 1",
        ];
        let file = folder.path().join("pgbouncer.ini");
        fs::write(&file, settings.join("\n")).unwrap();

        let mut command = Command::new(program);
        command.arg(file).current_dir(folder.path());
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        let mut daemon = Daemon::spawn(&mut command, &folder.path().join("pgbouncer.log"));
        let is_ready = async || TcpStream::connect(port.address()).await.is_ok();
        daemon.until_ready("PgBouncer", is_ready).await;
        url.set_port(Some(port.number())).unwrap();
        Some(Self {
            url,
            _running: (daemon, port, folder),
        })
    }
}
