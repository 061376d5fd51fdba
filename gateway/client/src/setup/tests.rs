//! Every client's settings, written to real files and taken back.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use itertools::Itertools;
use tempfile::TempDir;
use url::Url;
use walkdir::WalkDir;

use super::{
    client::Client,
    clients::configure,
    helper::Helper,
    journal::{Change, Journal, Written},
    machine::Machine,
    plan::Plan,
    sources::{Gateway, Source, Sources},
    text_file::TextFile,
};

const TOKEN: &str = "pgw_registry_first";

/// A home in use, with a registry of its own set in each file.
#[rustfmt::skip]
const LIVED_IN: &[(&str, &str)] = &[
    (".npmrc", "; caf\u{e9}\nregistry=https://old.example/\n//old.example/:_authToken=mine\n"),
    (".yarnrc.yml", "# mine\nnpmRegistries:\n  //old.example:\n    npmAuthToken: mine\nnpmRegistryServer: https://old.example\n"),
    (".bunfig.toml", "[install]\nregistry = 'https://old.example' # mine\n"),
    (".config/pip/pip.conf", "# mine\n[global]\ntimeout = 5\n\n[install]\nindex-url = https://old.example\n"),
    (".config/uv/uv.toml", "# mine\n[[index]]\nurl = 'https://old.example'\ndefault = true\n"),
    (".cargo/config.toml", "# mine\n[source.crates-io]\nreplace-with = 'old'\n[source.old]\nregistry = 'sparse+https://old.example/'\n"),
    (".config/go/env", "GOFLAGS=-tags=mine\nGOPROXY=https://old.example,direct\n"),
    (".m2/settings.xml", "<?xml version=\"1.0\"?>\n<settings xmlns=\"x\">\n  <!-- mine -->\n  <mirrors>\n    <mirror><id>old</id><url>https://old.example</url><mirrorOf>*</mirrorOf></mirror>\n  </mirrors>\n</settings>\n"),
    (".nuget/NuGet/NuGet.Config", "<configuration>\n  <!-- mine -->\n  <packageSources>\n    <add key=\"public\" value=\"https://api.nuget.org/v3/index.json\" />\n  </packageSources>\n</configuration>\n"),
    (".composer/auth.json", "{\n    \"bearer\": {\n        \"old.example\": \"mine\"\n    }\n}\n"),
    (".bundle/config", "---\nBUNDLE_PATH: \"mine\"\n"),
    (".gemrc", "# mine\n:sources:\n  - https://rubygems.org/\ngem: --no-document\n"),
];

struct Home {
    machine: Machine,
    _root: TempDir,
}

impl Home {
    fn with(files: &[(&str, &str)], save: impl Fn(&str) -> Vec<u8>) -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = Self {
            machine: Machine::under(root.path(), &[]),
            _root: root,
        };
        fs::create_dir(&home.machine.home).unwrap();
        for (name, content) in files {
            fs::create_dir_all(home.path(name).parent().unwrap()).unwrap();
            fs::write(home.path(name), save(content)).unwrap();
            fs::set_permissions(home.path(name), fs::Permissions::from_mode(0o644)).unwrap();
        }
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.machine.home.join(name)
    }

    fn read(&self, name: &str) -> String {
        TextFile::read(&self.path(name)).unwrap().text
    }

    fn journal(&self) -> Journal {
        Journal::open(&self.path("state")).unwrap()
    }

    /// Each file and folder, with its mode and content.
    fn snapshot(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let entries = WalkDir::new(&self.machine.home)
            .into_iter()
            .map(Result::unwrap);
        let state = |path: &Path| {
            (
                fs::symlink_metadata(path).unwrap().permissions().mode(),
                fs::read(path).unwrap_or_default(),
            )
        };
        entries
            .map(|entry| (entry.path().to_owned(), state(entry.path())))
            .collect()
    }

    fn set_up(
        &self,
        clients: impl IntoIterator<Item = Client>,
        key: &str,
    ) -> Vec<anyhow::Result<Change>> {
        let mut journal = self.journal();
        for client in clients {
            let repository = repository(client, key);
            let mut plan = Plan::new(&self.machine, &repository, &journal.written, None);
            configure(client, &mut plan).unwrap();
            let files = plan.files;
            journal.want(client, files);
        }
        journal
            .paths()
            .iter()
            .map(|path| journal.write(path, TOKEN))
            .collect()
    }

    fn undo(&self) -> Vec<Change> {
        let mut journal = self.journal();
        journal.want_nothing();
        journal
            .paths()
            .iter()
            .map(|path| journal.write(path, "").unwrap())
            .collect()
    }
}

