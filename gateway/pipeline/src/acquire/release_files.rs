//! Reading a whole file into memory, for a fact inside it.

use std::future::ready;

use async_trait::async_trait;
use bytes::{Bytes, BytesMut};
use gateway_model::{PackageName, Version};
use gateway_protocols::{Archives, FileSource, UpstreamError};
use gateway_upstream::{Piece, Session};

use super::{
    acquirer::{Acquirer, Intent},
    target::Target,
    transfer::TransferError,
};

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
        self.read_whole(file).await.map_err(|error| match error {
            TransferError::Upstream(error) => error,
            error => UpstreamError::unreadable(&file.url, error),
        })
    }
}

impl ReleaseFiles<'_> {
    async fn read_whole(&self, file: &FileSource) -> Result<Option<Bytes>, TransferError> {
        let remote = self.session.remote();
        let target = Target::new(remote, self.name, self.version, &file.file_name);
        let hold = self.files.hold(&target);
        if let Some(hit) = self.files.storage.lookup(target.id()) {
            self.check_length(file, hit.length())?;
            let _permit = remote.memory_permit(hit.length()).await;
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
        let (mut whole, mut permit) = (BytesMut::new(), remote.memory_permit(announced).await);
        loop {
            let piece = transfer.next().await?;
            let (Piece::More(bytes) | Piece::Last(bytes, _)) = &piece;
            let length = (whole.len() + bytes.len()) as u64;
            self.check_length(file, length)?;
            if permit.is_none() {
                permit = remote.memory_permit(length).await;
            }
            whole.extend_from_slice(bytes);
            if let Piece::Last(..) = piece {
                return Ok(Some(whole.freeze()));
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
