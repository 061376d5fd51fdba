//! The directory that PostgreSQL lives in, and how its programs are run there.
//!
//! They inherit the open directory as descriptor 4, and on Linux know it only as
//! `/proc/self/fd/4`. That name fits a socket address however long the real path is, and works
//! for an unprivileged user even below a directory that only root can enter. The descriptor
//! also carries a lock, which so lasts exactly until the last of those processes has exited.

use std::{
    env,
    fs::{self, File, Permissions, TryLockError},
    io,
    os::{
        fd::AsRawFd,
        unix::{
            fs::{MetadataExt, PermissionsExt, fchown},
            process::CommandExt,
        },
    },
    path::{self, Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use crate::{PrivatePostgresError, Result};

pub(crate) const DATABASE: &str = "data";
/// How long the PostgreSQL of a killed gateway may take to finish shutting down.
const PREVIOUS_SHUTDOWN_TIMEOUT: Duration = Duration::from_mins(1);
/// The shortest socket address limit (104 bytes, on macOS), less `/.s.PGSQL.5432` and a NUL.
const MAX_SOCKET_DIRECTORY_BYTES: usize = 89;

#[derive(Debug, Clone, Copy)]
struct Account {
    uid: u32,
    gid: u32,
}

#[derive(Debug)]
pub(crate) struct Home {
    path: PathBuf,
    directory: File,
    log: PathBuf,
    /// Who runs PostgreSQL when the gateway is root, which PostgreSQL refuses to be.
    account: Option<Account>,
    /// Held by the gateway alone, so that a second one is refused at once.
    gateway_lock: File,
}

impl Home {
    pub fn open(data_dir: &Path) -> Result<Self> {
        Self::try_open(data_dir).map_err(|error| {
            let directory = data_dir.to_owned();
            match error {
                TryLockError::WouldBlock => PrivatePostgresError::InUse(directory),
                TryLockError::Error(source) => PrivatePostgresError::Io { directory, source },
            }
        })
    }

    fn try_open(data_dir: &Path) -> std::result::Result<Self, TryLockError> {
        let home = Self::prepare(data_dir).map_err(TryLockError::Error)?;
        let deadline = Instant::now() + PREVIOUS_SHUTDOWN_TIMEOUT;
        home.gateway_lock.try_lock()?;
        loop {
            match home.directory.try_lock() {
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    thread::sleep(Duration::from_millis(20));
                }
                outcome => break outcome?,
            }
        }
        File::create(&home.log).map_err(TryLockError::Error)?;
        Ok(home)
    }

    fn prepare(data_dir: &Path) -> io::Result<Self> {
        let path = path::absolute(data_dir)?.join("postgres");
        fs::create_dir_all(&path)?;
        let directory = File::open(&path)?;
        // Whoever can reach the socket is trusted.
        directory.set_permissions(Permissions::from_mode(0o700))?;
        let mut account = None;
        if rustix::process::geteuid().is_root() {
            let owner = unprivileged_owner(&directory)?;
            fchown(&directory, Some(owner.uid), Some(owner.gid))?;
            account = Some(owner);
        }
        Ok(Self {
            gateway_lock: File::create(path.with_extension("lock"))?,
            log: path.with_extension("log"),
            path,
            directory,
            account,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn database(&self) -> PathBuf {
        self.path.join(DATABASE)
    }

    /// The major version that made the database, if there is one.
    pub fn database_version(&self) -> Option<u32> {
        let text = fs::read_to_string(self.database().join("PG_VERSION")).ok()?;
        text.trim().parse().ok()
    }

    /// This directory as the programs that [`Self::command`] runs must name it.
    pub fn as_child_sees_it(&self) -> &Path {
        if cfg!(target_os = "linux") {
            Path::new("/proc/self/fd/4")
        } else {
            &self.path
        }
    }

    pub fn socket_directory(&self) -> PathBuf {
        if cfg!(target_os = "linux") && self.path.as_os_str().len() > MAX_SOCKET_DIRECTORY_BYTES {
            format!("/proc/self/fd/{}", self.directory.as_raw_fd()).into()
        } else {
            self.path.clone()
        }
    }

    /// Runs `program` with its output in the log, and sends it `signal` once its standard input
    /// is closed. The kernel closes that pipe for us even after a `kill -9`.
    pub fn command(&self, program: &Path, signal: &str) -> io::Result<Command> {
        // The directory goes in as standard output and is moved from there, because the
        // standard library passes on no other descriptors.
        let script = format!(
            r#"exec 3<&0 4<&1 </dev/null >&2
               (exec 4<&-; read -r _ <&3; kill -s {signal} $$ 2>/dev/null; exit 0) &
               exec "$0" "$@" 3<&-"#
        );
        let inherited = ["PATH", "LD_LIBRARY_PATH"]
            .into_iter()
            .filter_map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", &script])
            .arg(program)
            .env_clear()
            .envs(inherited)
            .env("LC_ALL", "C")
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(self.directory.try_clone()?)
            .stderr(File::options().append(true).create(true).open(&self.log)?)
            // Out of reach of the terminal's Ctrl-C: the gateway has its ledger to write first.
            .process_group(0);
        if let Some(Account { uid, gid }) = self.account {
            command.uid(uid).gid(gid);
        }
        Ok(command)
    }

    pub fn io_error(&self, source: io::Error) -> PrivatePostgresError {
        let directory = self.path.clone();
        PrivatePostgresError::Io { directory, source }
    }

    pub fn failure_of(&self, program: &'static str) -> PrivatePostgresError {
        let text = fs::read(&self.log).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
        PrivatePostgresError::Failed {
            program,
            log: self.log.clone(),
            last_lines: lines[lines.len().saturating_sub(4)..].join("; "),
        }
    }
}

/// The directory's owner unless that is root; then the `postgres` account, or `nobody`.
fn unprivileged_owner(directory: &File) -> io::Result<Account> {
    let metadata = directory.metadata()?;
    let (uid, gid) = (metadata.uid(), metadata.gid());
    if uid != 0 {
        return Ok(Account { uid, gid });
    }
    let id = |kind, name| {
        let output = Command::new("id").args([kind, name]).output().ok()?;
        String::from_utf8_lossy(&output.stdout).trim().parse().ok()
    };
    let account = |name| {
        let (uid, gid) = id("-u", name).zip(id("-g", name))?;
        Some(Account { uid, gid })
    };
    account("postgres")
        .or_else(|| account("nobody"))
        .ok_or_else(|| {
            io::Error::other(
                "PostgreSQL does not run as root, and there is no `postgres` or `nobody` account",
            )
        })
}
