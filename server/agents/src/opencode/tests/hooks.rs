use turnback_engine::timeline::{CallStatus, Effect, HookEvent, HookKind};
use turnback_protocol::HookState;

use super::*;

fn event(name: &str, members: Value) -> HookEvent {
    let common = json!({"opencode": name, "session": "ses_a", "cwd": "/p", "environment": {}});
    OpenCode.read_hook(&with(common, members).to_string()).unwrap().unwrap()
}

#[test]
fn other_payloads_are_ignored_and_broken_ones_refused() {
    let claudes = json!({"hook_event_name": "Stop", "session_id": "s", "cwd": "/p"});
    for payload in [claudes, json!({"opencode": "new-event"}), json!([])] {
        assert_eq!(OpenCode.read_hook(&payload.to_string()).unwrap(), None);
    }
    for payload in ["", "{", r#"{"opencode": "call", "session": "s", "cwd": "/p"}"#] {
        assert!(OpenCode.read_hook(payload).unwrap_err().message.contains("from OpenCode"));
    }
}

#[test]
fn the_transcript_is_in_the_database_that_has_the_session() {
    let database = Database::new();
    database.put("ses_a", &[]);
    drop(database.connection);
    let other = database.file.with_file_name("opencode-stable.db");
    std::fs::rename(&database.file, &other).unwrap();
    let transcript = |variables| event("start", json!({"environment": variables})).transcript;
    assert_eq!(transcript(json!(database.home.environment.0)), Some(other.join("ses_a")));
    let moved = json!({"XDG_DATA_HOME": "/data", "OPENCODE_DB": "own.db"});
    assert_eq!(transcript(moved), Some("/data/opencode/own.db/ses_a".into()));
}

#[test]
fn a_call_names_its_paths_and_its_folder() {
    let started =
        |name, input| event("call", json!({"part": tool("c", name, json!({"input": input}))}));
    let patch =
        "*** Update File: a\r\n*** Move to: b c\r\n+*** Add File: no\r\n*** Delete File: /d";
    let HookKind::CallStarted(call) = started("apply_patch", json!({"patchText": patch})).kind
    else {
        panic!()
    };
    assert_eq!(call.effect, Effect::Writes(["a", "b c", "/d"].map(PathBuf::from).into()));
    assert_eq!(started("bash", json!({"workdir": "sub"})).cwd, PathBuf::from("/p/sub"));
}

#[test]
fn a_result_says_how_the_call_ended() {
    let status = |state| match event("result", json!({"part": tool("c", "bash", state)})).kind {
        HookKind::CallEnded { result, .. } => result.status,
        other => panic!("{other:?}"),
    };
    let exit = |code: Value, output| status(json!({"metadata": {"exit": code}, "output": output}));
    assert_eq!(exit(json!(0), "User aborted the command"), CallStatus::Done);
    assert_eq!(exit(Value::Null, "exceeded its timeout"), CallStatus::Failed);
    assert_eq!(exit(Value::Null, "User aborted the command"), CallStatus::Interrupted);
    let error = |error| status(json!({"status": "error", "output": null, "error": error}));
    assert_eq!(error("The user rejected permission to use it"), CallStatus::Denied);
    assert_eq!(error("Subagent failed: The user rejected permission"), CallStatus::Failed);
}

#[test]
fn the_threshold_is_worked_out_as_opencode_does() {
    let threshold = |members| {
        let limits = with(json!({"context": 400_000, "reply": 32_000}), members);
        event("idle", json!({"limits": limits})).limits.compacts_at
    };
    assert_eq!(threshold(json!({})), Some(368_000));
    assert_eq!(threshold(json!({"input": 272_000})), Some(252_000));
    assert_eq!(threshold(json!({"input": 272_000, "compaction": {"reserved": 0}})), Some(272_000));
    assert_eq!(threshold(json!({"compaction": {"auto": false}})), None);
    assert_eq!(threshold(json!({"context": 0})), None);
}

#[test]
fn the_status_says_why_the_plugin_would_not_run() {
    let mut home = Home::new();
    let hook = ["/bin/sh", "hook", "opencode"].map(String::from);
    let state = |home: &Home| OpenCode.agent().status(&home.environment, &hook).hooks;
    assert_eq!(state(&home), HookState::NoAgent);
    home.write(".config/opencode/opencode.json", "{}");
    assert_eq!(state(&home), HookState::Missing);
    assert!(OpenCode.install(&home.environment, &hook).unwrap());
    assert_eq!(state(&home), HookState::Installed);
    home.environment.0.insert("OPENCODE_PURE".into(), "1".into());
    assert_eq!(state(&home), HookState::Broken);
}
