//! Long work is held at a gate, shows its progress, and is cancelled there.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use turnback_protocol::methods::CANCEL_WORK;

use crate::isolation::{lane_names, with_gates};
use crate::support::{Editor, Sandbox, assert_contains, wait_for};

const KEY: &str = "zq81xw47kv93jm25";
const CTRL_C: &str = "\x03";

/// A run has edited more files than are written at once, and removed a key.
fn after_a_large_run() -> Sandbox {
    let sandbox = with_gates(&[("key", &format!("API_KEY={KEY}\n"))]);
    sandbox.sh("for name in $(seq 70); do echo old > $name; done");
    let edit = "rm key; for name in $(seq 70); do echo new > $name; done";
    sandbox.agent().run("Edit", |agent| agent.shell(edit));
    sandbox
}

fn close_gate(sandbox: &Sandbox, name: &str) -> PathBuf {
    let gate = sandbox.outside("gates").join(name);
    fs::write(&gate, "").unwrap();
    gate
}

/// Sends a request, and runs `stop` while that is held at the gate. Returns the whole answer.
fn stopped_at(
    sandbox: &Sandbox,
    gate: &str,
    (method, mut params): (&str, Value),
    stop: impl FnOnce(&mut Editor),
) -> Value {
    let (gate, mut editor) = (close_gate(sandbox, gate), sandbox.editor());
    (params["folder"], params["workDoneToken"]) = (sandbox.folder().into(), "work".into());
    editor.send(json!({"jsonrpc": "2.0", "id": "long", "method": method}), params);
    assert_eq!(editor.notification("$/progress")["value"]["cancellable"], true);
    wait_for("the gate", || gate.metadata().unwrap().len() > 0);
    stop(&mut editor);
    editor.wait_for_arrival();
    fs::remove_file(gate).unwrap();
    editor.answer()
}

fn cancel(editor: &mut Editor) {
    editor.notify(CANCEL_WORK, json!({"token": "work"}));
}

fn revert_button(sandbox: &Sandbox) -> Value {
    let begin = json!({"folder": sandbox.folder(), "flow": "undoLastRun"});
    let mut dialog = sandbox.editor().call("turnback/dialog", begin);
    json!({"next": dialog["result"]["question"]["buttons"][0]["next"].take()})
}

#[test]
fn a_cancelled_rollback_puts_back_what_it_has_written() {
    let sandbox = after_a_large_run();
    let (before, press) = (sandbox.picture(), ("turnback/dialog", revert_button(&sandbox)));

    let answer = stopped_at(&sandbox, "written", press, |editor| {
        assert_eq!(sandbox.read("1"), "old\n");
        cancel(editor);
    });

    assert_eq!(answer["result"]["notice"]["text"], "Cancelled; nothing was changed.");
    sandbox.assert_looks_like(&before);
    sandbox.back();
    assert_eq!(sandbox.sh("cat 1 9"), "old\nold\n");
}

#[test]
fn forgetting_is_cancelled_before_it_removes_anything_or_not_at_all() {
    let sandbox = after_a_large_run();
    let forget = ("turnback/forget", json!({"path": "key", "confirmed": true}));

    let early = stopped_at(&sandbox, "forget", forget.clone(), cancel);
    assert_eq!(early["error"]["data"]["code"], "cancelled");
    assert!(sandbox.store_holds(KEY));

    let late = stopped_at(&sandbox, "rewrite", forget, cancel);
    assert_contains(late["result"]["message"].as_str().unwrap(), "Removed 1 stored version");
    assert!(!sandbox.store_holds(KEY));
}

#[test]
fn a_cancelled_clean_up_leaves_no_copy_of_the_store() {
    let sandbox = after_a_large_run();

    let answer = stopped_at(&sandbox, "rewrite", ("turnback/gc", json!({})), cancel);

    assert_eq!(answer["error"]["message"], "Cancelled before all space was freed");
    assert_eq!(sandbox.sh("find ../turnback -name '*.sqlite-new*'"), "");
    sandbox.turnback(&["gc"]).exits(0);
    sandbox.assert_verifies();
}

#[test]
fn an_export_can_be_cancelled() {
    let sandbox = after_a_large_run();
    let export = ("turnback/export", json!({"filter": {}, "format": "markdown"}));

    let answer = stopped_at(&sandbox, "export", export, cancel);

    assert_eq!(answer["error"]["data"]["code"], "cancelled");
}

#[test]
fn ctrl_c_ends_a_slow_checkout_and_leaves_no_lane() {
    let sandbox = with_gates(&[("a", "1\n")]);
    sandbox.commit();
    let gate = close_gate(&sandbox, "reset");
    let mut terminal = sandbox.in_terminal(&[], &["lane", "new", "slow", "--commit", "HEAD"]);
    terminal.wait_for("Making the lane's folder (");
    wait_for("the gate", || gate.metadata().unwrap().len() > 0);

    terminal.type_keys(CTRL_C);

    assert_contains(&terminal.exits(1), "Cancelled; nothing was changed");
    assert_eq!(lane_names(&sandbox), ["project"]);
    assert_eq!(sandbox.sh("git branch --list slow; git worktree list | wc -l"), "1\n");
    assert!(!sandbox.outside("project-lanes").exists());
}
