//! The advisory rules against published OSV, EPSS and KEV data.

use gateway_e2e::{
    Answer, Fixture,
    fixtures::{self, Cargo},
    public_data,
};

use super::*;

/// An advisory, its ecosystem and package, a version that it affects, and the one that fixes it.
struct Case(&'static str, &'static str, &'static str, [&'static str; 2]);

const MINIMIST: Case = Case("CVE-2021-44906", "npm", "minimist", ["1.2.5", "1.2.6"]);
const REQUESTS: Case = Case("PYSEC-2023-74", "pypi", "requests", ["2.30.0", "2.31.0"]);
const TEXT: Case = Case(
    "GO-2022-1059",
    "go",
    "golang.org/x/text",
    ["v0.3.7", "v0.3.8"],
);
const LOG4J: Case = Case(
    "CVE-2021-44228",
    "maven",
    "org.apache.logging.log4j:log4j-core",
    ["2.14.1", "2.15.0"],
);
const JSON: Case = Case(
    "GHSA-5crp-9r3c-p9vr",
    "nuget",
    "Newtonsoft.Json",
    ["12.0.3", "13.0.1"],
);
const SMALLVEC: Case = Case("RUSTSEC-2021-0003", "cargo", "smallvec", ["1.6.0", "1.6.1"]);
const PHPUNIT: Case = Case(
    "CVE-2017-9841",
    "composer",
    "phpunit/phpunit",
    ["5.6.2", "5.6.3"],
);
const RACK: Case = Case("CVE-2023-27530", "rubygems", "rack", ["3.0.4.1", "3.0.4.2"]);

impl Case {
    /// Downloads the affected version and the fixed one.
    async fn download(&self, gateway: &Gateway, fixture: &dyn Fixture) -> [Answer; 2] {
        let Self(_, _, name, versions) = self;
        let [affected, fixed] = versions.map(|version| Release::new(name, version));
        gateway.upstream.publish(fixture, [&affected, &fixed]);
        let affected = gateway.download(fixture, "default", &affected).await;
        [affected, gateway.download(fixture, "default", &fixed).await]
    }
}

#[tokio::test]
#[ignore = "reads PUBLIC_DATA"]
async fn each_rule_blocks_an_affected_version_and_serves_its_fixed_neighbour() {
    let data = public_data();
    let url = |path: &str| format!("file://{}", data.join(path).display());
    let gateway = Gateway::builder()
        .env("OSV_URL", url("osv"))
        .env("EPSS_URL", url("epss/epss_scores-2024-01-13.csv.gz"))
        .env("KEV_URL", url("kev/known_exploited_vulnerabilities.json"))
        .start()
        .await;
    for kind in ["osv-sync", "epss-sync", "kev-sync"] {
        succeeded(&gateway, kind).await;
    }
    let feeds = list(&gateway, "feeds").await;
    let column = |name: &str| -> Vec<_> { feeds.iter().map(|it| it[name].clone()).collect() };
    let records = [648, 1046, 876, 334, 189, 913, 194, 228, 221_346, 1404];
    assert_eq!(column("records"), records);
    assert_eq!(column("skipped"), [0; 10]);
    assert_eq!(feeds[8]["publishedAt"], "2024-01-13T00:00:00Z");

    let all = [
        MINIMIST, REQUESTS, TEXT, LOG4J, JSON, SMALLVEC, PHPUNIT, RACK,
    ];
    let ids: Vec<_> = all.iter().map(|case| case.0).collect();
    let all_three = [
        json!({"cvssMin": 10}),
        json!({"epssMin": 0.9}),
        json!({"knownExploited": true}),
    ];
    // A rule, the cases that it catches, and some that it must not.
    let rules: [(Value, &[Case], &[Case]); 6] = [
        (json!({"advisories": ids}), &all, &[]),
        (
            json!({"cvssMin": 9}),
            &[MINIMIST, LOG4J, SMALLVEC, PHPUNIT],
            &[TEXT, REQUESTS],
        ),
        (json!({"cvssMin": 7.5}), &[TEXT, JSON, RACK], &[REQUESTS]),
        (
            json!({"epssMin": 0.5}),
            &[LOG4J, PHPUNIT],
            &[MINIMIST, JSON],
        ),
        (
            json!({"knownExploited": true}),
            &[LOG4J, PHPUNIT],
            &[MINIMIST],
        ),
        (json!({"allOf": all_three}), &[LOG4J], &[PHPUNIT]),
    ];
    for (rule, caught, spared) in rules {
        let policy = gateway
            .policy("under-test", json!({"conditions": rule}))
            .await;
        for (cases, expected) in [(caught, [403, 200]), (spared, [200, 200])] {
            for case in cases {
                let fixture = fixtures::ALL.iter().find(|it| it.ecosystem() == case.1);
                let fixture = *fixture.expect("the case's ecosystem has a fixture");
                let answers = case.download(&gateway, fixture).await;
                let statuses = answers.each_ref().map(|answer| answer.status);
                assert_eq!(statuses, expected, "{rule} on {}: {answers:?}", case.2);
            }
        }
        gateway.delete("policies", &policy).await;
    }

    // Malware needs no policy: a `MAL-` record, and advisories marked as malicious code.
    for (fixture, name, version) in [
        (&Npm as &dyn Fixture, "wcc-connector", "9.1.2"),
        (&Npm, "color-name", "2.0.1"),
        (&Cargo, "rustdecimal", "1.23.1"),
    ] {
        let release = Release::new(name, version);
        gateway.upstream.publish(fixture, [&release]);
        let refusal = gateway.download(fixture, "default", &release).await;
        assert!(refusal.expect(403).text().contains("malware"), "{name}");
    }
}
