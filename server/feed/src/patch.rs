//! What each line of a unified diff is, for drawing it.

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
