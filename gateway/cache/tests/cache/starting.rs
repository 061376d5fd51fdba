use std::fs;

use gateway_cache::{Cache, OpenError};

use crate::support::{File, LARGE, ROOMY, Replica, content};

#[tokio::test]
async fn stored_files_are_served_after_a_restart() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, LARGE).await;
    let before = replica.cache.usage().stored;
    let replica = replica.restart();
    assert_eq!(replica.cache.usage().stored, before);
    assert_eq!(replica.read_all(&file).await.unwrap(), content(LARGE));
}

#[test]
fn a_missing_directory_is_named_and_not_created() {
    let parent = tempfile::tempdir().unwrap();
    let missing = parent.path().join("missing");
    let error = Cache::open(&missing, ROOMY, 0).err().unwrap();
    assert!(matches!(&error, OpenError::Missing(path) if *path == missing));
    assert!(!missing.exists());
}

#[test]
fn storing_rule_3_two_replicas_never_use_one_directory() {
    let first = Replica::new(ROOMY);
    let second = Cache::open(first.directory.path(), ROOMY, 0);
    assert!(matches!(second, Err(OpenError::InUse(_))));
}

#[tokio::test]
async fn start_up_removes_partial_files_and_nothing_that_is_not_its_own() {
    let foreign_files = [
        "notes.txt",
        "lost+found/1.partial",
        "artifacts-v2/files/00/future",
        "artifacts-v1/partial/notes.partial",
        "artifacts-v1/partial/1.txt",
        "artifacts-v1/files/00/00-1-2-3-4-5",
    ];
    let partial = "artifacts-v1/partial/17.partial";
    let replica = Replica::new(ROOMY).restart_after(|directory| {
        for name in foreign_files.iter().chain([&partial]) {
            let path = directory.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "x").unwrap();
        }
    });
    assert_eq!(replica.cache.usage().stored.files, 0);
    replica.cache.purge(&gateway_model::PurgeScope::All);
    replica.maintain();

    let exists = |name| replica.directory.path().join(name).exists();
    assert!(!exists(partial));
    assert!(foreign_files.into_iter().all(exists));
}

#[tokio::test]
async fn a_file_left_beside_its_replacement_is_removed() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, 10).await;
    replica.store(&file, 20).await;
    assert_eq!(replica.stored_paths().len(), 2);

    let replica = replica.restart();
    replica.maintain();
    assert_eq!(replica.stored_paths().len(), 1);
    assert_eq!(replica.read_all(&file).await.unwrap(), content(20));
}

#[tokio::test]
async fn a_cache_emptied_by_hand_fills_again() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, 10).await;
    fs::remove_dir_all(replica.directory.path().join("artifacts-v1")).unwrap();
    assert!(replica.read_all(&file).await.is_err());
    replica.store(&file, 10).await;
    assert_eq!(replica.read_all(&file).await.unwrap(), content(10));
}
