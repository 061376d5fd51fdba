//! As much of Ruby's Marshal 4.8 format as a list of `[name, Gem::Version, platform]` needs:
//! <https://docs.ruby-lang.org/en/master/marshal_rdoc.html>.
//!
//! Clients turn this format into objects, so an upstream's bytes are never passed on.

const FORMAT: [u8; 2] = [4, 8];
const DEEPEST: u8 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub platform: &'a str,
}

pub fn read(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    let mut reader = Reader {
        rest: bytes.strip_prefix(&FORMAT)?,
        objects: Vec::new(),
    };
    let mut entries = Vec::new();
    for _ in 0..reader.array()? {
        if reader.array()? != 3 {
            return None;
        }
        let (name, version, platform) = (reader.text(0)?, reader.text(0)?, reader.text(0)?);
        let platform = if platform.is_empty() {
            super::file_name::ANY_PLATFORM
        } else {
            platform
        };
        entries.push(Entry {
            name,
            version,
            platform,
        });
    }
    Some(entries)
}

struct Reader<'a> {
    rest: &'a [u8],
    /// The text of each object so far, since a repeated one is written as its position.
    objects: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    /// Nothing that we read is negative.
    fn number(&mut self) -> Option<usize> {
        match self.byte()? {
            length @ 0..=4 => {
                let bytes = self.rest.split_off(..usize::from(length))?;
                Some(
                    bytes
                        .iter()
                        .rfold(0, |number, &byte| number << 8 | usize::from(byte)),
                )
            }
            small @ 5..=127 => Some(usize::from(small - 5)),
            _ => None,
        }
    }

    fn string(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        // A name that is not UTF-8 is no gem's, and is dropped as invalid later.
        Some(str::from_utf8(self.rest.split_off(..length)?).unwrap_or_default())
    }

    fn array(&mut self) -> Option<usize> {
        self.objects.push("");
        (self.byte()? == b'[').then(|| self.number())?
    }

    /// Reads a value, and gives the first string in it: all that a `Gem::Version` holds.
    fn text(&mut self, depth: u8) -> Option<&'a str> {
        let kind = self.byte().filter(|_| depth < DEEPEST)?;
        match kind {
            b'0' | b'T' | b'F' => Some(""),
            b':' => self.string().map(|_| ""),
            b';' | b'i' => self.number().map(|_| ""),
            b'@' => self
                .number()
                .and_then(|position| self.objects.get(position).copied()),
            // A value followed by its instance variables, such as a string's encoding.
            b'I' => {
                let (text, pairs) = (self.text(depth + 1)?, self.number()?);
                self.first_text(pairs.checked_mul(2)?, depth).map(|_| text)
            }
            _ => self.object(kind, depth),
        }
    }

    fn object(&mut self, kind: u8, depth: u8) -> Option<&'a str> {
        let position = self.objects.len();
        self.objects.push("");
        let text = match kind {
            b'"' => self.string()?,
            b'[' => self
                .number()
                .and_then(|count| self.first_text(count, depth))?,
            // A class name, then what the object dumped.
            b'U' => self.first_text(2, depth)?,
            // A class name, then instance variables.
            b'o' => {
                let pairs = self.text(depth + 1).and_then(|_| self.number())?;
                self.first_text(pairs.checked_mul(2)?, depth)?
            }
            _ => return None,
        };
        self.objects[position] = text;
        Some(text)
    }

    fn first_text(&mut self, count: usize, depth: u8) -> Option<&'a str> {
        (0..count).try_fold("", |first, _| {
            let text = self.text(depth + 1)?;
            Some(if first.is_empty() { text } else { first })
        })
    }
}

pub fn write(entries: &[Entry<'_>]) -> Vec<u8> {
    let mut bytes = FORMAT.to_vec();
    bytes.push(b'[');
    write_number(&mut bytes, entries.len());
    for (
        position,
        Entry {
            name,
            version,
            platform,
        },
    ) in entries.iter().enumerate()
    {
        // A symbol is spelled out once, and from then on given by its position.
        let (encoding, class): (&[u8], &[u8]) = match position {
            0 => (b":\x06E", b":\x11Gem::Version"),
            _ => (b";\x00", b";\x06"),
        };
        bytes.extend(b"[\x08");
        write_string(&mut bytes, name, encoding);
        bytes.push(b'U');
        bytes.extend(class);
        bytes.extend(b"[\x06");
        write_string(&mut bytes, version, b";\x00");
        write_string(&mut bytes, platform, b";\x00");
    }
    bytes
}

fn write_string(bytes: &mut Vec<u8>, text: &str, encoding_symbol: &[u8]) {
    bytes.extend(b"I\"");
    write_number(bytes, text.len());
    bytes.extend(text.as_bytes());
    bytes.push(6);
    bytes.extend(encoding_symbol);
    bytes.push(b'T');
}

fn write_number(bytes: &mut Vec<u8>, number: usize) {
    let little_endian = number.to_le_bytes();
    match number {
        0 => bytes.push(0),
        1..123 => bytes.push(little_endian[0] + 5),
        _ => {
            bytes.push(4);
            bytes.extend(&little_endian[..4]);
        }
    }
}
