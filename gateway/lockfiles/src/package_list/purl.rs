//! Package URLs, such as `pkg:npm/%40acme/widget@1.0.0`.

use gateway_model::{Ecosystem, PackageName};
use packageurl::PackageUrl;
use percent_encoding::percent_decode_str;

use super::ecosystems;

pub(super) fn is_purl(text: &str) -> bool {
    text.get(..4)
        .is_some_and(|it| it.eq_ignore_ascii_case("pkg:"))
}

pub(super) fn ends_at(character: char) -> bool {
    character.is_whitespace() || ",;|')]".contains(character)
}

pub(super) fn read(spelled: &str) -> Result<(PackageName, Option<String>), String> {
    // Qualifiers and subpaths name a file of the release, and the whole release gets blocked.
    let path = spelled[4..].split(['?', '#']).next().unwrap_or_default();
    // The standard wants a scope's `@` escaped, and lists often leave it as it is.
    let path = path.replace("/@", "/%40");
    let purl: PackageUrl<'_> = (format!("pkg:{path}").parse())
        .map_err(|error| format!("it is not a valid package URL: {error}"))?;
    let ecosystem = ecosystems::named(purl.ty()).ok_or_else(|| ecosystems::unknown(purl.ty()))?;
    // Read from the text, since the parser lowers the case of names in which it matters.
    let after_type = path.trim_start_matches('/').split_once('/');
    let name = after_type.and_then(|(_, it)| it.split('@').next());
    let name = percent_decode_str(name.unwrap_or_default()).decode_utf8_lossy();
    let name = match ecosystem {
        Ecosystem::Maven => name.replacen('/', ":", 1),
        _ => name.into_owned(),
    };
    let name = PackageName::parse_entered(ecosystem, &name).map_err(|it| it.to_string())?;
    Ok((name, purl.version().map(str::to_owned)))
}
