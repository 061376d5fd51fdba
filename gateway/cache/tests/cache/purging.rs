use gateway_cache::{Amount, EvictionReason};
use gateway_model::{Ecosystem, PurgeScope};

use crate::support::{File, LARGE, ROOMY, Replica, feed};

fn package(file: &File) -> PurgeScope {
    PurgeScope::Package(file.key().name.clone())
}

fn version(file: &File) -> PurgeScope {
    PurgeScope::Version(file.key().name.clone(), file.key().version.clone())
}

#[tokio::test]
async fn a_purge_removes_a_version_a_package_or_everything_however_spelled() {
    let replica = Replica::new(ROOMY);
    let files = [
        File::new(Ecosystem::Pypi, "my-lib", "1.0.0"),
        File::new(Ecosystem::Pypi, "my-lib", "2.0.0"),
        File::new(Ecosystem::Pypi, "other", "1.0.0"),
        File::new(Ecosystem::Npm, "my-lib", "1.0.0"),
    ];
    for (remote, file) in files.iter().enumerate() {
        let mut key = file.key();
        key.remote = uuid::Uuid::from_u128(remote as u128);
        let mut fill = replica.cache.begin_fill(&key, None, replica.now()).unwrap();
        feed(&mut fill, 1 << remote).await;
        assert!(fill.commit(Vec::new(), replica.now()).await);
    }

    let respelled = File::new(Ecosystem::Pypi, "My_Lib", "1.0");
    for (scope, bytes, files) in [
        (version(&respelled), 0b0001, 1),
        (package(&respelled), 0b0010, 1),
        (PurgeScope::All, 0b1100, 2),
    ] {
        assert_eq!(replica.cache.purge(&scope), Amount { bytes, files });
    }
    replica.maintain();
    assert!(replica.stored_paths().is_empty());
    assert_eq!(replica.cache.usage().evicted(EvictionReason::Purge), 4);
}

#[tokio::test]
async fn a_purge_beats_a_write_in_flight_and_spares_the_others() {
    let replica = Replica::new(ROOMY);
    let mut fills = [0, 1].map(|number| replica.begin(&File::numbered(number), None).unwrap());
    for fill in &mut fills {
        feed(fill, LARGE).await;
    }
    replica.cache.purge(&version(&File::numbered(0)));
    for fill in fills {
        fill.commit(Vec::new(), replica.now()).await;
    }
    replica.maintain();
    assert_eq!(replica.served_numbers(0..2), [1]);
    assert_eq!(replica.stored_paths().len(), 1);
    assert!(replica.partial_paths().is_empty());
}

#[tokio::test]
async fn the_bookmark_is_saved_only_once_the_purged_files_are_deleted() {
    let mut replica = Replica::new(ROOMY);
    replica.store_numbered(0..1, 10).await;
    for (finish, files_left, saved) in [(false, 1, None), (true, 0, Some("7"))] {
        replica.cache.purge(&PurgeScope::All);
        replica.cache.set_bookmark("7".into());
        if finish {
            replica.maintain();
        }
        replica = replica.restart();
        assert_eq!(replica.cache.usage().stored.files, files_left);
        assert_eq!(replica.cache.saved_bookmark().as_deref(), saved);
    }
}
