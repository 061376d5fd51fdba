use std::io::Write;

use gateway_model::Action;
use prometheus::Registry;
use serde_json::{Map, Value, json};
use tempfile::{TempDir, tempdir};
use uuid::Uuid;

use super::*;

/// A line of format 1. Later releases must go on reading it.
const LINE: &str = concat!(
    r#"{"id":"01900000-0000-7000-8000-000000000001","at":"2026-01-05T10:00:00.123456Z","#,
    r#""ecosystem":"npm","repository":"default","remote":"default","packageName":"left-pad","#,
    r#""version":"1.3.0","file":"left-pad-1.3.0.tgz","decision":"ALLOW","feature":"policy","#,
    r#""policyId":null,"policyName":null,"reasons":["two\nlines"],"exceptionId":null,"#,
    r#""monitored":[],"status":200,"actor":"ci","tokenName":"build","metadata":{"run":"7"}}"#,
    "\n"
);

fn entries(count: usize, decision: Action) -> Vec<LedgerEntry> {
    let sample: LedgerEntry = serde_json::from_str(LINE).unwrap();
    let entry = |_| LedgerEntry {
        id: Uuid::now_v7(),
        decision,
        ..sample.clone()
    };
    (0..count).map(entry).collect()
}

fn open(directory: &TempDir, capacity: u64) -> Spool {
    let metrics = Metrics::register(&Registry::new()).unwrap();
    Spool::open(directory.path(), capacity, metrics).unwrap()
}

fn drain(spool: &mut Spool) -> Vec<LedgerEntry> {
    let mut drained = Vec::new();
    while let Some(entries) = spool.oldest() {
        drained.extend(entries.unwrap());
        spool.remove_oldest();
    }
    drained
}

#[test]
fn entries_outlast_the_process_and_come_back_in_order() {
    let directory = tempdir().unwrap();
    let recorded = entries(6_000, Action::Allow);
    let mut spool = open(&directory, u64::MAX);
    spool.add(&recorded[..10]);
    spool.add(&recorded[10..]);
    drop(spool);

    let mut spool = open(&directory, u64::MAX);
    assert_eq!(spool.segments.len(), 2);
    assert_eq!(drain(&mut spool), recorded);
    assert_eq!(spool.metrics.spool_bytes.get(), 0);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
}

#[test]
fn the_spool_of_every_release_loads_with_all_its_fields() {
    let releases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../e2e/releases");
    let paths_in = |folder: &Path| fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let files: Vec<_> = (paths_in(&releases).filter(|it| it.is_dir()))
        .flat_map(|release| paths_in(&release.join("spool")))
        .collect();
    assert!(!files.is_empty());
    for file in files {
        let directory = tempdir().unwrap();
        fs::copy(&file, directory.path().join(file.file_name().unwrap())).unwrap();
        let loaded = drain(&mut open(&directory, u64::MAX));

        let text = fs::read_to_string(&file).unwrap();
        assert_eq!(loaded.len(), text.lines().count(), "{}", file.display());
        for (line, entry) in text.lines().zip(loaded) {
            let written: Map<String, Value> = serde_json::from_str(line).unwrap();
            let entry = json!(entry);
            for (field, value) in written {
                assert_eq!(entry[&field], value, "{field} in {line}");
            }
        }
    }
}

#[test]
fn what_arrives_during_a_replay_is_not_removed_with_it() {
    let directory = tempdir().unwrap();
    let recorded = entries(2, Action::Allow);
    let mut spool = open(&directory, u64::MAX);
    spool.add(&recorded[..1]);
    assert_eq!(spool.oldest().unwrap().unwrap(), recorded[..1]);
    spool.add(&recorded[1..]);
    spool.remove_oldest();
    assert_eq!(drain(&mut spool), recorded[1..]);
}

#[test]
fn a_torn_line_costs_only_itself() {
    let directory = tempdir().unwrap();
    let mut file = fs::File::create(directory.path().join("0.v1.jsonl")).unwrap();
    write!(file, "{LINE}\0\0\0\n{LINE}{}", &LINE[..50]).unwrap();
    let mut spool = open(&directory, u64::MAX);
    spool.add(&entries(1, Action::Block));
    assert_eq!(drain(&mut spool).len(), 3);
}

#[test]
fn a_full_spool_counts_its_losses_and_keeps_room_for_blocks() {
    let directory = tempdir().unwrap();
    let line_bytes = segment::line(&entries(1, Action::Allow)[0]).len() as u64;
    let mut spool = open(&directory, 100 * line_bytes);
    spool.add(&entries(200, Action::Allow));
    spool.add(&entries(15, Action::Block));
    assert_eq!(spool.metrics.dropped_from_full_spool.get(), 110 + 5);

    let kept = drain(&mut spool);
    let blocks = kept.iter().filter(|entry| entry.decision == Action::Block);
    assert_eq!((kept.len(), blocks.count()), (100, 10));
    spool.add(&entries(1, Action::Allow));
    assert_eq!(drain(&mut spool).len(), 1);
}

#[test]
fn a_disk_that_refuses_is_counted_and_tried_again() {
    let directory = tempdir().unwrap();
    let mut spool = open(&directory, u64::MAX);
    fs::remove_dir(&directory).unwrap();
    fs::write(&directory, "in the way").unwrap();
    spool.add(&entries(3, Action::Allow));
    assert_eq!(spool.metrics.dropped_by_disk.get(), 3);

    fs::remove_file(&directory).unwrap();
    spool.add(&entries(2, Action::Allow));
    assert_eq!(drain(&mut spool).len(), 2);
}

#[test]
fn files_of_a_later_format_or_a_running_gateway_are_left_alone() {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join("0.v2.jsonl"), LINE).unwrap();
    let mut running = open(&directory, u64::MAX);
    running.add(&entries(1, Action::Allow));

    assert_eq!(drain(&mut open(&directory, u64::MAX)), []);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
}
