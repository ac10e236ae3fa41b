use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};
use turnback_engine::agent::Setup;
use turnback_protocol::HookState;

use super::{Home, mode};
use crate::claude::CLAUDE as Claude;

const SETTINGS: &str = ".claude/settings.json";

impl Home {
    fn with_claude(version: &str) -> Self {
        let home = Self::new();
        home.program("bin/claude", &format!("echo '{version} (Claude Code)'"));
        home.program("it's here/turnback", "echo \"$@\"; echo noise >&2; exit 2");
        home
    }

    fn hook(&self) -> Vec<String> {
        [self.path("it's here/turnback").to_str().unwrap(), "hook", "claude"]
            .map(String::from)
            .into()
    }

    fn install(&self) -> bool {
        Claude.install(&self.environment, &self.hook()).unwrap()
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path(SETTINGS)).unwrap()
    }

    fn settings(&self) -> Value {
        serde_json::from_str(self.text().trim_start_matches('\u{feff}')).unwrap()
    }

    fn has(&self, event: &str) -> bool {
        self.settings()["hooks"].get(event).is_some()
    }

    #[track_caller]
    fn check_status(&self, state: HookState, words: &str) {
        let status = Claude.agent().status(&self.environment, &self.hook());
        assert!(status.hooks == state && status.message.contains(words), "{status:?}");
    }
}

#[test]
fn removal_gives_back_the_very_bytes() {
    let theirs =
        r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "other hook claude"}]}"#;
    for original in [
        "{}\n".to_owned(),
        r#"{"z":1.50,"a":123456789012345678901234567890,"e":1e3,"s":"\u00e9"}"#.into(),
        r#"{"cut": "\ud83d", "hooks": 1, "hooks": {"Other": []}}"#.into(),
        "\u{feff}{\r\n\t\"model\": \"m\"\r\n}\r\n".into(),
        format!(
            "{{\n    \"hooks\": {{\"PreToolUse\": [ {theirs} ], \"Other\": []}},\n    \"a\": []\n}}"
        ),
    ] {
        let home = Home::with_claude("2.1.358");
        home.write(SETTINGS, &original);
        assert!(home.install());
        assert!(!home.install());
        home.check_status(HookState::Installed, "installed");
        if original.contains('\r') {
            assert!(!home.text().replace("\r\n", "").contains('\n'));
        }
        assert!(Claude.uninstall(&home.environment).unwrap());
        assert!(!Claude.uninstall(&home.environment).unwrap());
        assert_eq!(home.text(), original);
    }
}

#[test]
fn a_missing_or_empty_file_is_filled_in_claudes_own_layout() {
    for original in [None, Some(""), Some("\u{feff} \n")] {
        let home = Home::with_claude("2.1.358");
        original.map(|text| home.write(SETTINGS, text));
        assert!(!Claude.uninstall(&home.environment).unwrap());
        assert_eq!(home.path(SETTINGS).exists(), original.is_some());
        home.install();
        assert_eq!(home.text(), format!("{:#}\n", home.settings()));
    }
}

#[test]
fn the_command_passes_on_its_output_and_never_fails() {
    let home = Home::with_claude("2.1.358");
    home.install();
    let handler = home.settings()["hooks"]["PreToolUse"][0]["hooks"][0].clone();
    assert!(handler["timeout"].as_u64().unwrap() > 30);
    let run = || {
        let command = handler["command"].as_str().unwrap();
        let output = Command::new("/bin/sh").env_clear().args(["-c", command]).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        output.stdout
    };
    assert_eq!(run(), b"hook claude\n");
    fs::remove_file(&home.hook()[0]).unwrap();
    assert_eq!(run(), b"");
    home.check_status(HookState::Broken, "which is missing");
}

