//! The public registries that npm, Yarn, pip and Cargo use when nothing is configured. The gateway
//! lists those of the other ecosystems.
//!
//! The clients on the machine that builds this program are asked then. Any that it lacked are asked
//! where the program runs, once.

mod probes;

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    io::Write,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use gateway_model::Ecosystem;
use tame_index::CRATES_IO_HTTP_INDEX;
use tempfile::NamedTempFile;
use url::Url;

use self::probes::{PROBES, on_path};
use crate::saved_login::config_folder;

/// Entries of the form `registry=index files`, with commas between them.
const LEARNT_IN_BUILD: &str = env!("BUILT_IN_REGISTRIES");
const ANSWERS_FILE: &str = "built-in-registries.json";

pub(super) struct BuiltIn {
    pub ecosystem: Ecosystem,
    pub url: Url,
    /// The folders of its files. Its metadata names the first.
    pub files: Vec<Url>,
    /// Where it takes new packages, if its metadata has to say so.
    pub api: Option<Url>,
}

/// What programs have said, by the question, the program's path and the time of its last change.
type Answers = BTreeMap<String, Vec<String>>;

/// Also gives the installed clients whose registry could not be learnt.
pub(super) fn find(command: &[OsString]) -> (Vec<BuiltIn>, Vec<PathBuf>) {
    let (mut found, mut silent) = (Vec::new(), Vec::new());
    for (registry, ecosystem) in [
        ("npm", Ecosystem::Npm),
        ("yarn", Ecosystem::Npm),
        ("pypi", Ecosystem::Pypi),
    ] {
        let addresses = learnt_in_build(registry).or_else(|| ask_clients(registry, command));
        let mut addresses = addresses.iter().flatten().flat_map(|it| Url::parse(it));
        if let Some(url) = addresses.next() {
            found.push(BuiltIn {
                ecosystem,
                url,
                files: addresses.collect(),
                api: None,
            });
        } else {
            silent.extend(clients_of(registry, command));
        }
    }
    found.extend(crates());
    (found, silent)
}

fn clients_of(registry: &str, command: &[OsString]) -> Vec<PathBuf> {
    let names: &[&str] = match registry {
        "npm" => &["npm", "pnpm", "bun"],
        "yarn" => &["yarn"],
        _ => &["pip", "pip3", "uv", "poetry"],
    };
    programs(names, command)
}

fn learnt_in_build(registry: &str) -> Option<Vec<String>> {
    let mut entries = LEARNT_IN_BUILD
        .split(',')
        .filter_map(|it| it.split_once('='));
    let (_, addresses) = entries.find(|(name, _)| *name == registry)?;
    Some(addresses.split(' ').map(str::to_owned).collect())
}

fn ask_clients(registry: &str, command: &[OsString]) -> Option<Vec<String>> {
    let file = config_folder().ok().map(|it| it.join(ANSWERS_FILE));
    let probes = PROBES
        .iter()
        .enumerate()
        .filter(|(_, it)| it.registry == registry);
    for (number, probe) in probes {
        for program in programs(probe.programs, command) {
            let ask = || (probe.ask)(&program, tempfile::tempdir().ok()?.path());
            if let Some(addresses) = remembered(file.as_deref(), number, &program, ask) {
                return Some(addresses);
            }
        }
    }
    None
}

/// The command's own program counts too, as it need not be on `PATH`.
fn programs(names: &[&str], command: &[OsString]) -> Vec<PathBuf> {
    let own = command.first().map(PathBuf::from).filter(|program| {
        let name = program.file_stem().unwrap_or_default();
        program.is_absolute() && names.iter().any(|it| name == *it)
    });
    let installed = names.iter().filter_map(|it| on_path(it));
    own.into_iter().chain(installed).collect()
}

/// A program that gave no answer is not asked again either, until it changes.
fn remembered(
    file: Option<&Path>,
    probe: usize,
    program: &Path,
    ask: impl FnOnce() -> Option<Vec<String>>,
) -> Option<Vec<String>> {
    let changed = fs::metadata(program).and_then(|it| it.modified()).ok()?;
    let changed = changed.duration_since(UNIX_EPOCH).unwrap_or_default();
    let key = format!("{probe} {} {}", program.display(), changed.as_secs());
    let stored = file.and_then(|it| fs::read(it).ok()).unwrap_or_default();
    let mut answers: Answers = serde_json::from_slice(&stored).unwrap_or_default();
    if !answers.contains_key(&key) {
        answers.insert(key.clone(), ask().unwrap_or_default());
        // With a home that cannot be written, the program is asked on each run.
        let _ = file.map(|it| store(it, &answers));
    }
    answers.remove(&key).filter(|it| !it.is_empty())
}

fn store(file: &Path, answers: &Answers) -> anyhow::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(&serde_json::to_vec(answers)?)?;
    draft.persist(file)?;
    Ok(())
}

/// The index, the API and the files are on hosts of one domain.
fn crates() -> Option<BuiltIn> {
    let url = Url::parse(CRATES_IO_HTTP_INDEX.strip_prefix("sparse+")?).ok()?;
    let domain = url.domain()?.strip_prefix("index.")?;
    let files = [
        format!("https://static.{domain}/crates/"),
        format!("https://{domain}/api/v1/crates/"),
    ];
    Some(BuiltIn {
        ecosystem: Ecosystem::Cargo,
        files: files.iter().flat_map(|it| Url::parse(it)).collect(),
        api: Url::parse(&format!("https://{domain}/")).ok(),
        url,
    })
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, time::Duration};

    use tame_index::{KrateName, index::IndexConfig};

    use super::*;

    #[test]
    fn a_program_is_asked_again_only_when_it_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let (file, program) = (
            folder.path().join("new/answers"),
            folder.path().join("yarn"),
        );
        let written = fs::File::create(&program).unwrap();
        let questions = Cell::new(0);
        let ask = |answer: Option<&str>| {
            remembered(Some(&file), 0, &program, || {
                questions.set(questions.get() + 1);
                answer.map(|it| vec![it.to_owned()])
            })
        };
        assert_eq!((ask(None), ask(Some("a"))), (None, None));
        written
            .set_modified(UNIX_EPOCH + Duration::from_secs(1))
            .unwrap();
        assert_eq!(ask(Some("a")).unwrap(), ["a"]);
        assert_eq!(ask(Some("b")).unwrap(), ["a"]);
        assert_eq!(questions.get(), 2);
    }

    #[test]
    fn crates_come_from_the_folder_that_the_index_library_knows() {
        let BuiltIn { files, .. } = crates().unwrap();
        let config = serde_json::json!({"dl": files[1].as_str().trim_end_matches('/')});
        let config: IndexConfig = serde_json::from_str(&config.to_string()).unwrap();
        let link = config.download_url(KrateName::crates_io("demo").unwrap(), "1.0.0");
        assert_eq!(link, format!("{}demo/demo-1.0.0.crate", files[0]));
    }
}
