//! The client and the hook, facing daemons that misbehave.

use serde_json::{Value, json};
use turnback_protocol::{ErrorCode, MAX_HOOK_PAYLOAD_BYTES, PROTOCOL_VERSION, REQUEST_FAILED};

use crate::support::{Editor, MockDaemon, Ran, Reply, Sandbox, assert_contains};

fn mock(sandbox: &Sandbox, replies: Vec<Reply>) -> MockDaemon {
    MockDaemon::start(sandbox, env!("CARGO_PKG_VERSION"), PROTOCOL_VERSION, replies)
}

fn printing(output: &str) -> Reply {
    Reply::Result(json!({"output": output}))
}

/// The answer to the question with which going back begins.
fn no_caller() -> Reply {
    Reply::Result(json!({"session": null}))
}

fn preview(id: &str) -> Value {
    json!({
        "id": id, "session": "s", "lane": "", "title": "", "summary": "", "verb": "",
        "files": [], "groups": [], "gaps": [], "notes": [], "unsaved": [],
        "effective": true, "movesHead": true, "partial": false,
    })
}

#[track_caller]
fn assert_silent_success(ran: Ran) {
    let ran = ran.exits(0);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("", ""));
}

#[test]
fn the_hook_sends_its_input_and_its_agent_but_no_key() {
    let sandbox = Sandbox::new();
    sandbox.set_variable("ANTHROPIC_API_KEY", "dummy-key");
    let daemon = mock(&sandbox, vec![printing("notice")]);

    assert_eq!(sandbox.sh("printf event | sh -c 'turnback hook claude; true'"), "notice");

    let hook = &daemon.received("turnback/hook")[0];
    assert_eq!((&hook["agent"], &hook["payload"]), (&json!("claude"), &json!("event")));
    assert_eq!(hook["process"]["pid"], std::process::id());
    let environment = &daemon.received("initialize")[0]["initializationOptions"]["environment"];
    assert_eq!(environment["HOME"], json!(sandbox.outside("home")));
    assert!(!environment.to_string().contains("dummy-key"));
}

#[test]
fn the_hook_sends_again_once_when_the_connection_breaks() {
    let sandbox = Sandbox::new();
    let daemon = mock(&sandbox, vec![Reply::HangUp, printing("second try")]);
    assert_eq!(sandbox.hook("{}"), "second try");
    assert_eq!(sandbox.hook("{}"), "");
    assert_eq!(daemon.received("turnback/hook").len(), 4);
}

#[test]
fn the_hook_refuses_an_oversized_payload_and_still_reads_it_all() {
    let sandbox = Sandbox::new();
    let daemon = mock(&sandbox, vec![Reply::Result(json!({}))]);
    let size = MAX_HOOK_PAYLOAD_BYTES + (1 << 20);

    sandbox.sh(&format!("(head -c {size} /dev/zero && touch written) | turnback hook claude"));

    assert!(sandbox.exists("written"));
    let hook = &daemon.received("turnback/hook")[0];
    assert_eq!(hook["payload"], "");
    assert_contains(hook["refusal"].as_str().unwrap(), "64 MiB");
}

#[test]
fn the_hook_gives_up_on_a_daemon_that_hangs_and_on_input_that_never_ends() {
    let sandbox = Sandbox::new();
    sandbox.set_variable("TURNBACK_TEST_HOOK_MS", "500");
    let _daemon = mock(&sandbox, vec![Reply::Hang]);
    assert_silent_success(sandbox.turnback_with_input(&["hook", "claude"], b"{}"));

    let mut hook = sandbox.command("turnback").args(["hook", "claude"]).spawn().unwrap();
    let _open_input = hook.stdin.take();
    assert_silent_success(sandbox.wait(hook).into());
}

#[test]
fn the_hook_is_silent_about_bad_usage_and_a_home_that_cannot_be_made() {
    let sandbox = Sandbox::with_files(&[("file", "")]);
    sandbox.set_variable("TURNBACK_HOME", sandbox.path("file/home"));
    for words in ["hook", "hook claude", "hook a b", "hook --what", "--json -C gone hook"] {
        assert_silent_success(sandbox.turnback(&words.split(' ').collect::<Vec<_>>()));
    }
}

#[test]
fn a_request_that_reads_is_asked_again_but_not_for_ever() {
    let sandbox = Sandbox::new();
    let _daemon = mock(&sandbox, vec![no_caller(), Reply::HangUp, Reply::Result(preview("p"))]);

    assert_eq!(sandbox.preview(&["redo"]).id, "p");
    assert_eq!(sandbox.refused(&["sessions"]).code, ErrorCode::Unreachable);
}

#[test]
fn a_request_that_writes_is_never_sent_twice() {
    let sandbox = Sandbox::new();
    let daemon = mock(&sandbox, vec![no_caller(), Reply::Result(preview("p")), Reply::HangUp]);

    assert_eq!(sandbox.try_going(&["redo"]).refusal().code, ErrorCode::Unreachable);
    assert_eq!(daemon.received("turnback/apply").len(), 1);
}

#[test]
fn yes_does_not_cover_a_plan_that_has_changed() {
    let sandbox = Sandbox::new();
    let data = json!({"code": "stalePreview", "hint": "Look again.", "preview": preview("new")});
    let stale = json!({"code": REQUEST_FAILED, "message": "A file changed", "data": data});
    let daemon =
        mock(&sandbox, vec![no_caller(), Reply::Result(preview("old")), Reply::Error(stale)]);

    assert_eq!(sandbox.try_going(&["redo"]).refusal().code, ErrorCode::StalePreview);
    assert_eq!(daemon.received("turnback/apply").len(), 1);
}

#[test]
fn a_newer_daemon_is_used_and_never_stopped() {
    let sandbox = Sandbox::new();
    let replies = vec![no_caller(), Reply::Result(preview("p"))];
    let daemon = MockDaemon::start(&sandbox, "999.0.0", PROTOCOL_VERSION, replies);
    assert_eq!(sandbox.preview(&["redo"]).id, "p");
    assert!(daemon.received("turnback/stopDaemon").is_empty());
}

#[test]
fn a_newer_daemons_answer_that_cannot_be_read_asks_for_an_update() {
    let sandbox = Sandbox::new();
    let replies = vec![Reply::Result(json!({"watcher": "dreaming"}))];
    let _daemon = MockDaemon::start(&sandbox, "999.0.0", PROTOCOL_VERSION, replies);
    let refusal = sandbox.refused(&["status"]);
    assert_eq!(refusal.code, ErrorCode::VersionMismatch);
    assert_contains(&refusal.hint, "Update");
}

#[test]
fn a_newer_protocol_is_refused_to_commands_and_editors() {
    let sandbox = Sandbox::new();
    let daemon = MockDaemon::start(&sandbox, "999.0.0", PROTOCOL_VERSION + 1, Vec::new());
    assert_eq!(sandbox.refused(&["status"]).code, ErrorCode::VersionMismatch);

    let mut editor = Editor::start(&sandbox);
    assert_eq!(editor.initialize(PROTOCOL_VERSION)["error"]["data"]["code"], "versionMismatch");
    assert_eq!(editor.exit_code(), Some(1));
    assert!(daemon.received("turnback/stopDaemon").is_empty());
}
