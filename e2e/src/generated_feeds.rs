//! Feeds of the public ones' size and shape, the same on every run.

use std::{
    fmt::Write as _,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, BufWriter, Write},
    path::Path,
};

use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::Gateway;

/// Each OSV ecosystem, the start of its package names, its advisories and its malware reports.
const ECOSYSTEMS: [(&str, &str, u32, u32); 8] = [
    ("npm", "@some-scope/package", 6000, 239_000),
    ("PyPI", "some-package", 8000, 12_000),
    ("Go", "modules.example/owner/module", 8000, 0),
    ("Maven", "org.example.group:artifact", 8000, 0),
    ("NuGet", "Some.Package", 2000, 2000),
    ("crates.io", "some-crate", 3000, 0),
    ("Packagist", "vendor/package", 8000, 0),
    ("RubyGems", "some-gem", 2000, 2000),
];
const EPSS_SCORES: u32 = 300_000;
const KEV_ENTRIES: u32 = 1500;
const PROSE: &str = "Any computer that has this package installed should be treated as taken \
    over. Replace every secret and key that it holds from another computer, and remove the \
    package; that alone may not remove what the package has installed. ";

/// The package of npm's first advisory, whose 1.0.0 is critical.
pub const VULNERABLE: &str = "@some-scope/package-0";

/// Writes the feeds into `folder`, and returns how many OSV records there are.
pub fn write(folder: &Path) -> io::Result<u32> {
    let mut records = 0;
    for (ecosystem, prefix, advisories, reports) in ECOSYSTEMS {
        fs::create_dir_all(folder.join(ecosystem))?;
        let file = File::create(folder.join(ecosystem).join("all.zip"))?;
        let mut archive = ZipWriter::new(BufWriter::new(file));
        for number in 0..advisories + reports {
            let record = if number < advisories {
                let package =
                    json!({"ecosystem": ecosystem, "name": format!("{prefix}-{}", number / 4)});
                advisory(records, &package)
            } else {
                let package = json!({"ecosystem": ecosystem, "name": format!("{prefix}-{number}")});
                malware(records, &package)
            };
            let name = format!("{}.json", record["id"].as_str().unwrap_or_default());
            archive.start_file(name, SimpleFileOptions::default())?;
            archive.write_all(&serde_json::to_vec_pretty(&record)?)?;
            records += 1;
        }
        archive.finish()?.flush()?;
    }

    let mut epss = BufWriter::new(File::create(folder.join("epss.csv"))?);
    writeln!(epss, "cve,epss,percentile")?;
    for number in 0..EPSS_SCORES {
        writeln!(epss, "{},0.{:05},0.5", cve(number), number % 100_000)?;
    }
    epss.flush()?;
    let kev: Vec<_> = (0..KEV_ENTRIES)
        .map(|n| json!({"cveID": cve(n * 100)}))
        .collect();
    fs::write(
        folder.join("kev.json"),
        json!({"vulnerabilities": kev}).to_string(),
    )?;
    Ok(records)
}

/// Whether the jobs that read the feeds have all succeeded. A failed one is a panic.
pub async fn have_synced(gateway: &Gateway) -> bool {
    let page = gateway
        .admin
        .get("/api/admin/jobs?queue=feeds")
        .await
        .json();
    let jobs: &[Value] = page["items"].as_array().expect("a list has items");
    assert!(jobs.iter().all(|job| job["error"].is_null()), "{page}");
    !jobs.is_empty() && jobs.iter().all(|job| job["state"] == "succeeded")
}

fn advisory(number: u32, package: &Value) -> Value {
    let events = |from: u32| json!([{"introduced": format!("{from}.0.0")}, {"fixed": format!("{from}.40.1")}]);
    let affected = [1, 2].map(|major| {
        let versions: Vec<_> = (0..=40).map(|minor| format!("{major}.{minor}.0")).collect();
        let ranges = [json!({"type": "ECOSYSTEM", "events": events(major)})];
        json!({"package": package, "ranges": ranges, "versions": versions})
    });
    json!({
        "id": format!("GHSA-{:04x}-{:04x}-0000", number >> 16, number & 0xffff),
        "modified": "2025-01-01T00:00:00Z",
        "published": "2024-01-01T00:00:00Z",
        "aliases": [cve(number), format!("OTHER-2024-{number}")],
        "summary": format!("Improper handling of crafted input allows code execution ({number})"),
        "details": PROSE.repeat(8) + &noise(number, 40),
        "severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}],
        "affected": affected,
        "database_specific": {"severity": "CRITICAL", "cwe_ids": ["CWE-20"]},
    })
}

fn malware(number: u32, package: &Value) -> Value {
    let every_version = [json!({"type": "SEMVER", "events": [{"introduced": "0"}]})];
    let affected = if number.is_multiple_of(4) {
        json!({"package": package, "versions": ["1.0.0", "1.0.1", "99.9.9"]})
    } else {
        json!({"package": package, "ranges": every_version})
    };
    json!({
        "id": format!("MAL-2025-{number}"),
        "modified": "2025-01-01T00:00:00Z",
        "published": "2025-01-01T00:00:00Z",
        "summary": format!("Malicious code in {}", package["name"]),
        "details": PROSE.repeat(3),
        "affected": [affected],
        "database_specific": {"malicious-packages-origins": [{"sha256": noise(number, 48)}]},
    })
}

fn cve(number: u32) -> String {
    format!("CVE-{}-{:05}", 2000 + number % 25, number / 25)
}

/// Text that compresses as badly as the checksums in real records.
fn noise(seed: u32, words: u32) -> String {
    (0..words).fold(String::new(), |mut text, word| {
        let mut hasher = DefaultHasher::new();
        (seed, word).hash(&mut hasher);
        let _ = write!(text, "{:016x}", hasher.finish());
        text
    })
}
