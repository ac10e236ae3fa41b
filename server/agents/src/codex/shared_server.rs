//! The background server in which Codex's terminal interface runs its threads.
//!
//! Closing the terminal stops nothing there, and a command even outlives an interrupt of its turn.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};
use turnback_engine::agent::Environment;
use turnback_engine::error::{Error, ErrorCode, Result};

use super::transcripts;
use crate::json::{items, text};
use crate::program::{self, Program};

const SOCKET: &str = "app-server-control/app-server-control.sock";

/// The copy of Codex that the server runs, in Codex's home.
const OWN_COPY: &str = "packages/app-server-daemon/current/bin";

const DEADLINE: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(50);

/// Returns once the server runs no turn and no command of that session or its subagents.
pub fn stop(
    codex: &Program,
    environment: &Environment,
    session: &str,
    rollout: &Path,
) -> Result<()> {
    let Some(home) = transcripts::home_of(rollout).filter(|home| home.join(SOCKET).exists()) else {
        return Ok(());
    };
    let stopped = start_proxy(codex, environment, home).and_then(|mut proxy| {
        let pipes = proxy.stdin.take().zip(proxy.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (session, (sender, receiver)) = (session.to_owned(), mpsc::channel());
        thread::spawn(move || sender.send(stop_session(Pipes { input, output }, &session)));
        let stopped = receiver.recv_timeout(DEADLINE);
        // This also ends the thread, if it is still waiting for an answer.
        proxy.kill().and_then(|()| proxy.wait())?;
        stopped.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
    });
    let Program { name, title, .. } = codex;
    stopped.map_err(|cause| {
        Error::new(
            ErrorCode::Failed,
            format!("{title} may still be working in its background server, and could not be stopped: {cause}"),
            format!("Run `{name} resume {session}` and press Escape, or run `{name} app-server daemon stop`."),
        )
    })
}

/// Codex's own relay reaches the socket on every system.
fn start_proxy(codex: &Program, environment: &Environment, home: &Path) -> io::Result<Child> {
    let own = turnback_platform::program::find_in(&home.join(OWN_COPY), codex.name);
    let path = own.or_else(|| codex.find(environment)).ok_or(io::ErrorKind::NotFound)?;
    let mut command = program::command(environment, &path);
    command.env(codex.home_variable(), home).args(["app-server", "proxy", "--sock"]);
    command.arg(home.join(SOCKET)).stdin(Stdio::piped()).spawn()
}

fn stop_session(pipes: Pipes, session: &str) -> io::Result<()> {
    let mut server = Server::connect(pipes)?;
    // A subagent may be started, or a queued message taken up, until the last turn has ended.
    while server.stop_what_runs(session)? {
        thread::sleep(PAUSE);
    }
    Ok(())
}

struct Server {
    socket: WebSocket<Pipes>,
    asked: u64,
}

impl Server {
    fn connect(pipes: Pipes) -> io::Result<Self> {
        let (socket, _) = tungstenite::client("ws://localhost/", pipes)
            .map_err(|error| io::Error::other(error.to_string()))?;
        let mut server = Self { socket, asked: 0 };
        let client = json!({"name": "turnback", "version": "1"});
        let capabilities = json!({"experimentalApi": true});
        server.ask("initialize", json!({"clientInfo": client, "capabilities": capabilities}))?;
        Ok(server)
    }

    /// Returns whether anything was running.
    fn stop_what_runs(&mut self, session: &str) -> io::Result<bool> {
        let mut was_running = false;
        for id in items(&self.ask("thread/loaded/list", json!({}))?["data"]) {
            let this = json!({"threadId": id});
            // Another session's thread may have been unloaded meanwhile.
            let thread = match self.ask("thread/read", this.clone()) {
                Err(_) if id != session => continue,
                read => read?["thread"].take(),
            };
            if id != session && thread["sessionId"] != session {
                continue;
            }
            // Commands go first: the turn's end takes the snapshot after which nothing may write.
            let commands = self.ask("thread/backgroundTerminals/list", this.clone())?;
            if !items(&commands["data"]).is_empty() {
                was_running = true;
                self.ask("thread/backgroundTerminals/clean", this)?;
            }
            if thread["status"]["type"] == "active" {
                was_running = true;
                let newest = json!({"threadId": id, "limit": 1, "itemsView": "notLoaded"});
                let turn = self.ask("thread/turns/list", newest)?["data"][0]["id"].clone();
                // It is refused if the turn has just ended, which the next look shows.
                let _ = self.ask("turn/interrupt", json!({"threadId": id, "turnId": turn}));
            }
        }
        Ok(was_running)
    }

    fn ask(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.asked += 1;
        let request = json!({"id": self.asked, "method": method, "params": params});
        self.socket.send(Message::text(request.to_string())).map_err(io::Error::other)?;
        loop {
            let Message::Text(message) = self.socket.read().map_err(io::Error::other)? else {
                continue;
            };
            let mut message: Value = serde_json::from_str(&message)?;
            if message["id"] != self.asked || message.get("method").is_some() {
                continue;
            }
            return match text(&message["error"], "message") {
                Some(refusal) => Err(io::Error::other(format!("{method}: {refusal}"))),
                None => Ok(message["result"].take()),
            };
        }
    }
}

struct Pipes {
    input: ChildStdin,
    output: ChildStdout,
}

impl Read for Pipes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.output.read(buffer)
    }
}

impl Write for Pipes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.input.flush()
    }
}
