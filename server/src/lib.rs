//! Turnback's server and command line. `docs/architecture.md` has the map.
//!
//! A module uses only those declared above it.

pub mod error;

mod testing;

pub mod version;

mod printable;

mod json;

mod paging;

pub mod home;

pub mod config;

pub mod process;

pub mod store;

mod words;

pub mod shell;

pub mod workspace;

mod timeline;

mod rollback;

mod context;

mod history;

pub mod agents;

mod notes;

pub mod actions;

mod daemon;

pub mod client;

pub mod cli;
