//! Recognises licence texts by passages that no other licence has.

use std::collections::BTreeSet;

/// For licence files that hold no text we know. No allow list passes it unless it says so.
const UNRECOGNISED: &str = "LicenseRef-unrecognised";

const MIT: &str = "permission is hereby granted free of charge to any person obtaining a copy";
const MIT_CONDITION: &str = "shall be included in all copies or substantial portions";
const ISC: &str = "distribute this software for any purpose with or without fee is hereby granted";
const BSD: &str = "redistribution and use in source and binary forms";

/// A text is under a licence when it has every passage of one of that licence's rows. Passages are
/// lower-case words, as [`words`] gives them.
#[rustfmt::skip]
const PASSAGES: &[(&str, &[&str])] = &[
    ("0BSD", &["distribute this software for any purpose with or without fee is hereby granted the software is provided"]),
    ("AGPL-3.0-only", &["gnu affero general public license version 3 19 november 2007"]),
    ("AGPL-3.0-only", &["terms of the gnu affero general public license version 3"]),
    ("AGPL-3.0-only", &["under the gnu affero general public license version 3"]),
    ("AGPL-3.0-only", &["under the terms of the gnu affero general public license as published"]),
    ("Apache-2.0", &["apache license version 2 0"]),
    ("Artistic-2.0", &["the artistic license 2 0"]),
    ("BSD-2-Clause", &[BSD, "in binary form must reproduce"]),
    ("BSD-3-Clause", &[BSD, "to endorse or promote products"]),
    ("BSD-4-Clause", &[BSD, "all advertising materials mentioning"]),
    ("BSL-1.0", &["boost software license version 1 0"]),
    ("BUSL-1.1", &["business source license 1 1"]),
    ("BlueOak-1.0.0", &["blue oak model license version 1 0 0"]),
    ("CC-BY-4.0", &["creative commons attribution 4 0 international"]),
    ("CC-BY-NC-4.0", &["creative commons attribution noncommercial 4 0 international"]),
    ("CC-BY-NC-SA-4.0", &["creative commons attribution noncommercial sharealike 4 0"]),
    ("CC-BY-SA-4.0", &["creative commons attribution sharealike 4 0 international"]),
    ("CC0-1.0", &["cc0 1 0 universal"]),
    ("CDDL-1.0", &["common development and distribution license cddl version 1 0"]),
    ("CDDL-1.1", &["common development and distribution license cddl version 1 1"]),
    ("EPL-1.0", &["eclipse public license v 1 0"]),
    ("EPL-2.0", &["eclipse public license v 2 0"]),
    ("EUPL-1.2", &["european union public licence v 1 2"]),
    ("Elastic-2.0", &["elastic license 2 0"]),
    ("FSL-1.1-ALv2", &["functional source license version 1 1", "apache license"]),
    ("FSL-1.1-MIT", &["functional source license version 1 1 mit"]),
    ("GPL-2.0-only", &["gnu general public license version 2 june 1991"]),
    ("GPL-2.0-only", &["terms of the gnu general public license as published by the free software foundation either version 2"]),
    ("GPL-2.0-only", &["terms of the gnu general public license version 2"]),
    ("GPL-3.0-only", &["gnu general public license version 3 29 june 2007"]),
    ("GPL-3.0-only", &["terms of the gnu general public license as published by the free software foundation either version 3"]),
    ("GPL-3.0-only", &["terms of the gnu general public license version 3"]),
    ("ISC", &[ISC, "provided that the above copyright notice"]),
    ("LGPL-2.0-only", &["gnu library general public license version 2"]),
    ("LGPL-2.1-only", &["gnu lesser general public license version 2 1 february 1999"]),
    ("LGPL-2.1-only", &["terms of the gnu lesser general public license version 2 1"]),
    ("LGPL-2.1-only", &["under the gnu lesser general public license version 2 1"]),
    ("LGPL-2.1-only", &["gnu lesser general public license as published by the free software foundation either version 2"]),
    ("LGPL-3.0-only", &["gnu lesser general public license version 3"]),
    ("LGPL-3.0-only", &["gnu lesser general public license as published by the free software foundation either version 3"]),
    ("LicenseRef-Commons-Clause", &["commons clause license condition"]),
    ("JSON", &[MIT, "shall be used for good not evil"]),
    ("MIT", &[MIT, MIT_CONDITION]),
    ("MIT-0", &[MIT, "is furnished to do so the software is provided"]),
    ("MPL-1.1", &["mozilla public license version 1 1"]),
    ("MPL-2.0", &["mozilla public license version 2 0"]),
    ("MPL-2.0", &["mozilla public license v 2 0"]),
    ("OSL-3.0", &["open software license", "licensed under the open software license version 3 0"]),
    ("PolyForm-Noncommercial-1.0.0", &["polyform noncommercial license 1 0 0"]),
    ("SSPL-1.0", &["server side public license version 1"]),
    ("UPL-1.0", &["universal permissive license upl version 1 0"]),
    ("Unlicense", &["free and unencumbered software released into the public domain"]),
    ("WTFPL", &["want to public license version 2 december 2004"]),
    ("Zlib", &["altered source versions must be plainly marked as such"]),
];

