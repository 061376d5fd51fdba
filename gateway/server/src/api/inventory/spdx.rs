//! An inventory as SPDX 2.3 in JSON (<https://spdx.github.io/spdx-spec/v2.3/>).

use serde_json::{Value, json};

use super::{
    item::InventoryItem,
    sbom::{Entries, Header, Layout, List, TOOL, TOOL_VERSION, advisory_url, license_expression},
};

const DOCUMENT: &str = "SPDXRef-DOCUMENT";
const SUBJECT: &str = "SPDXRef-Subject";
const NO_ASSERTION: &str = "NOASSERTION";

pub const LAYOUT: Layout = Layout {
    content_type: "application/spdx+json",
    file_name: "inventory.spdx.json",
    head,
    lists: [
        List {
            name: "packages",
            first: |header| Some(bare_package(SUBJECT, &header.subject)),
            entries: Entries::Each(package),
        },
        List {
            name: "relationships",
            first: |_| Some(relationship(DOCUMENT, "DESCRIBES", SUBJECT)),
            entries: Entries::Position(|it| relationship(SUBJECT, "DEPENDS_ON", &id(it))),
        },
    ],
};

fn head(header: &Header) -> Value {
    json!({
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": DOCUMENT,
        "name": header.subject,
        "documentNamespace": header.id.urn().to_string(),
        "comment": header.remarks.join("\n"),
        "creationInfo": {
            "created": header.created,
            "creators": [format!("Tool: {TOOL}-{TOOL_VERSION}")],
        },
    })
}

fn bare_package(id: &str, name: &str) -> Value {
    json!({
        "SPDXID": id,
        "name": name,
        "downloadLocation": NO_ASSERTION,
        "filesAnalyzed": false,
        // Optional since 2.3, but readers that were written for 2.2 need them.
        "licenseConcluded": NO_ASSERTION,
        "licenseDeclared": NO_ASSERTION,
        "copyrightText": NO_ASSERTION,
    })
}

fn package(item: &InventoryItem, position: usize) -> Value {
    let mut package = bare_package(&id(position), &item.package_name);
    package["versionInfo"] = item.version.as_str().into();
    let digests = item
        .digests()
        .map(|it| json!({"algorithm": "SHA256", "checksumValue": it}));
    package["checksums"] = digests.collect();
    // No licence is not SPDX's NONE, which would say that the package's files name none either.
    if let Some(Some(declared)) = &item.license {
        match license_expression(declared) {
            Some(expression) => package["licenseDeclared"] = expression.into(),
            None => package["licenseComments"] = format!("Declared as: {declared}").into(),
        }
    }

    let advisories = item.vulnerabilities.iter();
    let advisories = advisories.map(|it| reference("SECURITY", "advisory", &advisory_url(&it.id)));
    let purl = reference("PACKAGE-MANAGER", "purl", &item.purl);
    package["externalRefs"] = [purl].into_iter().chain(advisories).collect();
    if let Some(entry) = &item.malware {
        package["comment"] = format!("Known malware ({}): {}", entry.id, entry.reason).into();
    }
    package
}

fn id(position: usize) -> String {
    format!("SPDXRef-Package-{}", position + 1)
}

fn reference(category: &str, kind: &str, locator: &str) -> Value {
    json!({"referenceCategory": category, "referenceType": kind, "referenceLocator": locator})
}

fn relationship(from: &str, kind: &str, to: &str) -> Value {
    json!({"spdxElementId": from, "relationshipType": kind, "relatedSpdxElement": to})
}
