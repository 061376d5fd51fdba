//! Reading a JSON document one value at a time, so that only the current value is in memory.
//!
//! This module walks the objects that the caller enters. `serde_json` reads every key and value,
//! from a window that grows until the value fits.

use std::io::{self, Read};

use serde::Deserialize;
use serde_json::value::RawValue;

const WINDOW: usize = 64 << 10;
const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, thiserror::Error)]
pub(crate) enum StreamError {
    #[error("expected {0} at byte {1}")]
    Expected(&'static str, u64),
    #[error("{0} of the value at byte {1}")]
    Value(#[source] serde_json::Error, u64),
    #[error("it has {0} twice")]
    Repeated(&'static str),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub(crate) struct JsonStream {
    source: Box<dyn Read + Send>,
    window: Vec<u8>,
    /// How much of the window has been read.
    position: usize,
    /// The bytes before the window.
    passed: u64,
    /// No field of the innermost object has been read yet.
    is_at_first_field: bool,
}

impl JsonStream {
    pub fn new(source: Box<dyn Read + Send>) -> Result<Self, StreamError> {
        let mut stream = Self {
            source,
            window: Vec::new(),
            position: 0,
            passed: 0,
            is_at_first_field: false,
        };
        stream.refill()?;
        if stream.window.starts_with(BOM) {
            stream.position = BOM.len();
        }
        Ok(stream)
    }

    pub fn is_at_object(&mut self) -> Result<bool, StreamError> {
        Ok(self.peek()? == Some(b'{'))
    }

    pub fn enter_object(&mut self) -> Result<(), StreamError> {
        self.is_at_first_field = true;
        self.expect(b'{', "an object")
    }

    /// `None` at the object's end. The caller has to read or enter each key's value.
    pub fn next_key(&mut self) -> Result<Option<String>, StreamError> {
        let is_first = std::mem::take(&mut self.is_at_first_field);
        if self.peek()? == Some(b'}') {
            self.position += 1;
            return Ok(None);
        }
        if !is_first {
            self.expect(b',', "`,` or `}`")?;
        }
        let key = self.value(|raw| serde_json::from_str(raw.get()))?;
        let key = key.map_err(|_| StreamError::Expected("a key to end", self.offset()))?;
        self.expect(b':', "`:`")?;
        Ok(Some(key))
    }

    /// Gives the next value, which is valid JSON, to `read`.
    pub fn value<T>(&mut self, read: impl FnOnce(&RawValue) -> T) -> Result<T, StreamError> {
        self.peek()?;
        let mut is_complete = false;
        loop {
            let rest = &self.window[self.position..];
            match <&RawValue>::deserialize(&mut serde_json::Deserializer::from_slice(rest)) {
                // A number that ends with the window may go on.
                Ok(raw) if is_complete || raw.get().len() < rest.len() => {
                    self.position += raw.get().len();
                    return Ok(read(raw));
                }
                Err(error) if is_complete || !(error.is_eof() || ends_inside_number(rest)) => {
                    return Err(StreamError::Value(error, self.offset()));
                }
                _ => {}
            }
            is_complete = !self.refill()?;
        }
    }

    pub fn finish(mut self) -> Result<(), StreamError> {
        match self.peek()? {
            None => Ok(()),
            Some(_) => Err(StreamError::Expected("the end", self.offset())),
        }
    }

    fn offset(&self) -> u64 {
        self.passed + self.position as u64
    }

    fn expect(&mut self, byte: u8, description: &'static str) -> Result<(), StreamError> {
        if self.peek()? != Some(byte) {
            return Err(StreamError::Expected(description, self.offset()));
        }
        self.position += 1;
        Ok(())
    }

    /// Passes over white space.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.window.get(self.position).copied() {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.position += 1,
                None if self.refill()? => {}
                next => return Ok(next),
            }
        }
    }

    /// At least doubles what is unread, so that a long value is parsed only a few times. Says
    /// whether there was more.
    fn refill(&mut self) -> io::Result<bool> {
        self.passed = self.offset();
        self.window.drain(..std::mem::take(&mut self.position));
        let wanted = self.window.len().max(WINDOW);
        self.window.reserve_exact(wanted);
        let mut more = (&mut self.source).take(wanted as u64);
        Ok(more.read_to_end(&mut self.window)? > 0)
    }
}

/// `serde_json` calls such a number invalid, and not cut short.
fn ends_inside_number(text: &[u8]) -> bool {
    text.last().is_some_and(|last| b"-+.eE".contains(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields(text: &str) -> Result<Vec<(String, String)>, StreamError> {
        let mut stream = JsonStream::new(Box::new(io::Cursor::new(text.to_owned())))?;
        let mut fields = Vec::new();
        stream.enter_object()?;
        while let Some(key) = stream.next_key()? {
            fields.push((key, stream.value(|raw| raw.get().to_owned())?));
        }
        stream.finish().map(|()| fields)
    }

    #[test]
    fn a_value_reads_alike_wherever_the_window_ends() {
        let long = format!("\"{}\"", "x".repeat(3 * WINDOW));
        let values = ["-12.5e+10", r#"[{"é":"\u00e9\"}"},-1.5E-3]"#, "true", "{}"];
        let body: Vec<_> = values.map(|it| format!("\"k\\u00e9\" : {it}")).into();
        let body = body.join(",\r\n");
        for before_the_end in 0..body.len() + 2 {
            let padding = " ".repeat(WINDOW - BOM.len() - 1 - before_the_end);
            let read = fields(&format!("\u{feff}{{{padding}{body}}}\n")).unwrap();
            assert_eq!(read, values.map(|it| ("ké".to_owned(), it.to_owned())));
        }
        assert!(fields(&format!("{{\"a\":{long}}}")).unwrap()[0].1 == long);
    }

    #[test]
    fn refuses_what_is_no_json_object_and_says_where() {
        for (text, error) in [
            ("", "expected an object at byte 0"),
            ("[]", "expected an object at byte 0"),
            (r#"{"a":1"#, "expected `,` or `}` at byte 6"),
            (r#"{"a" 1}"#, "expected `:` at byte 5"),
            ("{1:2}", "expected a key to end at byte 2"),
            ("{}{}", "expected the end at byte 2"),
            (r#"{"a":1,}"#, "of the value at byte 7"),
            (r#"{,"a":1}"#, "of the value at byte 1"),
            (r#"{"a":[1."#, "of the value at byte 5"),
        ] {
            let found = fields(text).unwrap_err().to_string();
            assert!(found.ends_with(error), "{text}: {found}");
        }
    }
}
