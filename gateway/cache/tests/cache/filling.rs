use std::{fs, time::Duration};

use gateway_cache::{Amount, FillError, Key, Limits};
use gateway_model::PurgeScope;
use uuid::Uuid;

use crate::support::{File, LARGE, ROOMY, Replica, content, feed};

#[tokio::test]
async fn a_file_counts_only_once_committed() {
    for expected in [Some(LARGE), None] {
        let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
        let mut storing = replica.begin(&file, expected).unwrap();
        feed(&mut storing, LARGE).await;
        assert!(!replica.serves(&file));
        assert!(storing.commit(Vec::new(), replica.now()).await);
        assert_eq!(replica.read_all(&file).await.unwrap(), content(LARGE));
        let (bytes, files) = (LARGE as u64, 1);
        assert_eq!(replica.cache.usage().stored, Amount { bytes, files });
    }
}

#[tokio::test]
async fn extents_stay_readable_after_commit_removal_or_abandonment() {
    for is_committed in [true, false] {
        let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
        let mut storing = replica.begin(&file, None).unwrap();
        let first = storing.append(vec!["one ".into(), "two ".into()]).await;
        let second = storing.append(vec!["three ".into()]).await;
        let (first, second) = (first.unwrap(), second.unwrap());
        assert_eq!((first.len(), second.len()), (8, 6));
        assert_eq!(second.read().await.unwrap(), "three ");

        if is_committed {
            assert!(storing.commit(vec!["four".into()], replica.now()).await);
            assert_eq!(replica.read_all(&file).await.unwrap(), "one two three four");
            replica.cache.purge(&PurgeScope::All);
        } else {
            replica.cache.purge(&PurgeScope::All);
            assert!(storing.append(vec!["four".into()]).await.is_none());
            assert!(storing.append(vec!["five".into()]).await.is_none());
        }
        replica.maintain();
        assert!(replica.stored_paths().is_empty() && replica.partial_paths().is_empty());
        assert_eq!(first.read().await.unwrap(), "one two ");
        assert_eq!(second.read().await.unwrap(), "three ");
    }
}

#[tokio::test]
async fn a_dropped_fill_frees_its_key_and_leaves_no_partial_file() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    let mut storing = replica.begin(&file, None).unwrap();
    feed(&mut storing, LARGE).await;
    assert_eq!(replica.partial_paths().len(), 1);
    assert_eq!(
        replica.begin(&file, None).err(),
        Some(FillError::AlreadyFilling)
    );

    drop(storing);
    let woken = tokio::time::timeout(Duration::from_secs(30), replica.cache.maintenance_needed());
    woken.await.unwrap();
    replica.maintain();
    assert!(replica.partial_paths().is_empty());
    assert!(!replica.serves(&file));
    replica.store(&file, 10).await;
}

#[tokio::test]
async fn a_file_of_the_wrong_length_is_not_stored() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    for length in [99, 101] {
        let mut storing = replica.begin(&file, Some(100)).unwrap();
        feed(&mut storing, length).await;
        assert!(!storing.commit(Vec::new(), replica.now()).await);
    }
    replica.maintain();
    assert!(!replica.serves(&file));
    assert!(replica.stored_paths().is_empty() && replica.partial_paths().is_empty());
}

#[tokio::test]
async fn limits_rule_5_a_file_over_the_largest_size_is_not_stored() {
    let replica = Replica::new(Limits {
        max_file_bytes: 200_000,
        ..ROOMY
    });
    let file = File::numbered(0);
    assert_eq!(
        replica.begin(&file, Some(200_001)).err(),
        Some(FillError::TooLarge)
    );

    let mut of_unknown_length = replica.begin(&file, None).unwrap();
    feed(&mut of_unknown_length, LARGE).await;
    assert!(!of_unknown_length.commit(Vec::new(), replica.now()).await);
    replica.maintain();
    assert!(replica.stored_paths().is_empty() && replica.partial_paths().is_empty());

    replica.store(&file, 200_000).await;
}

#[tokio::test]
async fn the_cache_is_full_when_fills_in_flight_take_all_of_it() {
    let replica = Replica::new(Limits {
        max_bytes: Some(1000),
        ..ROOMY
    });
    let first = replica.begin(&File::numbered(0), Some(600)).unwrap();
    let second = || replica.begin(&File::numbered(1), Some(600));
    assert_eq!(second().err(), Some(FillError::Full));
    drop(first);
    assert!(second().is_ok());
}

#[tokio::test]
async fn switched_off_it_neither_serves_nor_stores_but_keeps_its_files() {
    let (replica, kept, late) = (Replica::new(ROOMY), File::numbered(0), File::numbered(1));
    replica.store(&kept, 10).await;
    let in_flight = replica.begin(&late, None).unwrap();

    replica.cache.set_limits(Limits {
        enabled: false,
        max_bytes: None,
        ..ROOMY
    });
    replica.maintain();
    assert!(!replica.serves(&kept));
    assert!(!in_flight.commit(Vec::new(), replica.now()).await);
    assert_eq!(replica.begin(&late, None).err(), Some(FillError::Off));

    replica.cache.set_limits(ROOMY);
    assert_eq!(replica.served_numbers(0..2), [0]);
}

#[tokio::test]
async fn every_part_of_the_key_tells_files_apart() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, 10).await;
    let other = File::new(gateway_model::Ecosystem::Npm, "other", "2.0.0");
    let (key, remote) = (file.key(), Uuid::from_u128(2));
    let (name, version) = (other.key().name, other.key().version);
    let address = "https://mirror.example/";
    for different in [
        Key { remote, ..key },
        Key { address, ..key },
        Key { name, ..key },
        Key { version, ..key },
        Key {
            file: "Archive",
            ..key
        },
    ] {
        assert!(
            replica
                .cache
                .lookup(different.id(), replica.now())
                .is_none()
        );
    }
    assert!(replica.serves(&file));
}

#[tokio::test]
async fn a_write_error_is_reported_until_a_file_is_stored_again() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    let partial = replica.directory.path().join("artifacts-v1/partial");
    fs::remove_dir(&partial).unwrap();
    fs::write(&partial, "a file where the folder should be").unwrap();

    let mut storing = replica.begin(&file, Some(LARGE)).unwrap();
    feed(&mut storing, LARGE).await;
    assert!(!storing.commit(Vec::new(), replica.now()).await);
    assert!(replica.cache.usage().write_error.is_some());
    assert_eq!(replica.begin(&file, None).err(), Some(FillError::Failing));

    fs::remove_file(&partial).unwrap();
    replica.wait(Duration::from_secs(5));
    replica.store(&file, LARGE).await;
    assert_eq!(replica.cache.usage().write_error, None);
}
