//! Numbers in words.

use turnback_protocol::DiffSummary;

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn tokens(tokens: u64) -> String {
    match tokens {
        0..1_000 => format!("{tokens} tokens"),
        1_000..999_950 => format!("{:.1}k tokens", tokens as f64 / 1e3),
        _ => format!("{:.1}M tokens", tokens as f64 / 1e6),
    }
}

pub fn diff(diff: DiffSummary) -> Option<String> {
    let files = count(diff.files as usize, "file");
    let has_lines = diff.added + diff.removed > 0;
    (diff.files > 0).then(|| {
        if has_lines { format!("{files} +{} −{}", diff.added, diff.removed) } else { files }
    })
}

/// The parts that are there, as one description.
pub fn join<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
