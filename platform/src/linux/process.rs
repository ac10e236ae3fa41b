//! Other processes, from `/proc`.

use std::fs::{self, File};
use std::io::Read;
use std::time::Duration;

use bstr::ByteSlice;

use crate::ProcessInfo;

/// Start times are in hundredths of a second since boot.
const TICKS_PER_SECOND: f64 = 100.0;

/// `None` for a process that is dead or a zombie.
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
    if matches!(*fields.first()?, "Z" | "X") {
        return None;
    }
    let (parent, started) = (fields.get(1)?.parse().ok()?, fields.get(19)?.parse().ok()?);
    Some(ProcessInfo { name: name.into(), parent, started })
}

/// Whether a descendant of `pid` that is younger than `age` has `text` in its command line.
pub fn has_started(pid: u32, text: &str, age: Duration) -> bool {
    let read = |path: String| fs::read(path).unwrap_or_default();
    let uptime =
        read("/proc/uptime".into()).fields().next().and_then(|it| it.to_str().ok()?.parse().ok());
    let earliest = (uptime.unwrap_or(f64::MAX) - age.as_secs_f64()) * TICKS_PER_SECOND;
    let mut parents = vec![pid];
    while let Some(parent) = parents.pop() {
        for task in fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten() {
            let children = read(format!("{}/children", task.path().display()));
            for child in children.fields().filter_map(|it| it.to_str().ok()?.parse::<u32>().ok()) {
                if info(child).is_some_and(|child| child.started as f64 + 1.0 >= earliest)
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
