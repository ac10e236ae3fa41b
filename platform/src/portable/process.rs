//! Other processes, through `sysinfo`. Start times are in seconds since 1970.

use std::time::{Duration, UNIX_EPOCH};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use crate::ProcessInfo;

/// Windows goes on naming a dead parent, whose id may have come round to its own descendant.
const MAX_GENERATIONS: usize = 64;

pub fn info(pid: u32) -> Option<ProcessInfo> {
    let pid = Pid::from_u32(pid);
    let system = look(ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing());
    let process = system.process(pid).filter(|it| it.status() != ProcessStatus::Zombie)?;
    let name = process.name().to_string_lossy().to_lowercase();
    Some(ProcessInfo {
        name: name.trim_end_matches(std::env::consts::EXE_SUFFIX).into(),
        parent: process.parent().map_or(0, Pid::as_u32),
        started: process.start_time(),
    })
}

pub fn has_started(pid: u32, text: &str, age: Duration) -> bool {
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    let system = look(ProcessesToUpdate::All, wanted);
    let earliest = UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(age).as_secs();
    let descends = |process: &Process| {
        let parents = std::iter::successors(process.parent(), |it| system.process(*it)?.parent());
        parents.take(MAX_GENERATIONS).any(|parent| parent.as_u32() == pid)
    };
    system.processes().values().any(|process| {
        process.start_time() + 1 >= earliest
            && descends(process)
            && process.cmd().join(" ".as_ref()).to_string_lossy().contains(text)
    })
}

fn look(which: ProcessesToUpdate, wanted: ProcessRefreshKind) -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(which, true, wanted.without_tasks());
    system
}
