//! A daemon of any version that answers as it is told, on the sandbox's own socket.

use std::io::BufReader;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Child;
use std::sync::Arc;
use std::{fs, thread};

use parking_lot::Mutex;
use serde_json::{Value, json};
use turnback::client::frame;

use super::Sandbox;

pub enum Reply {
    Result(Value),
    Error(Value),
    Hang,
    HangUp,
}

pub struct MockDaemon(Arc<State>);

struct State {
    socket: PathBuf,
    /// Clients wait for the daemon's process to end, so it needs one.
    process: Mutex<Child>,
    details: Value,
    replies: Mutex<std::vec::IntoIter<Reply>>,
    requests: Mutex<Vec<Value>>,
}

impl MockDaemon {
    /// `replies` answer the requests in turn, apart from `initialize` and `turnback/stopDaemon`.
    pub fn start(sandbox: &Sandbox, version: &str, protocol: u32, replies: Vec<Reply>) -> Self {
        let socket = sandbox.outside("turnback/daemon.sock");
        fs::create_dir_all(sandbox.outside("turnback")).unwrap();
        let listener = UnixListener::bind(&socket).unwrap();
        let process = sandbox.command("cat").spawn().unwrap();
        let state = Arc::new(State {
            socket,
            details: json!({"version": version, "protocolVersion": protocol, "pid": process.id()}),
            process: process.into(),
            replies: replies.into_iter().into(),
            requests: Mutex::default(),
        });
        let shared = Arc::clone(&state);
        thread::spawn(move || listener.incoming().flatten().for_each(|it| shared.serve(&it)));
        Self(state)
    }

    /// The parameters of every request of that name so far.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let requests = self.0.requests.lock();
        let named = requests.iter().filter(|request| request["method"] == method);
        named.map(|request| request["params"].clone()).collect()
    }
}

impl State {
    fn serve(&self, mut stream: &UnixStream) {
        let mut input = BufReader::new(stream);
        while let Ok(body) = frame::read(&mut input) {
            let request: Value = serde_json::from_slice(&body).unwrap();
            self.requests.lock().push(request.clone());
            let (key, value) = match request["method"].as_str().unwrap() {
                "initialized" => continue,
                "initialize" => (
                    "result",
                    json!({"capabilities": {"experimental": {"turnback": self.details}}}),
                ),
                "turnback/stopDaemon" => return self.stop(),
                _ => match self.replies.lock().next() {
                    Some(Reply::Result(result)) => ("result", result),
                    Some(Reply::Error(error)) => ("error", error),
                    Some(Reply::Hang) => continue,
                    Some(Reply::HangUp) | None => return,
                },
            };
            let answer = json!({"jsonrpc": "2.0", "id": request["id"], key: value});
            let _ = frame::write(&mut stream, answer.to_string().as_bytes());
        }
    }

    /// Only the first time, since the socket may by now be a real daemon's.
    fn stop(&self) {
        let mut process = self.process.lock();
        if let Ok(None) = process.try_wait() {
            let _ = fs::remove_file(&self.socket);
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

impl Drop for MockDaemon {
    fn drop(&mut self) {
        self.0.stop();
    }
}
