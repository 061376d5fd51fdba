//! Runs the built programs against real databases, clients and clusters.
