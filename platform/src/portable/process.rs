//! Other processes, through `sysinfo`. Start times are in seconds since 1970.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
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
    describe(system.process(pid)?)
}

pub fn all(is_wanted: impl Fn(u32) -> bool) -> Vec<(u32, ProcessInfo)> {
    let system = look(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    let wanted = system.processes().iter().filter(|(pid, _)| is_wanted(pid.as_u32()));
    wanted.filter_map(|(pid, process)| Some((pid.as_u32(), describe(process)?))).collect()
}

pub fn newest_id() -> Option<u32> {
    None
}

pub fn younger_than(limit: Duration) -> Vec<(u32, ProcessInfo)> {
    all(|_| true).into_iter().filter(|(_, info)| age(info) <= limit).collect()
}

pub fn has_variable(pid: u32, assignment: &str) -> bool {
    let (pid, wanted) =
        (Pid::from_u32(pid), ProcessRefreshKind::nothing().with_environ(UpdateKind::Always));
    let system = look(ProcessesToUpdate::Some(&[pid]), wanted);
    system.process(pid).is_some_and(|process| process.environ().iter().any(|it| it == assignment))
}

fn describe(process: &Process) -> Option<ProcessInfo> {
    let name = process.name().to_string_lossy().to_lowercase();
    (process.status() != ProcessStatus::Zombie).then(|| ProcessInfo {
        name: name.trim_end_matches(std::env::consts::EXE_SUFFIX).into(),
        parent: process.parent().map_or(0, Pid::as_u32),
        started: process.start_time(),
    })
}

pub fn age(process: &ProcessInfo) -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(Duration::from_secs(process.started))
}

pub fn invocation(pid: u32) -> Option<(PathBuf, Vec<String>)> {
    let pid = Pid::from_u32(pid);
    let wanted =
        ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_cwd(UpdateKind::Always);
    let system = look(ProcessesToUpdate::Some(&[pid]), wanted);
    let process = system.process(pid)?;
    let words = process.cmd().iter().map(|word| word.to_string_lossy().into()).collect();
    Some((process.cwd()?.into(), words))
}

pub fn open_files(_pid: u32) -> Vec<PathBuf> {
    Vec::new()
}

/// These systems count what has reached the disk, which may be long after the write.
pub fn bytes_written(_pid: u32) -> Option<u64> {
    None
}

/// macOS comes with `lsof`.
#[cfg(unix)]
pub fn is_open(file: &Path) -> Option<bool> {
    let ask = |lsof| {
        let mut command = std::process::Command::new(lsof);
        command.args(["-t", "--"]).arg(file);
        crate::running::quick_answer(command).ok()
    };
    ["/usr/sbin/lsof", "lsof"].into_iter().find_map(ask).map(|answer| !answer.is_empty())
}

#[cfg(windows)]
pub fn is_open(file: &Path) -> Option<bool> {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARING_VIOLATION: i32 = 32;
    match std::fs::File::options().read(true).share_mode(0).open(file) {
        Ok(_) => Some(false),
        Err(error) => (error.raw_os_error() == Some(SHARING_VIOLATION)).then_some(true),
    }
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

pub fn open_for_writing() -> HashMap<PathBuf, (u32, String)> {
    HashMap::new()
}
