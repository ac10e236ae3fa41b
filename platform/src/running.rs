//! Runs a program for the daemon. It has a deadline, and nothing that it starts outlives it.

use std::io::{self, PipeReader, Read};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::child::Group;

/// How often a program is looked at while its output is open. Usually that closes as it ends.
const CHECK_PERIOD: Duration = Duration::from_millis(50);

/// How long to read on after the end. A process that has left the group may keep the output open.
const DRAINING_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    pub output_bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum End {
    Exited(ExitStatus),
    OutOfTime,
    TooMuchOutput,
}

/// Where a program's error messages go.
#[derive(Clone, Copy, PartialEq)]
pub enum Errors {
    Apart,
    InOutput,
}

pub struct Running {
    state: Result<Group, End>,
    started: Instant,
    limits: Limits,
    output: Arc<Mutex<Vec<u8>>>,
    errors: Arc<Mutex<Vec<u8>>>,
    /// Nothing is sent. It is disconnected once all has been read.
    reading: Receiver<()>,
}

impl Running {
    pub fn start(mut command: Command, limits: Limits, errors: Errors) -> io::Result<Self> {
        let ((output, to_output), (apart, to_apart)) = (io::pipe()?, io::pipe()?);
        let to_errors = if errors == Errors::Apart { to_apart } else { to_output.try_clone()? };
        command.stdout(to_output).stderr(to_errors);
        let state = Ok(Group::start(command)?);
        let (reader, reading) = mpsc::channel();
        let output = collect(output, limits, reader.clone())?;
        let errors = collect(apart, limits, reader)?;
        Ok(Self { state, started: Instant::now(), limits, output, errors, reading })
    }

    /// `None` while it may go on. Otherwise its whole group has been ended.
    pub fn poll(&mut self) -> Option<End> {
        let status = match &self.state {
            Ok(group) => group.status(),
            Err(end) => return Some(*end),
        };
        if status.is_none() && !self.has_said_too_much() && self.elapsed() < self.limits.time {
            return None;
        }
        let end = status.map_or(End::OutOfTime, End::Exited);
        self.state = Err(end);
        let _ = self.reading.recv_timeout(DRAINING_TIME);
        if self.has_said_too_much() {
            self.state = Err(End::TooMuchOutput);
        }
        self.poll()
    }

    pub fn wait(&mut self) -> End {
        self.wait_while(|| true).unwrap_or(End::OutOfTime)
    }

    /// `None` if it is no longer wanted. It then runs until this is dropped.
    pub fn wait_while(&mut self, is_wanted: impl Fn() -> bool) -> Option<End> {
        while is_wanted() {
            if let Some(end) = self.poll() {
                return Some(end);
            }
            if self.reading.recv_timeout(CHECK_PERIOD) == Err(RecvTimeoutError::Disconnected) {
                thread::sleep(Duration::from_micros(200));
            }
        }
        None
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn output(&self) -> Vec<u8> {
        self.output.lock().clone()
    }

    pub fn errors(&self) -> Vec<u8> {
        self.errors.lock().clone()
    }

    fn has_said_too_much(&self) -> bool {
        self.output.lock().len().max(self.errors.lock().len()) > self.limits.output_bytes
    }
}

/// What a program prints within five seconds, however it ends.
pub fn quick_answer(command: Command) -> io::Result<Vec<u8>> {
    let limits = Limits { time: Duration::from_secs(5), output_bytes: 64 << 10 };
    let mut program = Running::start(command, limits, Errors::Apart)?;
    program.wait();
    Ok(program.output())
}

/// Reads on a thread of its own, until the pipe closes or has given too much.
fn collect(
    mut pipe: PipeReader,
    limits: Limits,
    reader: Sender<()>,
) -> io::Result<Arc<Mutex<Vec<u8>>>> {
    let collected = Arc::new(Mutex::new(Vec::new()));
    let bytes = Arc::clone(&collected);
    thread::Builder::new().spawn(move || {
        let (_reader, mut buffer) = (reader, [0; 16 << 10]);
        while bytes.lock().len() <= limits.output_bytes {
            match pipe.read(&mut buffer) {
                Ok(count @ 1..) => bytes.lock().extend(&buffer[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    })?;
    Ok(collected)
}
