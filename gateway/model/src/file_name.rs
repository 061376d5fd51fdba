//! What the name of a package file says about it.

use crate::Ecosystem;

/// Whether resolvers read this file even for versions that they do not pick, like a `go.mod` or a
/// POM. The checksums and the signature of such a file count too.
pub fn is_graph_descriptor(ecosystem: Ecosystem, version: &str, file: &str) -> bool {
    match ecosystem {
        Ecosystem::Go => stem(file, &["mod"]).is_some(),
        Ecosystem::Maven => {
            let file = stem(file, &["md5", "sha1", "sha256", "sha512"]).unwrap_or(file);
            let file = stem(file, &["asc"]).unwrap_or(file);
            // A POM with a classifier is content. A snapshot's files are named by their time.
            stem(file, &["pom", "module"])
                .is_some_and(|stem| stem.ends_with(version) || version.ends_with("-SNAPSHOT"))
        }
        Ecosystem::Npm
        | Ecosystem::Pypi
        | Ecosystem::Nuget
        | Ecosystem::Cargo
        | Ecosystem::Composer
        | Ecosystem::Rubygems => false,
    }
}

/// `file` without its extension, if that is one of `extensions`.
fn stem<'f>(file: &'f str, extensions: &[&str]) -> Option<&'f str> {
    let (stem, extension) = file.rsplit_once('.')?;
    extensions.contains(&extension).then_some(stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn graph_descriptors_are_told_from_content() {
        use Ecosystem::{Go, Maven, Npm};
        for (ecosystem, version, file, expected) in [
            (Go, "v1.0.0", "v1.0.0.mod", true),
            (Go, "v1.0.0", "v1.0.0.zip", false),
            (Maven, "1.0", "a-1.0.pom", true),
            (Maven, "1.0", "a-1.0.module.asc.sha1", true),
            (Maven, "1.0-SNAPSHOT", "a-1.0-20260105.100000-1.pom", true),
            (Maven, "1.0", "a-1.0-classifier.pom", false),
            (Maven, "1.0", "a-1.0.jar.sha1", false),
            (Npm, "1.0.0", "a-1.0.0.mod", false),
        ] {
            let found = is_graph_descriptor(ecosystem, version, file);
            assert_eq!(found, expected, "{file}");
        }
    }
}
