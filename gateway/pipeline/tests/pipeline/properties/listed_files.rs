//! Whatever a registry lists, we can serve, under the name that it lists.

use std::io::read_to_string;

use flate2::read::GzDecoder;
use gateway_model::Ecosystem;
use url::Url;

use crate::harness::*;

/// Versions with as many kinds of suffix as the ecosystem has.
fn odd_versions(ecosystem: Ecosystem) -> [&'static str; 4] {
    match ecosystem {
        Ecosystem::Npm => ["1.0.0", "1.1.0-beta.1", "1.2.0-RC-2", "1.3.0-0"],
        Ecosystem::Pypi => ["1.0", "1.1.0rc1", "1.2.0.post1", "1.3.0+local.1"],
        Ecosystem::Go => ["0.1.0", "1.0.0", "1.1.0-rc.1", "2.0.0+incompatible"],
        Ecosystem::Maven => ["1.0", "1.1-RC1", "1.2.0.Final", "1.3-jre"],
        Ecosystem::Nuget => ["1.0.0", "1.1.0-Beta.1", "1.2.0.4", "1.3.0+build"],
        Ecosystem::Cargo => ["1.0.0", "1.1.0-rc.1", "1.2.0+build.5", "1.3.0-A+b-c"],
        Ecosystem::Composer => ["1.0.0", "v1.1.0", "1.2.0-RC1", "1.3.0.1"],
        Ecosystem::Rubygems => ["1.0", "1.1.0.pre.1", "1.2.0.rc1", "1.3.0.1"],
    }
}

/// The NuGet fixture's path is for old clients, which are shown no SemVer 2 version.
async fn full_metadata(repository: &Repository<'_>, name: &str) -> Answer {
    let path = repository.scene.fixture.metadata_path(name);
    let path = path.replace("/registration/", "/registration-gz-semver2/");
    let mut answer = repository.get(&path).await.expect(200);
    if answer.header("content-encoding") == Some("gzip") {
        answer.body = read_to_string(GzDecoder::new(&answer.body[..]))
            .unwrap()
            .into();
    }
    answer
}

/// Where a document sends a client for archives, or `None` where clients compose those paths.
fn archive_links(repository: &Repository<'_>, name: &str, document: &str) -> Option<Vec<String>> {
    let Scene { fixture, .. } = repository.scene;
    let extension = match repository.scene.ecosystem() {
        Ecosystem::Npm => ".tgz",
        Ecosystem::Pypi => ".whl",
        Ecosystem::Nuget => ".nupkg",
        Ecosystem::Composer => ".zip",
        Ecosystem::Go | Ecosystem::Maven | Ecosystem::Cargo | Ecosystem::Rubygems => return None,
    };
    let root = format!("{PUBLIC_URL}{}/{}/", fixture.ecosystem(), repository.key);
    let page = Url::parse(&format!("{root}{}", fixture.metadata_path(name))).unwrap();
    let quoted = document.split(['"', '#']);
    let links = quoted.filter(|text| text.ends_with(extension));
    let path = |link| {
        page.join(link)
            .unwrap()
            .as_str()
            .strip_prefix(&root)
            .unwrap()
            .to_owned()
    };
    Some(links.map(path).collect())
}

#[tokio::test]
async fn every_listed_file_is_served_where_our_metadata_says() {
    each_ecosystem(Options::CACHE, async |scene| {
        // Names that end as a version begins.
        let words = ["widget", "widget-2", "widget-1-0"];
        let packages = words.map(|word| scene.releases(word, odd_versions(scene.ecosystem())));
        let main = scene.public("main", &packages.iter().flatten().collect::<Vec<_>>());
        let internal = scene.internal("internal", &[]);
        let all = scene.virtual_of("all", &[&internal, &main]);

        for (repository, cache) in [(&main, "MISS"), (&all, "HIT")] {
            for releases in &packages {
                let name = &releases[0].name;
                let metadata = full_metadata(repository, name).await;
                assert_eq!(
                    scene.fixture.offered_versions(&metadata).len(),
                    releases.len()
                );
                for release in releases {
                    assert_eq!(repository.serves(release).await, cache);
                }

                let document = metadata.text();
                let Some(links) = archive_links(repository, name, &document) else {
                    continue;
                };
                let mut linked = Vec::new();
                for link in links {
                    linked.push(repository.get(&link).await.expect(200).body.to_vec());
                }
                let mut archives = releases.each_ref().map(|it| scene.fixture.archive(it));
                archives.sort();
                linked.sort();
                linked.dedup();
                assert!(linked == archives, "other files are linked in {document}");
            }
        }
    })
    .await;
}
