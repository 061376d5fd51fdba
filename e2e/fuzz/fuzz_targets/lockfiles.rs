//! The first line is the file's name. Its password, if it has one, must appear in no message.

#![no_main]

use gateway_lockfiles::Format;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let (Ok(format), Some(content)) = (Format::of(&name), parts.next()) else {
        return;
    };
    let messages = match format.read(content) {
        Ok(lockfile) => {
            assert!(lockfile.pins.iter().all(|pin| pin.line <= content.len()));
            let unjudged = lockfile.unjudged.into_iter();
            unjudged.flat_map(|it| [it.package, it.reason]).collect()
        }
        Err(broken) => vec![broken.to_string()],
    };
    for message in messages {
        assert!(!message.contains("://user:hunter2@"), "{message}");
    }
});
