//! Downloads a lockfile's files as a package manager does, over a few kept-alive connections.
//!
//! The client shares its cores with the gateway. It uses blocking sockets and compares bytes instead
//! of hashing them, so that even an unoptimised build spends little more than its system calls.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;

const CONNECTIONS_PER_JOB: usize = 15;
const READ_TIMEOUT: Duration = Duration::from_secs(90);
const READ_BYTES: usize = 64 << 10;

pub struct Install {
    /// Host and port.
    pub authority: String,
    pub token: String,
    /// Each file's path, and the content to expect.
    pub files: Vec<(String, Bytes)>,
}

pub struct Outcome {
    /// Until the last job has ended.
    pub elapsed: Duration,
    pub cache_hits: usize,
}

impl Install {
    /// Runs the install `jobs` times at once. Panics at a wrong status or a wrong byte.
    pub fn run(&self, jobs: usize) -> Outcome {
        let next_files: Vec<_> = (0..jobs).map(|_| AtomicUsize::new(0)).collect();
        let cache_hits = AtomicUsize::new(0);
        let started = Instant::now();
        thread::scope(|scope| {
            for next_file in &next_files {
                for _ in 0..CONNECTIONS_PER_JOB {
                    scope.spawn(|| cache_hits.fetch_add(self.download(next_file), Relaxed));
                }
            }
        });
        Outcome {
            elapsed: started.elapsed(),
            cache_hits: cache_hits.into_inner(),
        }
    }

    /// Takes one job's files in turn, over one connection. Returns how many were cache hits.
    fn download(&self, next_file: &AtomicUsize) -> usize {
        let Self {
            authority, token, ..
        } = self;
        let stream = TcpStream::connect(authority).expect("connect");
        let timeout = stream.set_read_timeout(Some(READ_TIMEOUT));
        timeout.expect("set a timeout");
        let (mut reader, mut buffer) = (BufReader::new(&stream), vec![0; READ_BYTES]);
        let mut cache_hits = 0;
        while let Some((path, content)) = self.files.get(next_file.fetch_add(1, Relaxed)) {
            let request = format!(
                "GET {path} HTTP/1.1\r\nhost: {authority}\r\nauthorization: Bearer {token}\r\n\r\n"
            );
            (&stream).write_all(request.as_bytes()).expect("send");

            let head = read_head(&mut reader);
            let length = format!("content-length: {}\r\n", content.len());
            assert!(
                head[0].starts_with("HTTP/1.1 200") && head.contains(&length),
                "{path}: {head:?}"
            );
            cache_hits += usize::from(head.iter().any(|it| it == "x-gateway-cache: HIT\r\n"));
            for expected in content.chunks(READ_BYTES) {
                let received = &mut buffer[..expected.len()];
                reader.read_exact(received).expect("read a body");
                assert!(received == expected, "{path} has the wrong bytes");
            }
        }
        cache_hits
    }
}

/// The status line and the header lines. Both servers use hyper, which writes names in lower case.
fn read_head(reader: &mut impl BufRead) -> Vec<String> {
    let mut lines = Vec::new();
    loop {
        let mut line = String::new();
        reader.read_line(&mut line).expect("read a head");
        assert!(!line.is_empty(), "the server closed the connection");
        if line == "\r\n" {
            return lines;
        }
        lines.push(line);
    }
}
