//! Outgoing connections.
//!
//! [`Outbound`] makes the HTTP clients and the TLS settings, and [`redis_client`] the Redis client,
//! all from one set of [`TrustRoots`]. An [`AddressGuard`] limits where a connection may go when
//! its address is not fully trusted.

mod clients;
mod guard;
mod proxy;
mod redis;
mod retry_after;
mod trust_roots;

pub use self::{
    clients::Outbound,
    guard::{AddressGuard, ForbiddenAddress, PrivateAddresses},
    redis::{RedisClientError, redis_client},
    retry_after::retry_after,
    trust_roots::{InvalidCertificates, TrustRoots},
};
