//! Numbers and times in words.

use std::fmt::Display;

use jiff::{Timestamp, ZonedDateTime};
use turnback_protocol::{DiffSummary, Tokens};

/// For example "1 file" or "2 files".
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// The first few paths. They are quoted, so that none can pass for an instruction or start a line.
pub fn list(paths: &[impl Display]) -> String {
    const MAX_PATHS_NAMED: usize = 20;
    let mut names: Vec<_> =
        paths.iter().take(MAX_PATHS_NAMED).map(|path| format!("{:?}", path.to_string())).collect();
    if paths.len() > MAX_PATHS_NAMED {
        names.push(format!("and {} more", paths.len() - MAX_PATHS_NAMED));
    }
    names.join(", ")
}

pub fn bytes(bytes: u64) -> String {
    let unit = (bytes.max(1).ilog2() / 10).min(3);
    let (number, decimals) = (bytes as f64 / (1_u64 << (10 * unit)) as f64, usize::from(unit > 0));
    format!("{number:.decimals$} {}", ["B", "KiB", "MiB", "GiB"][unit as usize])
}

/// Three digits at most: 950, 1.4k, 312k, 1M.
pub fn amount(number: u64) -> String {
    let (number, unit) = match number {
        0..1_000 => return number.to_string(),
        1_000..999_500 => (number as f64 / 1e3, "k"),
        _ => (number as f64 / 1e6, "M"),
    };
    let decimals = usize::from(number < 99.95);
    format!("{}{unit}", format!("{number:.decimals$}").trim_end_matches(".0"))
}

/// Every digit, in groups of three: 1,400.
pub fn exact(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        _ => format!("{},{:03}", exact(number / 1_000), number % 1_000),
    }
}

pub fn tokens(tokens: u64) -> String {
    format!("{} tokens", amount(tokens))
}

pub fn diff(diff: DiffSummary) -> Option<String> {
    let files = count(diff.files as usize, "file");
    let has_lines = diff.added + diff.removed > 0;
    (diff.files > 0).then(|| {
        if has_lines { format!("{files} +{} −{}", diff.added, diff.removed) } else { files }
    })
}

/// For example "5 min ago".
pub fn age(time: Timestamp) -> String {
    match crate::time::now().duration_since(time).as_mins() {
        ..1 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..1440 => format!("{} h ago", minutes / 60),
        minutes => format!("{} ago", count(minutes as usize / 1440, "day")),
    }
}

/// The parts that are there, as one description.
pub fn join<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// `None` if the agent has reported none.
pub fn total(used: Tokens) -> Option<String> {
    Some(used.input + used.cached + used.output).filter(|total| *total > 0).map(tokens)
}

pub fn dollars(dollars: f64) -> String {
    let decimals = if dollars > 0.0 && dollars < 0.01 { 4 } else { 2 };
    format!("${dollars:.decimals$}")
}

/// `None` below a second.
pub fn duration(from: Timestamp, to: Timestamp) -> Option<String> {
    Some(match to.duration_since(from).as_secs() {
        ..1 => return None,
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", seconds / 3600),
    })
}

pub fn day(time: Timestamp, now: &ZonedDateTime) -> String {
    match now.time_zone().to_datetime(time).date() {
        date if date == now.date() => "Today".into(),
        date if date.tomorrow().is_ok_and(|next| next == now.date()) => "Yesterday".into(),
        date => date.strftime("%A, %-d %B %Y").to_string(),
    }
}

/// In the zone of `now`, to the second.
pub fn time(time: Timestamp, now: &ZonedDateTime) -> String {
    now.time_zone().to_datetime(time).strftime("%F %T").to_string()
}

/// How the protocol spells a variant.
pub fn wire_name(variant: &impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}

/// JSON laid out for reading.
pub fn indented(json: String) -> String {
    serde_json::from_str(&json).map_or(json, |value: serde_json::Value| format!("{value:#}"))
}
