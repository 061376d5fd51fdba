//! Reads threat feeds into the store.
