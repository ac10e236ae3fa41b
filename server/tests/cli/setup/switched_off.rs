//! Hooks that are installed, and that something keeps from running in a project.

use serde_json::json;
use turnback_protocol::{AgentStatus, HookState};

use crate::support::{Sandbox, assert_contains};

fn set_up(agent: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let trusted = json!({sandbox.folder(): "TRUST_FOLDER"});
    sandbox.write("../home/.gemini/trustedFolders.json", trusted.to_string());
    sandbox.write("../home/.pi/agent/settings.json", "{}");
    sandbox.turnback(&["setup", "--agent", agent]).exits(0);
    assert_eq!(status(&sandbox, agent).hooks, HookState::Installed);
    sandbox
}

fn status(sandbox: &Sandbox, agent: &str) -> AgentStatus {
    sandbox.status().agents.into_iter().find(|status| status.name == agent).unwrap()
}

#[test]
fn a_setting_that_keeps_hooks_from_running_is_named() {
    let (project, user) = (".gemini/settings.json", "../home/.pi/agent/settings.json");
    for (agent, file, setting, cause) in [
        ("claude", ".claude/settings.json", json!({"disableAllHooks": true}), "disableAllHooks"),
        ("claude", ".claude/settings.local.json", json!({"disableAllHooks": true}), "local.json"),
        ("gemini", project, json!({"hooksConfig": {"enabled": false}}), "hooksConfig"),
        ("gemini", project, json!({"tools": {"sandbox": "docker"}}), "container"),
        (
            "gemini",
            project,
            json!({"tools": {"sandbox": {"enabled": true, "command": "podman"}}}),
            "container",
        ),
        (
            "gemini",
            "../home/.gemini/trustedFolders.json",
            json!({"/else": "TRUST_FOLDER"}),
            "trusted",
        ),
        ("pi", user, json!({"extensions": ["-extensions/turnback.js"]}), "pi config"),
        ("pi", user, json!({"extensions": ["!*.js"]}), "pi config"),
    ] {
        let sandbox = set_up(agent);
        sandbox.write(file, setting.to_string());
        let found = status(&sandbox, agent);
        assert_eq!(found.hooks, HookState::Broken, "{setting}");
        assert_contains(&found.message, cause);
        // Setting up again would not help.
        let all = sandbox.status();
        assert!(!all.recording && !all.to_set_up.contains(&found.name), "{setting}");
    }
}

#[test]
fn set_up_names_a_switch_in_the_users_own_settings() {
    for agent in ["claude", "copilot", "qwen"] {
        let sandbox = Sandbox::new();
        sandbox.write(format!("../home/.{agent}/settings.json"), r#"{"disableAllHooks": true}"#);

        let ran = sandbox.turnback(&["setup", "--agent", agent]).exits(3);
        assert_contains(&ran.stdout, "disableAllHooks");
    }
}

#[test]
fn the_setting_that_takes_precedence_counts() {
    let sandbox = set_up("claude");
    sandbox.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    assert_eq!(status(&sandbox, "claude").hooks, HookState::Installed);

    let sandbox = set_up("gemini");
    sandbox.set_variable("GEMINI_SANDBOX", "podman");
    assert_contains(&status(&sandbox, "gemini").message, "GEMINI_SANDBOX");
    sandbox.write(".gemini/settings.json", r#"{"tools": {"sandbox": "docker"}}"#);
    sandbox.set_variable("GEMINI_SANDBOX", "false");
    assert_eq!(status(&sandbox, "gemini").hooks, HookState::Installed);
}

#[test]
fn a_session_that_ran_without_the_installed_hooks_is_told_of() {
    const MISSED: &str = "ran without them";
    let sandbox = Sandbox::new();
    sandbox.agent_without_hooks().run("Before set-up", |_| ());
    sandbox.turnback(&["setup"]).exits(0);
    assert!(!status(&sandbox, "claude").message.contains(MISSED));

    sandbox.agent_without_hooks().run("Under a policy", |_| ());
    assert_contains(&status(&sandbox, "claude").message, MISSED);
    sandbox.turnback(&["import"]).exits(0);
    assert_contains(&status(&sandbox, "claude").message, MISSED);

    sandbox.agent().run("Recorded", |_| ());
    assert!(!status(&sandbox, "claude").message.contains(MISSED));
}
