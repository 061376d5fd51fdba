//! Turns a licence's title, as authors write it, into an SPDX identifier.

/// Words that all titles may have.
const FILLER: &[&str] = &[
    "the", "license", "licence", "licensed", "licenses", "version", "v", "software", "gnu", "or",
    "only", "under",
];

/// Families that come in versions: the ways to name one, its identifier, and the version that is
/// meant when none is given. An unversioned GNU licence may be used under any of its versions.
#[rustfmt::skip]
const VERSIONED: &[(&[&str], &str, Option<&str>)] = &[
    (&["affero", "agpl"], "AGPL", Some("3.0-or-later")),
    (&["lesser", "library general public", "lgpl"], "LGPL", Some("2.0-or-later")),
    (&["general public", "gpl"], "GPL", Some("1.0-or-later")),
    (&["free documentation", "gfdl"], "GFDL", Some("1.1-or-later")),
    (&["apache", "asl", "asf"], "Apache", Some("2.0")),
    (&["mozilla", "mpl"], "MPL", None),
    (&["eclipse public", "epl"], "EPL", None),
    (&["common development", "cddl"], "CDDL", Some("1.0")),
    (&["common public", "cpl"], "CPL", Some("1.0")),
    (&["elastic"], "Elastic", None),
    (&["european union public", "eupl"], "EUPL", None),
    (&["academic free", "afl"], "AFL", Some("3.0")),
    (&["artistic"], "Artistic", None),
    (&["boost"], "BSL", Some("1.0")),
    (&["business source"], "BUSL", Some("1.1")),
    (&["server side public", "sspl"], "SSPL", Some("1.0")),
    (&["python foundation", "psf", "psfl"], "PSF", Some("2.0")),
    (&["zope public", "zpl"], "ZPL", Some("2.1")),
    (&["universal permissive", "upl"], "UPL", Some("1.0")),
    (&["educational community", "ecl"], "ECL", Some("2.0")),
    (&["sil open font", "ofl"], "OFL", Some("1.1")),
];

/// Whole titles, less filler. A BSD licence of no stated kind is taken for the stricter common one.
#[rustfmt::skip]
const TITLES: &[(&[&str], &str)] = &[
    (&["mit", "expat", "mit expat", "mit x 11", "bouncy castle"], "MIT"),
    (&["mit no attribution"], "MIT-0"),
    (&["isc", "iscl"], "ISC"),
    (&["bsd", "new bsd", "bsd new", "modified bsd", "revised bsd", "bsd 3", "bsd 3 clause", "3 clause bsd"], "BSD-3-Clause"),
    (&["eclipse distribution", "eclipse distribution 1.0", "edl 1.0"], "BSD-3-Clause"),
    (&["simplified bsd", "freebsd", "bsd 2", "bsd 2 clause", "2 clause bsd"], "BSD-2-Clause"),
    (&["zero clause bsd"], "0BSD"),
    (&["unlicense"], "Unlicense"),
    (&["zlib", "zlib libpng"], "Zlib"),
    (&["cc 0", "cc 0 1.0", "cc 0 1.0 universal public domain dedication"], "CC0-1.0"),
    (&["historical permission notice and disclaimer"], "HPND"),
    (&["postgresql"], "PostgreSQL"),
    (&["public domain"], "LicenseRef-Public-Domain"),
    (&["proprietary", "other proprietary"], "LicenseRef-Proprietary"),
];

/// `None` for a title that names no known licence, or more than one.
pub(crate) fn spdx_id(title: &str) -> Option<String> {
    if let Some(id) = spdx::license_id(title.trim()) {
        return Some(id.name.to_owned());
    }
    let without_gloss = || Some(title.trim().strip_suffix(')')?.rsplit_once('(')?.0);
    let by_title = |title| {
        let words = words(title);
        let known = TITLES.iter().find(|(all, _)| all.contains(&words.as_str()));
        known.map(|(_, id)| (*id).to_owned())
    };
    by_title(title)
        .or_else(|| by_title(without_gloss()?))
        .or_else(|| by_family(title))
}

fn by_family(title: &str) -> Option<String> {
    let words = format!(" {} ", words(title));
    let mentions = |phrase: &&str| words.contains(&format!(" {phrase} "));
    let mut families = VERSIONED.iter().filter(|row| row.0.iter().any(mentions));
    let (_, family, unversioned) = families.next()?;
    let is_gnu = family.ends_with("GPL") || *family == "GFDL";
    let has_second = families.any(|(_, other, _)| !(is_gnu && *other == "GPL"));
    if has_second || ["mit", "bsd", "commons clause"].iter().any(mentions) {
        return None;
    }
    let mut numbers = words.split(' ');
    let Some(number) = numbers.find(|word| word.starts_with(|c: char| c.is_ascii_digit())) else {
        return Some(format!("{family}-{}", (*unversioned)?));
    };
    let minor = if number.contains('.') { "" } else { ".0" };
    let scope = match (is_gnu, mentions(&"later") || title.contains('+')) {
        (false, _) => "",
        (true, true) => "-or-later",
        (true, false) => "-only",
    };
    let id = format!("{family}-{number}{minor}{scope}");
    spdx::license_id(&id).is_some().then_some(id)
}

/// Lower-case words and numbers, less filler: `GNU GPLv2.0` gives `gpl 2.0`.
fn words(title: &str) -> String {
    let title = title.to_lowercase();
    let pieces = title.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let words = pieces.flat_map(|piece| {
        let digits = piece.find(|c: char| c.is_ascii_digit());
        let (word, number) = piece.split_at(digits.unwrap_or(piece.len()));
        [word.strip_suffix('v').unwrap_or(word), number].map(|part| part.trim_matches('.'))
    });
    let telling = words.filter(|word| !word.is_empty() && !FILLER.contains(word));
    telling.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::spdx_id;

    #[test]
    fn knows_the_common_titles() {
        for (title, id) in [
            ("The MIT License (MIT)", "MIT"),
            ("ISC License (ISCL)", "ISC"),
            ("Apache Software License", "Apache-2.0"),
            ("The Apache Software License, Version 2.0", "Apache-2.0"),
            ("Apache 2", "Apache-2.0"),
            ("BSD 2-Clause License", "BSD-2-Clause"),
            ("Mozilla Public License 2.0 (MPL 2.0)", "MPL-2.0"),
            ("Eclipse Public License - v 1.0", "EPL-1.0"),
            ("GPLv3", "GPL-3.0-only"),
            ("GNU General Public License v2 (GPLv2)", "GPL-2.0-only"),
            ("GNU Lesser General Public License v3+", "LGPL-3.0-or-later"),
            ("GNU Affero General Public License v3", "AGPL-3.0-only"),
            ("Python Software Foundation License", "PSF-2.0"),
        ] {
            assert_eq!(spdx_id(title).as_deref(), Some(id), "{title}");
        }
    }

    #[test]
    fn does_not_guess() {
        for title in [
            "",
            "see LICENSE",
            "Apache 2.0 and GPL",
            "MIT/Apache",
            "Apache 2.0 with Commons Clause",
            "Apache 7",
        ] {
            assert_eq!(spdx_id(title), None, "{title}");
        }
    }
}