#[test]
fn events_follow_the_installed_version() {
    let home = Home::with_claude("2.1.358");
    home.install();
    assert!(home.has("Interrupt"));
    home.program("bin/claude", "exit 1");
    assert!(!home.install(), "an unknown version takes nothing away");

    home.program("bin/claude", "echo 2.1.42");
    home.check_status(HookState::Broken, "does not suit");
    home.install();
    assert!(home.has("PostToolUseFailure") && !home.has("Interrupt") && !home.has("StopFailure"));
    home.program("bin/claude", "echo 2.1.100");
    home.check_status(HookState::Broken, "PermissionDenied, StopFailure");

    let unknown = Home::with_claude("unknown");
    unknown.install();
    assert!(unknown.has("PreToolUse") && !unknown.has("PostToolUseFailure"));
}

#[test]
fn older_entries_are_replaced_and_their_neighbours_kept() {
    let home = Home::with_claude("2.1.358");
    let handler = |command: &str| json!({"type": "command", "command": command, "timeout": 60});
    let old = handler("/old/turnback hook claude");
    let theirs = handler("make && turnback hook claude");
    let hooks = json!({"Stop": [{"hooks": [old, theirs]}, {"hooks": [old]}], "Notification": [{"hooks": [old]}]});
    home.write(SETTINGS, json!({"hooks": hooks}).to_string());
    home.install();
    assert!(!home.text().contains("/old/"));
    home.check_status(HookState::Installed, "installed");
    Claude.uninstall(&home.environment).unwrap();
    assert_eq!(home.settings(), json!({"hooks": {"Stop": [{"hooks": [theirs]}]}}));
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let mut home = Home::with_claude("2.1.358");
    let real = home.write("dotfiles/claude.json", "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(home.path("moved")).unwrap();
    symlink("../dotfiles/claude.json", home.path("moved/settings.json")).unwrap();
    let moved = home.path("moved").to_str().unwrap().into();
    home.environment.0.insert("CLAUDE_CONFIG_DIR".into(), moved);
    home.install();
    assert!(home.path("moved/settings.json").is_symlink() && !home.path(".claude").exists());
    assert!(fs::read_to_string(&real).unwrap().contains("PreToolUse"));
    assert_eq!(mode(&real), 0o640);
}

#[test]
fn a_hard_linked_file_keeps_both_its_names() {
    let home = Home::with_claude("2.1.358");
    let (settings, other) = (home.write(SETTINGS, "{}"), home.path("dotfile.json"));
    fs::hard_link(&settings, &other).unwrap();
    home.install();
    assert!(fs::read_to_string(&other).unwrap().contains("PreToolUse"));
    Claude.uninstall(&home.environment).unwrap();
    assert_eq!(fs::read_to_string(&other).unwrap().trim(), "{}");
    assert_eq!(fs::read_dir(home.path(".claude")).unwrap().count(), 1);
}

#[test]
fn a_file_that_makes_no_sense_is_refused_and_left_alone() {
    for (text, cause) in [
        (&b"{\n  \"a\": 1,\n}"[..], "line 3"),
        (b"{\n\"a\": \"\xff\"}", "line 2"),
        (b"[]", "not a JSON object"),
        (br#"{"hooks": []}"#, "not an object"),
        (br#"{"hooks": {"Stop": {}}}"#, "not a list"),
    ] {
        let home = Home::with_claude("2.1.358");
        let path = home.write(SETTINGS, text);
        let error = Claude.install(&home.environment, &home.hook()).unwrap_err();
        assert!(error.message.contains(cause) && error.message.contains(SETTINGS), "{error}");
        assert_eq!(fs::read(path).unwrap(), text);
    }
}

#[test]
fn status_names_what_keeps_the_hooks_from_recording() {
    Home::new().check_status(HookState::NoAgent, "not found");
    let home = Home::with_claude("2.1.358");
    home.check_status(HookState::Missing, "turnback setup");
    home.write(SETTINGS, "{");
    home.check_status(HookState::Broken, "line 1");
    home.write(SETTINGS, r#"{"disableAllHooks": true}"#);
    home.install();
    home.check_status(HookState::Broken, "disableAllHooks");
}
