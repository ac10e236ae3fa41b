//! Turnback's program: the daemon, its clients and the command line. `docs/architecture.md` has the map.
//!
//! A module uses only those declared above it.

mod paging;

mod daemon;

pub mod client;

pub mod cli;
