#![no_main]

use gateway_model::Ecosystem;

libfuzzer_sys::fuzz_target!(|input: &[u8]| gateway_fuzz::converse(Ecosystem::Pypi, input));
