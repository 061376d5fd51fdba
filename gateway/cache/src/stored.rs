use std::io::{self, ErrorKind};

use chrono::{DateTime, Utc};

use crate::key::{FileId, Tags};

/// Microseconds since the Unix epoch: small enough for an atomic, fine enough to order requests.
pub(crate) type Micros = u64;

pub(crate) fn micros(time: DateTime<Utc>) -> Micros {
    time.timestamp_micros().try_into().unwrap_or(0)
}

pub(crate) const LONGEST_NAME: usize = 32 + 5 * 17;

/// Everything known about a complete file.
///
/// All of it is spelled out in the file's name. One rename therefore publishes a file together
/// with its record, and start-up only has to list directories.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct StoredFile {
    pub id: FileId,
    pub tags: Tags,
    pub length: u64,
    /// CRC-32 of the content. Files are not synced to disk; this catches what a power cut leaves.
    pub checksum: u32,
    pub stored_at: Micros,
}

impl StoredFile {
    /// Compares the checksum of what was read with that of what was stored.
    pub fn verify(&self, checksum: u32) -> io::Result<()> {
        if checksum != self.checksum {
            let message = "its content has changed since it was stored";
            return Err(io::Error::new(ErrorKind::InvalidData, message));
        }
        Ok(())
    }

    pub fn name(&self) -> String {
        let mut name = String::with_capacity(LONGEST_NAME);
        push_hex(&mut name, self.id.number(), 32);
        let Tags { package, version } = self.tags;
        for number in [
            package,
            version,
            self.length,
            self.checksum.into(),
            self.stored_at,
        ] {
            name.push('-');
            push_hex(&mut name, number.into(), 1);
        }
        name
    }

    /// Accepts only what [`Self::name`] writes.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut fields = name.split('-');
        let id = u128::from_str_radix(fields.next()?, 16).ok()?;
        let mut number = || u64::from_str_radix(fields.next()?, 16).ok();
        let file = Self {
            id: FileId(id.to_be_bytes()),
            tags: Tags {
                package: number()?,
                version: number()?,
            },
            length: number()?,
            checksum: number()?.try_into().ok()?,
            stored_at: number()?,
        };
        (file.name() == name).then_some(file)
    }
}

/// Replaces `format!`, which shows in profiles because every read from disk builds a file name.
pub(crate) fn push_hex(text: &mut String, number: u128, least_digits: u32) {
    let needed = (u128::BITS - number.leading_zeros()).div_ceil(4);
    for place in (0..needed.max(least_digits)).rev() {
        text.push(b"0123456789abcdef"[(number >> (4 * place)) as usize & 0xf].into());
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_name_reads_back_and_a_lookalike_does_not(
            id: [u8; 16],
            numbers: [u64; 4],
            checksum: u32,
        ) {
            let [package, version, length, stored_at] = numbers;
            let tags = Tags { package, version };
            let file = StoredFile { id: FileId(id), tags, length, checksum, stored_at };
            let name = file.name();
            let id = file.id.number();
            let numbers = format!("{package:x}-{version:x}-{length:x}-{checksum:x}-{stored_at:x}");
            prop_assert_eq!(&name, &format!("{id:032x}-{numbers}"));
            prop_assert_eq!(StoredFile::from_name(&name), Some(file));
            for lookalike in [format!("{name}.bak"), format!("{name}-0"), format!("+{name}")] {
                prop_assert_eq!(StoredFile::from_name(&lookalike), None);
            }
        }
    }
}
