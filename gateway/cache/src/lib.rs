//! The artifact cache: package files on one replica's disk.
