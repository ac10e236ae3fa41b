//! Which process an agent is, and whether it still lives. A killed agent fires no hook.

use std::collections::HashSet;

use turnback_platform::process::info;
use turnback_protocol::Process;

/// Programs that stand between an agent and its hook, and end when the hook does.
const GO_BETWEENS: &str =
    "sh bash dash ash zsh ksh mksh fish csh tcsh nu pwsh powershell cmd busybox env timeout";

/// Programs that become the parent of a process whose own has ended.
const ADOPTERS: &str = "init systemd launchd tini docker-init dumb-init";

/// The nearest ancestor of this process that is not a shell. A hook that has outlived its agent
/// names itself, so that the agent soon counts as ended.
pub fn agent() -> Option<Process> {
    let ancestor = first_non_shell(info(std::process::id())?.parent)?;
    let name = info(ancestor.pid).map(|info| info.name).unwrap_or_default();
    if ADOPTERS.split(' ').any(|adopter| adopter == name) { this() } else { Some(ancestor) }
}

pub fn ancestors() -> Vec<Process> {
    with_ancestors(std::process::id()).skip(1).map(|(process, _)| process).collect()
}

pub fn this() -> Option<Process> {
    let pid = std::process::id();
    start_time(pid).map(|started| Process { pid, started })
}

pub fn lives(process: Process) -> bool {
    start_time(process.pid) == Some(process.started)
}

/// In the system's own unit. `None` for a process that is dead or a zombie.
pub fn start_time(pid: u32) -> Option<u64> {
    info(pid).map(|info| info.started)
}

/// The POSIX shell that runs every command line of ours or the person's. On Windows it is git's.
pub fn shell() -> String {
    gix::path::env::shell().to_string_lossy().into()
}

fn first_non_shell(pid: u32) -> Option<Process> {
    let mut line = with_ancestors(pid);
    line.find(|(_, name)| !GO_BETWEENS.split(' ').any(|it| it == name)).map(|(process, _)| process)
}

/// Each with the name of its program, the nearest first.
fn with_ancestors(mut pid: u32) -> impl Iterator<Item = (Process, String)> {
    let (mut latest, mut seen) = (u64::MAX, HashSet::new());
    std::iter::from_fn(move || {
        // Windows goes on naming a dead parent, whose id may belong to a newer process by now.
        let info = info(pid).filter(|info| info.started <= latest && seen.insert(pid))?;
        let process = Process { pid, started: info.started };
        (pid, latest) = (info.parent, info.started);
        Some((process, info.name))
    })
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

    use super::*;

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
