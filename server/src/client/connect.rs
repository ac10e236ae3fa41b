//! Getting a daemon that is at least as new as this program, and getting rid of one.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::thread;
use std::time::{Duration, Instant};

use turnback_engine::error::{Context, Error, ErrorCode, Result};
use turnback_engine::home::Home;
use turnback_engine::process;
use turnback_engine::version::{is_older, version};
use turnback_platform::file;
use turnback_protocol::methods::StopDaemon;
use turnback_protocol::{Empty, PROTOCOL_VERSION, ServerDetails};

use super::{Client, socket, start, unreachable};

/// How long a daemon may take to come or to go. One that goes first finishes its queued work.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

/// Connects, starting a daemon if there is none and replacing one that is older.
pub fn connect(home: &Home) -> Result<Client> {
    let deadline = Instant::now() + PATIENCE;
    let (mut pause, mut turn) = (Duration::ZERO, None);
    loop {
        let failure = match Client::open(home) {
            Ok((client, daemon)) if is_older(&daemon.version, version()) => {
                if take_turn(home, &mut turn)? {
                    stop(home, client, &daemon)?;
                }
                unreachable(home, format!("A daemon of version {} keeps starting", daemon.version))
            }
            Ok((client, daemon)) if daemon.protocol_version == PROTOCOL_VERSION => {
                return Ok(client);
            }
            Ok((_, daemon)) => return Err(mismatch(&daemon)),
            Err(error) if error.code == ErrorCode::Unreachable => error,
            Err(error) => return Err(error),
        };
        if socket(home).is_err_and(|cause| cause.kind() == ErrorKind::PermissionDenied) {
            return Err(failure.with_hint(
                "A sandbox, such as an agent's, may forbid that. Run the command outside it, as the owner of that folder.",
            ));
        }
        if Instant::now() >= deadline {
            return Err(failure);
        }
        // A daemon that is starting or exiting holds the lock without answering, and ours then
        // gives way to it. So one start is not always enough.
        thread::sleep(pause);
        pause = (pause * 2).clamp(Duration::from_millis(5), Duration::from_millis(200));
        if take_turn(home, &mut turn)? && socket(home).is_err() {
            start::detached(home)?;
        }
    }
}

/// One client at a time replaces or starts the daemon, and `turn` is its lock. Otherwise an older
/// client, which has just lost its daemon, could start another before the newer one is up.
fn take_turn(home: &Home, turn: &mut Option<File>) -> Result<bool> {
    if turn.is_none() {
        let path = home.daemon_folder().join("start.lock");
        let attempt = || format!("lock {}", path.display());
        let file = file::open_for_locking(&path).could_not(attempt)?;
        match file.try_lock() {
            Ok(()) => *turn = Some(file),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(cause)) => return Err(cause).could_not(attempt),
        }
    }
    Ok(turn.is_some())
}

/// Returns once the daemon is gone, with its process id if one was running.
pub fn stop_daemon(home: &Home) -> Result<Option<u32>> {
    let deadline = Instant::now() + PATIENCE;
    while socket(home).is_ok() {
        match Client::open(home) {
            Ok((client, daemon)) => return stop(home, client, &daemon).map(|()| Some(daemon.pid)),
            // One that is dying hangs up a moment before its socket goes.
            Err(error) if error.code == ErrorCode::Unreachable && Instant::now() < deadline => {
                thread::sleep(Duration::from_millis(2));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

fn stop(home: &Home, mut client: Client, daemon: &ServerDetails) -> Result<()> {
    let started = process::start_time(daemon.pid);
    client.set_patience(Some(PATIENCE))?;
    match client.request::<StopDaemon>(Empty {}) {
        // It may be gone before its answer is out.
        Err(error) if error.code != ErrorCode::Unreachable => return Err(error),
        _ => drop(client),
    }
    let lives = || match started {
        Some(_) => process::start_time(daemon.pid) == started,
        None => socket(home).is_ok(),
    };
    let deadline = Instant::now() + PATIENCE;
    while lives() {
        if Instant::now() >= deadline {
            let message = format!("The daemon (process {}) has not stopped yet", daemon.pid);
            return Err(unreachable(home, message));
        }
        thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

fn mismatch(daemon: &ServerDetails) -> Error {
    let ServerDetails { version: theirs, protocol_version, .. } = daemon;
    let ours = format!("this program ({}) speaks {PROTOCOL_VERSION}", version());
    let message = format!("The daemon ({theirs}) speaks protocol {protocol_version}, and {ours}");
    Error::new(ErrorCode::VersionMismatch, message, "Update this copy of Turnback.")
}
