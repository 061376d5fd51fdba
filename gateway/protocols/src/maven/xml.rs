//! Reads XML as leniently as Maven does: published POMs use HTML entities and Latin-1 without saying
//! so. No entity is ever expanded from a DTD.

use quick_xml::{Reader, escape::resolve_xml_entity, events::Event};

use crate::{Document, UpstreamError};

const LARGEST_DOCUMENT_MB: usize = 16;
const DEEPEST_NESTING: usize = 100;

/// An element, less its attributes and namespace.
#[derive(Debug, Default)]
pub(super) struct Element {
    pub name: String,
    text: String,
    pub children: Vec<Element>,
}

impl Element {
    /// The document's root, which has to be called `expected`.
    pub fn root(document: &Document, expected: &str) -> Result<Self, UpstreamError> {
        if document.body.len() > LARGEST_DOCUMENT_MB << 20 {
            return Err(document.unreadable(format!("it is over {LARGEST_DOCUMENT_MB} MB")));
        }
        let root = Self::parse(&decode(&document.body)).map_err(|why| document.unreadable(why))?;
        if root.name != expected {
            return Err(document.unreadable(format!("its root is not <{expected}>")));
        }
        Ok(root)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        let mut open: Vec<Self> = Vec::new();
        loop {
            let event = reader.read_event().map_err(|error| error.to_string())?;
            let depth = open.len();
            match (event, open.last_mut()) {
                (Event::Start(_), _) if depth == DEEPEST_NESTING => {
                    return Err(format!("it is nested over {DEEPEST_NESTING} deep"));
                }
                (Event::Start(tag), _) => open.push(Self {
                    name: tag.local_name().into_inner().to_owned(),
                    ..Self::default()
                }),
                (Event::End(_), _) => {
                    let closed = open.pop().unwrap_or_default();
                    match open.last_mut() {
                        Some(parent) => parent.children.push(closed),
                        None => return Ok(closed),
                    }
                }
                (Event::Text(text), Some(element)) => element.text += &text.xml10_content(),
                (Event::CData(text), Some(element)) => element.text += &text.xml10_content(),
                (Event::GeneralRef(entity), Some(element)) => match entity.resolve_char_ref() {
                    Ok(Some(character)) => element.text.push(character),
                    _ => element.text += resolve_xml_entity(&entity.xml10_content()).unwrap_or(" "),
                },
                (Event::Eof, _) => return Err("it ends too soon".to_owned()),
                _ => {}
            }
        }
    }

    pub fn text(&self) -> &str {
        self.text.trim()
    }

    /// The first descendant at a path such as `versioning/latest`.
    pub fn find(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |element, name| {
            element.children.iter().find(|child| child.name == name)
        })
    }

    /// The text at `path`, unless it is blank.
    pub fn value(&self, path: &str) -> Option<&str> {
        Some(self.find(path)?.text()).filter(|text| !text.is_empty())
    }

    /// The children of the element at `path`.
    pub fn items(&self, path: &str) -> &[Self] {
        self.find(path).map_or(&[], |list| &list.children)
    }
}

/// UTF-16 by its byte order mark, else UTF-8 where the bytes are that, else Latin-1.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => text.to_owned(),
            Err(_) => rest.iter().copied().map(char::from).collect(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodings_and_markup_read_alike() {
        let utf16 = "\u{feff}<a><b>é &amp; c</b></a>".encode_utf16();
        let utf16: Vec<_> = utf16.flat_map(u16::to_le_bytes).collect();
        for bytes in [
            "\u{feff}<?xml version='1.0'?>\r\n<a>\r\n<b>\r\né &amp; c </b></a>junk".as_bytes(),
            b"<x:a xmlns:x='y'><x:b>\xe9&nbsp;& c</x:b><b>second</b></x:a>",
            b"<a><!-- <b>no</b> --><b>&#233; <![CDATA[& c]]></b></a>",
            &utf16,
        ] {
            let root = Element::parse(&decode(bytes)).unwrap();
            assert_eq!(root.value("b"), Some("é & c"));
        }
    }

    #[test]
    fn declared_entities_are_not_expanded() {
        let root = Element::parse("<!DOCTYPE a [<!ENTITY e 'text'>]><a>&e;</a>").unwrap();
        assert_eq!(root.text(), "");
    }

    #[test]
    fn cut_and_bottomless_documents_are_refused() {
        assert!(Element::parse("<a><b>1</b>").unwrap_err().contains("ends"));
        let error = Element::parse(&"<a>".repeat(10_000)).unwrap_err();
        assert!(error.contains("nested"));
    }
}
