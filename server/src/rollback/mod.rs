//! Planning, without touching the disk.
