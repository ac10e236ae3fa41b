//! Dates as a person types them, in that person's time zone.

use jiff::civil::{Date, DateTime, Time};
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

/// The first moment of what `typed` means, in RFC 3339 with the offset of the zone of `now`.
pub fn start_of(typed: &str, now: &ZonedDateTime) -> Result<String> {
    let start = range(typed, now)?.0.timestamp();
    Ok(start.display_with_offset(now.time_zone().to_offset(start)).to_string())
}

/// The first moment of what `typed` means, and the first after it. A time of day that has not yet
/// come starts yesterday, and ends today.
pub fn range(typed: &str, now: &ZonedDateTime) -> Result<(Moment, Moment)> {
    let (start, end) = parse(&typed.trim().to_lowercase(), now).ok_or_else(|| {
        Error::bad_input(
            format!("{typed:?} is not a date or a time"),
            "Give an age such as 10m, 12h or 7d, a time such as 14:30, today, yesterday, yesterday 14:30, 2026-03-01 or 2026-03-01 14:30.",
        )
    })?;
    Ok((Moment::shown_as(start), Moment::shown_as(end)))
}

fn parse(typed: &str, now: &ZonedDateTime) -> Option<(Timestamp, Timestamp)> {
    let local = |time: DateTime| now.time_zone().to_timestamp(time).ok();
    let day = |date: Date| local(date.into()).zip(local(date.tomorrow().ok()?.into()));
    let instant = |time: Timestamp| Some((time, time.checked_add(1.microsecond()).ok()?));
    let yesterday = now.date().yesterday().ok()?;
    match typed {
        _ if let Some(time) = time_of_day(typed) => {
            let (today, end) = instant(local(now.date().to_datetime(time))?)?;
            let has_come = today <= now.timestamp();
            Some((if has_come { today } else { local(yesterday.to_datetime(time))? }, end))
        }
        _ if let Some(time) = typed.strip_prefix("today ").and_then(time_of_day) => {
            instant(local(now.date().to_datetime(time))?)
        }
        _ if let Some(time) = typed.strip_prefix("yesterday ").and_then(time_of_day) => {
            instant(local(yesterday.to_datetime(time))?)
        }
        "today" => day(now.date()),
        "yesterday" => day(yesterday),
        _ if let Ok(time) = typed.parse::<Timestamp>() => instant(time),
        _ if let Ok(date) = Date::strptime("%Y-%m-%d", typed) => day(date),
        _ if let Ok(time) = typed.parse::<DateTime>() => instant(local(time)?),
        _ => instant(now.checked_sub(typed.parse::<Span>().ok()?.abs()).ok()?.timestamp()),
    }
}

fn time_of_day(typed: &str) -> Option<Time> {
    let typed = typed.replace(' ', "");
    ["%H:%M:%S", "%H:%M", "%I:%M%p", "%I%p"].iter().find_map(|it| Time::strptime(it, &typed).ok())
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
        assert_eq!(range("10m"), "2026-03-29T22:20 2026-03-29T22:20");
        assert_eq!(range("0:15"), "2026-03-29T22:15 2026-03-29T22:15");
        assert_eq!(range("23:50"), "2026-03-29T21:50 2026-03-30T21:50");
        assert_eq!(range("yesterday 2 pm"), "2026-03-29T12:00 2026-03-29T12:00");
        assert_eq!(start_of("00:15", &now).unwrap(), "2026-03-30T00:15:00+02:00");
        assert_eq!(range("2 hours ago"), range("2h"));
        assert!(super::range("2026-13-01", &now).is_err());
    }
}
