use std::io::Read;

use flate2::{Compression, read::GzEncoder};
use futures::executor::block_on;
use gateway_model::Fact;
use http::header::USER_AGENT;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{marshal::Entry, *};
use crate::{
    Catalogue, Standing,
    testing::{self, FakeUpstream, GATEWAY},
};

const BASE: &str = "https://registry.example/gems/team";
const BUNDLER: &str = "bundler/4.0.16 rubygems/4.0.16 command/install options/path";

fn name(text: &str) -> PackageName {
    PackageName::parse(Ecosystem::Rubygems, text).unwrap()
}

fn server(files: &[(&str, &[u8])]) -> FakeUpstream {
    files.iter().fold(
        FakeUpstream::new(&Rubygems, BASE),
        |server, (path, body)| server.with(&format!("team/{path}"), "text/plain", body.to_vec()),
    )
}

fn file(path: &str) -> PackageFile {
    match testing::classify(&Rubygems, path, &[]) {
        Ok(Route::File(file)) => file,
        _ => panic!("{path} is not a file"),
    }
}

fn render(catalogue: &Catalogue, path: &str, user_agent: &str) -> String {
    let Ok(Route::Package(_, view)) =
        testing::classify(&Rubygems, path, &[(USER_AGENT, user_agent)])
    else {
        panic!("{path} is not a view of a gem");
    };
    String::from_utf8(
        block_on(view.render(catalogue))
            .unwrap()
            .unwrap()
            .body
            .into(),
    )
    .unwrap()
}

fn fact(server: &FakeUpstream, gem: &str, version: &str, kind: FactKind) -> Facts {
    let version = Version::parse(Ecosystem::Rubygems, version).unwrap();
    block_on(Rubygems.read_fact(server, server, &name(gem), &version, kind)).unwrap()
}

#[test]
fn a_build_does_not_get_the_date_of_another() {
    let api = br#"[{"number": "1.0.0", "created_at": "2020-01-01T00:00:00Z"}]"#;
    let server = server(&[
        ("info/demo", b"---\n1.0.0 |\n1.0.0-java |\n"),
        ("api/v1/versions/demo.json", api),
    ]);
    let is_dated = [0, 1].map(|build| {
        let facts = server.build_fact(&name("demo"), build, FactKind::PublishTime);
        facts.published_at.is_given()
    });
    assert_eq!(is_dated, [Some(true), None]);
}

fn gem_with(yaml: &str) -> Vec<u8> {
    let mut packed = Vec::new();
    GzEncoder::new(yaml.as_bytes(), Compression::fast())
        .read_to_end(&mut packed)
        .unwrap();
    let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_ustar());
    header.set_size(packed.len() as u64);
    archive
        .append_data(&mut header, "metadata.gz", &packed[..])
        .unwrap();
    archive.into_inner().unwrap()
}

#[test]
fn a_file_name_splits_where_people_mean_it_to() {
    for (gem, version, platform) in [
        ("aws-sdk-s3", "1.0.0", ""),
        ("rails-3-settings", "0.1.1", ""),
        ("jquery-1.9-rails", "2.0.0.rc1", ""),
        ("http-2", "1", ""),
        ("http-2", "1.0", "-java"),
        ("libv8", "8.4.255.0", "-x86_64-darwin-19"),
        ("native", "1.0", "-sparc-solaris-2.10"),
        ("native", "1.0", "-x86-mswin32-60"),
        ("native", "1.0", "-quantum-os"),
    ] {
        let file = file(&format!("gems/{gem}-{version}{platform}.gem"));
        assert_eq!((file.name.as_str(), file.version.as_str()), (gem, version));
    }
    assert!(!file("quick/Marshal.4.8/demo-1.0.gemspec.rz").immutable);
    for path in ["gems/demo.gem", "gems/-1.0.gem", "gems/demo-1_0.gem"] {
        assert!(
            matches!(
                testing::classify(&Rubygems, path, &[]),
                Err(RouteError::Malformed(_))
            ),
            "{path}"
        );
    }
}

