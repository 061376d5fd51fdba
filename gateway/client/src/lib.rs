//! The commands that call a running gateway.
