/// Ready-to-paste configuration for one client.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClientSetup {
    /// Its usual command, such as `pnpm`.
    pub client: &'static str,
    pub files: Vec<SetupFile>,
    /// Environment variables to set.
    pub environment: Vec<(String, String)>,
    /// What else a developer has to know, a sentence each.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SetupFile {
    /// Under `~/`, or else relative to the project.
    pub path: &'static str,
    pub content: String,
}