#[test]
fn only_a_file_that_the_judged_gem_lists_is_located() {
    let info = format!(
        "\u{feff}---\r\n1.0 |checksum:{}\r\n\r\n1.0-java |\r\n",
        "ab".repeat(32)
    );
    let server = server(&[("info/demo", info.as_bytes())]);
    let locate = |path| block_on(Rubygems.locate(&server, &file(path))).unwrap();

    assert_eq!(
        *locate("gems/demo-1.0.gem").unwrap().digest.unwrap().bytes,
        [0xab; 32]
    );
    let gemspec = "quick/Marshal.4.8/demo-1.0-java.gemspec.rz";
    assert_eq!(
        locate(gemspec).unwrap().url.as_str(),
        format!("{BASE}/{gemspec}")
    );
    // This could be version 2.0 of a blocked gem called `demo-1.0-java`.
    assert_eq!(locate("gems/demo-1.0-java-2.0.gem"), None);
    assert_eq!(locate("gems/demo-1.0.0.gem"), None);
}

#[test]
fn each_client_is_steered_in_its_own_way() {
    let info = "---\n1.0.0 |\n1.0.1 |\n1.1.0 rack:>= 1|ruby:>= 3,rubygems:> 1\n2.0.0 |\n";
    let steered = Standing::Steered("blocked by policy 'old': CVSS 9.8, a|b".into());
    let standings = [
        ("1.0.0", steered.clone()),
        ("1.1.0", steered),
        ("2.0.0", Standing::Hidden("".into())),
    ];
    let catalogue = testing::catalogue(
        &name("demo"),
        vec![server(&[("info/demo", info.as_bytes())])],
        &standings,
    );

    for (user_agent, line) in [
        ("Ruby, RubyGems/4.0.16", "rack:>= 1|ruby:>= 3,rubygems:< 0"),
        (
            BUNDLER,
            "rack:>= 1,(blocked by policy 'old' CVSS 9.8 a b):>= 0|ruby:>= 3,rubygems:> 1",
        ),
        (
            "bundler/4.0.16 options/path,frozen ci/github",
            "rack:>= 1|ruby:>= 3,rubygems:> 1",
        ),
    ] {
        // 1.0.0 wins no range, so it is left to reach the refusal.
        assert_eq!(
            render(&catalogue, "info/demo", user_agent),
            format!("---\n1.0.0 |\n1.0.1 |\n1.1.0 {line}\n")
        );
    }
}

#[test]
fn only_a_working_server_can_lack_a_gem() {
    let listing = |files: &[(&str, &[u8])]| block_on(server(files).listing(&name("demo")));
    assert_eq!(listing(&[("versions", b"")]), Ok(None));
    assert_eq!(listing(&[("info/demo", b"---\n")]), Ok(None));
    assert!(listing(&[]).is_err());
    assert!(listing(&[("info/demo", b"<html>Sign in</html>")]).is_err());

    let entry = |name, version| Entry {
        name,
        version,
        platform: "ruby",
    };
    let specs = marshal::write(&[entry("demo", "1.0"), entry("other", "2.0")]);
    assert_eq!(
        listing(&[("specs.4.8.gz", &specs)])
            .unwrap()
            .unwrap()
            .releases()
            .len(),
        1
    );
}

#[test]
fn a_version_is_as_young_as_its_last_build() {
    let info =
        b"---\n1.0 |created_at:2020-01-01T00:00:00Z\n1.0-java |created_at:2024-01-01T00:00:00Z\n";
    let listing = block_on(server(&[("info/demo", info)]).listing(&name("demo")))
        .unwrap()
        .unwrap();
    assert_eq!(
        listing.releases()[0].facts.published_at,
        Fact::Known("2024-01-01T00:00:00Z".parse().unwrap())
    );
}

#[test]
fn facts_are_read_from_the_gems_of_a_server_with_no_api() {
    const PLAIN: &str =
        "extensions: []\nfiles:\n- lib/demo.rb\nlicenses:\n- Ruby\n- \"MIT\"\nmetadata: {}\n";
    for (yaml, runs_code) in [
        (PLAIN, false),
        ("extensions:\n- ext/extconf.rb\n", true),
        ("extensions: []\n\"extensions\": [ext/extconf.rb]\n", true),
        ("extensions: []\nfiles:\n- lib/rubygems_plugin.rb\n", true),
    ] {
        let server = server(&[
            ("info/demo", b"---\n1.0 |\n1.0-java |\n"),
            ("gems/demo-1.0.gem", &gem_with(PLAIN)),
            ("gems/demo-1.0-java.gem", &gem_with(yaml)),
        ]);
        let facts = server.build_fact(&name("demo"), 1, FactKind::InstallScripts);
        assert_eq!(facts.install_scripts, Fact::Known(runs_code), "{yaml}");
        let license = fact(&server, "demo", "1.0", FactKind::License).license;
        assert_eq!(license, Fact::Known(Some("Ruby OR MIT".into())));
    }
}

