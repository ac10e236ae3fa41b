//! What the configuration's patterns mean in one lane.
//!
//! A leading slash is the project's top, as in `.gitignore`. It is also how an absolute path
//! begins, so a pattern that spells out the project's folder is read in both ways.

use std::path::Path;

use gix::glob::wildmatch;

use super::{LanePath, Location, resolve};
use crate::config::in_home;

/// In `.gitignore` syntax, from the lane's root. A path in the main folder holds for every lane.
pub fn for_lane(patterns: &[String], location: &Location) -> Vec<String> {
    let mut readings = Vec::new();
    for pattern in patterns {
        readings.push(pattern.clone());
        let (sign, path) = pattern.split_at(usize::from(pattern.starts_with('!')));
        let end = if path.ends_with('/') { "/" } else { "" };
        for top in [&location.root, &location.project] {
            readings.extend(below(path, top).into_iter().map(|rest| match &*rest {
                "" => format!("{sign}/*"),
                rest => format!("{sign}/{rest}{end}"),
            }));
        }
    }
    readings
}

/// What an absolute pattern leaves to be matched inside `top`. Empty text means all of it.
fn below(pattern: &str, top: &Path) -> Vec<String> {
    let from_home = in_home(pattern);
    let path = from_home.as_deref().unwrap_or(Path::new(pattern));
    if !path.is_absolute() {
        return Vec::new();
    }
    let spelled = names(path);
    let plain = spelled.iter().take_while(|name| !name.contains(['*', '?', '[', '{'])).count();
    // Its folders may be spelled through a symlink.
    let folder = path.ancestors().nth((spelled.len() - plain).max(1)).unwrap_or(path);
    let resolved = resolve(folder).join(path.strip_prefix(folder).unwrap_or(path));

    let top_names = names(top);
    let mut rests = vec![];
    for pattern in [&spelled, &names(&resolved)] {
        rests.extend(rest_after(pattern, &top_names));
    }
    // In a project at `/app` or in `/tmp`, `/app/*` and `/tmp` must not leave out everything.
    let is_surely_absolute = from_home.is_some()
        || (plain > top_names.len())
        || (plain > 1 && !top.join(&spelled[0]).exists());
    if !is_surely_absolute {
        let is_narrow = |rest: &String| rest.contains(|it| !matches!(it, '*' | '/'));
        rests.retain(|rest| plain == top_names.len() && is_narrow(rest));
    }
    rests
}

fn rest_after(mut pattern: &[String], folders: &[String]) -> Option<String> {
    for folder in folders {
        match pattern {
            [] => break,
            [name, ..] if name == "**" => break,
            [name, rest @ ..] if name == folder || matches(name, folder) => pattern = rest,
            _ => return None,
        }
    }
    Some(pattern.join("/"))
}

fn matches(pattern: &str, name: &str) -> bool {
    wildmatch(pattern.into(), name.into(), wildmatch::Mode::empty())
}

fn names(path: &Path) -> Vec<String> {
    let path = LanePath::new(path).to_string();
    path.split('/').filter(|name| !name.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_absolute_path_is_told_from_a_pattern_that_begins_at_the_top() {
        for (top, pattern, rest) in [
            ("/made-up/me/shop", "/made-up/me/shop/keys/*.pem", Some("keys/*.pem")),
            ("/made-up/me/shop", "/made-up/me/*/keys", Some("keys")),
            ("/made-up/me/shop", "/made-up/me/**/keys", Some("**/keys")),
            ("/made-up/me/shop", "/made-up/me", Some("")),
            ("/made-up/me/shop", "/made-up/me/shop-2/keys", None),
            ("/made-up/me/shop", "/made-up", None),
            ("/made-up/me/shop", "/made-up/**/*.log", None),
            ("/made-up/me/shop", "/*/*/*/keys", None),
            ("/made-up", "/made-up/keys", Some("keys")),
            ("/made-up", "/made-up/*.pem", Some("*.pem")),
            ("/made-up", "/made-up/*", None),
            ("/made-up", "/made-up", None),
        ] {
            assert_eq!(below(pattern, Path::new(top)).pop().as_deref(), rest, "{pattern} in {top}");
        }
    }
}
