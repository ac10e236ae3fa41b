//! Codex's index of threads, from which editors list them over ACP. Only Codex writes to it.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use turnback_engine::agent::{Environment, Written};
use turnback_engine::error::{Context, Result};

use crate::files;
use crate::program::{self, Program};

const DEADLINE: Duration = Duration::from_secs(10);

/// Asks Codex for its newest threads, which makes it index those that it has not seen.
pub fn add(codex: &Program, environment: &Environment, session: &Written) -> Result<()> {
    // A Codex that has no index yet reads all rollouts when it makes one.
    let has_index = files::children(&codex.home(environment)?)
        .any(|file| file.extension().is_some_and(|it| it == "sqlite"));
    let is_needed = has_index && session.transcript.exists();
    let Some(path) = codex.find(environment).filter(|_| is_needed) else { return Ok(()) };
    let list = || -> io::Result<()> {
        let mut command = program::command(environment, &path);
        let mut server = command.arg("app-server").stdin(Stdio::piped()).spawn()?;
        let pipes = server.stdin.take().zip(server.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(list_threads(input, output)));
        let listed = receiver.recv_timeout(DEADLINE);
        server.kill().and_then(|()| server.wait())?;
        listed.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
    };
    list().could_not(|| format!("have {} list the session {}", codex.title, session.session))
}

/// Returns once the server has closed its output, which it does when its input ends.
fn list_threads(mut input: ChildStdin, output: ChildStdout) -> io::Result<()> {
    let mut lines = BufReader::new(output).lines();
    let hello = json!({"clientInfo": {"name": "turnback", "version": "1"}});
    for (method, params) in [("initialize", hello), ("thread/list", json!({"limit": 5}))] {
        writeln!(input, "{}", json!({"id": method, "method": method, "params": params}))?;
        let answer = loop {
            let line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
            let message: Value = serde_json::from_str(&line)?;
            if message["id"] == method {
                break message;
            }
        };
        if let Some(refusal) = answer["error"]["message"].as_str() {
            return Err(io::Error::other(format!("{method}: {refusal}")));
        }
    }
    drop(input);
    lines.try_for_each(|line| line.map(drop))
}
