//! Starting and ending processes.

#![expect(unsafe_code, reason = "the standard library has no jobs, and passes every handle on")]

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::ptr::{null, without_provenance_mut};

use parking_lot::Mutex;
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_shutdown};
use windows_sys::Win32::Foundation::{
    HANDLE_FLAG_INHERIT, STATUS_CONTROL_C_EXIT, SetHandleInformation,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetCurrentProcess,
    TerminateProcess,
};

use crate::access::check;

/// Handles are multiples of four, given out from the bottom. No call lists the inherited ones.
const HIGHEST_HANDLE: usize = 1 << 16;

pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    for handle in (4..HIGHEST_HANDLE).step_by(4) {
        // SAFETY: it only clears a flag, and fails for a number that is no handle.
        unsafe { SetHandleInformation(without_provenance_mut(handle), HANDLE_FLAG_INHERIT, 0) };
    }
    // With a hidden console of its own, git and the other programs that it runs open no window.
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    let free = command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn();
    // An agent's job may forbid leaving it. The next client then starts another daemon.
    free.or_else(|_| command.creation_flags(flags).spawn())
}

pub fn guarded(argv: &[&str], folder: &Path) -> io::Result<Command> {
    let mut command = Command::new(argv[0]);
    command.args(&argv[1..]).current_dir(folder).stdin(Stdio::null());
    Ok(command)
}

pub struct Group {
    child: Mutex<Child>,
    _job: OwnedHandle,
}

impl Group {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let job = job()?;
        let mut child = command.spawn()?;
        // SAFETY: both handles are open.
        let joined =
            unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) };
        // One that has ended already cannot join.
        if let Err(error) = check(joined)
            && child.try_wait()?.is_none()
        {
            return child.kill().and(Err(error));
        }
        Ok(Self { child: Mutex::new(child), _job: job })
    }

    pub fn status(&self) -> Option<ExitStatus> {
        self.child.lock().try_wait().ok()?
    }
}

/// Its processes end when its handle is closed.
fn job() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the handle is new and checked, and `limits` is the structure that `kind` names.
    unsafe {
        let handle = CreateJobObjectW(null(), null());
        check((!handle.is_null()).into())?;
        let job = OwnedHandle::from_raw_handle(handle);
        check(SetInformationJobObject(handle, kind, (&raw const limits).cast(), size))?;
        Ok(job)
    }
}

/// A console program cannot be asked, so it and its descendants are ended at once.
pub fn hang_up(child: &Child) {
    let mut command = Command::new("taskkill");
    let _ = command.args(["/T", "/F", "/PID", &child.id().to_string()]).output();
}

pub fn become_program(command: &mut Command) -> io::Error {
    match outlive_interrupts().and_then(|()| command.status()) {
        Ok(status) => std::process::exit(exit_code(status)),
        Err(error) => error,
    }
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// Git's shell reports Ctrl-C as on Unix.
pub fn was_interrupted(status: ExitStatus) -> bool {
    matches!(status.code(), Some(STATUS_CONTROL_C_EXIT | 130))
}

pub fn outlive_interrupts() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _inside = runtime.enter();
    // They are handled for as long as these exist.
    std::mem::forget((ctrl_c()?, ctrl_break()?));
    Ok(())
}

pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut asked = ctrl_shutdown()?;
    Ok(async move { asked.recv().await.unwrap_or_default() })
}

pub fn crash() {
    // SAFETY: it takes no pointer.
    unsafe { TerminateProcess(GetCurrentProcess(), 1) };
}
