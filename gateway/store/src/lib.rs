//! Everything that the gateway keeps in PostgreSQL.