#[test]
fn rubys_own_dump_is_read_with_its_links() {
    // Marshal.dump([["a", v = Gem::Version.new("1.0"), r = "ruby"], ["b", v, r]])
    let dump = b"\x04\x08[\x07[\x08I\"\x06a\x06:\x06ETU:\x11Gem::Version[\x06I\"\x081.0\x06;\x00T\
        I\"\x09ruby\x06;\x00T[\x08I\"\x06b\x06;\x00T@\x08@\x0b";
    let entry = |name| Entry {
        name,
        version: "1.0",
        platform: "ruby",
    };
    assert_eq!(marshal::read(dump).unwrap(), [entry("a"), entry("b")]);
    assert_eq!(
        marshal::read(&[b"\x04\x08[\x06[\x08", &b"[\x06".repeat(100_000)[..]].concat()),
        None
    );
}

#[test]
#[ignore = "reads PUBLIC_DATA"]
fn every_recorded_response_is_read() {
    let responses = testing::recorded_responses("rubygems");
    for (path, body) in &responses {
        let text = str::from_utf8(body).unwrap();
        let (folder, file_name) = path.rsplit_once('/').unwrap_or(("", path));
        let gem = file_name.trim_end_matches(".json");
        let catalogue = |info: &str| {
            let server = server(&[(&format!("info/{gem}"), info.as_bytes()), (path, body)]);
            testing::catalogue(&name(gem), vec![server], &[])
        };
        match (folder, gem) {
            ("info", _) => {
                let catalogue = catalogue(text);
                assert_eq!(
                    render(&catalogue, path, BUNDLER).trim_end(),
                    text.trim_end()
                );
                for release in catalogue.offers.iter().map(|offer| &offer.release) {
                    for source in &release.files {
                        let file = file(&format!("gems/{}", source.file_name));
                        assert_eq!(
                            (&file.name, &file.version),
                            (&catalogue.name, &release.version)
                        );
                        assert!(source.digest.is_some());
                    }
                }
            }
            ("api/v1/versions", _) => {
                let newest = &serde_json::from_str::<Value>(text).unwrap()[0];
                let number = newest["number"].as_str().unwrap();
                let (info_path, info) = (
                    format!("info/{gem}"),
                    format!("---\n{number}-{} |\n", newest["platform"].as_str().unwrap()),
                );
                let server = server(&[(path, body), (&info_path, info.as_bytes())]);
                let facts = fact(&server, gem, number, FactKind::License);
                assert_eq!(facts.license, Fact::Known(Some("MIT".into())), "{path}");
                let facts = server.build_fact(&name(gem), 0, FactKind::PublishTime);
                assert_eq!(
                    facts.published_at.known(),
                    newest["created_at"].as_str().unwrap().parse().ok().as_ref()
                );
                let shown = render(&catalogue(&info), path, "");
                assert_eq!(shown, json!([newest]).to_string());
            }
            ("api/v1/gems", _) => {
                let upstream: Value = serde_json::from_str(text).unwrap();
                let info = format!("---\n{} |\n", upstream["version"].as_str().unwrap());
                let shown = render(&catalogue(&info), path, "");
                assert!(shown.contains(upstream["sha"].as_str().unwrap()));
                assert!(
                    shown.contains(GATEWAY) && !shown.contains("rubygems.org"),
                    "{shown}"
                );
            }
            ("", "versions") => {
                let names = block_on(names::of_remote(&server(&[(path, body)]))).unwrap();
                assert!(
                    names.len() == 7 && names.contains("active_model_serializers"),
                    "{names:?}"
                );
            }
            // The body of a 404, as from a server that sent it with a 200.
            _ => assert!(block_on(server(&[("info/demo", body)]).listing(&name("demo"))).is_err()),
        }
    }
}

proptest! {
    #![proptest_config(testing::seeded())]

    #[test]
    fn a_written_index_reads_back_and_a_damaged_one_does_no_harm(
        gems in prop::collection::vec(("[a-z]{1,130}", "[0-9.]{1,5}", "[a-z]{1,5}"), 0..4),
        (position, byte) in any::<(prop::sample::Index, u8)>(),
    ) {
        let entries: Vec<_> = gems.iter().map(|(name, version, platform)| Entry { name, version, platform }).collect();
        let mut bytes = marshal::write(&entries);
        prop_assert_eq!(marshal::read(&bytes), Some(entries));
        prop_assert_eq!(marshal::read(&bytes[..position.index(bytes.len())]), None);
        *position.get_mut(&mut bytes) = byte;
        marshal::read(&bytes);
    }
}
