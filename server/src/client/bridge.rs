//! Joins an editor's standard streams to the daemon's socket.
//!
//! Only `initialize` is rewritten. Every other byte passes untouched, so that it is the daemon
//! that answers a bad frame.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Stdin, Write};
use std::net::Shutdown;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use turnback_engine::error::{Context, Error, Result};
use turnback_engine::home::Home;
use turnback_platform::socket::Stream;
use turnback_protocol::{ErrorData, REQUEST_FAILED};

use super::{connect, environment, frame, socket};

/// How long answers are still passed on after the editor has finished.
const LAST_ANSWERS: Duration = Duration::from_secs(5);

/// `shutdown` and `exit` are far smaller, so larger frames need no parsing.
const MAX_LIFECYCLE_BYTES: usize = 1024;

/// Returns when either side closes, with whether the editor had sent `shutdown`.
pub fn run() -> Result<bool> {
    let daemon = open().inspect_err(refuse_first_request)?;
    let answers = daemon.try_clone().could_not(|| "share the daemon's socket")?;
    let shut_down = Arc::new(AtomicBool::new(false));
    let (editor_done, done) = mpsc::channel();
    let daemon_done = editor_done.clone();

    let seen = Arc::clone(&shut_down);
    thread::spawn(move || {
        let editor = BufReader::new(io::stdin());
        let mut tap = Tap { editor, daemon, taken: Vec::new(), holding: true };
        let _ = forward_requests(&mut tap, &seen);
        let _ = tap.pass_on().and_then(|()| tap.daemon.shutdown(Shutdown::Write));
        thread::sleep(LAST_ANSWERS);
        editor_done.send(())
    });
    thread::spawn(move || {
        let _ = forward_answers(answers);
        daemon_done.send(())
    });
    let _ = done.recv();
    Ok(shut_down.load(Ordering::SeqCst))
}

fn open() -> Result<Stream> {
    let home = Home::from_environment()?;
    // The editor makes its own handshake. Ours keeps the daemon from idling out until then.
    let _ours = connect(&home)?;
    socket(&home).could_not(|| "connect to the daemon")
}

/// An editor shows the error of `initialize`, but seldom a server's standard error.
fn refuse_first_request(error: &Error) {
    let Ok(body) = frame::read(&mut io::stdin().lock()) else { return };
    let request: Value = serde_json::from_slice(&body).unwrap_or_default();
    let data =
        ErrorData { code: error.code, hint: error.hint.clone(), preview: None, session: None };
    let error = json!({"code": REQUEST_FAILED, "message": error.message, "data": data});
    let answer = json!({"jsonrpc": "2.0", "id": request["id"], "error": error});
    let _ = frame::write(&mut io::stdout(), answer.to_string().as_bytes());
}

fn forward_requests(tap: &mut Tap, shut_down: &AtomicBool) -> io::Result<()> {
    loop {
        let mut message = match frame::read(tap) {
            Ok(body) if tap.holding || body.len() <= MAX_LIFECYCLE_BYTES => {
                serde_json::from_slice(&body).unwrap_or_default()
            }
            Err(error) if error.kind() != ErrorKind::InvalidData => return Err(error),
            _ => Value::Null,
        };
        match message["method"].as_str() {
            Some("initialize") if tap.holding => {
                add_environment(&mut message);
                tap.taken.clear();
                frame::write(&mut tap.taken, message.to_string().as_bytes())?;
                tap.holding = false;
            }
            Some("shutdown") => shut_down.store(true, Ordering::SeqCst),
            Some("exit") => return Ok(()),
            _ => {}
        }
        tap.pass_on()?;
    }
}

/// What the editor sent itself wins. Parameters of the wrong shape are for the daemon to refuse.
fn add_environment(initialize: &mut Value) -> Option<()> {
    let mut object = initialize.as_object_mut()?;
    for key in ["params", "initializationOptions", "environment"] {
        let value = object.entry(key).or_insert(Value::Null);
        if value.is_null() {
            *value = json!({});
        }
        object = value.as_object_mut()?;
    }
    for (name, value) in environment() {
        object.entry(name).or_insert(value.into());
    }
    Some(())
}

/// Not `io::copy`: standard output holds back whatever follows the last newline.
fn forward_answers(mut daemon: Stream) -> io::Result<()> {
    let (mut editor, mut buffer) = (io::stdout().lock(), vec![0; 64 << 10]);
    while let length @ 1.. = daemon.read(&mut buffer)? {
        editor.write_all(&buffer[..length])?;
        editor.flush()?;
    }
    Ok(())
}

/// Reads from the editor, and passes on what was read before it waits for more.
struct Tap {
    editor: BufReader<Stdin>,
    daemon: Stream,
    taken: Vec<u8>,
    /// Frames are kept whole until `initialize` has been seen, since that one is replaced.
    holding: bool,
}

impl Tap {
    fn pass_on(&mut self) -> io::Result<()> {
        self.daemon.write_all(&std::mem::take(&mut self.taken))
    }
}

impl BufRead for Tap {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.editor.buffer().is_empty() && !self.holding {
            self.pass_on()?;
        }
        self.editor.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.taken.extend_from_slice(&self.editor.buffer()[..length]);
        self.editor.consume(length);
    }
}

impl Read for Tap {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
