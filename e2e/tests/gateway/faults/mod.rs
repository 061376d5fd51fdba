//! Two replicas under load, while what they depend on fails. `docs/operations.md` is the promise.

mod clients;
mod database;
mod fleet;
mod limits;
mod pooler;
mod redis;
mod registry;
mod relay;
mod socket;
mod traffic;
