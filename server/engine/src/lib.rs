//! What cannot be made again: the store, recording and going back. `docs/architecture.md` has the map.
//!
//! A module uses only those declared above it.

pub mod error;

pub mod testing;

pub mod progress;

pub mod time;

pub mod version;

pub mod json;

pub mod words;

pub mod printable;

pub mod home;

pub mod config;

pub mod process;

pub mod store;

pub mod shell;

pub mod workspace;

pub mod timeline;

pub mod plan;

pub mod review;

pub mod agent;

pub mod project;

pub mod protect;

pub mod record;

pub mod lanes;

pub mod conversation;

pub mod rollback;

pub mod ledger;

pub mod retention;

mod duties;
