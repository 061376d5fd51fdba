//! Archives whose bytes depend on their entries alone, so that published checksums stay put.

use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

pub fn zip(entries: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
    for (path, content) in entries {
        archive
            .start_file(path.as_ref(), options)
            .expect("add a zip entry");
        archive
            .write_all(content.as_ref())
            .expect("write a zip entry");
    }
    archive.finish().expect("finish the zip").into_inner()
}

pub fn tar(entries: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in entries {
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(content.as_ref().len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(1_600_000_000);
        archive
            .append_data(&mut header, path.as_ref(), content.as_ref())
            .expect("add a tar entry");
    }
    archive.into_inner().expect("finish the tar")
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content).expect("compress");
    encoder.finish().expect("finish the gzip stream")
}

pub fn tar_gz(entries: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    gzip(&tar(entries))
}