fn repository(client: Client, key: &str) -> Url {
    Url::parse(&format!(
        "https://gateway.example/at/{}/{key}/",
        client.ecosystem()
    ))
    .unwrap()
}

fn plain(text: &str) -> Vec<u8> {
    text.into()
}

#[test]
fn any_home_is_set_up_once_and_restored_byte_for_byte() {
    let ways_to_save: [fn(&str) -> Vec<u8>; 6] = [
        plain,
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replacen('\n', "\r\n", 2).into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| text.chars().map(|it| u8::try_from(it).unwrap()).collect(),
    ];
    let homes = ways_to_save.map(|save| Home::with(LIVED_IN, save));
    for home in homes.into_iter().chain([Home::with(&[], plain)]) {
        let before = home.snapshot();

        for key in ["other", "default"] {
            for change in home.set_up(Client::all(), key) {
                change.unwrap();
            }
        }

        for client in Client::all().filter(|client| *client != Client::Poetry) {
            let (sources, repository) = (
                Sources::of(client, &home.machine, None),
                repository(client, "default"),
            );
            let gateway = Gateway::of_repository(&repository);
            assert!(
                sources
                    .main
                    .as_ref()
                    .and_then(Source::url)
                    .unwrap()
                    .path()
                    .starts_with(repository.path()),
                "{client}"
            );
            assert!(
                sources.unreadable.is_empty()
                    && !sources.all().any(|it| gateway.is_bypassed_by(it)),
                "{client}"
            );
        }
        let after = home.snapshot();
        for (path, (mode, _)) in after.iter().filter(|(path, _)| path.is_file()) {
            let text = TextFile::read(path).unwrap().text;
            let is_ours = path.starts_with(home.path("state"));
            assert!(
                !text.contains(TOKEN) || mode & 0o777 == 0o600 && !is_ours,
                "{}",
                path.display()
            );
            assert!(!text.contains("/other/"), "{text}");
        }
        for (name, _) in LIVED_IN
            .iter()
            .filter(|(name, _)| before.contains_key(&home.path(name)))
        {
            assert!(home.read(name).contains("mine"), "{name}");
        }
        let again = home.set_up(Client::all(), "default");
        assert!(
            again
                .into_iter()
                .all(|change| change.unwrap() == Change::Unchanged)
        );
        assert_eq!(home.snapshot(), after);

        home.undo();
        assert_eq!(home.snapshot(), before);
    }
}

#[test]
fn new_lines_end_as_the_files_own_do() {
    let home = Home::with(&[(".npmrc", "a=1\r\nb=2\r\n")], plain);
    home.set_up([Client::Npm], "default");
    assert_eq!(home.read(".npmrc").matches("\r\n").count(), 4);
}

#[test]
fn what_changed_in_between_survives_a_new_token_and_undo() {
    let home = Home::with(LIVED_IN, plain);
    home.set_up(Client::all(), "default");
    let edit = |name: &str, change: &dyn Fn(String) -> String| {
        fs::write(home.path(name), change(home.read(name))).unwrap();
    };
    for (name, _) in LIVED_IN {
        edit(name, &|text| text.replace("mine", "mine-too"));
    }
    edit(".npmrc", &|text| {
        text.lines()
            .rev()
            .join("\n")
            .replace("registry=https://gateway", "registry=https://later")
    });

    let mut journal = home.journal();
    for path in journal.paths() {
        journal.replace_token(&path, "pgw_registry_second").unwrap();
    }
    drop(journal);
    assert!(
        home.read(".npmrc").contains("=pgw_registry_second")
            && home.read(".npmrc").contains("https://later")
    );
    let changes = home.undo();

    assert!(
        changes.contains(&Change::Restored(vec!["registry".to_owned()])),
        "{changes:?}"
    );
    for (name, original) in LIVED_IN.iter().filter(|(name, _)| *name != ".npmrc") {
        let text = home.read(name);
        assert!(
            text.contains("mine-too") && !text.contains("gateway") && !text.contains("pgw_"),
            "{text}"
        );
        for kept in ["old.example", "nuget.org", "rubygems.org"] {
            assert_eq!(
                text.matches(kept).count(),
                original.matches(kept).count(),
                "{text}"
            );
        }
    }
    assert!(!home.read(".npmrc").contains("pgw_"));
}

