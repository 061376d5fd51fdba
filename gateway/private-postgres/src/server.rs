//! Creates the database, starts PostgreSQL, and restarts it if it exits.

use std::{
    fs, io,
    path::Path,
    process::Child,
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crate::{
    PORT, Result, USER,
    home::{DATABASE, Home},
    installation::Installation,
};

/// Long enough for recovery after a power cut.
const START_TIMEOUT: Duration = Duration::from_mins(5);
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A thread that keeps PostgreSQL running until this is dropped.
#[derive(Debug)]
pub(crate) struct Server {
    stop: Sender<()>,
    supervisor: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(home: Home, installation: Installation) -> Result<Self> {
        if !home.database().exists() {
            create_database(&home, &installation)?;
        }
        let process = Process::start(&home, &installation)?;
        let (stop, stopped) = mpsc::channel();
        let supervisor = thread::spawn(move || supervise(process, &home, &installation, &stopped));
        Ok(Self {
            stop,
            supervisor: Some(supervisor),
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.stop.send(()).is_ok()
            && let Some(supervisor) = self.supervisor.take()
        {
            supervisor.join().ok();
        }
    }
}

fn supervise(process: Process, home: &Home, installation: &Installation, stop: &Receiver<()>) {
    let mut running = Some(process);
    while stop.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if running.take_if(Process::has_exited).is_some() {
            tracing::error!("the private PostgreSQL has stopped; starting it again");
        }
        if running.is_none() {
            running = Process::start(home, installation)
                .inspect_err(|error| tracing::error!(%error, "the private PostgreSQL is down"))
                .ok();
        }
    }
}

/// Builds the database under another name, so that an interrupted attempt is never used.
fn create_database(home: &Home, installation: &Installation) -> Result<()> {
    const UNFINISHED: &str = "data.new";
    let unfinished = home.path().join(UNFINISHED);
    let initdb = || -> io::Result<bool> {
        if unfinished.exists() {
            fs::remove_dir_all(&unfinished)?;
        }
        let mut child = home
            .command(&installation.program("initdb"), "TERM")?
            .args(["--auth=trust", "--encoding=UTF8", "--locale=C"])
            .args(["--username", USER, "--pgdata"])
            .arg(home.as_child_sees_it().join(UNFINISHED))
            .spawn()?;
        // `wait` would close the pipe, which is the signal to stop.
        let _stdin = child.stdin.take();
        Ok(child.wait()?.success())
    };
    if !initdb().map_err(|error| home.io_error(error))? {
        return Err(home.failure_of("initdb"));
    }
    fs::rename(&unfinished, home.database()).map_err(|error| home.io_error(error))
}

struct Process(Child);

impl Process {
    fn start(home: &Home, installation: &Installation) -> Result<Self> {
        let directory = home.as_child_sees_it();
        // SIGINT is PostgreSQL's fast shutdown, which ends sessions and leaves nothing to recover.
        let spawned = home
            .command(&installation.program("postgres"), "INT")
            .and_then(|mut command| {
                command.arg("-D").arg(directory.join(DATABASE));
                command.arg("-k").arg(directory);
                command.args(["-h", "", "-p", &PORT.to_string()]);
                command.args(["-c", "log_checkpoints=off"]).spawn()
            });
        let mut process = Self(spawned.map_err(|error| home.io_error(error))?);
        let deadline = Instant::now() + START_TIMEOUT;
        while !process.is_ready(&home.database()) {
            if process.has_exited() || Instant::now() > deadline {
                return Err(home.failure_of("postgres"));
            }
            thread::sleep(Duration::from_millis(10));
        }
        Ok(process)
    }

    /// The server writes its id to the first line of this file, and its state to the eighth.
    fn is_ready(&self, database: &Path) -> bool {
        let text = fs::read_to_string(database.join("postmaster.pid")).unwrap_or_default();
        let mut lines = text.lines().map(str::trim);
        lines.next() == Some(&self.0.id().to_string()) && lines.nth(6) == Some("ready")
    }

    fn has_exited(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        if let Err(error) = self.0.wait() {
            tracing::warn!(%error, "could not wait for the private PostgreSQL to stop");
        }
    }
}
