//! Reads unified diffs.

use turnback_engine::timeline::Hunk;

/// Of a unified diff of one file. None, unless all can be read.
pub fn hunks(diff: &str) -> Vec<Hunk> {
    let hunk = |text: &str| {
        let (heading, body) = text.split_once('\n')?;
        let mut starts = heading.split(' ').map(|range| range.split(',').next()?.parse().ok());
        let (old_start, new_start) = (starts.next()??, starts.next()??);
        let lines = body.split_terminator('\n').map(String::from).collect();
        Some(Hunk { old_start, new_start, lines })
    };
    diff.split("\n@@ -").skip(1).map(hunk).collect::<Option<_>>().unwrap_or_default()
}
