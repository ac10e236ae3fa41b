//! Dates as a person types them, in that person's time zone.

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use turnback_engine::error::{Error, Result};
use turnback_engine::store::Moment;

/// The present in a zone that is given by name, offset or POSIX rule. By default the system's.
pub fn local_now(zone: Option<&str>) -> Result<ZonedDateTime> {
    Ok(ZonedDateTime::new(turnback_engine::time::now(), time_zone(zone)?))
}

fn time_zone(name: Option<&str>) -> Result<TimeZone> {
    let Some(name) = name else { return Ok(TimeZone::system()) };
    DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        Error::bad_input(
            format!("{name:?} is not a time zone"),
            "Give a name such as Europe/Oslo, or an offset such as +02:00.",
        )
    })
}

/// The first moment of what `typed` means, and the first after it.
pub fn range(typed: &str, now: &ZonedDateTime) -> Result<(Moment, Moment)> {
    let (start, end) = parse(&typed.trim().to_lowercase(), now).ok_or_else(|| {
        Error::bad_input(
            format!("{typed:?} is not a date"),
            "Give today, yesterday, an age such as 7d or 12h, 2026-03-01, or 2026-03-01 14:30.",
        )
    })?;
    Ok((Moment::shown_as(start), Moment::shown_as(end)))
}

fn parse(typed: &str, now: &ZonedDateTime) -> Option<(Timestamp, Timestamp)> {
    let local = |time: DateTime| now.time_zone().to_timestamp(time).ok();
    let day = |date: Date| local(date.into()).zip(local(date.tomorrow().ok()?.into()));
    let instant = |time: Timestamp| Some((time, time.checked_add(1.microsecond()).ok()?));
    match typed {
        "today" => day(now.date()),
        "yesterday" => day(now.date().yesterday().ok()?),
        _ if let Ok(time) = typed.parse::<Timestamp>() => instant(time),
        _ if let Ok(date) = Date::strptime("%Y-%m-%d", typed) => day(date),
        _ if let Ok(time) = typed.parse::<DateTime>() => instant(local(time)?),
        _ => instant(now.checked_sub(typed.parse::<Span>().ok()?.abs()).ok()?.timestamp()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_local_also_when_the_clocks_change() {
        let zone = time_zone(Some("CET-1CEST,M3.5.0,M10.5.0/3")).unwrap();
        let now = ZonedDateTime::new("2026-03-29T22:30:00Z".parse().unwrap(), zone);
        let range = |typed| {
            let (start, end) = range(typed, &now).unwrap();
            format!("{:.16} {:.16}", start.timestamp().to_string(), end.timestamp().to_string())
        };
        assert_eq!(range("Today"), "2026-03-29T22:00 2026-03-30T22:00");
        assert_eq!(range("yesterday"), "2026-03-28T23:00 2026-03-29T22:00");
        assert_eq!(range("2026-03-29"), range("yesterday"));
        assert_eq!(range("2026-03-01 14:30"), "2026-03-01T13:30 2026-03-01T13:30");
        assert_eq!(range("2026-03-01T14:30:00Z"), "2026-03-01T14:30 2026-03-01T14:30");
        assert_eq!(range("7d"), "2026-03-22T23:30 2026-03-22T23:30");
        assert_eq!(range("2 hours ago"), range("2h"));
        assert!(super::range("2026-13-01", &now).is_err());
    }
}
