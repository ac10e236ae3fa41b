//! Paths as bytes with `/` between their parts, which is how git and the store keep them.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use crate::file;
use crate::stat::Stat;

/// As many symlinks as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Whether names are Unicode, so that no path needs a spelling for other bytes.
pub const IS_UNICODE: bool = cfg!(windows);

pub fn to_bytes(path: &Path) -> Cow<'_, [u8]> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if cfg!(windows) { bytes.replace("\\", "/").into() } else { bytes.into() }
}

pub fn from_bytes(bytes: &[u8]) -> Cow<'_, Path> {
    #[cfg(unix)]
    return Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)).into();
    #[cfg(windows)]
    return PathBuf::from(bytes.to_str_lossy().replace('/', "\\")).into();
}

/// How many of a path's bytes are `/`, `C:/` or `//server/share/`. Zero for a relative path.
pub fn root_length(bytes: &[u8]) -> usize {
    if cfg!(windows) { windows_root_length(bytes) } else { bytes.starts_with(b"/").into() }
}

fn windows_root_length(bytes: &[u8]) -> usize {
    match bytes {
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => 3,
        [b'/', b'/', ..] => bytes.find_iter("/").nth(3).map_or(bytes.len(), |end| end + 1),
        _ => bytes.starts_with(b"/").into(),
    }
}

/// Whether a relative path means here what its bytes say. A commit or a transcript that was made on
/// another system can hold one that Windows would read as a drive, a stream or several names.
pub fn is_possible(bytes: &[u8]) -> bool {
    !cfg!(windows) || (bytes.is_utf8() && bytes.find_byteset(br#"\:*?"<>|"#).is_none())
}

/// The ways in which a command may write an absolute path.
pub fn spellings(path: &Path) -> Vec<String> {
    let path = path.to_string_lossy();
    if cfg!(windows) { windows_spellings(&path) } else { vec![path.into()] }
}

/// Git's shell writes `C:\work` as `/c/work`, and editors make the drive's letter small.
fn windows_spellings(path: &str) -> Vec<String> {
    let mut all = vec![path.to_owned()];
    if let Some((drive, rest)) = path.split_once(':') {
        let drive = drive.to_lowercase();
        all.extend([format!("{drive}:{rest}"), format!("/{drive}{}", rest.replace('\\', "/"))]);
    }
    let with_slashes: Vec<_> = all.iter().take(2).map(|path| path.replace('\\', "/")).collect();
    [all, with_slashes].concat()
}

/// A path as git's shell, Cygwin or WSL may write it.
pub fn from_shell(path: &str) -> PathBuf {
    drive_from_shell(path).filter(|_| cfg!(windows)).unwrap_or(path.into()).into()
}

fn drive_from_shell(path: &str) -> Option<String> {
    let mut rests = ["/mnt/", "/cygdrive/", "/"].iter().filter_map(|top| path.strip_prefix(top));
    let (drive, rest) = rests.next()?.split_once('/')?;
    let is_drive = matches!(drive.as_bytes(), [letter] if letter.is_ascii_alphabetic());
    is_drive.then(|| format!("{}:/{rest}", drive.to_uppercase()).replace('/', "\\"))
}

/// The file that the URL `file://HOST/PATH` names, where the system has such paths.
pub fn on_host(host: &str, path: &str) -> Option<PathBuf> {
    let is_share = cfg!(windows) && !matches!(host, "" | "localhost");
    is_share.then(|| from_bytes(format!("//{host}{path}").as_bytes()).into())
}

/// Use it for `std::fs::canonicalize`, whose `\\?\` on Windows neither git nor the agents accept.
#[expect(clippy::disallowed_methods)]
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let path = fs::canonicalize(path)?;
    Ok(path.to_str().filter(|_| cfg!(windows)).and_then(without_prefix).map_or(path, PathBuf::from))
}

fn without_prefix(path: &str) -> Option<String> {
    let path = path.strip_prefix(r"\\?\")?;
    match path.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}")),
        None => (path.get(1..3) == Some(r":\")).then(|| path.to_owned()),
    }
}

/// Like [`canonical`] for an absolute path, as far as it exists. It follows dangling symlinks too.
pub fn resolve(path: &Path) -> PathBuf {
    let path = follow_links(path);
    if cfg!(target_os = "linux") {
        return path;
    }
    // Elsewhere the canonical form also settles case, drive letters and short names.
    let settled = path.ancestors().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(canonical(known).ok()?.iter().chain(rest).collect())
    });
    settled.unwrap_or(path)
}

