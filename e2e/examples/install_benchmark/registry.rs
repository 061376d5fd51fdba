//! The stand-in registries and their packages.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use chrono::Utc;
use gateway_e2e::{Reply, Request, Upstream, fixtures::Pypi};
use sha2::{Digest, Sha256, Sha512};

const LATENCY: Duration = Duration::from_millis(100);
pub const MAX_PACKAGES: usize = 240;
/// Each package lists 1.0.0 to 1.39.0, and is locked to the last.
const VERSIONS: usize = 40;
const LONG_AGO: &str = "2020-01-01T00:00:00.000Z";
/// Every file is a different slice of one buffer of random bytes.
const RANDOM_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ecosystem {
    Npm,
    Pypi,
}

impl Ecosystem {
    pub const ALL: [Self; 2] = [Self::Npm, Self::Pypi];

    pub fn key(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pypi => "pypi",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pypi => "PyPI",
        }
    }

    /// How many files of a lockfile have which size, in kB: 21 MB for npm and 70 MB for PyPI.
    fn file_sizes(self) -> [(usize, usize); 5] {
        match self {
            Self::Npm => [(120, 6), (72, 24), (36, 120), (10, 600), (2, 4000)],
            Self::Pypi => [(96, 20), (84, 90), (44, 350), (14, 1500), (2, 12_000)],
        }
    }
}

pub struct Lockfile {
    pub ecosystem: Ecosystem,
    pub files: Vec<File>,
}

pub struct File {
    pub path_at_registry: String,
    /// Relative to one of the gateway's repositories.
    pub path_in_repository: String,
    pub content: Bytes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RequestCounts {
    /// To the public and the internal registry.
    pub all: usize,
    pub file_fetches: usize,
}

pub struct Registry {
    pub public: Upstream,
    /// It has no packages.
    pub internal: Upstream,
    /// In each lockfile.
    packages: usize,
    random: Bytes,
    published: AtomicUsize,
}

impl Registry {
    pub fn start(packages: usize) -> Self {
        let (public, internal) = (Upstream::start(), Upstream::start());
        public.sabotage(|request, reply| revalidate(request, reply).delay(LATENCY));
        internal.fail_with(Reply::status(404).delay(LATENCY));
        let mut random = vec![0; RANDOM_BYTES];
        fastrand::Rng::with_seed(1).fill(&mut random);
        Self {
            public,
            internal,
            packages,
            random: random.into(),
            published: AtomicUsize::new(0),
        }
    }

    /// Publishes packages under new names. Every lockfile has the same sizes in the same order.
    pub fn publish(&self, ecosystem: Ecosystem) -> Lockfile {
        let sizes = ecosystem.file_sizes().into_iter();
        let mut sizes: Vec<_> = sizes
            .flat_map(|(count, kb)| vec![kb * 1000; count])
            .collect();
        assert_eq!(sizes.len(), MAX_PACKAGES);
        fastrand::Rng::with_seed(1).shuffle(&mut sizes);
        let publish = |size| self.publish_package(ecosystem, size, LONG_AGO);
        let files = sizes.into_iter().take(self.packages).map(publish).collect();
        Lockfile { ecosystem, files }
    }

    /// A release that a cooldown blocks.
    pub fn publish_new_release(&self, ecosystem: Ecosystem) -> File {
        self.publish_package(ecosystem, 1000, &Utc::now().to_rfc3339())
    }

    pub fn request_counts(&self) -> RequestCounts {
        let requests = self.public.requests();
        let is_fetch = |request: &&Request| {
            let extension = request.path.rsplit('.').next();
            request.method == "GET" && matches!(extension, Some("tgz" | "whl"))
        };
        RequestCounts {
            all: requests.len() + self.internal.requests().len(),
            file_fetches: requests.iter().filter(is_fetch).count(),
        }
    }

    pub fn forget_requests(&self) {
        self.public.forget_requests();
        self.internal.forget_requests();
    }

