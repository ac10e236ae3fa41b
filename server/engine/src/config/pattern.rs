//! Patterns as people write them: as in `.gitignore`, or as they would type a path in a shell.

use std::env;
use std::path::PathBuf;

use ignore::gitignore::GitignoreBuilder;

/// Why the text is not a pattern at all, if so.
pub(super) fn fault_of(pattern: &str) -> Option<String> {
    let mut builder = GitignoreBuilder::new("");
    match builder.allow_unclosed_class(false).add_line(None, &tidy(pattern)).err()? {
        ignore::Error::Glob { err, .. } => Some(err),
        other => Some(other.to_string()),
    }
}

/// Why no captured path can match a tidy pattern, and what to do about it.
pub(super) fn why_unmatched(pattern: &str) -> Option<(&'static str, &'static str)> {
    let path = pattern.strip_prefix('!').unwrap_or(pattern);
    let has = |name| path.split('/').any(|part| part == name);
    if path.is_empty() {
        Some(("it is empty", "Remove it."))
    } else if pattern.starts_with('#') {
        Some(("`#` begins a comment", "Write `[#]` for a name that begins with it."))
    } else if has("..") {
        Some(("`..` leads out of the project", "Write the whole path."))
    } else if path.trim_end_matches('/').split('/').rev().skip(1).any(|part| part == ".git") {
        Some(("git's own folder is kept whole or not at all", "End it at `.git`."))
    } else {
        None
    }
}

/// Takes out what `.gitignore` would match letter by letter: `./`, `a/../`, doubled slashes, and
/// backslashes between folders. `~` stays, and stands for `$HOME` too.
pub(super) fn tidy(written: &str) -> String {
    let written = written.trim_start();
    let (sign, path) = written.split_at(usize::from(written.starts_with('!')));
    // Nobody escapes a letter or a dot.
    let is_plain = |next: char| next.is_alphanumeric() || next == '.';
    let has_backslashes = path.split('\\').skip(1).any(|rest| rest.starts_with(is_plain));
    let path = if has_backslashes { path.replace('\\', "/") } else { path.into() };
    if path.is_empty() {
        return sign.into();
    }

    let mut names = Vec::new();
    for (place, name) in path.split('/').enumerate() {
        match name {
            "" | "." => {}
            "$HOME" | "${HOME}" if place == 0 => names.push("~"),
            ".." if names.last().is_some_and(|last| !matches!(*last, ".." | "~")) => {
                names.pop();
            }
            name => names.push(name),
        }
    }
    if names.is_empty() {
        return format!("{sign}/*");
    }
    // A slash before the end ties a pattern to the project's top, and must not get lost.
    let was_tied = path.trim_end_matches('/').contains('/');
    let is_from_top = path.starts_with('/') || path.starts_with("./");
    let start = if is_from_top || (was_tied && names.len() == 1) { "/" } else { "" };
    let end = if path.ends_with('/') { "/" } else { "" };
    format!("{sign}{start}{}{end}", names.join("/"))
}

/// The absolute path, if this one begins with `~`.
pub fn in_home(path: &str) -> Option<PathBuf> {
    let rest = if path == "~" { "" } else { path.strip_prefix("~/")? };
    Some(env::home_dir()?.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_path_becomes_a_pattern_and_a_pattern_stays() {
        for (written, meant) in [
            ("./secret.txt", "/secret.txt"),
            ("./keys/", "/keys/"),
            ("./.env", "/.env"),
            ("!./keys/public", "!/keys/public"),
            ("keys//./live", "keys/live"),
            ("keys/../secret.txt", "/secret.txt"),
            ("keys/old/..", "/keys"),
            (r".\keys\*.pem", "/keys/*.pem"),
            ("$HOME/shop/keys", "~/shop/keys"),
            (" keys", "keys"),
            (".", "/*"),
        ] {
            assert_eq!(tidy(written), meant);
        }
        for pattern in ["*.pem", "/a", "a/", "a/**/b", ".env", ".aws/key", "~$*", "~/a", r"\#a"] {
            assert_eq!(tidy(pattern), pattern);
        }
    }
}