/// The same, but a symlink at its end means itself.
pub fn resolve_above(path: &Path) -> PathBuf {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => resolve(folder).join(name),
        None => resolve(path),
    }
}

fn follow_links(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::from("/");
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return resolved };
        let mut after = parts.as_path().to_owned();
        match part {
            Component::ParentDir => drop(resolved.pop()),
            Component::CurDir => {}
            part => resolved.push(part),
        }
        if links < MAX_LINKS
            && matches!(part, Component::Normal(_))
            && let Ok(target) = fs::read_link(&resolved)
        {
            links += 1;
            resolved.pop();
            after = target.join(after);
        }
        rest = after;
    }
}

/// The entry that the file system takes `path` for, if its name is not the very same: many ignore
/// case, APFS ignores how accents are composed, and NTFS has short names.
pub fn other_spelling(path: &Path) -> Option<OsString> {
    if file::is_surely_exact(path) {
        return None;
    }
    let (folder, name, stat) = (path.parent()?, path.file_name()?, Stat::at(path).ok()?);
    let listed = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    let mut names: Vec<_> = listed.collect();
    if names.iter().any(|listed| listed == name) {
        return None;
    }
    let lowered = name.to_string_lossy().to_lowercase();
    let by_case = names.iter().position(|it| it.to_string_lossy().to_lowercase() == lowered);
    let is_same = |it: &OsString| Stat::at(&folder.join(it)).is_ok_and(|other| other == stat);
    Some(names.swap_remove(by_case.or_else(|| names.iter().position(is_same))?))
}

/// `relative` as the folders below `top` list its parts, as far as they exist.
pub fn as_listed(top: &Path, relative: &Path) -> PathBuf {
    let (mut full, mut listed) = (top.to_owned(), PathBuf::new());
    for name in relative {
        full.push(name);
        listed.push(other_spelling(&full).as_deref().unwrap_or(name));
    }
    listed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_root_is_a_drive_or_a_share() {
        let root = |path: &'static str| &path[..windows_root_length(path.as_bytes())];
        assert_eq!(root("C:/work/a"), "C:/");
        assert_eq!(root("//server/share/a/b"), "//server/share/");
        assert_eq!(root("//server/share"), "//server/share");
        assert_eq!([root("src/a"), root("C:a"), root("")], [""; 3]);
    }

    #[test]
    fn a_windows_path_has_a_spelling_for_each_shell() {
        let expected = [r"C:\a\B", r"c:\a\B", "/c/a/B", "C:/a/B", "c:/a/B"];
        assert_eq!(windows_spellings(r"C:\a\B"), expected);
    }

    #[test]
    fn a_shell_names_a_drive_by_one_letter() {
        for path in ["/c/a/b", "/mnt/c/a/b", "/cygdrive/C/a/b"] {
            assert_eq!(drive_from_shell(path).unwrap(), r"C:\a\b");
        }
        assert_eq!([drive_from_shell("/tmp/a"), drive_from_shell("c/a")], [None, None]);
    }

    #[test]
    fn a_canonical_windows_path_is_written_as_people_write_it() {
        assert_eq!(without_prefix(r"\\?\C:\work").unwrap(), r"C:\work");
        assert_eq!(without_prefix(r"\\?\UNC\server\share\a").unwrap(), r"\\server\share\a");
        assert_eq!(without_prefix(r"\\?\Volume{1}\a"), None);
    }
}
