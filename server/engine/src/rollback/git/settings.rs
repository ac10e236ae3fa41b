//! Takes a change out of git's configuration, setting by setting. Git adds each new one at the end of
//! its section, where a merge of lines would find a conflict.

use bstr::ByteSlice;

/// A line, with the heading of its section. A heading is in its own section.
type Entry<'a> = (&'a [u8], &'a [u8]);

/// `now` without the change from `before` to `after`. `None` if one of its settings has changed again.
pub fn without_change(now: &[u8], before: &[u8], after: &[u8]) -> Option<Vec<u8>> {
    let [mut now, before, after] = [now, before, after].map(entries);
    let added = Vec::from_iter(after.iter().filter(|it| !before.contains(it)));
    let removed = Vec::from_iter(before.iter().filter(|it| !after.contains(it)));
    let mut later = now.iter().filter(|it| !after.contains(it) && !before.contains(it));
    if later.any(|later| added.iter().chain(&removed).any(|it| key(it) == key(later))) {
        return None;
    }
    now.retain(|entry| is_heading(entry) || !added.contains(&entry));
    for entry in removed {
        let end = now.iter().rposition(|it| it.0 == entry.0).map(|last| last + 1);
        if !now.contains(entry) {
            now.extend((end.is_none() && !is_heading(entry)).then_some((entry.0, entry.0)));
            now.insert(end.unwrap_or(now.len()), *entry);
        }
    }
    let is_emptied = |entry: &Entry| {
        added.contains(&entry) && now.iter().all(|it| it.0 != entry.0 || is_heading(it))
    };
    Some(now.iter().filter(|it| !is_emptied(it)).flat_map(|it| [it.1, b"\n"].concat()).collect())
}

fn entries(text: &[u8]) -> Vec<Entry<'_>> {
    let (mut entries, mut heading) = (Vec::new(), &b""[..]);
    for line in text.lines() {
        if line.trim().starts_with(b"[") {
            heading = line;
        }
        entries.push((heading, line));
    }
    entries
}

fn is_heading((heading, line): &Entry) -> bool {
    heading == line
}

fn key((heading, line): &Entry) -> [Vec<u8>; 2] {
    let name = line.split_once_str("=").map_or(*line, |(name, _)| name);
    [heading.to_vec(), name.trim().to_ascii_lowercase()]
}

#[cfg(test)]
mod tests {
    /// Lines are parted by spaces.
    fn without_change(now: &str, before: &str, after: &str) -> Option<String> {
        let [now, before, after] =
            [now, before, after].map(|it| it.replace(' ', "\n").into_bytes());
        let text = super::without_change(&now, &before, &after)?;
        Some(String::from_utf8(text).unwrap().trim().replace('\n', " "))
    }

    #[test]
    fn the_change_goes_and_later_settings_stay() {
        for (before, after, now, expected) in [
            ("[a] x=1", "[a] x=1 y=1", "[a] x=1 y=1 z=1", Some("[a] x=1 z=1")),
            ("[a] x=1", "[a] x=2", "[a] x=2 z=1", Some("[a] z=1 x=1")),
            ("[a] x=1", "[a] x=1 [b] x=1", "[a] x=1 [b] x=1 [c] x=1", Some("[a] x=1 [c] x=1")),
            ("[a] x=1", "[a] x=1 [b] x=1", "[a] x=1 [b] x=1 y=1", Some("[a] x=1 [b] y=1")),
            ("[a] x=1 [b] x=1", "[a] x=1", "[a] x=1 [c] x=1", Some("[a] x=1 [c] x=1 [b] x=1")),
            ("[a] x=1", "[a] x=2", "[a] X=3", None),
            ("[a] x=1", "[a]", "[a] x=3", None),
        ] {
            assert_eq!(without_change(now, before, after).as_deref(), expected, "{now}");
        }
    }
}