    fn publish_package(&self, ecosystem: Ecosystem, size: usize, time: &str) -> File {
        let number = self.published.fetch_add(1, Relaxed);
        let package = Package {
            registry: &self.public,
            name: format!("package{number}"),
            content: self.random.slice(number..number + size),
            time,
        };
        let file = match ecosystem {
            Ecosystem::Npm => package.publish_to_npm(),
            Ecosystem::Pypi => package.publish_to_pypi(),
        };
        let content = Reply::ok(file.content.clone());
        self.public.put(&file.path_at_registry, content);
        file
    }
}

/// Documents never change, so every entity tag is current.
fn revalidate(request: &Request, reply: Reply) -> Reply {
    match request.header("if-none-match") {
        Some(etag) => Reply::status(304).header("etag", etag),
        None => reply,
    }
}

/// Its documents are written as text, since an unoptimised `serde_json` would take most of the run.
struct Package<'a> {
    registry: &'a Upstream,
    name: String,
    content: Bytes,
    time: &'a str,
}

impl Package<'_> {
    fn publish_to_npm(&self) -> File {
        let Self { name, time, .. } = self;
        let integrity = BASE64_STANDARD.encode(Sha512::digest(&self.content));
        let path = |version: &str| format!("{name}/-/{name}-{version}.tgz");
        let base = self.registry.url("/npm");
        let tools = (0..20).map(|tool| format!(r#""some-build-tool-{tool}":"^{tool}.0.0""#));
        let tools = tools.collect::<Vec<_>>().join(",");
        let manifests = each_version(|version| {
            let tarball = format!("{base}/{}", path(version));
            format!(
                r#""{version}":{{"name":"{name}","version":"{version}","license":"MIT",
                "devDependencies":{{{tools}}},
                "dist":{{"tarball":"{tarball}","integrity":"sha512-{integrity}"}}}}"#
            )
        });
        let times = each_version(|version| format!(r#""{version}":"{time}""#));
        let locked = locked_version();
        let document = format!(
            r#"{{"name":"{name}","dist-tags":{{"latest":"{locked}"}},
            "versions":{{{manifests}}},"time":{{"created":"{time}","modified":"{time}",{times}}}}}"#
        );
        self.put_document(&format!("/npm/{name}"), "application/json", document);
        File {
            path_at_registry: format!("/npm/{}", path(&locked)),
            path_in_repository: path(&locked),
            content: self.content.clone(),
        }
    }

    /// A page of the JSON simple API, with a source archive and a wheel for each version.
    fn publish_to_pypi(&self) -> File {
        let Self { name, time, .. } = self;
        let (sha256, size) = (
            hex::encode(Sha256::digest(&self.content)),
            self.content.len(),
        );
        let base = self.registry.url("/pypi/packages");
        let wheel = |version: &str| format!("{name}-{version}-py3-none-any.whl");
        let entry = |file: String| {
            format!(
                r#"{{"filename":"{file}","url":"{base}/{file}","hashes":{{"sha256":"{sha256}"}},
                "requires-python":">=3.8","size":{size},"upload-time":"{time}","yanked":false}}"#
            )
        };
        let files = each_version(|version| {
            [format!("{name}-{version}.tar.gz"), wheel(version)]
                .map(entry)
                .join(",")
        });
        let versions = each_version(|version| format!(r#""{version}""#));
        let page = format!(
            r#"{{"meta":{{"api-version":"1.1"}},"name":"{name}",
            "versions":[{versions}],"files":[{files}]}}"#
        );
        self.put_document(&format!("/pypi/simple/{name}/"), Pypi::JSON, page);
        let locked = wheel(&locked_version());
        File {
            path_at_registry: format!("/pypi/packages/{locked}"),
            path_in_repository: format!("files/{name}/{locked}"),
            content: self.content.clone(),
        }
    }

    fn put_document(&self, path: &str, content_type: &str, document: String) {
        let reply = Reply::ok(document).header("content-type", content_type);
        self.registry.put(path, reply.header("etag", r#""1""#));
    }
}

fn locked_version() -> String {
    format!("1.{}.0", VERSIONS - 1)
}

/// Joins an entry for each version with commas.
fn each_version(entry: impl Fn(&str) -> String) -> String {
    let entries = (0..VERSIONS).map(|minor| entry(&format!("1.{minor}.0")));
    entries.collect::<Vec<_>>().join(",")
}
