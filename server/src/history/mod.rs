//! Questions about all that has been recorded.

pub mod blame;
pub mod patch;
