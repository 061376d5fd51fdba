//! The Composer processes that the command has started. A script may run Composer in any folder, and
//! only its lockfile there says which addresses are archives.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process,
};

/// The working folder of each, by process id. Empty on a system without Linux's `/proc`.
pub(in crate::routing) fn running() -> BTreeMap<u32, PathBuf> {
    let mut found = BTreeMap::new();
    let mut waiting = children(process::id());
    while let Some(id) = waiting.pop() {
        waiting.extend(children(id));
        found.extend(working_folder(id).map(|folder| (id, folder)));
    }
    found
}

fn children(parent: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{parent}/task"));
    let lists = (threads.into_iter().flatten().flatten())
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    let ids: String = lists.collect();
    ids.split(' ').filter_map(|id| id.parse().ok()).collect()
}

/// Composer enters the folder that `--working-dir` names, so this is the project's.
fn working_folder(id: u32) -> Option<PathBuf> {
    let command = fs::read(format!("/proc/{id}/cmdline")).ok()?;
    let is_composer = String::from_utf8_lossy(&command)
        .split('\0')
        .any(names_composer);
    is_composer.then(|| fs::read_link(format!("/proc/{id}/cwd")).ok())?
}

pub(in crate::routing) fn names_composer(word: &str) -> bool {
    let program = Path::new(word).file_stem().and_then(|it| it.to_str());
    program.is_some_and(|it| it.starts_with("composer"))
}
