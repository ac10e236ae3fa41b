//! Turnback's server and command line. `docs/architecture.md` has the map.
//!
//! A module uses only those declared above it.

pub mod error;

pub mod home;

pub mod process;

pub mod timeline;

pub mod rollback;

pub mod agents;

pub mod client;

pub mod cli;
