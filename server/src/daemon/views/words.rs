//! Numbers in words.

use turnback_protocol::DiffSummary;

use crate::store::Moment;

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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
pub fn age(moment: Moment) -> String {
    match (Moment::now().0 - moment.0) / 60_000_000 {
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
