//! Finds a module's licence. Go has no field for it, only the files at the archive's root.

use std::io::{Cursor, Read};

use zip::{ZipArchive, result::ZipError};

use super::license;

const MOST_FILES: usize = 32;
const LONGEST_FILE: u64 = 512 * 1024;

/// An SPDX expression; `None` when the folder `root` holds no licence file.
pub(super) fn license(zip: &[u8], root: &str) -> Result<Option<String>, ZipError> {
    let mut archive = ZipArchive::new(Cursor::new(zip))?;
    let at_root = |path: &[u8]| {
        let name = str::from_utf8(path.strip_prefix(root.as_bytes())?).ok()?;
        is_license_file(name).then(|| format!("{root}{name}"))
    };
    let paths: Vec<_> = archive.file_names_raw().filter_map(at_root).collect();
    if paths.len() > MOST_FILES {
        return Err(ZipError::UnsupportedArchive(
            "it has more than 32 licence files",
        ));
    }
    let mut texts = Vec::new();
    for path in paths {
        let mut text = Vec::new();
        let mut file = archive.by_name(&path)?.take(LONGEST_FILE);
        file.read_to_end(&mut text)?;
        texts.push(String::from_utf8_lossy(&text).into_owned());
    }
    Ok(license::identify(&texts))
}

/// `LICENSE`, `COPYING.LESSER`, `MIT-LICENSE.txt` and the like, but not `license.go`.
fn is_license_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(['.', '-', '_']).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    !name.contains('/')
        && !name.starts_with('.')
        && has(&["license", "licence", "copying", "unlicense"])
        && !has(&["go", "sh", "py", "json", "yml", "yaml", "toml", "tpl", "tmpl"])
        // These describe dependencies, which are judged on their own.
        && !has(&["3rdparty", "third", "thirdparty", "dependencies"])
}
