//! A firewall between package managers and registries.