#[test]
fn a_link_stays_a_link_and_files_that_cannot_be_changed_are_left_alone() {
    let files = [
        ("dotfiles/npmrc", "a=1\n"),
        (".m2/settings.xml", "<settings>"),
        (".bundle/config", "---\n"),
    ];
    let home = Home::with(&files, plain);
    symlink("dotfiles/npmrc", home.path(".npmrc")).unwrap();
    fs::set_permissions(
        home.path(".bundle/config"),
        fs::Permissions::from_mode(0o444),
    )
    .unwrap();
    let before = home.snapshot();

    let changes = home.set_up([Client::Npm, Client::Mvn, Client::Bundler], "default");

    let errors = changes.iter().filter_map(|it| it.as_ref().err()).join("; ");
    assert_eq!(
        errors,
        "it is read-only; it is not valid XML, at or before line 1"
    );
    assert!(home.path(".npmrc").is_symlink() && home.read("dotfiles/npmrc").contains(TOKEN));
    assert_eq!(home.undo(), [Change::Restored(Vec::new())]);
    assert_eq!(home.snapshot(), before);
}

#[test]
fn a_file_that_would_be_misread_is_refused() {
    let home = Home::with(&[("old", "# a\rb=1\r"), ("binary", "a\0=\0")], plain);
    for (name, cause) in [("old", "CR alone"), ("binary", "not text")] {
        let error = TextFile::read(&home.path(name)).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn gos_own_ways_to_authenticate_stay_as_they_are() {
    for (own, others) in [
        ("", ";netrc"),
        ("off", ""),
        ("git \"/my code\"", ";git \"/my code\""),
    ] {
        let home = Home::with(&[(".config/go/env", &format!("GOAUTH={own}\n"))], plain);
        let (repository, written) = (repository(Client::Go, "default"), Written::default());
        let helper = Helper::new(&home.machine, &repository).unwrap();
        let mut plan = Plan::new(&home.machine, &repository, &written, Some(&helper));

        configure(Client::Go, &mut plan).unwrap();

        let value = plan.files[0].settings[1].value.as_ref().unwrap();
        assert!(
            value.ends_with(&format!("\"{repository}\"{others}")),
            "{value}"
        );
    }
}

#[test]
fn the_gateway_takes_over_the_patterns_of_nugets_public_source() {
    let name = ".nuget/NuGet/NuGet.Config";
    let config = "<configuration>
      <packageSources><add key='public' value='https://api.nuget.org/v3/index.json'/></packageSources>
      <packageSourceMapping>
        <packageSource key='public'><package pattern='System.*'/></packageSource>
        <packageSource key='ours'><package pattern='Acme.*'/></packageSource>
      </packageSourceMapping></configuration>";
    let home = Home::with(&[(name, config)], plain);

    home.set_up([Client::Dotnet], "default");

    let text = home.read(name);
    let counts = ["\"System.*\"", "\"Acme.*\"", "\"*\""].map(|it| text.matches(it).count());
    assert_eq!(counts, [1, 0, 0], "{text}");
}

#[test]
fn a_token_is_not_kept_under_a_name_that_projects_give_their_own_sources() {
    let home = Home::with(&[], plain);

    home.set_up([Client::Cargo, Client::Dotnet, Client::Poetry], "default");

    for name in [
        ".cargo/credentials.toml",
        ".nuget/NuGet/NuGet.Config",
        ".config/pypoetry/auth.toml",
    ] {
        let text = home.read(name);
        let words = text.split(['.', '<', '>', '[', ']', '"']);
        assert!(
            words.clone().any(|it| it == "package-gateway-login"),
            "{text}"
        );
        assert!(words.clone().all(|it| it != "gateway"), "{text}");
    }
}

#[test]
fn bun_is_set_up_where_another_npmrc_hides_the_usual_one() {
    let mut home = Home::with(
        &[(".config/.npmrc", "registry=https://old.example/\n")],
        plain,
    );
    let folder = home.path(".config").display().to_string();
    home.machine
        .variables
        .insert("XDG_CONFIG_HOME".to_owned(), folder);
    let host = || {
        let main = Sources::of(Client::Bun, &home.machine, None).main.unwrap();
        main.url().unwrap().authority().to_owned()
    };

    home.set_up([Client::Npm], "default");
    assert_eq!(host(), "old.example");
    home.set_up([Client::Bun], "default");
    assert_eq!(host(), "gateway.example");
}
