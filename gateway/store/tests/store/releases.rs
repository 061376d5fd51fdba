use chrono::DateTime;
use gateway_model::{Ecosystem, FileDigest, PackageName, ReleaseId, SettledFacts, Sha256, Version};

use crate::support::*;

fn release(version: &str) -> ReleaseId {
    ReleaseId {
        registry: "https://registry.example/simple/".parse().unwrap(),
        name: PackageName::parse(Ecosystem::Pypi, "widget").unwrap(),
        version: Version::parse(Ecosystem::Pypi, version).unwrap(),
    }
}

#[tokio::test]
async fn facts_add_up_until_the_files_of_their_release_change() {
    let scene = Scene::new().await;
    let store = &scene.store;
    let save = async |facts: &[&SettledFacts]| {
        let rows: Vec<_> = facts
            .iter()
            .map(|&it| (release("1.0"), it.clone()))
            .collect();
        store.save_release_facts(&rows).await.unwrap();
        store.release_facts(&release("1.0")).await.unwrap().unwrap()
    };
    let dated = SettledFacts {
        published_at: DateTime::from_timestamp(1_700_000_000, 0),
        ..SettledFacts::default()
    };
    let unlicensed = SettledFacts {
        license: Some(None),
        ..SettledFacts::default()
    };
    let both = SettledFacts {
        license: Some(None),
        ..dated.clone()
    };
    assert_eq!(save(&[&dated, &unlicensed]).await, both);

    let with_a_new_wheel = SettledFacts {
        files: Sha256([1; 32]),
        license: Some(Some("MIT".into())),
        ..SettledFacts::default()
    };
    assert_eq!(save(&[&with_a_new_wheel]).await, with_a_new_wheel);
    let reread = SettledFacts {
        license: Some(None),
        ..with_a_new_wheel
    };
    assert_eq!(save(&[&reread]).await, reread);
    let unstorable = SettledFacts {
        license: Some(Some("a\0b".into())),
        ..dated.clone()
    };
    assert_eq!(save(&[&unstorable]).await, dated);
    assert_eq!(store.release_facts(&release("1.0.0")).await.unwrap(), None);
}

#[tokio::test]
async fn a_file_keeps_its_first_digest_however_long_its_name() {
    let scene = Scene::new().await;
    let store = &scene.store;
    let file_name: String = std::iter::repeat_with(fastrand::alphanumeric)
        .take(4000)
        .collect();
    let digest = |byte| FileDigest {
        release: release("1.0"),
        file_name: file_name.clone(),
        sha256: Sha256([byte; 32]),
    };
    store
        .save_file_digests(&[digest(1), digest(2)])
        .await
        .unwrap();
    store.save_file_digests(&[digest(3)]).await.unwrap();
    let stored = async |file_name| store.file_digest(&release("1.0"), file_name).await.unwrap();
    assert_eq!(stored(&file_name).await, Some(Sha256([1; 32])));
    assert_eq!(stored("other.whl").await, None);
}
