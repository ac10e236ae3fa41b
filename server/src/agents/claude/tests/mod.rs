//! Every test gets a home folder of its own, and a `PATH` that holds only what it puts there.

mod hooks;
mod reading;
mod settings;
mod writing;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::agents::Environment;

struct Home {
    folder: TempDir,
    environment: Environment,
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_str().unwrap();
        let variables = [("HOME".into(), path.into()), ("PATH".into(), format!("{path}/bin"))];
        Self { environment: Environment(variables.into()), folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A child writes the script. Had this process opened it for writing, a fork by another test
    /// could still hold it open, and running it would fail as busy.
    fn program(&self, name: &str, script: &str) -> PathBuf {
        let source = self.write(&format!("{name}.source"), format!("#!/bin/sh\n{script}\n"));
        let path = self.path(name);
        let mut copy = std::process::Command::new("/bin/cp");
        assert!(copy.env_clear().args([&source, &path]).status().unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

fn record(key: &str, kind: &str, rest: Value) -> Value {
    let common =
        json!({"parentUuid": null, "uuid": key, "type": kind, "sessionId": "s", "cwd": "/p"});
    with(common, rest)
}

fn with(mut value: Value, members: Value) -> Value {
    value.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    value
}

fn user(key: &str, content: impl Into<Value>) -> Value {
    record(key, "user", json!({"message": {"role": "user", "content": content.into()}}))
}

fn assistant(key: &str, message: &str, blocks: Value) -> Value {
    record(key, "assistant", json!({"message": {"id": message, "model": "m", "content": blocks}}))
}

fn tool_use(id: &str, tool: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": id, "name": tool, "input": input})
}

fn result(call: &str, output: &str) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": call, "content": output});
    user(&format!("{call}-result"), json!([block]))
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}
