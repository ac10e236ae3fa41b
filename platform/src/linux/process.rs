//! Other processes, from `/proc`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use crate::ProcessInfo;

/// Start times are in hundredths of a second since boot.
const TICKS_PER_SECOND: f64 = 100.0;

/// `None` for a process that is dead or a zombie, and for a thread.
pub fn info(pid: u32) -> Option<ProcessInfo> {
    // One read gives the whole line, and this is asked of every agent at every hook.
    let mut line = [0; 2048];
    let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut line).ok()?;
    parse(&String::from_utf8_lossy(&line[..length]))
}

/// The fields are listed in proc_pid_stat(5). The name may hold spaces and parentheses.
fn parse(line: &str) -> Option<ProcessInfo> {
    let (name, rest) = line.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = rest.split_whitespace().collect();
    // A thread has no signal for its end.
    if matches!(*fields.first()?, "Z" | "X") || fields.get(35) == Some(&"-1") {
        return None;
    }
    let (parent, started) = (fields.get(1)?.parse().ok()?, fields.get(19)?.parse().ok()?);
    Some(ProcessInfo { name: name.into(), parent, started })
}

/// The living processes with an id that `is_wanted`.
pub fn all(is_wanted: impl Fn(u32) -> bool) -> Vec<(u32, ProcessInfo)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| is_wanted(pid)).filter_map(|pid| Some((pid, info(pid)?))).collect()
}

/// The id that was last given to a process or a thread. `None` where they are not given out in turn.
pub fn newest_id() -> Option<u32> {
    fs::read_to_string("/proc/loadavg").ok()?.split_whitespace().last()?.parse().ok()
}

/// Those that started at most `limit` ago. Ids are given out in turn, so few others are looked at.
pub fn younger_than(limit: Duration) -> Vec<(u32, ProcessInfo)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut pids: Vec<u32> =
        entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    let newest = newest_id().unwrap_or(u32::MAX);
    pids.sort_by_key(|&pid| newest.wrapping_sub(pid));
    // A process from before the ids last began anew may stand among them.
    let mut older = 0;
    let living = pids.into_iter().filter_map(|pid| Some((pid, info(pid)?)));
    let nearby = living.take_while(|(_, info)| {
        older = if age(info) > limit { older + 1 } else { 0 };
        older < 16
    });
    nearby.filter(|(_, info)| age(info) <= limit).collect()
}

/// Whether it was started with this `NAME=VALUE` in its environment.
pub fn has_variable(pid: u32, assignment: &str) -> bool {
    let all = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    all.split_str("\0").any(|it| it == assignment.as_bytes())
}

/// How long ago it started.
pub fn age(process: &ProcessInfo) -> Duration {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
    let started = Duration::from_secs_f64(process.started as f64 / TICKS_PER_SECOND);
    Duration::try_from(now).unwrap_or_default().saturating_sub(started)
}

/// Its working folder and its command line. `None` for another user's process.
pub fn invocation(pid: u32) -> Option<(PathBuf, Vec<String>)> {
    let line = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let words = line.split_str("\0").map(|word| word.to_str_lossy().into()).collect();
    Some((fs::read_link(format!("/proc/{pid}/cwd")).ok()?, words))
}

/// None where the system does not tell.
pub fn open_files(pid: u32) -> Vec<PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_link(entry.path()).ok()).collect()
}

/// Each file that another process has open for writing, with that process's id and name.
pub fn open_for_writing() -> HashMap<PathBuf, (u32, String)> {
    let mut files = HashMap::new();
    for (pid, info) in all(|pid| pid != std::process::id()) {
        let entries = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        // A descriptor's link has the permissions with which it was opened.
        let writing =
            entries.filter(|it| it.metadata().is_ok_and(|it| !it.permissions().readonly()));
        let paths = writing.filter_map(|entry| fs::read_link(entry.path()).ok());
        files.extend(paths.map(|path| (path, (pid, info.name.clone()))));
    }
    files
}

/// All that it has written so far, to files and to anything else. `None` where the system does not tell.
pub fn bytes_written(pid: u32) -> Option<u64> {
    let counters = fs::read_to_string(format!("/proc/{pid}/io")).ok()?;
    counters.lines().find_map(|line| line.strip_prefix("wchar: "))?.parse().ok()
}

/// Whether any process has the file open, also one in a container. `None` if that cannot be told.
pub fn is_open(file: &Path) -> Option<bool> {
    /// The `libc` crate lacks it.
    const F_SETSIG: libc::c_int = 10;
    let file = crate::file::open(file).ok()?;
    // Only a file that is open nowhere else can be leased for writing. The lease ends with the
    // descriptor, and an `open` in that instant sends us a signal that is ignored.
    #[expect(unsafe_code, reason = "there is no safe interface")]
    // SAFETY: the descriptor is open, and neither request takes a pointer.
    let is_leased = unsafe {
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_WRLCK) == 0
    };
    let is_refused = std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN);
    (is_leased || is_refused).then_some(!is_leased)
}

/// Whether a descendant of `pid` that is younger than `max_age` has `text` in its command line.
pub fn has_started(pid: u32, text: &str, max_age: Duration) -> bool {
    let read = |path: String| fs::read(path).unwrap_or_default();
    let tick = Duration::from_secs_f64(1.0 / TICKS_PER_SECOND);
    let mut parents = vec![pid];
    while let Some(parent) = parents.pop() {
        for task in fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten() {
            let children = read(format!("{}/children", task.path().display()));
            for child in children.fields().filter_map(|it| it.to_str().ok()?.parse::<u32>().ok()) {
                if info(child).is_some_and(|child| age(&child) <= max_age + tick)
                    && read(format!("/proc/{child}/cmdline")).replace("\0", " ").contains_str(text)
                {
                    return true;
                }
                parents.push(child);
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_hold_parentheses() {
        let line = "7 (a) (b) S 3 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 4242 0 0";
        let expected = ProcessInfo { name: "a) (b".into(), parent: 3, started: 4242 };
        assert_eq!(parse(line), Some(expected));
    }
}