/// The first licence's text contains, or is shipped with, that of the others.
const INCLUDES: &[(&str, &[&str])] = &[
    ("BSD-3-Clause", &["BSD-2-Clause"]),
    ("BSD-4-Clause", &["BSD-2-Clause", "BSD-3-Clause"]),
    ("FSL-1.1-ALv2", &["Apache-2.0"]),
    ("FSL-1.1-MIT", &["MIT"]),
    ("JSON", &["MIT"]),
    ("LGPL-2.1-only", &["GPL-2.0-only"]),
    ("LGPL-3.0-only", &["GPL-3.0-only"]),
];

/// The licences in a module's licence files. All must be kept, since a text does not say which
/// code it covers or whether there is a choice.
pub(super) fn identify(texts: &[String]) -> Option<String> {
    let mut found = BTreeSet::new();
    for text in texts {
        found.extend(text.lines().filter_map(tagged));
        let text = words(text);
        let is_there = |passages: &[&str]| passages.iter().all(|passage| text.contains(passage));
        let matching = PASSAGES.iter().filter(|(_, passages)| is_there(passages));
        found.extend(matching.map(|(license, _)| (*license).to_owned()));
    }
    for (license, included) in INCLUDES {
        if found.contains(*license) {
            found.retain(|other| !included.contains(&other.as_str()));
        }
    }
    if found.is_empty() {
        return (!texts.is_empty()).then(|| UNRECOGNISED.to_owned());
    }
    let is_alone = found.len() == 1;
    let terms = found.into_iter().map(|term| {
        if is_alone || !term.contains(" OR ") {
            term
        } else {
            format!("({term})")
        }
    });
    Some(terms.collect::<Vec<_>>().join(" AND "))
}

/// The expression after `SPDX-License-Identifier:`.
fn tagged(line: &str) -> Option<String> {
    let (_, expression) = line.split_once("SPDX-License-Identifier:")?;
    let expression = expression.trim();
    let canonical = spdx::Expression::canonicalize(expression).ok()?;
    let expression = canonical.unwrap_or_else(|| expression.to_owned());
    spdx::Expression::parse(&expression)
        .is_ok()
        .then_some(expression)
}

/// Drops case, punctuation, line breaks and markup.
fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identified(texts: &[&str]) -> Option<String> {
        identify(&texts.iter().map(ToString::to_string).collect::<Vec<_>>())
    }

    #[test]
    fn every_row_names_a_licence_and_is_written_as_texts_are_read() {
        for (license, passages) in PASSAGES {
            assert!(spdx::Expression::parse(license).is_ok(), "{license}");
            assert!(passages.iter().all(|passage| words(passage) == *passage));
        }
    }

    #[test]
    fn layout_does_not_matter_and_a_mention_is_not_a_grant() {
        let mozilla = "# Mozilla Public License,\r\n  **Version 2.0**\r\n\
            is compatible with the GNU General Public License, Version 2.0, \
            with the GNU Lesser General Public License, Version 2.1 \
            and with the GNU Affero General Public License, Version 3.0";
        assert_eq!(identified(&[mozilla]).unwrap(), "MPL-2.0");
    }

    #[test]
    fn several_licences_all_apply_unless_one_includes_another() {
        let gpl = "GNU GENERAL PUBLIC LICENSE\nVersion 3, 29 June 2007";
        let lesser = "GNU LESSER GENERAL PUBLIC LICENSE\nVersion 3, 29 June 2007";
        let apache = "Apache License\nVersion 2.0, January 2004";
        assert_eq!(identified(&[gpl, lesser]).unwrap(), "LGPL-3.0-only");
        let both = identified(&[gpl, apache]).unwrap();
        assert_eq!(both, "Apache-2.0 AND GPL-3.0-only");
        let tagged = identified(&["// SPDX-License-Identifier: ISC OR MIT\r\n", gpl]);
        assert_eq!(tagged.unwrap(), "GPL-3.0-only AND (ISC OR MIT)");
    }

    #[test]
    fn an_unknown_text_is_not_the_same_as_none() {
        assert_eq!(identified(&["All rights reserved."]).unwrap(), UNRECOGNISED);
        assert_eq!(identified(&[]), None);
    }
}
