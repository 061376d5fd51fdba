//! What is known about one run of a command.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use url::Url;

use super::{environment::Environment, invocation::Invocation};
use crate::routing::Routes;

/// The name of [`AgentAddress::bundle`] in [`AgentAddress::folder`].
pub const BUNDLE_FILE: &str = "bundle.pem";

/// The name of the file in [`AgentAddress::folder`] that holds [`AgentAddress::ca_pem`].
pub const CA_FILE: &str = "ca.pem";

/// How a package manager reaches the agent and comes to trust it.
pub struct AgentAddress<'a> {
    /// It has a user name and a password where the agent asks for them.
    pub proxy: Url,
    /// The agent's own CA certificates.
    pub ca_pem: &'a str,
    /// A file with the system's roots, the user's own CAs and the agent's.
    pub bundle: PathBuf,
    /// Where to write other files. It lasts as long as the agent.
    pub folder: &'a Path,
}

impl AgentAddress<'_> {
    /// Replaces a file in the agent's folder in one step, as a client may be reading it.
    pub(super) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> anyhow::Result<PathBuf> {
        let path = self.folder.join(name);
        let draft = self.folder.join(format!("{name}.draft"));
        let written = fs::write(&draft, content).and_then(|()| fs::rename(&draft, &path));
        written.with_context(|| format!("could not write {}", path.display()))?;
        Ok(path)
    }
}

pub struct Run<'a> {
    pub agent: &'a AgentAddress<'a>,
    pub routes: &'a Routes,
    /// The program and its arguments.
    pub command: &'a [OsString],
    pub inherited: &'a Environment,
    /// The folder that the command starts in.
    pub project: &'a Path,
}

impl<'a> Run<'a> {
    pub(super) fn invocation(&self) -> Invocation<'a> {
        Invocation {
            command: self.command,
            inherited: self.inherited,
            project: self.project,
        }
    }

    /// The package manager or other program that the command starts, such as `pip` for `pip3.exe`.
    pub(super) fn program(&self) -> String {
        self.invocation().client()
    }
}

/// The proxy's address as variables hold it, without the slash that some clients reject.
pub(super) fn proxy_address(proxy: &Url) -> String {
    proxy.as_str().trim_end_matches('/').to_owned()
}
