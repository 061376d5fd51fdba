//! Reading a file, for a fact inside it.

use std::{future::ready, io};

use async_trait::async_trait;
use bytes::Bytes;
use gateway_cache::{Content, Spill};
use gateway_model::{PackageName, Version};
use gateway_protocols::{Archives, Document, FileSource, UpstreamError};
use gateway_upstream::{Hashers, Piece, Session, Stage};

use super::{
    acquirer::{Acquirer, Intent},
    target::Target,
    transfer::TransferError,
};

/// A larger file waits on disk until all of it has come, so that a slow registry holds no memory.
const ARRIVES_IN_MEMORY: usize = 256 << 10;

/// The files of one release, from the cache or from the transfer that a download would share.
pub(crate) struct ReleaseFiles<'a> {
    pub files: &'a Acquirer,
    pub session: &'a Session,
    pub name: &'a PackageName,
    pub version: &'a Version,
}

#[async_trait]
impl Archives for ReleaseFiles<'_> {
    async fn read(&self, file: &FileSource) -> Result<Option<Bytes>, UpstreamError> {
        self.session.reader().expire_with_metadata();
        let whole = self.read_whole(file).await;
        whole.map_err(|error| about(file, error))
    }

    async fn as_served(
        &self,
        file_name: &str,
        fetched: Document,
    ) -> Result<Document, UpstreamError> {
        let (remote, pins) = (self.session.remote(), &self.files.storage.pins);
        let target = Target::new(remote, self.name, self.version, file_name);
        let Some((file, named)) = target.pinned_as() else {
            return Ok(fetched);
        };
        let Some(pin) = pins.find(&file).await else {
            return Ok(fetched);
        };
        let mut hashers = Hashers::new(target.wanted_digests(Some(&pin)));
        hashers.update(&fetched.body);
        if !pin
            .content
            .differs_from(&named.with_digests(&hashers.digests()))
        {
            return Ok(fetched);
        }
        // The document may be an old copy, so the cache or a transfer has the last word.
        let source = FileSource {
            file_name: file_name.to_owned(),
            url: fetched.url.clone(),
            digest: None,
            size: None,
        };
        let body = self.read(&source).await?;
        let body = body.ok_or_else(|| fetched.unreadable("it has changed, and is gone"))?;
        Ok(Document { body, ..fetched })
    }

    async fn scan(
        &self,
        file: &FileSource,
        visit: &mut (dyn for<'b> FnMut(&'b [u8]) + Send),
    ) -> Result<bool, UpstreamError> {
        self.session.reader().expire_with_metadata();
        let exists = self.scan_whole(file, visit).await;
        exists.map_err(|error| about(file, error))
    }
}

fn about(file: &FileSource, error: TransferError) -> UpstreamError {
    match error {
        TransferError::Upstream(error) => error,
        error => UpstreamError::unreadable(&file.url, error),
    }
}

impl ReleaseFiles<'_> {
    async fn read_whole(&self, file: &FileSource) -> Result<Option<Bytes>, TransferError> {
        let remote = self.session.remote();
        let target = Target::new(remote, self.name, self.version, &file.file_name);
        let hold = self.files.hold(&target);
        self.files.copies.drop_if_outdated(&target).await;
        if let Some(hit) = self.files.storage.lookup(target.id()) {
            self.check_length(file, hit.length())?;
            (remote.work_memory().hold(hit.length(), Stage::Starting)).await;
            if let Ok(bytes) = hit.read_all().await {
                return Ok(Some(bytes));
            }
        }
        let intent = Intent::ReadFact(self.session.reader().purpose());
        let located = ready(Ok(Some(file.clone())));
        let mut transfer = self
            .files
            .acquire(&hold, target, intent, located)
            .subscription;
        let Some(head) = transfer.head().await? else {
            return Ok(None);
        };
        let announced = head.length.unwrap_or(0);
        self.check_length(file, announced)?;
        let mut permit = remote.archive_permit(announced).await;
        let mut whole = Spill::new(&self.files.temporary_dir, ARRIVES_IN_MEMORY);
        let broken = |error: io::Error| TransferError::Disk(error.into());
        loop {
            let piece = transfer.next().await?;
            let (Piece::More(bytes) | Piece::Last(bytes, _)) = &piece;
            let length = (whole.len() + bytes.len()) as u64;
            self.check_length(file, length)?;
            if permit.is_none() {
                permit = remote.archive_permit(length).await;
            }
            whole = whole.append(bytes.clone()).await.map_err(broken)?;
            if let Piece::Last(..) = piece {
                remote.work_memory().hold(length, Stage::Starting).await;
                return whole.into_bytes().await.map(Some).map_err(broken);
            }
        }
    }

    async fn scan_whole(
        &self,
        file: &FileSource,
        visit: &mut (dyn for<'b> FnMut(&'b [u8]) + Send),
    ) -> Result<bool, TransferError> {
        let remote = self.session.remote();
        let target = Target::new(remote, self.name, self.version, &file.file_name);
        let hold = self.files.hold(&target);
        self.files.copies.drop_if_outdated(&target).await;
        if let Some(hit) = self.files.storage.lookup(target.id())
            && let Ok(content) = hit.read(0..u64::MAX).await
        {
            let broken = |error: io::Error| TransferError::Disk(error.into());
            match content {
                Content::Whole(bytes) => visit(&bytes),
                Content::Chunks(mut chunks) => {
                    while let Some(chunk) = chunks.next_chunk().await.map_err(broken)? {
                        visit(&chunk);
                    }
                }
            }
            return Ok(true);
        }
        let intent = Intent::ReadFact(self.session.reader().purpose());
        let located = ready(Ok(Some(file.clone())));
        let mut transfer = (self.files.acquire(&hold, target, intent, located)).subscription;
        if transfer.head().await?.is_none() {
            return Ok(false);
        }
        loop {
            let piece = transfer.next().await?;
            let (Piece::More(bytes) | Piece::Last(bytes, _)) = &piece;
            visit(bytes);
            if let Piece::Last(..) = piece {
                return Ok(true);
            }
        }
    }

    fn check_length(&self, file: &FileSource, length: u64) -> Result<(), UpstreamError> {
        let limit = self.files.archive_bytes;
        if length <= limit {
            return Ok(());
        }
        let cause = format!("it is over {} MB, which is METADATA_MAX_MB", limit >> 20);
        Err(UpstreamError::unreadable(&file.url, cause))
    }
}
