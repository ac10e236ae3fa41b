//! Running `turnback` commands, and reading what they print.

use std::ffi::OsStr;
use std::process::Output;

use bstr::ByteSlice;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use turnback_engine::store::Store;
use turnback_engine::timeline::{Change, ChangeId, StoredRecord};
use turnback_protocol::{
    Checkpoint, ErrorCode, EventDetail, History, Outcome, PlannedFile, Preview, Run, Session,
    Status, Verdict, Verification,
};

use super::Sandbox;

/// A process that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug, Deserialize)]
pub struct Refusal {
    pub code: ErrorCode,
    pub message: String,
    pub hint: String,
    pub session: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Timeline {
    pub session: Option<Session>,
    pub runs: Vec<FullRun>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct FullRun {
    #[serde(flatten)]
    pub run: Run,
    pub checkpoints: Vec<Checkpoint>,
}

impl Sandbox {
    /// Runs a command whose input is empty.
    pub fn turnback(&self, arguments: &[impl AsRef<OsStr>]) -> Ran {
        self.turnback_with_input(arguments, b"")
    }

    pub fn turnback_with_input(&self, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Ran {
        self.run(self.command(self.outside("bin/turnback")).args(arguments), input).into()
    }

    /// The result of a command that must succeed.
    #[track_caller]
    pub fn json<T: DeserializeOwned>(&self, arguments: &[&str]) -> T {
        self.turnback(&[&["--json"], arguments].concat()).exits(0).json()
    }

    /// The error of a command that must fail.
    #[track_caller]
    pub fn refused(&self, arguments: &[&str]) -> Refusal {
        self.turnback(&[&["--json"], arguments].concat()).refusal()
    }

    /// Runs `rollback`, `revert` or `redo` with `--yes` and `--json`, however it ends.
    pub fn try_going(&self, arguments: &[&str]) -> Ran {
        let (command, rest) = arguments.split_at(if arguments[0] == "lane" { 2 } else { 1 });
        self.turnback(&[command, &["--yes", "--json"], rest].concat())
    }

    /// Goes back, which must succeed in full.
    #[track_caller]
    pub fn go(&self, arguments: &[&str]) -> Outcome {
        self.try_going(arguments).exits(0).json()
    }

    /// Goes back, which must be partial.
    #[track_caller]
    pub fn go_partly(&self, arguments: &[&str]) -> Outcome {
        self.try_going(arguments).exits(3).json()
    }

    /// Rolls back all that the latest session did.
    #[track_caller]
    pub fn back(&self) -> Outcome {
        self.go(Self::BACK)
    }

    pub const BACK: &[&str] = &["rollback", "run:1", "--before"];

    /// A dry run, which must exit as the real one would.
    #[track_caller]
    pub fn preview(&self, arguments: &[&str]) -> Preview {
        let ran =
            self.turnback(&[&[arguments[0], "--dry-run", "--json"], &arguments[1..]].concat());
        let preview: Preview = ran.json();
        ran.exits(if preview.partial { 3 } else { 0 });
        preview
    }

    /// Of the latest session.
    #[track_caller]
    pub fn timeline(&self) -> Timeline {
        self.json(&["timeline"])
    }

    #[track_caller]
    pub fn status(&self) -> Status {
        self.json(&["status"])
    }

    #[track_caller]
    pub fn history(&self, arguments: &[&str]) -> History {
        self.json(&[&["history"], arguments].concat())
    }

    /// The labels of the history's events, as they are listed.
    #[track_caller]
    pub fn labels(&self, arguments: &[&str]) -> Vec<String> {
        self.history(arguments).events.into_iter().map(|event| event.label).collect()
    }

    /// Of the first event that is listed.
    #[track_caller]
    pub fn first_detail(&self, arguments: &[&str]) -> EventDetail {
        self.json(&["event", &self.history(arguments).events[0].id])
    }

    #[track_caller]
    pub fn record(&self, events: &[Value]) -> Ran {
        let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
        self.turnback_with_input(&["record", "--json"], lines.as_bytes())
    }

    #[track_caller]
    pub fn assert_verifies(&self) -> Verification {
        self.json(&["verify"])
    }

    /// In any byte of the store's folder, or in any of its compressed rows.
    pub fn store_holds(&self, text: &str) -> bool {
        let store = std::path::PathBuf::from(self.status().store);
        let files = std::fs::read_dir(store.parent().unwrap()).unwrap().flatten();
        let mut all: Vec<_> = files.flat_map(|file| std::fs::read(file.path())).collect();
        let connection = rusqlite::Connection::open(&store).unwrap();
        let store = Store::read(&store).unwrap();
        all.extend(store.object_sizes().unwrap().into_keys().map(|id| store.get(id).unwrap()));
        let ids = |table: &str| {
            let mut ids = connection.prepare(&format!("SELECT id FROM {table}")).unwrap();
            Vec::from_iter(ids.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap))
        };
        let raw = |id| StoredRecord::get(&store, id).unwrap().raw(&store).unwrap();
        all.extend(ids("records").into_iter().map(raw));
        let edit = |id| Change::find(&store, ChangeId(id)).unwrap().unwrap().edit;
        all.extend(ids("changes").into_iter().map(|id| serde_json::to_vec(&edit(id)).unwrap()));
        all.iter().any(|bytes| bytes.contains_str(text))
    }

    /// Goes back with a daemon that dies at that write step, and lets the next one recover.
    pub fn crash_going_back(&self, step: u32) {
        self.stop_daemon();
        self.set_variable("TURNBACK_TEST_CRASH_AT", step.to_string());
        self.try_going(Self::BACK);
        self.set_variable("TURNBACK_TEST_CRASH_AT", "0");
        self.stop_daemon();
        self.status();
    }

    /// Changes a store as another program would.
    pub fn tamper(&self, store: &str, sql: &str) {
        let connection = rusqlite::Connection::open(store).unwrap();
        connection.execute_batch(&format!("PRAGMA foreign_keys = OFF; {sql}")).unwrap();
    }

    #[track_caller]
    pub fn stop_daemon(&self) {
        self.turnback(&["daemon", "stop"]).exits(0);
    }

    /// Runs the hook, which must exit 0 without a word on standard error. Returns what it printed.
    #[track_caller]
    pub fn hook(&self, payload: impl AsRef<[u8]>) -> String {
        let ran = self.turnback_with_input(&["hook", "claude"], payload.as_ref()).exits(0);
        assert_eq!(ran.stderr, "");
        ran.stdout
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{:.6000}\n{}", self.stdout, self.stderr);
        self
    }

    /// All of standard output must be one value.
    #[track_caller]
    pub fn json<T: DeserializeOwned>(&self) -> T {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(cause) => panic!("{cause} in:\n{:.6000}\n{}", self.stdout, self.stderr),
        }
    }

    /// Every error must name a cause and a next step.
    #[track_caller]
    pub fn refusal(self) -> Refusal {
        let refusal = Refusal::deserialize(&self.exits(1).json::<Value>()["error"]).unwrap();
        assert!(!refusal.message.is_empty() && !refusal.hint.is_empty(), "{refusal:?}");
        refusal
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("output should be UTF-8");
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Timeline {
    pub fn checkpoints(&self) -> impl Iterator<Item = &Checkpoint> {
        self.runs.iter().flat_map(|run| &run.checkpoints)
    }

    /// The checkpoint of the call that has this id in the agent.
    #[track_caller]
    pub fn call(&self, id: &str) -> &Checkpoint {
        let found = self.checkpoints().find(|each| each.native_id.as_deref() == Some(id));
        found.unwrap_or_else(|| panic!("{id} is not in {self:#?}"))
    }

    #[track_caller]
    pub fn head(&self) -> Option<String> {
        self.session.as_ref().expect("a session should be recorded").head.clone()
    }
}

#[track_caller]
pub fn planned<'a>(plan: &'a Preview, path: &str) -> &'a PlannedFile {
    let found = plan.files.iter().find(|file| file.change.path == path);
    found.unwrap_or_else(|| panic!("{path} is not in {plan:#?}"))
}

#[track_caller]
pub fn verdict(plan: &Preview, path: &str) -> Verdict {
    planned(plan, path).verdict
}
