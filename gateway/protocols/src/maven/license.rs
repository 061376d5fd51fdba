//! Turns a POM's licences, which are free text, into an SPDX expression.

const LONGEST_REFERENCE: usize = 80;

struct Family {
    /// Any of these runs of words names it.
    phrases: &'static [&'static str],
    /// Identifiers by version. The first is taken when the version is not given.
    versions: &'static [(&'static str, &'static str)],
}

const fn family(
    phrases: &'static [&'static str],
    versions: &'static [(&'static str, &'static str)],
) -> Family {
    Family { phrases, versions }
}

/// Where two phrases start at one word, the earlier row wins.
#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    family(&["apache", "asl", "asf"], &[("2", "Apache-2.0"), ("1.1", "Apache-1.1"), ("1", "Apache-1.0")]),
    family(&["mit no attribution", "mit 0"], &[("", "MIT-0")]),
    family(&["mit", "expat", "bouncy castle"], &[("", "MIT")]),
    family(&["0 bsd", "zero clause bsd", "bsd zero clause"], &[("", "0BSD")]),
    family(&["2 clause bsd", "two clause bsd", "simplified bsd", "freebsd"], &[("", "BSD-2-Clause")]),
    family(&["bsd"], &[("3", "BSD-3-Clause"), ("2", "BSD-2-Clause"), ("4", "BSD-4-Clause")]),
    family(&["eclipse distribution", "edl"], &[("", "BSD-3-Clause")]),
    family(&["eclipse public", "epl"], &[("1", "EPL-1.0"), ("2", "EPL-2.0")]),
    family(&["affero general public", "affero gpl", "affero", "agpl"], &[("3", "AGPL-3.0-only"), ("1", "AGPL-1.0-only")]),
    family(
        &["lesser general public", "library general public", "general lesser public", "lesser gnu public", "lesser public", "lesser gpl", "lgpl"],
        &[("3", "LGPL-3.0-only"), ("2.1", "LGPL-2.1-only"), ("2", "LGPL-2.0-only")],
    ),
    family(&["general public", "gnu public", "gpl"], &[("3", "GPL-3.0-only"), ("2", "GPL-2.0-only"), ("1", "GPL-1.0-only")]),
    family(&["common development and distribution", "cddl"], &[("1", "CDDL-1.0"), ("1.1", "CDDL-1.1")]),
    family(&["mozilla public", "mpl"], &[("2", "MPL-2.0"), ("1.1", "MPL-1.1"), ("1", "MPL-1.0")]),
    family(&["common public", "cpl"], &[("", "CPL-1.0")]),
    family(&["european union public", "eupl"], &[("1.2", "EUPL-1.2"), ("1.1", "EUPL-1.1")]),
    family(&["universal permissive", "upl"], &[("", "UPL-1.0")]),
    family(&["business source", "busl"], &[("", "BUSL-1.1")]),
    family(&["server side public", "sspl"], &[("", "SSPL-1.0")]),
    family(&["elastic license 2", "elastic license v 2"], &[("", "Elastic-2.0")]),
    family(&["boost software"], &[("", "BSL-1.0")]),
    family(&["cc 0", "creative commons zero", "publicdomain zero"], &[("", "CC0-1.0")]),
    family(&["unlicense"], &[("", "Unlicense")]),
    family(&["isc"], &[("", "ISC")]),
    family(&["wtfpl"], &[("", "WTFPL")]),
    family(&["json license"], &[("", "JSON")]),
    family(&["commons clause"], &[("", "LicenseRef-Commons-Clause")]),
];

/// Joins `(name, address)` pairs with `OR`, since Maven defines several licences as a choice.
pub(super) fn expression(licenses: &[(String, String)]) -> Option<String> {
    let mut terms = Vec::new();
    for term in licenses.iter().map(|(name, url)| identify(name, url)) {
        if !terms.contains(&term) {
            terms.push(term);
        }
    }
    (!terms.is_empty()).then(|| terms.join(" OR "))
}

fn identify(name: &str, url: &str) -> String {
    if spdx::Expression::parse(name).is_ok() {
        return name.to_owned();
    }
    let (name_words, url_words) = (words(name), words(url));
    let (named, linked) = (mentions(&name_words), mentions(&url_words));
    // A name of the author's own making may well link to a page whose address happens to match.
    let is_unnamed = name_words.iter().all(|word| word.starts_with("licen"));
    let mentions = if is_unnamed { &linked } else { &named };
    if mentions.is_empty() {
        return reference(if is_unnamed { url } else { name });
    }
    let says = |wanted: &[&str]| {
        name_words
            .iter()
            .any(|word| wanted.contains(&word.as_str()))
    };
    let terms = mentions.iter().map(|mention| {
        let same = linked.iter().find(|link| link.family == mention.family);
        let id = mention.id.or(same.and_then(|link| link.id));
        let mut term = id
            .unwrap_or(FAMILIES[mention.family].versions[0].1)
            .to_owned();
        if says(&["later"]) {
            term = term.replace("-only", "-or-later");
        }
        if term.starts_with("GPL") && says(&["classpath", "cpe", "ce"]) {
            term += " WITH Classpath-exception-2.0";
        }
        term
    });
    let is_cumulative = says(&["commons"]) || says(&["and"]) && !says(&["dual", "development"]);
    let operator = if is_cumulative { " AND " } else { " OR " };
    terms.collect::<Vec<_>>().join(operator)
}

