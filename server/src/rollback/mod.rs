//! Planning, without touching the disk.

pub mod merge;
pub mod rebuild;
