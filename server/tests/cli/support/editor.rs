//! An editor: a small LSP client that talks through `turnback lsp`.

use std::collections::VecDeque;
use std::io::{BufReader, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;

use serde_json::{Value, json};
use turnback::client::frame;
use turnback_protocol::methods::{self, CHANGED, Method};
use turnback_protocol::{ErrorData, FolderParams, PROTOCOL_VERSION, REQUEST_FAILED};

use super::{PATIENCE, Sandbox};

pub struct Editor {
    sandbox: Sandbox,
    bridge: Child,
    incoming: Receiver<Value>,
    /// Those that arrived while an answer was awaited.
    notifications: VecDeque<Value>,
    last_id: u64,
}

impl Sandbox {
    /// An editor that has the project open.
    pub fn editor(&self) -> Editor {
        let mut editor = self.client();
        editor.request::<methods::Open>(FolderParams { folder: self.folder() });
        editor
    }

    /// A client that has shaken hands.
    pub fn client(&self) -> Editor {
        self.client_with("turnback")
    }

    pub fn client_with(&self, program: &str) -> Editor {
        let mut editor = Editor::start_with(self, program);
        let answer = editor.initialize(PROTOCOL_VERSION);
        assert!(answer["result"].is_object(), "{answer}");
        editor.notify("initialized", json!({}));
        editor
    }
}

impl Editor {
    /// Nothing has been sent yet.
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::start_with(sandbox, "turnback")
    }

    pub fn start_with(sandbox: &Sandbox, program: &str) -> Self {
        let mut bridge = sandbox.command(program).arg("lsp").spawn().unwrap();
        let mut output = BufReader::new(bridge.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        thread::spawn(move || {
            while let Ok(body) = frame::read(&mut output) {
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
            }
        });
        let notifications = VecDeque::new();
        Self { sandbox: sandbox.clone(), bridge, incoming, notifications, last_id: 0 }
    }

    /// Returns the whole answer.
    pub fn initialize(&mut self, protocol_version: u32) -> Value {
        let options = json!({"protocolVersion": protocol_version});
        self.call("initialize", json!({"capabilities": {}, "initializationOptions": options}))
    }

    #[track_caller]
    pub fn request<M: Method>(&mut self, params: M::Params) -> M::Result {
        let mut answer = self.call(M::NAME, json!(params));
        assert!(answer["error"].is_null(), "{answer}");
        serde_json::from_value(answer["result"].take()).unwrap()
    }

    /// The error of a request that must fail.
    #[track_caller]
    pub fn refused<M: Method>(&mut self, params: M::Params) -> ErrorData {
        let mut answer = self.call(M::NAME, json!(params));
        assert_eq!(answer["error"]["code"], REQUEST_FAILED, "{answer}");
        serde_json::from_value(answer["error"]["data"].take()).unwrap()
    }

    /// Returns the whole answer. Null parameters are left out.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method}), params);
        let answer = self.answer();
        assert_eq!(answer["id"], self.last_id, "{answer}");
        answer
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method}), params);
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.bridge.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    #[track_caller]
    pub fn answer(&mut self) -> Value {
        loop {
            let message = self.incoming.recv_timeout(PATIENCE).expect("an answer should come");
            if message["method"].is_null() {
                return message;
            }
            self.notifications.push_back(message);
        }
    }

    /// The parameters of the next notification of that name.
    #[track_caller]
    pub fn notification(&mut self, method: &str) -> Value {
        loop {
            let next = self.notifications.pop_front();
            let next = next.or_else(|| self.incoming.recv_timeout(PATIENCE).ok());
            let mut message = next.unwrap_or_else(|| panic!("{method} did not come"));
            if message["method"] == method {
                return message["params"].take();
            }
        }
    }

    /// Checks again each time that something has been recorded.
    #[track_caller]
    pub fn wait_until(&mut self, mut holds: impl FnMut() -> bool) {
        while !holds() {
            self.notification(CHANGED);
        }
    }

    /// Returns once the daemon has taken in what was sent, and forgets the notifications so far.
    pub fn catch_up(&mut self) {
        self.request::<methods::Status>(FolderParams { folder: self.sandbox.folder() });
        self.notifications.clear();
    }

    /// Opens a file and replaces the buffer's text, without saving.
    pub fn type_text(&mut self, path: &str, text: &str) {
        let (uri, saved) = (self.uri(path), self.sandbox.read(path));
        let document = json!({"uri": uri, "languageId": "plaintext", "version": 1, "text": saved});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        let document = json!({"uri": uri, "version": 2});
        let change = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        self.notify("textDocument/didChange", change);
        self.catch_up();
    }

    pub fn save(&mut self, path: &str, text: &str) {
        self.sandbox.write(path, text);
        self.report_save(path, text);
        self.catch_up();
    }

    pub fn report_save(&mut self, path: &str, text: &str) {
        let saved = json!({"textDocument": {"uri": self.uri(path)}, "text": text});
        self.notify("textDocument/didSave", saved);
    }

    /// Returns once what was sent has reached the daemon, however busy its worker is.
    pub fn wait_for_arrival(&mut self) {
        assert!(self.call("turnback/noSuchMethod", json!({}))["error"].is_object());
    }

    pub fn close(&mut self, path: &str) {
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(path)}}));
        self.catch_up();
    }

    pub fn close_input(&mut self) {
        self.bridge.stdin = None;
    }

    /// Waits for the bridge to end by itself.
    pub fn exit_code(&mut self) -> Option<i32> {
        loop {
            match self.incoming.recv_timeout(PATIENCE) {
                Ok(_) => {}
                Err(RecvTimeoutError::Disconnected) => return self.bridge.wait().unwrap().code(),
                Err(RecvTimeoutError::Timeout) => panic!("`turnback lsp` did not end"),
            }
        }
    }

    pub fn send(&mut self, mut message: Value, params: Value) {
        if !params.is_null() {
            message["params"] = params;
        }
        frame::write(self.bridge.stdin.as_mut().unwrap(), message.to_string().as_bytes()).unwrap();
    }

    fn uri(&self, path: &str) -> String {
        format!("file://{}", self.sandbox.path(path).display())
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.bridge.kill();
        let _ = self.bridge.wait();
    }
}
