//! Gets a feed's files, from a server or from disk.

use std::{
    fs::File,
    io::{self, Seek},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};

use gateway_outbound::Outbound;
use reqwest::{
    Client, Response, StatusCode,
    header::{ETAG, IF_NONE_MATCH},
    redirect::{Action, Attempt, Policy},
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use url::Url;

use crate::{FeedError, Location};

const READ_TIMEOUT: Duration = Duration::from_mins(1);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_hours(1);
const MAX_REDIRECTS: usize = 10;

/// Called with a step's name, the amount done, and the total if it is known.
pub type Progress<'a> = &'a (dyn Fn(&str, u64, Option<u64>) + Sync);

#[derive(Debug, Clone)]
pub struct Fetcher {
    client: Client,
    scratch: PathBuf,
}

/// A whole file, open at its start.
pub(crate) struct Download {
    pub file: File,
    /// Tells later whether the file is still the same.
    pub validator: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("it could not be saved in {}", folder.display())]
struct SaveError {
    folder: PathBuf,
    source: io::Error,
}

impl Fetcher {
    /// Downloads go to nameless files in `scratch`, so not even a crash leaves one behind.
    pub fn new(outbound: &Outbound, scratch: PathBuf) -> reqwest::Result<Self> {
        let client = outbound
            .http()
            .redirect(Policy::custom(follow))
            .referer(false)
            .gzip(true)
            .read_timeout(READ_TIMEOUT)
            .timeout(DOWNLOAD_TIMEOUT)
            .build()?;
        Ok(Self { client, scratch })
    }

    /// None if the file is still the one that `validator` came with.
    pub(crate) async fn download(
        &self,
        location: &Location,
        validator: Option<&str>,
        max_bytes: u64,
        progress: Progress<'_>,
    ) -> Result<Option<Download>, FeedError> {
        let download = match location {
            Location::File(path) => open(path, validator, max_bytes).await,
            Location::Http(url) => match self.get(url, validator).await {
                Ok(response) if response.status() == StatusCode::NOT_MODIFIED => Ok(None),
                Ok(response) => {
                    let step = format!("downloading {location}");
                    let report = |done, total| progress(&step, done, total);
                    self.save(response, max_bytes, report).await.map(Some)
                }
                Err(error) => Err(error),
            },
        };
        download.map_err(|error| FeedError::unreadable(location, error))
    }

    /// The first `max_bytes` of a file. The rest is not fetched.
    pub(crate) async fn start_of(
        &self,
        location: &Location,
        max_bytes: usize,
    ) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut response = match location {
            Location::Http(url) => self.get(url, None).await?,
            Location::File(path) => {
                let file = tokio::fs::File::open(path).await?;
                file.take(max_bytes as u64).read_to_end(&mut bytes).await?;
                return Ok(bytes);
            }
        };
        while bytes.len() < max_bytes
            && let Some(chunk) = response.chunk().await.map_err(explain)?
        {
            bytes.extend_from_slice(&chunk);
        }
        bytes.truncate(max_bytes);
        Ok(bytes)
    }

    async fn get(&self, url: &Url, etag: Option<&str>) -> io::Result<Response> {
        let mut request = self.client.get(url.clone());
        if let Some(etag) = etag {
            request = request.header(IF_NONE_MATCH, etag);
        }
        let response = request.send().await.map_err(explain)?;
        match response.status() {
            StatusCode::OK => Ok(response),
            StatusCode::NOT_MODIFIED if etag.is_some() => Ok(response),
            status => Err(io::Error::other(format!("the server answered {status}"))),
        }
    }

    async fn save(
        &self,
        mut response: Response,
        max_bytes: u64,
        report: impl Fn(u64, Option<u64>),
    ) -> io::Result<Download> {
        let etag = response.headers().get(ETAG);
        let validator = etag.and_then(|etag| etag.to_str().ok()).map(str::to_owned);
        let total = response.content_length();
        check_size(total.unwrap_or_default(), max_bytes)?;

        let no_room = |source| {
            let folder = self.scratch.clone();
            io::Error::other(SaveError { folder, source })
        };
        let file = tempfile::tempfile_in(&self.scratch).map_err(no_room)?;
        let mut file = tokio::fs::File::from_std(file);
        let mut received = 0;
        report(received, total);
        while let Some(chunk) = response.chunk().await.map_err(explain)? {
            received += chunk.len() as u64;
            check_size(received, max_bytes)?;
            file.write_all(&chunk).await.map_err(no_room)?;
            report(received, total);
        }
        file.flush().await.map_err(no_room)?;
        let mut file = file.into_std().await;
        file.rewind()?;
        Ok(Download { file, validator })
    }
}

async fn open(path: &Path, known: Option<&str>, max_bytes: u64) -> io::Result<Option<Download>> {
    // Before opening it: a named pipe would never answer.
    if !tokio::fs::metadata(path).await?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let file = tokio::fs::File::open(path).await?;
    let metadata = file.metadata().await?;
    check_size(metadata.len(), max_bytes)?;
    // Unlike the time of modification, the time of change is not carried over by a copy.
    let (seconds, nanoseconds) = (metadata.ctime(), metadata.ctime_nsec());
    let validator = format!("{}-{seconds}.{nanoseconds}", metadata.len());
    if known == Some(&validator) {
        return Ok(None);
    }
    Ok(Some(Download {
        file: file.into_std().await,
        validator: Some(validator),
    }))
}

fn follow(attempt: Attempt<'_>) -> Action {
    let was_secure = attempt.previous().iter().any(|url| url.scheme() == "https");
    if was_secure && attempt.url().scheme() != "https" {
        attempt.error("it leads from HTTPS to plain HTTP")
    } else if attempt.previous().len() > MAX_REDIRECTS {
        attempt.error("there are too many")
    } else {
        attempt.follow()
    }
}

fn check_size(bytes: u64, max_bytes: u64) -> io::Result<()> {
    if bytes > max_bytes {
        let limit = max_bytes >> 20;
        return Err(io::Error::other(format!("it is larger than {limit} MiB")));
    }
    Ok(())
}

/// Leaves the address out, as it may hold credentials.
fn explain(error: reqwest::Error) -> io::Error {
    io::Error::other(error.without_url())
}
