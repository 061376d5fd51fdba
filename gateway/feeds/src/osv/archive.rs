//! Makes an ecosystem's stored records equal to those in its archive.
//!
//! A thread unpacks and parses while this task writes, a few batches apart, so memory holds little
//! but the stored records' ids. Records that are already stored are not written again.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    mem,
};

use flate2::bufread::DeflateDecoder;
use gateway_model::Ecosystem;
use gateway_store::{FeedSummary, OsvRecord};
use rawzip::{
    CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipFileHeaderRecord,
};
use tokio::{sync::mpsc, task::spawn_blocking};

use super::{MAX_RECORD_BYTES, READER_REVISION, record};
use crate::{ContentError, FeedError, Location, SyncMethod, SyncReport, attempt::Attempt};

const MAX_ARCHIVE_BYTES: u64 = 2 << 30;
const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const MAX_FILES: u64 = 2_000_000;
const BATCH_FILES: u64 = 1000;
const BATCH_BYTES: u64 = 8 << 20;
const LOGGED_SKIPS: i64 = 10;

#[derive(Default)]
struct Batch {
    records: Vec<OsvRecord>,
    /// The id that each bad record's file is named for, and what is wrong with it.
    skipped: Vec<(String, String)>,
    files_read: u64,
    files: u64,
}

pub(super) async fn sync(
    attempt: &Attempt<'_>,
    ecosystem: Ecosystem,
    location: &Location,
    validator: Option<&str>,
) -> Result<SyncReport, FeedError> {
    let Some(download) = attempt
        .download(location, validator, MAX_ARCHIVE_BYTES)
        .await?
    else {
        return attempt.confirm_unchanged().await;
    };
    let (sender, mut batches) = mpsc::channel(2);
    let reader = spawn_blocking(move || read(download.file, ecosystem, &sender));

    let step = format!("reading {location}");
    let mut update = attempt.store.update_feed(attempt.feed).await?;
    let mut unseen = update.osv_stamps(ecosystem).await?;
    let (mut usable, mut skipped) = (0, 0);
    while let Some(mut batch) = batches.recv().await {
        for (id, reason) in batch.skipped {
            // What was stored of it stays.
            unseen.remove(&*id);
            skipped += 1;
            if skipped <= LOGGED_SKIPS {
                tracing::warn!(
                    feed = attempt.feed.key(),
                    ?id,
                    ?reason,
                    "skipped a bad record"
                );
            }
        }
        batch.records.retain(|record| {
            usable += 1;
            unseen.remove(&*record.id) != Some(record.stamp())
        });
        update.put_osv(ecosystem, &batch.records).await?;
        (attempt.progress)(&step, batch.files_read, Some(batch.files));
    }
    reader
        .await
        .map_err(|panic| FeedError::unusable(location, panic))?
        .map_err(|reason| FeedError::unusable(location, reason))?;
    attempt.check_complete(location, usable)?;

    let deleted: Vec<&str> = unseen.keys().map(AsRef::as_ref).collect();
    update.remove_osv(ecosystem, &deleted).await?;
    let (records, published_at) = update.osv_extent(ecosystem).await?;
    let summary = FeedSummary {
        source: attempt.source.to_string(),
        validator: Some(READER_REVISION.to_owned() + &download.validator.unwrap_or_default()),
        read_whole: true,
        published_at,
        records,
        skipped,
    };
    update.commit(&summary).await?;
    Ok(SyncReport::new(SyncMethod::Whole, &summary))
}

/// Stops early if the sync is dropped.
fn read(
    file: File,
    ecosystem: Ecosystem,
    batches: &mpsc::Sender<Batch>,
) -> Result<(), ContentError> {
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(file, &mut buffer).map_err(ContentError::Zip)?;
    let files = archive.entries_hint();
    if files > MAX_FILES {
        return Err(format!("it holds over {MAX_FILES} files").into());
    }

    let (mut batch, mut json) = (Batch::default(), Vec::new());
    let (mut unpacked, mut unpacked_when_sent) = (0, 0);
    let mut entries = archive.entries(&mut buffer);
    for files_read in 1..=files {
        let entry = entries.next_entry().map_err(ContentError::Zip)?;
        let entry = entry.ok_or_else(|| io::Error::from(io::ErrorKind::UnexpectedEof))?;
        if let Some(id) = record_id(&String::from_utf8_lossy(entry.file_path().as_bytes())) {
            // A file that fails its checksum is a broken download, not a bad record.
            unpacked += unpack(&archive, &entry, &mut json)? as u64;
            match record::parse(ecosystem, &json) {
                Ok(record) => batch.records.push(record),
                Err(reason) => batch.skipped.push((id, reason)),
            }
        }
        if unpacked > MAX_UNPACKED_BYTES {
            return Err(format!("it unpacks to over {} GiB", MAX_UNPACKED_BYTES >> 30).into());
        }
        if files_read % BATCH_FILES == 0
            || files_read == files
            || unpacked - unpacked_when_sent > BATCH_BYTES
        {
            (batch.files_read, batch.files) = (files_read, files);
            unpacked_when_sent = unpacked;
            if batches.blocking_send(mem::take(&mut batch)).is_err() {
                return Ok(());
            }
        }
    }
    match entries.next_entry().map_err(ContentError::Zip)? {
        None => Ok(()),
        Some(_) => Err(format!("it holds more than the {files} files that it announces").into()),
    }
}

/// Replaces `content`, and returns its length. It stops just past the largest record.
fn unpack(
    archive: &ZipArchive<FileReader>,
    header: &ZipFileHeaderRecord<'_>,
    content: &mut Vec<u8>,
) -> io::Result<usize> {
    let entry = (archive.get_entry(header.wayfinder())).map_err(io::Error::other)?;
    let stored = BufReader::new(entry.reader());
    let plain: Box<dyn Read> = match header.compression_method() {
        CompressionMethod::STORE => Box::new(stored),
        CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored)),
        other => {
            return Err(io::Error::other(format!(
                "a file is compressed as {other:?}"
            )));
        }
    };
    content.clear();
    let verified = entry.verifying_reader(plain);
    verified
        .take(MAX_RECORD_BYTES as u64 + 1)
        .read_to_end(content)
}

/// None for folders, read-me files and the hidden files that macOS adds to an archive.
fn record_id(path: &str) -> Option<String> {
    let name = path.rsplit(['/', '\\']).next()?;
    let (id, extension) = name.rsplit_once('.')?;
    (extension.eq_ignore_ascii_case("json") && !name.starts_with('.')).then(|| id.to_owned())
}
