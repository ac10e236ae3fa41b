//! Turnback's server and command line. `docs/architecture.md` has the map.
//!
//! A module uses only those declared above it.

pub mod error;

pub mod version;

mod testing;

mod printable;

mod json;

pub mod home;

pub mod config;

pub mod process;

pub mod store;

mod words;

pub mod workspace;

pub mod timeline;

pub mod rollback;

pub mod context;

pub mod history;

pub mod agents;

pub mod notes;

pub mod actions;

pub mod daemon;

pub mod client;

pub mod cli;
