//! The first byte chooses the options. A password in an address must not be repeated.

#![no_main]

use gateway_lockfiles::package_list::{Options, read};
use gateway_model::Ecosystem;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, content)) = input.split_first() else {
        return;
    };
    let options = Options {
        ecosystem: Ecosystem::ALL.get(usize::from(choice & 15)).copied(),
        all_versions: choice & 128 != 0,
    };
    let Ok(list) = read(content, options) else {
        return;
    };
    for entry in &list.entries {
        assert!(entry.line <= content.len());
        let affected = entry.versions.affected();
        assert!(entry.versions.exact().is_none_or(|it| affected.covers(it)));
    }
    for skipped in list.rejected.iter().chain(&list.ignored) {
        assert!(!skipped.reason.is_empty());
        assert!(!skipped.text.contains("://user:hunter2@"), "{skipped:?}");
    }
});
