//! Random bytes and text, for secrets.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use gateway_model::Secret;

pub fn generate_password() -> Secret {
    Secret::new(random_text::<15>())
}

/// `BYTES` random bytes, as text that is safe in a URL or a shell.
pub fn random_text<const BYTES: usize>() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<BYTES>())
}

pub(super) fn random_bytes<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    aws_lc_rs::rand::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}
