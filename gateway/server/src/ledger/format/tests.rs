use gateway_model::{Action, Ecosystem, Guard, Monitored};
use serde_json::{Value, json};
use utoipa::PartialSchema;

use super::*;

/// A line of format 1. Later releases must go on reading it.
pub(in crate::ledger) const LINE: &str = concat!(
    r#"{"id":"01900000-0000-7000-8000-000000000001","at":"2026-01-05T10:00:00.123456Z","#,
    r#""ecosystem":"npm","repository":"default","remote":"default","packageName":"left-pad","#,
    r#""version":"1.3.0","file":"left-pad-1.3.0.tgz","decision":"ALLOW","feature":"policy","#,
    r#""policyId":null,"policyName":null,"reasons":["two\nlines"],"exceptionId":null,"#,
    r#""monitored":[],"status":200,"actor":"ci","tokenName":"build","metadata":{"run":"7"}}"#,
    "\n"
);

/// The payload of that entry in format 2, which they must go on reading too.
const PAYLOAD: &[u8] = b"\x01\x10\x01\x90\0\0\0\0\x70\0\x80\0\0\0\0\0\0\x01\
    \x02\x08\x00\x0a\xc8\x21\x62\xcd\x87\x18\x03\x03npm\x04\x07default\x05\x07default\
    \x06\x08left-pad\x07\x051.3.0\x08\x12left-pad-1.3.0.tgz\x09\x05ALLOW\x0a\x06policy\
    \x0d\x09two\nlines\x10\x02\xc8\0\x11\x02ci\x12\x05build\x13\x08\x14\x03run\x15\x017";

fn sample() -> LedgerEntry {
    serde_json::from_str(LINE).unwrap()
}

pub(in crate::ledger) fn entries(count: usize, decision: Action) -> Vec<LedgerEntry> {
    let sample = sample();
    let entry = |_| LedgerEntry {
        id: Uuid::now_v7(),
        decision,
        ..sample.clone()
    };
    (0..count).map(entry).collect()
}

/// A record of the sample entry, with these fields ahead of its own.
pub(in crate::ledger) fn record_with(fields: &[u8]) -> Vec<u8> {
    let mut record = Vec::new();
    frame::append(&mut record, |out| out.extend([fields, PAYLOAD].concat()));
    record
}

#[test]
fn every_field_and_every_variant_comes_back() {
    let monitored = |decision| Monitored {
        policy_id: Uuid::now_v7(),
        policy_name: "watch".into(),
        decision,
        reasons: vec![String::new(), "é\0".repeat(6_000)],
    };
    let mut all = vec![
        LedgerEntry {
            at: chrono::Utc::now(),
            policy_id: Some(Uuid::now_v7()),
            policy_name: Some("x".repeat(128).into()),
            exception_id: Some(Uuid::max()),
            monitored: [Action::Allow, Action::Block, Action::Warn]
                .map(monitored)
                .into(),
            metadata: Some(std::sync::Arc::default()),
            sha256: Some(gateway_model::Sha256([7; 32])),
            token_id: Some(Uuid::now_v7()),
            client_address: Some([192, 0, 2, 1].into()),
            user_agent: Some("npm/11".into()),
            team_ids: (0..9).map(|_| Uuid::now_v7()).collect(),
            ..sample()
        },
        LedgerEntry {
            remote: None,
            version: None,
            file: None,
            reasons: Vec::new(),
            token_name: None,
            metadata: None,
            ..sample()
        },
    ];
    all.extend(Ecosystem::ALL.map(|ecosystem| LedgerEntry {
        ecosystem,
        ..sample()
    }));
    let guards: Vec<Value> = serde_json::from_value(json!(Guard::schema())["enum"].take()).unwrap();
    all.extend(guards.into_iter().map(|guard| LedgerEntry {
        feature: serde_json::from_value(guard).unwrap(),
        ..sample()
    }));
    assert_eq!(Format::Records.decode(&encode(&all)).entries, all);
}

#[test]
fn a_later_field_is_skipped_and_a_later_variant_is_reported() {
    assert_eq!(encode([&sample()]), record_with(b""));
    let records = [record_with(b"\xf0\x03new"), record_with(b"\x0a\x05later")];
    let contents = Format::Records.decode(&records.concat());
    assert_eq!(contents.entries, [sample()]);
    assert_eq!((contents.unknown, contents.damaged), (1, 0));
}

#[test]
fn a_file_that_is_cut_anywhere_keeps_its_whole_records() {
    let all = entries(3, Action::Allow);
    let records = encode(&all);
    for length in 0..=records.len() {
        let contents = Format::Records.decode(&records[..length]);
        assert_eq!(contents.entries, all[..length / (records.len() / 3)]);
        assert_eq!((contents.unknown, contents.damaged), (0, 0));
    }
}

#[test]
fn a_damaged_byte_costs_only_its_record() {
    let all = entries(3, Action::Allow);
    let records = encode(&all);
    let size = records.len() / 3;
    for position in size..2 * size {
        let mut damaged = records.clone();
        damaged[position] ^= 0x40;
        let contents = Format::Records.decode(&damaged);
        assert_eq!(contents.entries, [all[0].clone(), all[2].clone()]);
        assert_eq!((contents.unknown, contents.damaged), (0, 1));
    }
}

#[test]
fn a_torn_line_costs_only_itself() {
    let lines = format!("{LINE}\0\0\0\n{LINE}{}", &LINE[..50]);
    let contents = Format::Json.decode(lines.as_bytes());
    assert_eq!((contents.entries.len(), contents.damaged), (2, 1));
}
