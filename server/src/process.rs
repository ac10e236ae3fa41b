//! Which process an agent is, and whether it still lives. A killed agent fires no hook.

use std::fs::File;
use std::io::Read;
use std::time::Duration;

use bstr::ByteSlice;
use turnback_protocol::Process;

/// Programs that stand between an agent and its hook, and end when the hook does.
const GO_BETWEENS: &[&str] = &[
    "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh", "nu", "pwsh",
    "busybox", "env", "timeout",
];

/// The nearest ancestor of this process that is not a shell.
pub fn agent() -> Option<Process> {
    first_non_shell(std::os::unix::process::parent_id())
}

pub fn this() -> Option<Process> {
    let pid = std::process::id();
    start_time(pid).map(|started| Process { pid, started })
}

pub fn lives(process: Process) -> bool {
    start_time(process.pid) == Some(process.started)
}

/// Whether a descendant of `pid` that is younger than `age` has `text` in its command line.
pub fn has_started(pid: u32, text: &str, age: Duration) -> bool {
    /// Linux reports start times in hundredths of a second since boot.
    const TICKS_PER_SECOND: f64 = 100.0;
    let read = |path: String| std::fs::read(path).unwrap_or_default();
    let uptime =
        read("/proc/uptime".into()).fields().next().and_then(|it| it.to_str().ok()?.parse().ok());
    let earliest = (uptime.unwrap_or(f64::MAX) - age.as_secs_f64()) * TICKS_PER_SECOND;
    let mut parents = vec![pid];
    while let Some(parent) = parents.pop() {
        for task in
            std::fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten()
        {
            let children = read(format!("{}/children", task.path().display()));
            for child in
                children.fields().filter_map(|child| child.to_str().ok()?.parse::<u32>().ok())
            {
                let is_young =
                    start_time(child).is_some_and(|started| started as f64 + 1.0 >= earliest);
                if is_young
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

/// In the system's own unit. `None` for a process that is dead or a zombie, and without `/proc`.
pub fn start_time(pid: u32) -> Option<u64> {
    Stat::of(pid).map(|stat| stat.started)
}

fn first_non_shell(mut pid: u32) -> Option<Process> {
    loop {
        let stat = Stat::of(pid)?;
        if !GO_BETWEENS.contains(&stat.name.as_str()) {
            return Some(Process { pid, started: stat.started });
        }
        pid = stat.parent;
    }
}

#[derive(Debug, PartialEq)]
struct Stat {
    name: String,
    parent: u32,
    started: u64,
}

impl Stat {
    fn of(pid: u32) -> Option<Self> {
        // One read gives the whole line, and this is asked of every agent at every hook.
        let mut line = [0; 2048];
        let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut line).ok()?;
        Self::parse(&String::from_utf8_lossy(&line[..length]))
    }

    /// The fields are listed in proc_pid_stat(5). The name may hold spaces and parentheses.
    fn parse(line: &str) -> Option<Self> {
        let (name, rest) = line.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<_> = rest.split_whitespace().collect();
        if matches!(*fields.first()?, "Z" | "X") {
            return None;
        }
        let (parent, started) = (fields.get(1)?.parse().ok()?, fields.get(19)?.parse().ok()?);
        Some(Self { name: name.into(), parent, started })
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::{Command, Stdio};

    use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

    use super::*;

    #[test]
    fn a_name_may_hold_parentheses() {
        let line = "7 (a) (b) S 3 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 4242 0 0";
        let expected = Stat { name: "a) (b".into(), parent: 3, started: 4242 };
        assert_eq!(Stat::parse(line), Some(expected));
    }

    #[test]
    fn a_shell_is_skipped_and_a_zombie_is_dead() {
        let mut shell = Command::new("/bin/sh").env_clear().stdin(Stdio::piped()).spawn().unwrap();
        assert!(start_time(shell.id()).is_some());
        assert_eq!(first_non_shell(shell.id()).unwrap().pid, std::process::id());

        drop(shell.stdin.take());
        let without_reaping = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&shell)), without_reaping).unwrap();
        assert_eq!(start_time(shell.id()), None);
        shell.wait().unwrap();
    }
}
