//! A bad payload, frame or transcript line costs that message only, and shows in `status`.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::process::Output;
use std::sync::Arc;

use serde_json::{Value, json};
use turnback_agents::script::{Script, Stage};
use turnback_protocol::CheckpointKind::{Prompt, Reply, Tool};
use turnback_protocol::{ImportResult, MAX_FRAME_BYTES, MAX_HOOK_PAYLOAD_BYTES, Sessions};

use crate::support::{Agent, Sandbox, assert_contains};

fn problems(sandbox: &Sandbox) -> Vec<String> {
    sandbox.status().problems.into_iter().map(|problem| problem.message).collect()
}

fn append(agent: &Agent, bytes: &[u8]) {
    OpenOptions::new().append(true).open(agent.0.transcript()).unwrap().write_all(bytes).unwrap();
}

#[test]
fn payloads_that_make_no_sense_print_nothing_and_record_nothing() {
    let sandbox = Sandbox::new();
    let other_product = json!({
        "conversation_id": "c",
        "hook_event_name": "afterFileEdit",
        "workspace_roots": [sandbox.folder()],
    });
    let (other_product, nested) = (other_product.to_string(), "[".repeat(100_000));
    let payloads: [&[u8]; 6] =
        [b"", b"{\"session_id\": ", b"[]", b"\xff\0", other_product.as_bytes(), nested.as_bytes()];

    for payload in payloads {
        assert_eq!(sandbox.hook(payload), "");
    }
    assert_eq!(sandbox.turnback_with_input(&["hook", "unknown"], b"{}").exits(0).stdout, "");

    assert_eq!(sandbox.json::<Sessions>(&["sessions"]).total, 0);
    assert!(!problems(&sandbox).is_empty());
    assert_contains(&sandbox.turnback(&["status"]).exits(0).stdout, "Problems:");
}

#[test]
fn an_event_that_comes_twice_is_recorded_once() {
    struct Twice(Sandbox);
    impl Stage for Twice {
        fn hook(&self, payload: &str) -> io::Result<String> {
            Ok(self.0.hook(payload) + &self.0.hook(payload))
        }
        fn shell(&self, command: &str, cwd: &Path) -> io::Result<Output> {
            self.0.shell(command, cwd)
        }
    }
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let before = sandbox.picture();
    let (home, project) = (sandbox.outside("home"), sandbox.outside("project"));
    let mut agent = Agent(Script::new(Arc::new(Twice(sandbox.clone())), &home, &project));

    assert_eq!(agent.prompt("Work"), "");
    agent.edit("a", "old", "new");
    agent.shell("echo new > b");
    agent.stop("Done.");

    let kinds: Vec<_> = sandbox.timeline().checkpoints().map(|it| it.kind).collect();
    assert_eq!(kinds, [Prompt, Tool, Tool, Reply]);
    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn an_oversized_payload_is_refused_by_naming_the_limit() {
    let sandbox = Sandbox::new();
    sandbox.agent().run("Work", |agent| {
        assert_eq!(sandbox.hook(vec![b' '; MAX_HOOK_PAYLOAD_BYTES + 1]), "");
        agent.write("a", "x");
    });

    assert_contains(&problems(&sandbox).concat(), "64 MiB");
    sandbox.back();
    assert!(!sandbox.exists("a"));
}

#[test]
fn a_malformed_transcript_line_costs_only_itself() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.run("Talk", |agent| {
        append(agent, b"{\"type\": \"assistant\", \xff\n");
        agent.say("After the bad line.");
    });

    let summaries: Vec<_> = sandbox.timeline().checkpoints().map(|it| it.summary.clone()).collect();
    assert_eq!(summaries, ["Talk", "After the bad line.", "Done."]);
    assert_contains(&problems(&sandbox).concat(), agent.session());
}

#[test]
fn an_oversized_transcript_line_costs_only_itself() {
    let sandbox = Sandbox::new();
    sandbox.agent_without_hooks().run("Talk", |agent| {
        let file = OpenOptions::new().append(true).open(agent.0.transcript()).unwrap();
        file.set_len(MAX_FRAME_BYTES as u64 + (1 << 20)).unwrap();
        append(agent, b"\n");
    });

    let result: ImportResult = sandbox.turnback(&["import", "--json"]).exits(3).json();
    assert_contains(&result.problems.concat(), "MiB");
    assert_contains(&problems(&sandbox).concat(), "MiB");
    assert_eq!(sandbox.timeline().checkpoints().last().unwrap().summary, "Done.");
}

#[test]
fn a_file_that_is_no_transcript_is_named() {
    let sandbox = Sandbox::with_files(&[("notes.txt", "Not a transcript.\n")]);
    for file in ["notes.txt", "missing.jsonl"] {
        let ran = sandbox.turnback(&["import", file]).exits(1);
        assert_contains(&(ran.stdout + &ran.stderr), file);
    }
}

#[test]
fn a_malformed_frame_is_answered_and_the_connection_goes_on() {
    let sandbox = Sandbox::new();
    let mut editor = sandbox.editor();
    let frames: [&[u8]; 3] = [
        b"Content-Length: 9\r\n\r\n{not json",
        b"Content-Length: 2\r\n\r\n\xff\xfe",
        b"Content-Length: many\r\n\r\n",
    ];
    for frame in frames {
        editor.send_bytes(frame);
        let answer = editor.answer();
        assert!(answer["id"].is_null() && answer["error"].is_object(), "{answer}");
        editor.catch_up();
    }
    assert!(!problems(&sandbox).is_empty());
}

#[test]
fn an_oversized_frame_is_refused_by_naming_the_limit() {
    let sandbox = Sandbox::new();
    let mut editor = sandbox.editor();

    editor.send_bytes(format!("Content-Length: {}\r\n\r\n", MAX_FRAME_BYTES + 1).as_bytes());
    assert_contains(editor.answer()["error"]["message"].as_str().unwrap(), "256 MiB");
    editor.send_bytes(&vec![b' '; MAX_FRAME_BYTES + 1]);

    editor.catch_up();
    assert_contains(&problems(&sandbox).concat(), "256 MiB");
}

#[test]
fn unknown_methods_and_bad_parameters_are_errors() {
    let sandbox = Sandbox::new();
    let mut editor = sandbox.editor();
    assert_eq!(editor.call("turnback/unknown", Value::Null)["error"]["code"], -32601);
    for params in [json!({"folder": 7}), json!({"folder": "relative"})] {
        assert!(editor.call("turnback/status", params)["error"].is_object());
    }
    editor.catch_up();
}
