//! An inventory as CycloneDX 1.6 in JSON (<https://cyclonedx.org/docs/1.6/json/>).

use gateway_model::{Ecosystem, KnownVulnerability};
use serde_json::{Value, json};

use super::{
    item::InventoryItem,
    sbom::{Entries, Header, Layout, List, TOOL, TOOL_VERSION, advisory_url, license_expression},
};

/// The CWE for malware.
const EMBEDDED_MALICIOUS_CODE: u32 = 506;

pub const LAYOUT: Layout = Layout {
    content_type: "application/vnd.cyclonedx+json",
    file_name: "inventory.cdx.json",
    head,
    lists: [
        List {
            name: "components",
            first: |_| None,
            entries: Entries::Each(|item, _| component(item)),
        },
        List {
            name: "vulnerabilities",
            first: |_| None,
            entries: Entries::Affected(findings),
        },
    ],
};

fn head(header: &Header) -> Value {
    let remarks: Vec<_> = header
        .remarks
        .iter()
        .map(|it| property("notice", it))
        .collect();
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": header.id.urn().to_string(),
        "version": 1,
        "metadata": {
            "timestamp": header.created,
            "tools": {"components": [{"type": "application", "name": TOOL, "version": TOOL_VERSION}]},
            "component": {"type": "application", "name": header.subject, "bom-ref": "subject"},
            "properties": remarks,
        },
        // The format's own way to say that the subject may have more components than these.
        "compositions": [{"aggregate": "unknown", "assemblies": ["subject"]}],
    })
}

fn component(item: &InventoryItem) -> Value {
    let hashes = item
        .digests()
        .map(|it| json!({"alg": "SHA-256", "content": it}));
    let files = item.files.iter().map(|file| match &file.sha256 {
        Some(digest) => property("file", &format!("{} sha256:{digest}", file.name)),
        None => property("file", &file.name),
    });
    let mut component = json!({
        "type": "library",
        "bom-ref": item.purl,
        "name": item.package_name,
        "version": item.version,
        "purl": item.purl,
        "hashes": hashes.collect::<Value>(),
        "properties": files.collect::<Value>(),
    });
    if let (Ecosystem::Maven, Some((group, name))) =
        (item.ecosystem, item.package_name.split_once(':'))
    {
        component["group"] = group.into();
        component["name"] = name.into();
    }
    if let Some(Some(declared)) = &item.license {
        component["licenses"] = match license_expression(declared) {
            Some(expression) => json!([{"expression": expression}]),
            None => json!([{"license": {"name": declared}}]),
        };
    }
    component
}

fn findings(item: &InventoryItem) -> Vec<Value> {
    let malware = item.malware.iter().map(|entry| {
        json!({
            "id": entry.id,
            "description": format!("Known malware: {}", entry.reason),
            "ratings": [{"severity": "critical"}],
            "cwes": [EMBEDDED_MALICIOUS_CODE],
        })
    });
    let all = malware.chain(item.vulnerabilities.iter().map(vulnerability));
    let affecting = all.map(|mut finding| {
        finding["affects"] = json!([{"ref": item.purl}]);
        finding
    });
    affecting.collect()
}

fn vulnerability(known: &KnownVulnerability) -> Value {
    let source = |id: &str| json!({"name": "OSV", "url": advisory_url(id)});
    let aliases = known
        .aliases
        .iter()
        .map(|id| json!({"id": id, "source": source(id)}));
    let ratings = known
        .cvss
        .map(|score| json!({"score": score, "severity": severity(score)}));
    let epss = known.epss.map(|it| property("epss", &it.to_string()));
    let exploited = known
        .known_exploited
        .then(|| property("knownExploited", "true"));
    let mut entry = json!({
        "id": known.id,
        "source": source(&known.id),
        "references": aliases.collect::<Value>(),
        "description": known.summary,
        "published": known.published_at,
        "ratings": ratings.as_slice(),
        "properties": epss.into_iter().chain(exploited).collect::<Value>(),
    });
    if let Some(version) = &known.fixed_in {
        entry["recommendation"] = format!("Upgrade to {version}.").into();
    }
    entry
}

/// CVSS's own bands.
fn severity(score: f64) -> &'static str {
    match score {
        9.0.. => "critical",
        7.0.. => "high",
        4.0.. => "medium",
        0.1.. => "low",
        _ => "none",
    }
}

fn property(name: &str, value: &str) -> Value {
    json!({"name": format!("{TOOL}:{name}"), "value": value})
}
