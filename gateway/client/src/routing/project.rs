//! What a command and the project around it say about where files will come from.

use std::{
    collections::BTreeSet,
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use gateway_model::WithoutBom;
use itertools::Itertools;
use url::Url;

use super::{
    address::on_host_of,
    composer::{self, ComposerProject},
};

const PYTHON_LOCKFILES: [&str; 2] = ["uv.lock", "pylock.toml"];
/// A folder with more entries than this is no project.
const MOST_SUBFOLDERS: usize = 500;

#[derive(Default)]
pub(super) struct Project {
    /// What it was read from.
    pub folder: PathBuf,
    pub command: Vec<OsString>,
    /// Each index that a lockfile names, with a folder that its files are in.
    pub python_folders: BTreeSet<(Url, Url)>,
    pub composer: Vec<ComposerProject>,
    pub uses_composer: bool,
    /// The Composer processes whose folders were read too.
    pub composer_processes: BTreeSet<u32>,
    /// Whether the command is one with which Maven or Gradle publish.
    pub is_publishing: bool,
}

impl Project {
    /// A file that cannot be read counts as absent, since the client cannot install from it either.
    pub fn read(folder: &Path, command: &[OsString]) -> Self {
        let words: Vec<_> = command.iter().filter_map(|it| it.to_str()).collect();
        let running = composer::running();
        let mut inner_words = words.iter().flat_map(|it| it.split_whitespace());
        let mut project = Self {
            folder: folder.to_owned(),
            command: command.to_vec(),
            is_publishing: inner_words.clone().any(is_publishing_goal),
            uses_composer: !running.is_empty() || inner_words.any(composer::names_composer),
            composer_processes: running.keys().copied().collect(),
            ..Self::default()
        };
        let manifest = PathBuf::from(env::var_os("COMPOSER").unwrap_or("composer.json".into()));
        let folders = folders(folder, &words).into_iter();
        for folder in folders.chain(running.into_values()).unique() {
            for name in PYTHON_LOCKFILES {
                let text = read_text(&folder.join(name)).unwrap_or_default();
                project.python_folders.extend(python_folders(&text));
            }
            let manifest = folder.join(&manifest);
            if let Some(settings) = read_text(&manifest) {
                let lock = read_text(&manifest.with_extension("lock")).unwrap_or_default();
                project
                    .composer
                    .push(ComposerProject::parse(&settings, &lock));
                project.uses_composer = true;
            }
        }
        project
    }
}

fn is_publishing_goal(word: &str) -> bool {
    let task = word.rsplit(':').next().unwrap_or(word);
    task.starts_with("deploy") || task.starts_with("publish") || word == "release:perform"
}

/// Where the command may find its project: here, in a folder that it names, just below, or above.
fn folders(folder: &Path, words: &[&str]) -> Vec<PathBuf> {
    if folder.as_os_str().is_empty() {
        return Vec::new();
    }
    let words = words
        .iter()
        .flat_map(|it| [*it].into_iter().chain(it.split([' ', '=', ';'])));
    let named = words.filter(|it| !it.is_empty()).map(|it| folder.join(it));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let below = entries.take(MOST_SUBFOLDERS).map(|entry| entry.path());
    let all = [folder.to_owned()].into_iter().chain(named).chain(below);
    let all = all.chain(folder.ancestors().map(Path::to_owned));
    all.unique().filter(|it| it.is_dir()).collect()
}

fn read_text(path: &Path) -> Option<String> {
    let text = fs::read_to_string(path.is_file().then_some(path)?).ok()?;
    Some(text.without_bom().to_owned())
}

/// Reads by lines, as uv and pip write them: parsing a large lockfile would delay every command.
fn python_folders(lockfile: &str) -> BTreeSet<(Url, Url)> {
    fn quoted(text: &str) -> &str {
        text.split('"').next().unwrap_or(text)
    }
    let (mut index, mut found) = (None, BTreeSet::new());
    for line in lockfile.lines() {
        let source = line.strip_prefix("source = { registry = \"");
        if let Some(rest) = source.or_else(|| line.strip_prefix("index = \"")) {
            index = Some(quoted(rest));
        } else if matches!(line.trim_end(), "[[package]]" | "[[packages]]") {
            index = None;
        } else if let Some(index) = index {
            for link in line.split("url = \"").skip(1).map(quoted) {
                // The scheme, the host and the first folder.
                let end = link.match_indices('/').take(4).last();
                found.extend(end.map(|(end, _)| (index, &link[..=end])));
            }
        }
    }
    let parse = |(index, folder): (&str, &str)| {
        let folder = Url::parse(folder).ok()?;
        Some((Url::parse(index).ok()?, on_host_of(&folder, folder.path())?))
    };
    found.into_iter().filter_map(parse).collect()
}
