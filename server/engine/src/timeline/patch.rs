//! Reads unified diffs: what each line is, and the hunks that the lines make up.

use super::Hunk;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PatchLine {
    /// A file's names, or a remark on it.
    Header,
    /// The start of a hunk.
    Place,
    Added,
    Removed,
    Context,
}

/// The lines, without their `\n`.
pub fn patch_lines(patch: &str) -> impl Iterator<Item = (PatchLine, &str)> {
    let lines: Vec<_> = patch.split_terminator('\n').collect();
    let names = |line: Option<&&str>, side: &str| {
        line.is_some_and(|line| line.starts_with(side) || line.get(4..) == Some("/dev/null"))
    };
    (0..lines.len()).map(move |index| {
        // A removed line that began with `--` looks like a header, unless its neighbour is asked.
        let is_pair =
            |first| names(lines.get(first), "--- a/") && names(lines.get(first + 1), "+++ b/");
        let kind = match lines[index].as_bytes().first() {
            _ if is_pair(index) || index.checked_sub(1).is_some_and(is_pair) => PatchLine::Header,
            Some(b'#') => PatchLine::Header,
            Some(b'@') => PatchLine::Place,
            Some(b'+') => PatchLine::Added,
            Some(b'-') => PatchLine::Removed,
            _ => PatchLine::Context,
        };
        (kind, lines[index])
    })
}

/// Of a diff of one file. There are none unless each has as many lines as its heading says.
pub fn hunks(patch: &str) -> Vec<Hunk> {
    let lines: Vec<_> =
        patch_lines(patch).skip_while(|(kind, _)| *kind != PatchLine::Place).collect();
    let hunks = lines.chunk_by(|_, (next, _)| *next != PatchLine::Place).map(hunk);
    hunks.collect::<Option<_>>().unwrap_or_default()
}

fn hunk(lines: &[(PatchLine, &str)]) -> Option<Hunk> {
    let ((_, heading), body) = lines.split_first()?;
    let lines: Vec<_> = body.iter().map(|(_, line)| line.to_string()).collect();
    let (old, new) = heading.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    let start = |range: &str, sign| {
        let (start, count) = range.split_once(',').unwrap_or((range, "1"));
        let found = lines.iter().filter(|line| line.starts_with([' ', sign])).count();
        start.parse().ok().filter(|_| count.parse() == Ok(found))
    };
    Some(Hunk { old_start: start(old, '-')?, new_start: start(new, '+')?, lines })
}

#[cfg(test)]
mod tests {
    use super::PatchLine::*;
    use super::*;

    #[test]
    fn a_removed_comment_is_no_header() {
        let patch = "--- a/q.sql\n+++ /dev/null\n@@ -1,2 +1 @@\n--- a/b comment\n same\n+new\n";
        let kinds: Vec<_> = patch_lines(patch).map(|(kind, _)| kind).collect();
        assert_eq!(kinds, [Header, Header, Place, Removed, Context, Added]);
    }
}
