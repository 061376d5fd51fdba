//! What each ecosystem's clients and registries say to each other.
