//! The web console, built and embedded.
