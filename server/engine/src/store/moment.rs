//! The order of everything in a project, and the clock that gives it.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{Store, row_id};
use crate::error::Result;
use crate::time;

/// While moments are ahead of the system's clock they pass this much slower, until it has caught up.
const SLOWDOWN: i64 = 8;

/// If the system's clock was set back while no daemon ran, that is taken to be this long ago.
const SET_BACK_UNSEEN: Duration = Duration::from_secs(60);

/// How far the two clocks of one reading may be apart.
const READING_DELAY: Duration = Duration::from_secs(1);

row_id! {
    /// A place in the order of a project. It names the snapshot that was the newest then.
    ///
    /// Its number is the microseconds since 1970, or more after the system's clock has been set back.
    Moment
}

impl Moment {
    pub const END: Self = Self(i64::MAX);

    pub fn previous(self) -> Self {
        Self(self.0 - 1)
    }

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// The time to show for it. To compare it with a file's or a process's, ask the [`Clock`].
    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.0).unwrap_or_default()
    }

    /// The moment that is shown as `time`, for dates that people type and other computers send.
    pub fn shown_as(time: Timestamp) -> Self {
        Self(time.as_microsecond())
    }
}

/// Gives a project's moments, which only rise, and relates them to the times of the system's clock.
#[derive(Default)]
pub struct Clock(Mutex<Readings>);

#[derive(Default)]
struct Readings {
    last: Moment,
    /// What the system's clock said at `last`, and the same instant by a clock that nobody can set.
    read: Option<(Timestamp, Instant)>,
    /// The last moment before the system's clock was set back, and its time by the new setting.
    set_back: Option<(Moment, Timestamp)>,
}

impl Clock {
    /// Goes on after the newest moment in the store.
    pub fn resume(&self, store: &Store) -> Result<()> {
        let stored = store.value(
            "SELECT max(
                 coalesce((SELECT max(updated) FROM sessions), 0),
                 coalesce((SELECT max(since) FROM lanes), 0),
                 coalesce((SELECT max((SELECT max(at) FROM changes WHERE lane = lanes.id)) FROM lanes), 0))",
            [],
        )?;
        if stored > self.tick() {
            let mut readings = self.0.lock();
            (readings.last, readings.set_back) =
                (stored, Some((stored, time::now() - SET_BACK_UNSEEN)));
        }
        Ok(())
    }

    pub fn tick(&self) -> Moment {
        let mut readings = self.0.lock();
        readings.tick(time::now(), Instant::now())
    }

    /// Where a time of a file, a process or a transcript falls among the moments.
    pub fn moment_at(&self, time: Timestamp) -> Moment {
        self.0.lock().moment_at(time)
    }

    /// When a recent moment was, by the system's clock as it is set at present.
    pub fn time_of(&self, moment: Moment) -> Timestamp {
        self.0.lock().time_of(moment)
    }
}

impl Readings {
    fn tick(&mut self, now: Timestamp, instant: Instant) -> Moment {
        if let Some((earlier, then)) = self.read.replace((now, instant))
            && now < earlier
        {
            self.set_back = Some((self.last, now - (instant - then)));
        }
        self.last = self.moment_at(now).max(self.last.next());
        self.last
    }

    fn moment_at(&self, time: Timestamp) -> Moment {
        let plain = Moment::shown_as(time);
        let Some(((moment, since), (read, then))) = self.set_back.zip(self.read) else {
            return plain;
        };
        // A time in the future is from before the clock was set back.
        if time < since || time > read + then.elapsed() + READING_DELAY {
            return plain;
        }
        plain.max(Moment(moment.0 + (plain.0 - since.as_microsecond()) / SLOWDOWN))
    }

    fn time_of(&self, moment: Moment) -> Timestamp {
        let Some((last, since)) = self.set_back else { return moment.timestamp() };
        let pace = if moment > last { SLOWDOWN } else { 1 };
        let passed = SignedDuration::from_micros((moment.0 - last.0).saturating_mul(pace));
        since.checked_add(passed).unwrap_or(Timestamp::MAX).min(moment.timestamp())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(number: i64) -> Timestamp {
        Timestamp::from_second(1_000_000 + number).unwrap()
    }

    #[test]
    fn times_keep_their_place_among_the_moments_when_the_clock_is_set_back() {
        let (mut readings, start) = (Readings::default(), Instant::now());
        let mut tick =
            |time, passed| readings.tick(second(time), start + Duration::from_secs(passed));
        // The clock loses 700 seconds after the first tick.
        let [before, first, next] = [tick(700, 0), tick(2, 2), tick(10, 10)];

        assert!(before < first && first < next);
        assert!((first.next()..next).contains(&readings.moment_at(second(5))));
        assert_eq!([before, first, next].map(|it| readings.time_of(it)), [0, 2, 10].map(second));
        for old in [-50, 690] {
            assert_eq!(readings.moment_at(second(old)).timestamp(), second(old));
        }

        let caught_up = readings.tick(second(801), start + Duration::from_secs(801));
        assert_eq!(
            (caught_up.timestamp(), readings.time_of(caught_up)),
            (second(801), second(801))
        );
    }
}