struct Mention {
    family: usize,
    /// Set by the first of the family's versions that follows the phrase.
    id: Option<&'static str>,
}

fn mentions(mut words: &[String]) -> Vec<Mention> {
    let mut found: Vec<Mention> = Vec::new();
    while let Some(word) = words.first() {
        if let Some((family, length)) = phrase_at(words) {
            if found.iter().all(|known| known.family != family) {
                found.push(Mention { family, id: None });
            }
            words = &words[length..];
            continue;
        }
        if let Some(mention) = found.last_mut() {
            let mut versions = FAMILIES[mention.family].versions.iter();
            let id = versions.find_map(|(version, id)| (version == word).then_some(*id));
            mention.id = mention.id.or(id);
        }
        words = &words[1..];
    }
    found
}

/// The family whose phrase starts `words`, and that phrase's length.
fn phrase_at(words: &[String]) -> Option<(usize, usize)> {
    FAMILIES.iter().enumerate().find_map(|(index, family)| {
        family.phrases.iter().find_map(|phrase| {
            let length = phrase.split(' ').count();
            let is_there = phrase.split(' ').eq(words.get(..length)?);
            is_there.then_some((index, length))
        })
    })
}

/// Lower-case words and numbers: `LGPLv3.0` gives `lgpl` and `3`.
fn words(text: &str) -> Vec<String> {
    let text = text
        .to_ascii_lowercase()
        .replace("gplv", "gpl ")
        .replace("aslv", "asl ");
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let belong_together = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic() && b.is_ascii_alphabetic() || is_numeric(a) && is_numeric(b)
    };
    let runs = text.as_bytes().chunk_by(belong_together);
    runs.filter_map(|run| str::from_utf8(run).ok())
        .map(|run| run.trim_matches('.').trim_end_matches(".0"))
        .filter(|run| run.starts_with(|c: char| c.is_ascii_alphanumeric()))
        .map(str::to_owned)
        .collect()
}

/// Names a licence that SPDX does not, so that a policy can still list it.
fn reference(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut label = words.join("-");
    label.truncate(LONGEST_REFERENCE);
    if label.is_empty() {
        label += "unrecognised";
    }
    format!("LicenseRef-{label}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[rustfmt::skip]
    fn names_as_authors_write_them_become_identifiers() {
        for (name, url, expected) in [
            ("The Apache Software License, Version 2.0", "", "Apache-2.0"),
            ("Apache Software License - Version 1.1", "", "Apache-1.1"),
            ("Apache-2.0 AND MIT", "", "Apache-2.0 AND MIT"),
            ("", "https://www.apache.org/licenses/LICENSE-2.0.txt", "Apache-2.0"),
            ("The MIT License (MIT)", "", "MIT"),
            ("MIT No Attribution", "", "MIT-0"),
            ("New BSD License", "", "BSD-3-Clause"),
            ("The 2-Clause BSD License", "", "BSD-2-Clause"),
            ("BSD", "https://opensource.org/licenses/BSD-2-Clause", "BSD-2-Clause"),
            ("Eclipse Public License - v 2.0", "", "EPL-2.0"),
            ("Eclipse Distribution License - v 1.0", "", "BSD-3-Clause"),
            ("GNU Lesser General Public License (LGPL), Version 2.1", "", "LGPL-2.1-only"),
            ("GNU LGPL", "http://www.gnu.org/licenses/old-licenses/lgpl-2.1.html", "LGPL-2.1-only"),
            ("GNU Affero General Public License v3.0", "", "AGPL-3.0-only"),
            ("GPLv3 or later", "", "GPL-3.0-or-later"),
            ("GPL2 w/ CPE", "", "GPL-2.0-only WITH Classpath-exception-2.0"),
            ("CDDL + GPLv2 with classpath exception", "", "CDDL-1.0 OR GPL-2.0-only WITH Classpath-exception-2.0"),
            ("MIT and GPL 2", "", "MIT AND GPL-2.0-only"),
            ("Apache 2.0 with Commons Clause", "", "Apache-2.0 AND LicenseRef-Commons-Clause"),
            ("Acme Terms (2024)", "https://mit.example/terms", "LicenseRef-Acme-Terms-2024"),
            ("Limited permit", "", "LicenseRef-Limited-permit"),
        ] {
            assert_eq!(identify(name, url), expected, "{name}");
            assert!(spdx::Expression::parse(expected).is_ok(), "{expected}");
        }
    }

    #[test]
    fn every_identifier_is_valid() {
        for (_, id) in FAMILIES.iter().flat_map(|family| family.versions) {
            assert!(spdx::Expression::parse(id).is_ok(), "{id}");
        }
    }
}
