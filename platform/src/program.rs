//! Finding programs, and the environment that they need.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::stat::{HAS_EXECUTABLE_BIT, Kind, Stat};

/// Where the system keeps the path of the home folder.
pub const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// Whether a shell can hand a pipe of `mkfifo` to a program.
pub const HAS_FIFOS: bool = cfg!(unix);

/// The command that hands a link, as its last argument, to the program for that kind of link.
pub fn link_opener() -> &'static [&'static str] {
    if cfg!(windows) {
        &["rundll32.exe", "url.dll,FileProtocolHandler"]
    } else if cfg!(target_os = "macos") {
        &["open"]
    } else {
        &["xdg-open"]
    }
}

#[rustfmt::skip]
const SYSTEM_VARIABLES: &[&str] = if cfg!(windows) {
    &[
        "SystemRoot", "SystemDrive", "windir", "ComSpec", "PATHEXT", "TEMP", "TMP", "APPDATA",
        "LOCALAPPDATA", "ProgramData", "ProgramFiles", "ProgramFiles(x86)", "ProgramW6432",
    ]
} else {
    &[]
};

/// The variables of this process that belong in a cleared environment, or programs do not start.
pub fn system_variables() -> impl Iterator<Item = (&'static str, OsString)> {
    SYSTEM_VARIABLES.iter().filter_map(|&name| Some((name, env::var_os(name)?)))
}

/// The program that a shell would find in `folder`.
pub fn find_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
    let mut files = endings.iter().map(|ending| folder.join([name, ending].concat()));
    files.find(|file| is_executable(file))
}

pub fn is_executable(path: &Path) -> bool {
    let Ok(stat) = Stat::of_target(path) else { return false };
    let is_marked = match HAS_EXECUTABLE_BIT {
        true => stat.permissions() & 0o111 != 0,
        false => ends_in(path, "exe") || is_batch_file(path),
    };
    is_marked && stat.kind() == Kind::File
}

/// The words that start `program` directly. On Windows npm installs a batch file, and whatever
/// passes through one is read as a command, so the script or program behind it is run.
/// `None` for any other batch file.
pub fn words(program: &Path) -> Option<Vec<String>> {
    let target = if is_batch_file(program) { behind_batch_file(program)? } else { program.into() };
    let node = (is_batch_file(program) && !ends_in(&target, "exe")).then(|| {
        let beside = program.with_file_name("node.exe");
        if beside.is_file() { beside } else { "node.exe".into() }
    });
    Some(node.into_iter().chain([target]).map(|path| path.to_string_lossy().into()).collect())
}

/// What a batch file of npm's runs. Its last line ends in `"%dp0%\PATH" %*`.
pub fn behind_batch_file(program: &Path) -> Option<PathBuf> {
    let text = is_batch_file(program).then(|| fs::read_to_string(program).ok())??;
    let command = text.trim_end().strip_suffix("%*")?.trim_end().strip_suffix('"')?;
    let (_, target) = command.rsplit_once("\"%dp0%\\")?;
    Some(target.split('\\').fold(program.parent()?.to_owned(), |path, name| path.join(name)))
}

pub fn is_batch_file(program: &Path) -> bool {
    ends_in(program, "cmd") || ends_in(program, "bat")
}

fn ends_in(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
