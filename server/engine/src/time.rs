//! What the system's clock says. It may be set back or forward, so the order of things is a
//! [`crate::store::Moment`] instead.

use jiff::{SignedDuration, Timestamp};

use crate::testing::clock_offset;

pub fn now() -> Timestamp {
    Timestamp::now() + SignedDuration::from_secs_f64(clock_offset())
}

/// A time that the system has given to a file or a commit, in nanoseconds since 1970.
pub fn from_system(nanoseconds: i64) -> Timestamp {
    let since_1970 = SignedDuration::from_nanos(nanoseconds);
    Timestamp::UNIX_EPOCH + since_1970 + SignedDuration::from_secs_f64(clock_offset())
}
