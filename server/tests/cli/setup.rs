//! Installing and removing hooks.

mod switched_off;

use serde_json::{Value, json};
use turnback_protocol::{FolderParams, HookState, SetupResult, methods};

use crate::support::{Ran, Sandbox, assert_contains};

const SETTINGS: &str = "../home/.claude/settings.json";

fn settings(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(SETTINGS)).unwrap()
}

fn hooks(sandbox: &Sandbox) -> HookState {
    sandbox.status().agents.iter().find(|agent| agent.name == "claude").unwrap().hooks
}

/// Runs the hook that is installed for an event, as the agent would.
fn run_installed_hook(sandbox: &Sandbox, event: &str, payload: &str) -> Ran {
    let hook = &settings(sandbox)["hooks"][event][0]["hooks"][0];
    let mut command = sandbox.command("sh");
    command.args(["-c", hook["command"].as_str().unwrap()]);
    sandbox.run(&mut command, payload.as_bytes()).into()
}

#[test]
fn setup_keeps_other_settings_is_idempotent_and_can_be_removed() {
    let sandbox = Sandbox::new();
    let theirs = json!({"hooks": [{"type": "command", "command": "format"}]});
    let original = json!({"theme": "dark", "hooks": {"PostToolUse": [theirs]}});
    sandbox.write(SETTINGS, original.to_string());
    let changes = |words: &[&str]| sandbox.json::<SetupResult>(words).agents[0].changed;
    assert_eq!(hooks(&sandbox), HookState::Missing);

    assert!(changes(&["setup"]));
    assert_eq!(hooks(&sandbox), HookState::Installed);
    let installed = settings(&sandbox);
    assert_eq!(
        (&installed["theme"], &installed["hooks"]["PostToolUse"][0]),
        (&json!("dark"), &theirs)
    );

    assert!(!changes(&["setup", "--agent", "claude"]));
    assert_eq!(settings(&sandbox), installed);

    assert!(changes(&["setup", "--remove"]));
    assert_eq!(settings(&sandbox), original);
}

#[test]
fn the_installed_hook_records_and_does_not_block_once_the_program_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.turnback(&["setup"]).exits(0);
    let agent = sandbox.agent_without_hooks();
    let payload = agent.0.payload("UserPromptSubmit", json!({"prompt": "Hello", "prompt_id": "p"}));

    run_installed_hook(&sandbox, "UserPromptSubmit", &payload).exits(0);
    assert_eq!(sandbox.timeline().runs[0].run.title, "Hello");

    sandbox.stop_daemon();
    std::fs::remove_file(sandbox.outside("turnback/bin/turnback")).unwrap();
    assert_eq!(run_installed_hook(&sandbox, "PreToolUse", &payload).exits(0).stdout, "");
}

#[test]
fn settings_that_cannot_be_parsed_are_refused_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, "{ broken");

    let ran = sandbox.turnback(&["setup"]).exits(1);
    assert_contains(&(ran.stdout + &ran.stderr), "settings.json");
    assert_eq!(sandbox.read(SETTINGS), "{ broken");
    assert_eq!(hooks(&sandbox), HookState::Broken);
}

#[test]
fn the_clients_environment_says_where_the_agent_lives() {
    let sandbox = Sandbox::new();
    sandbox.status();
    sandbox.set_variable("CLAUDE_CONFIG_DIR", sandbox.outside("moved"));

    sandbox.turnback(&["setup"]).exits(0);
    assert!(sandbox.exists("../moved/settings.json") && !sandbox.exists(SETTINGS));
}

#[test]
fn without_an_agent_nothing_is_written() {
    let sandbox = Sandbox::new();
    std::fs::remove_file(sandbox.outside("bin/claude")).unwrap();
    sandbox.set_variable("PATH", sandbox.outside("bin"));

    sandbox.turnback(&["setup"]).exits(1);
    assert_eq!(hooks(&sandbox), HookState::NoAgent);
    assert!(!sandbox.exists(SETTINGS));
    assert_contains(&sandbox.refused(&["setup", "--agent", "unknown"]).hint, "claude");
}

#[test]
fn an_editor_is_told_when_the_hooks_are_taken_out_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.json::<SetupResult>(&["setup"]);
    let mut editor = sandbox.editor();
    let folder = FolderParams { folder: sandbox.folder() };
    assert!(editor.request::<methods::Status>(folder.clone()).recording);
    editor.notification(methods::STATUS_CHANGED);

    sandbox.write(SETTINGS, "{}");
    editor.notification(methods::STATUS_CHANGED);
    assert!(!editor.request::<methods::Status>(folder).recording);
}
