//! Telling the user about a client that the agent cannot guard.

use anyhow::bail;

use super::{COMMANDS, prepared::Prepared, run::Run};

pub(super) struct Client {
    pub programs: &'static [&'static str],
    /// A project that has one of these is likely to use the client.
    pub files: &'static [&'static str],
}

impl Client {
    pub fn is_command(&self, run: &Run) -> bool {
        self.programs.contains(&run.program().as_str())
    }

    /// Warns, unless the command is another package manager in a project without this client.
    pub fn warn(&self, run: &Run, prepared: &mut Prepared, warning: String) {
        if self.is_command(run) || is_script(run) || self.is_in_project(run) {
            prepared.warn(warning);
        }
    }

    /// Fails if the command is this client, or a script in a project that uses it. Any other
    /// command is unlikely to start it, and gets a warning.
    pub fn refuse(&self, run: &Run, prepared: &mut Prepared, reason: String) -> anyhow::Result<()> {
        if self.is_command(run) || (is_script(run) && self.is_in_project(run)) {
            bail!(reason);
        }
        self.warn(run, prepared, reason);
        Ok(())
    }

    fn is_in_project(&self, run: &Run) -> bool {
        self.files.iter().any(|it| run.project.join(it).exists())
    }
}

/// Whether the command is something other than a package manager, such as `make`.
pub(super) fn is_script(run: &Run) -> bool {
    let program = run.program();
    !COMMANDS.contains(&program.as_str()) && !matches!(program.as_str(), "mvnw" | "gradlew")
}
