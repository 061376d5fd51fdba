//! What the spool's files hold.
//!
//! A file's name is a time-ordered UUID, so that names sort by age, and ends in its format. A
//! release leaves alone any file whose format it does not know.

mod fields;
mod frame;
#[cfg(test)]
pub(super) mod tests;

use gateway_model::LedgerEntry;
use uuid::Uuid;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    /// One entry to a line. Only release 0.1.0 writes it.
    Json,
    Records,
    /// Records of entries that still lack a digest, or the facts of monitor policies. They are written last, so
    /// that the store keeps the complete entry if there is one.
    Provisional,
}

#[derive(Default)]
pub(super) struct Contents {
    pub entries: Vec<LedgerEntry>,
    /// Stretches of bytes that are no record. A torn last record is not counted, since its download
    /// was never answered.
    pub damaged: u64,
    /// Intact records that only a later release can read.
    pub unknown: u64,
}

impl Format {
    pub fn of(file_name: &str) -> Option<Self> {
        [Self::Json, Self::Records, Self::Provisional]
            .into_iter()
            .find(|format| file_name.ends_with(format.suffix()))
    }

    pub fn new_file_name(self) -> String {
        format!("{}{}", Uuid::now_v7(), self.suffix())
    }

    pub fn decode(self, bytes: &[u8]) -> Contents {
        let mut contents = Contents::default();
        if self == Self::Json {
            for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                match serde_json::from_slice(line) {
                    Ok(entry) => contents.entries.push(LedgerEntry::with_project(entry)),
                    Err(_) => contents.damaged += u64::from(line.ends_with(b"\n")),
                }
            }
            return contents;
        }
        let mut decoder = fields::Decoder::default();
        for payload in frame::payloads(bytes) {
            match payload.map(|payload| decoder.decode(payload)) {
                Ok(Ok(entry)) => contents.entries.push(entry),
                Ok(Err(fields::Unreadable)) => contents.unknown += 1,
                Err(frame::Damaged) => contents.damaged += 1,
            }
        }
        contents
    }

    const fn suffix(self) -> &'static str {
        match self {
            Self::Json => ".v1.jsonl",
            Self::Records => ".v2.records",
            Self::Provisional => ".v2.provisional",
        }
    }
}

/// One record for each entry.
pub(super) fn encode<'a>(entries: impl IntoIterator<Item = &'a LedgerEntry>) -> Vec<u8> {
    let mut records = Vec::with_capacity(512);
    for entry in entries {
        frame::append(&mut records, |payload| fields::encode(entry, payload));
    }
    records
}
