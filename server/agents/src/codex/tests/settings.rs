use std::fs;

use turnback_protocol::HookState;

use super::*;

fn hook(program: &str) -> Vec<String> {
    [program, "hook", "codex"].map(String::from).into()
}

fn installed() -> Home {
    let home = Home::new();
    assert!(Codex.install(&home.environment, &hook("turnback")).unwrap());
    home
}

#[track_caller]
fn check(home: &Home, state: HookState, words: &str) {
    let status = Codex.agent().status(&home.environment, &hook("turnback"));
    assert_eq!(status.hooks, state, "{}", status.message);
    assert!(status.message.contains(words), "{}", status.message);
}

#[test]
fn setting_up_twice_changes_nothing_and_grants_no_trust() {
    check(&Home::new(), HookState::NoAgent, "not found");
    let home = installed();
    assert!(!Codex.install(&home.environment, &hook("turnback")).unwrap());
    check(&home, HookState::AwaitingTrust, "/hooks");
    assert!(!home.path(".codex/config.toml").exists());
    assert!(Codex.uninstall(&home.environment).unwrap());
    check(&home, HookState::Missing, "turnback setup");
}

#[test]
fn whatever_keeps_the_hooks_from_running_is_named() {
    let home = installed();
    let folder = home.path(".codex");
    let state = format!("[hooks.state.'{}/hooks.json:pre_tool_use:0:0']", folder.display());
    for (config, state, words) in [
        (format!("{state}\ntrusted_hash = 'sha256:0'"), HookState::AwaitingTrust, "PreToolUse"),
        (format!("{state}\nenabled = false"), HookState::Broken, "PreToolUse are switched off"),
        ("[features]\nhooks = false".into(), HookState::Broken, "features.hooks"),
        ("[features".into(), HookState::Broken, "config.toml"),
    ] {
        home.write(".codex/config.toml", config);
        check(&home, state, words);
    }
    home.program("bin/codex", "echo codex-cli 0.99.0");
    check(&home, HookState::Broken, "Update it");
}

#[test]
fn settings_that_cannot_be_read_are_left_alone() {
    let home = Home::new();
    let settings = home.write(".codex/hooks.json", "{\"hooks\": ");
    assert!(Codex.install(&home.environment, &hook("turnback")).is_err());
    assert_eq!(fs::read_to_string(settings).unwrap(), "{\"hooks\": ");
}
