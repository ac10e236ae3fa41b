//! The order of everything in a project.

use std::time::Duration;

use jiff::Timestamp;

use super::{Store, row_id};
use crate::error::Result;
use crate::testing::clock_offset;

row_id! {
    /// Microseconds since 1970. A moment names the snapshot that was the newest then.
    Moment
}

impl Moment {
    pub const END: Self = Self(i64::MAX);

    pub fn now() -> Self {
        Self::from_system(Timestamp::now().as_microsecond())
    }

    /// A time of the system's clock, such as a file's.
    pub fn from_system(microseconds: i64) -> Self {
        Self(microseconds + (clock_offset() * 1e6) as i64)
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_micros().try_into().unwrap_or(i64::MAX)))
    }

    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(duration.as_micros().try_into().unwrap_or(i64::MAX)))
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.0).unwrap_or_default()
    }
}

/// Gives moments that only rise, even if the system's clock is set back.
pub struct Clock {
    last: Moment,
}

impl Clock {
    pub fn resume(store: &Store) -> Result<Self> {
        let last = store.value(
            "SELECT max(
                 coalesce((SELECT max(updated) FROM sessions), 0),
                 coalesce((SELECT max(since) FROM lanes), 0),
                 coalesce((SELECT max((SELECT max(at) FROM changes WHERE lane = lanes.id)) FROM lanes), 0))",
            [],
        )?;
        Ok(Self { last })
    }

    pub fn tick(&mut self) -> Moment {
        self.last = Moment::now().max(Moment(self.last.0 + 1));
        self.last
    }
}
