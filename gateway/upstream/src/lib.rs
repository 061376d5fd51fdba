//! Calls to upstream registries, and the cache of their metadata.
