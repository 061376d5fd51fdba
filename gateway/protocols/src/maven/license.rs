//! Turns a POM's licences, which are free text, into an SPDX expression.

use url::Url;

use crate::license_name::spdx_id;

const LONGEST_REFERENCE: usize = 80;

/// What authors put between two licences in one name, and what they mean by it.
const JOINTS: [(&str, &str); 4] = [
    (" + ", " OR "),
    ("/", " OR "),
    (" or ", " OR "),
    (" and ", " AND "),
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
    if name.is_empty() {
        return linked(url).unwrap_or_else(|| reference(url));
    }
    if spdx::Expression::parse(name).is_ok() {
        return name.to_owned();
    }
    // The address may settle the version of a known licence, but never stands in for a name.
    let settled = || {
        let id = linked(url)?;
        let (family, version) = id.split_once('-')?;
        let is_versionless = !name.contains(|c: char| c.is_ascii_digit());
        let named = titled(name).or_else(|| titled(&format!("{name} {version}")))?;
        (is_versionless && named.split('-').next() == Some(family)).then_some(id)
    };
    let glossed = || {
        let (_, gloss) = name.strip_suffix(')')?.rsplit_once('(')?;
        spdx::Expression::parse(gloss)
            .is_ok()
            .then(|| gloss.to_owned())
    };
    let id = settled()
        .or_else(|| titled(name))
        .or_else(|| several(name))
        .or_else(glossed);
    let Some(id) = id else {
        return reference(name);
    };
    let name = name.to_ascii_lowercase();
    let has_exception = ["classpath", "cpe", "+ce"]
        .iter()
        .any(|it| name.contains(it));
    let is_gpl = id
        .rsplit(' ')
        .next()
        .is_some_and(|it| it.starts_with("GPL-"));
    if has_exception && is_gpl {
        return id + " WITH Classpath-exception-2.0";
    }
    id
}

/// Leaves out identifiers such as `GPL-2.0`, which SPDX has replaced by `GPL-2.0-only`.
fn titled(title: &str) -> Option<String> {
    let is_current = |id: &String| spdx::Expression::parse(id).is_ok();
    let id = spdx_id(title).filter(is_current);
    id.or_else(|| spdx_id(&format!("the {title}")).filter(is_current))
}

fn several(name: &str) -> Option<String> {
    let is_choice = name.to_ascii_lowercase().contains("dual");
    JOINTS.iter().find_map(|(joint, operator)| {
        let ids: Option<Vec<_>> = name.split(joint).map(titled).collect();
        Some(ids?.join(if is_choice { " OR " } else { operator }))
    })
}

/// The licence at an address such as `https://www.apache.org/licenses/LICENSE-2.0.txt`.
fn linked(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let page = url.path_segments()?.rfind(|segment| !segment.is_empty())?;
    let title = match page.rsplit_once('.') {
        Some((title, "txt" | "html" | "php")) => title,
        _ => page,
    };
    let title = title.replace("-v10", "-1.0").replace("-v20", "-2.0");
    let is_apaches = matches!(url.domain(), Some("apache.org" | "www.apache.org"));
    titled(&if is_apaches {
        format!("Apache {title}")
    } else {
        title
    })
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
            ("New BSD License", "", "BSD-3-Clause"),
            ("BSD", "https://opensource.org/licenses/BSD-2-Clause", "BSD-2-Clause"),
            ("Eclipse Public License", "http://www.eclipse.org/legal/epl-v10.html", "EPL-1.0"),
            ("Eclipse Distribution License - v 1.0", "", "BSD-3-Clause"),
            ("Common Public License Version 1.0", "", "CPL-1.0"),
            ("Bouncy Castle Licence", "", "MIT"),
            ("GNU LGPL", "http://www.gnu.org/licenses/old-licenses/lgpl-2.1.html", "LGPL-2.1-only"),
            ("GPL-2.0", "", "GPL-2.0-only"),
            ("GPLv3 or later", "https://opensource.org/licenses/MIT", "GPL-3.0-or-later"),
            ("GPL2 w/ CPE", "", "GPL-2.0-only WITH Classpath-exception-2.0"),
            ("CDDL + GPLv2 with classpath exception", "", "CDDL-1.0 OR GPL-2.0-only WITH Classpath-exception-2.0"),
            ("Dual license: the CDDL v1.1 and GPL v2", "", "CDDL-1.1 OR GPL-2.0-only"),
            ("BSD \"Revised\" terms (BSD-3-Clause)", "", "BSD-3-Clause"),
            ("MIT and GPL 2", "", "MIT AND GPL-2.0-only"),
            ("Apache 2.0 with Commons Clause", "", "LicenseRef-Apache-2.0-with-Commons-Clause"),
            ("Acme Terms", "https://www.apache.org/licenses/LICENSE-2.0", "LicenseRef-Acme-Terms"),
        ] {
            assert_eq!(identify(name, url), expected, "{name}");
            assert!(spdx::Expression::parse(expected).is_ok(), "{expected}");
        }
    }
}
