//! The UTF-8 byte order mark, which editors on Windows put before a file's text.

const BOM: &str = "\u{feff}";

pub trait WithoutBom {
    fn without_bom(&self) -> &Self;
}

impl WithoutBom for str {
    fn without_bom(&self) -> &Self {
        self.strip_prefix(BOM).unwrap_or(self)
    }
}

impl WithoutBom for [u8] {
    fn without_bom(&self) -> &Self {
        self.strip_prefix(BOM.as_bytes()).unwrap_or(self)
    }
}
