//! Starting a daemon that owes nothing to the client that happened to need it first.
//!
//! It takes two forks and a new session, because agents kill a slow hook with its descendants.
//! No descriptor is passed on, because an agent waits for the pipes of its hook to close, and
//! hardly any of the environment, because an agent's holds its keys.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use turnback_engine::error::{Context, Error, Result};
use turnback_engine::home::{HOME_VARIABLE, Home};
use turnback_platform::{child, file, program};

use super::connect::PATIENCE;
use super::{socket, unreachable};

/// The first fork. Runs `turnback daemon start`, which prints the cause if it fails.
pub(super) fn detached(home: &Home) -> Result<()> {
    let cause = match this_program(home, "start").and_then(|mut command| command.output()) {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) if output.stdout.is_empty() => output.status.to_string(),
        Ok(output) => String::from_utf8_lossy(&output.stdout).trim().into(),
        Err(cause) => cause.to_string(),
    };
    Err(unreachable(home, format!("The daemon could not start: {cause}")))
}

/// The second fork. Returns once a daemon listens, or ours has given way to another.
pub fn in_new_session(home: &Home) -> Result<()> {
    let log = open_log(home).could_not(|| format!("open {}", home.log().display()))?;
    let logged = log.metadata().map_or(0, |log| log.len());
    let mut daemon = this_program(home, "serve")
        .and_then(|mut command| child::spawn_detached(command.stdout(Stdio::null()).stderr(log)))
        .could_not(|| "run this program again")?;

    let deadline = Instant::now() + PATIENCE;
    while socket(home).is_err() && Instant::now() < deadline {
        match daemon.try_wait().could_not(|| "wait for the daemon")? {
            None => thread::sleep(Duration::from_millis(1)),
            Some(status) if status.success() => break,
            Some(status) => {
                let cause = last_line_after(home, logged).unwrap_or_else(|| status.to_string());
                return Err(Error::failed(cause));
            }
        }
    }
    Ok(())
}

pub fn open_log(home: &Home) -> io::Result<File> {
    file::private_options().create(true).append(true).open(home.log())
}

fn this_program(home: &Home, step: &str) -> io::Result<Command> {
    let own = env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TURNBACK_"));
    let kept = ["HOME", program::HOME_VARIABLE, "PATH", "XDG_CONFIG_HOME"].into_iter();
    let kept = kept.filter_map(|name| Some((name, env::var_os(name)?)));
    let mut command = Command::new(env::current_exe()?);
    command.args(["daemon", step]).current_dir("/").stdin(Stdio::null());
    command.env_clear().envs(own).envs(kept.chain(program::system_variables()));
    command.env(HOME_VARIABLE, home.root());
    Ok(command)
}

fn last_line_after(home: &Home, offset: u64) -> Option<String> {
    let (mut log, mut text) = (File::open(home.log()).ok()?, String::new());
    log.seek(SeekFrom::Start(offset)).and_then(|_| log.read_to_string(&mut text)).ok()?;
    text.lines().next_back().map(str::to_owned)
}
