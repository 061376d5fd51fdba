//! Processes and folders that do not outlive the test binary, however it ends.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::Write,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{eventually, wait_for};

const LOG_LINES_SHOWN: usize = 60;

/// A shell that runs a script if this process dies before the value is dropped.
///
/// It waits on a pipe that only we hold, which also covers `kill -9` and values in statics.
#[derive(Debug)]
pub(crate) struct LastWill(Child);

impl LastWill {
    pub(crate) fn new(script: &str, argument: impl AsRef<OsStr>) -> Self {
        let shell = Command::new("sh")
            .args(["-c", &format!("read -r _ || {{ {script}; }}"), "sh"])
            .arg(argument)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .expect("start sh");
        Self(shell)
    }
}

impl Drop for LastWill {
    fn drop(&mut self) {
        if let Some(pipe) = &mut self.0.stdin {
            pipe.write_all(b"\n").ok();
        }
        self.0.wait().ok();
    }
}

/// A background process that writes to a log file, whose end is shown when the test fails.
#[derive(Debug)]
pub struct Daemon {
    child: Child,
    log: PathBuf,
    last_signal: Signal,
    will: Option<LastWill>,
}

impl Daemon {
    /// Starts `command`, appending its output to `log`. Dropping the value kills it.
    pub fn spawn(command: &mut Command, log: &Path) -> Self {
        Self::spawn_ended_by(Signal::KILL, command, log)
    }

    /// For a program that has to release something, such as shared memory, as it ends.
    pub fn spawn_ended_by(last_signal: Signal, command: &mut Command, log: &Path) -> Self {
        let open = || {
            File::options()
                .create(true)
                .append(true)
                .open(log)
                .expect("open the log")
        };
        let child = command
            .stdin(Stdio::null())
            .stdout(open())
            .stderr(open())
            .spawn()
            .unwrap_or_else(|error| panic!("start {}: {error}", command.get_program().display()));
        let script = format!("kill -{} \"$1\"", last_signal.as_raw());
        Self {
            will: Some(LastWill::new(&script, child.id().to_string())),
            child,
            log: log.to_owned(),
            last_signal,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// How it ended, if it has.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().expect("poll a child process");
        if status.is_some() {
            // The id may now be given to another process.
            self.will = None;
        }
        status
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.exit_status().is_none() {
            kill_process(Pid::from_child(&self.child), signal).expect("signal a child process");
        }
    }

    pub async fn exit(&mut self) -> ExitStatus {
        wait_for("a process to end", async || self.exit_status()).await
    }

    pub async fn stop(&mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        self.exit().await
    }

    /// Polls `is_ready`, and fails at once if the process ends first.
    pub async fn until_ready(&mut self, name: &str, mut is_ready: impl AsyncFnMut() -> bool) {
        eventually(&format!("{name} to be ready"), async || {
            if let Some(status) = self.exit_status() {
                panic!("{name} ended while starting ({status})");
            }
            is_ready().await
        })
        .await;
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.signal(self.last_signal);
        self.child.wait().ok();
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            let tail = &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..];
            eprintln!(
                "---- end of {} ----\n{}",
                self.log.display(),
                tail.join("\n")
            );
        }
    }
}

/// A temporary folder that other users may enter, since PostgreSQL refuses to run as root.
#[derive(Debug)]
pub struct Scratch {
    folder: tempfile::TempDir,
    _will: LastWill,
}

impl Scratch {
    pub fn new(purpose: &str) -> Self {
        let folder = tempfile::Builder::new()
            .prefix(&format!("e2e-{purpose}-"))
            .permissions(fs::Permissions::from_mode(0o755))
            .tempdir()
            .expect("create a temporary folder");
        // The pause lets the processes that write here end first.
        let will = LastWill::new("sleep 2; rm -rf \"$1\"", folder.path());
        Self {
            folder,
            _will: will,
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
