//! A black-box harness: it starts the built programs against real PostgreSQL, Redis and package
//! clients. Only the upstream registry is a stand-in.
//!
//! Helpers panic with an explanation instead of returning errors, since only tests call them.

mod archive;
pub mod clients;
pub mod fixtures;
mod gateway;
pub mod generated_feeds;
mod http;
pub mod identity;
pub mod ingress;
pub mod kubernetes;
mod large_document;
mod locate;
mod port;
mod postgres;
mod process;
mod redis;
pub mod releases;
mod smtp;
mod tarball;
pub mod tls;
mod upstream;
mod wait;

pub use archive::{gzip, tar, tar_gz, zip};
pub use fixtures::Fixture;
pub use gateway::{ADMIN_EMAIL, ADMIN_PASSWORD, Gateway, GatewayBuilder, Person, SECRET_KEY};
pub use http::{Answer, Call, Caller};
pub use large_document::large_npm_document;
pub use locate::{built_program, find_tool, public_data, skip, workspace};
pub use port::Port;
pub use postgres::{Database, Failover, Postgres};
pub use process::{Daemon, Scratch};
pub use redis::{Redis, RedisGroup};
pub use smtp::{Mail, Smtp};
pub use tarball::Tarball;
pub use upstream::{Product, Release, Reply, Request, Upstream};
pub use wait::{eventually, wait_for};
