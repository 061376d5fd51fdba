//! Finds the installed PostgreSQL programs.

use std::{
    cmp::Reverse,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{PrivatePostgresError, Result, home::Home};

pub(crate) const OLDEST_MAJOR: u32 = 14;

/// Where packages put the server, off the `PATH`: a directory, and how the names in it begin.
const PACKAGED: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/usr/libexec", "postgresql"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
];

/// The programs of one PostgreSQL version.
#[derive(Debug)]
pub(crate) struct Installation {
    directory: PathBuf,
    major: u32,
}

impl Installation {
    /// The version that made the database in `home`, or the newest if there is none yet.
    pub fn find(home: &Home) -> Result<Self> {
        let path = env::var_os("PATH").unwrap_or_default();
        let directories = packaged_directories().chain(env::split_paths(&path));
        let installed = directories.filter_map(Self::at);
        Self::choose(installed, home.database_version(), &home.database())
    }

    fn choose(
        mut installed: impl Iterator<Item = Self>,
        needed: Option<u32>,
        database: &Path,
    ) -> Result<Self> {
        match needed {
            Some(major) => installed.find(|found| found.major == major).ok_or_else(|| {
                let directory = database.to_owned();
                PrivatePostgresError::VersionMissing { directory, major }
            }),
            None => installed
                .filter(|found| found.major >= OLDEST_MAJOR)
                .min_by_key(|found| Reverse(found.major))
                .ok_or(PrivatePostgresError::NotInstalled),
        }
    }

    fn at(directory: PathBuf) -> Option<Self> {
        if !directory.is_absolute() || !directory.join("initdb").is_file() {
            return None;
        }
        let mut postgres = Command::new(directory.join("postgres"));
        let output = postgres.arg("--version").output().ok()?;
        let major = major_version(&String::from_utf8_lossy(&output.stdout))?;
        Some(Self { directory, major })
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }
}

fn packaged_directories() -> impl Iterator<Item = PathBuf> {
    PACKAGED.into_iter().flat_map(|(parent, prefix)| {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        entries
            .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
            .flat_map(|entry| [entry.path().join("bin"), entry.path()])
    })
}

/// The first number in `postgres (PostgreSQL) 15.4 (Debian 15.4-1)`.
fn major_version(banner: &str) -> Option<u32> {
    let mut runs = banner.split(|c: char| !c.is_ascii_digit());
    runs.find_map(|digits| digits.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(installed: &[u32], needed: Option<u32>) -> std::result::Result<u32, String> {
        let installed = installed.iter().map(|&major| Installation {
            directory: PathBuf::new(),
            major,
        });
        Installation::choose(installed, needed, Path::new("data"))
            .map(|chosen| chosen.major)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_database_keeps_the_version_that_made_it() {
        assert_eq!(choose(&[15, 17, 16], None), Ok(17));
        assert_eq!(choose(&[15, 17, 16], Some(15)), Ok(15));
        let error = choose(&[17], Some(15)).unwrap_err();
        assert!(error.contains("made by PostgreSQL 15"), "{error}");
    }

    #[test]
    fn without_a_recent_server_the_error_says_what_to_do() {
        for installed in [&[][..], &[12]] {
            let error = choose(installed, None).unwrap_err();
            assert!(error.contains("not installed") && error.contains("DATABASE_URL"));
        }
    }

    #[test]
    fn releases_and_betas_state_their_version() {
        let debian = "postgres (PostgreSQL) 15.4 (Debian 15.4-1)";
        assert_eq!(major_version(debian), Some(15));
        assert_eq!(major_version("postgres (PostgreSQL) 18beta1"), Some(18));
    }
}
