//! Commands whose output is a real terminal, which util-linux's `script` provides.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;

use super::{PATIENCE, Sandbox};

pub struct Terminal {
    child: Child,
    incoming: Receiver<Vec<u8>>,
    shown: Vec<u8>,
}

impl Sandbox {
    /// Starts `turnback` on a colour terminal.
    pub fn in_terminal(&self, variables: &[(&str, &str)], arguments: &[&str]) -> Terminal {
        let arguments = shlex::try_join(arguments.iter().copied()).unwrap();
        // As in any new terminal, also if the tests run under `nohup`.
        let line = format!("exec env --default-signal turnback {arguments}");
        let mut command = self.command("script");
        command.args(["--quiet", "--return", "--command", &line, "/dev/null"]);
        let mut child =
            command.env("TERM", "xterm").envs(variables.iter().copied()).spawn().unwrap();
        let (mut screen, (sender, incoming)) = (child.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Terminal { child, incoming, shown: Vec::new() }
    }
}

impl Terminal {
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        while !String::from_utf8_lossy(&self.shown).contains(text) {
            self.shown.extend(self.incoming.recv_timeout(PATIENCE).expect("more should be shown"));
        }
    }

    pub fn type_keys(&mut self, keys: &str) {
        self.child.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    /// All that was shown, once the command has ended with `code`.
    #[track_caller]
    pub fn exits(mut self, code: i32) -> String {
        loop {
            match self.incoming.recv_timeout(PATIENCE) {
                Ok(more) => self.shown.extend(more),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => panic!("the command did not end"),
            }
        }
        // A line of progress comes only if the machine is slow, and is wiped again.
        let shown = String::from_utf8_lossy(&self.shown).replace("\r\n", "\n");
        let parts = shown.split("\r\x1b[K").enumerate();
        let is_progress =
            |index, part: &str| index > 0 && part.ends_with(" s)") && !part.contains('\n');
        let shown: String =
            parts.filter(|(index, part)| !is_progress(*index, part)).map(|it| it.1).collect();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{shown}");
        shown
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
