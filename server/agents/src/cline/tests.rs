use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Cursor, History, Hooks, Resume, Setup, Transcripts};
use turnback_engine::timeline::{CallStatus, Entry, HookEvent, HookKind};
use turnback_protocol::HookState;

use super::{CLINE, reading, tools};
use crate::test_home::{Home, with};

fn said(id: &str, role: &str, time: i64, content: Value) -> Value {
    json!({"id": id, "role": role, "ts": time, "content": content})
}

fn shell(id: &str, command: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "run_commands", "input": {"commands": [command]}})
}

fn session(home: &Home, id: &str, source: &str, messages: &[Value]) -> PathBuf {
    let manifest =
        json!({"session_id": id, "source": source, "cwd": "/shop/web", "workspace_root": "/shop"});
    home.write(&format!("sessions/{id}/{id}.json"), manifest.to_string());
    let document = json!({"messages": messages}).to_string();
    home.write(&format!("sessions/{id}/{id}.messages.json"), document)
}

fn from_extension(home: &Home, name: &str, members: Value) -> HookEvent {
    let payload = json!({"hookName": name, "taskId": "conv_1", "workspaceRoots": ["/shop"]});
    let payload = format!("{}\n{}", home.path("sessions").display(), with(payload, members));
    CLINE.read_hook(&payload).unwrap().unwrap()
}

#[test]
fn the_extensions_call_gets_its_session_and_its_id_from_the_transcript() {
    let home = Home::new();
    let reply = |id, command| [said("a", "assistant", 1, json!([shell(id, command)]))];
    session(&home, "own", "vscode", &reply("call_own", "rm a"));
    session(&home, "other", "vscode", &reply("call_other", "rm b"));
    session(&home, "terminal", "cli", &reply("call_terminal", "rm a"));
    let started = |command: &str| {
        let parameters = json!({"commands": json!([command]).to_string()});
        let report = json!({"preToolUse": {"toolName": "run_commands", "parameters": parameters}});
        let event = from_extension(&home, "PreToolUse", report);
        let HookKind::CallStarted(call) = event.kind else { panic!() };
        (event.session, event.cwd, call.id, call.subject)
    };
    let expected = ("own".into(), "/shop/web".into(), "call_own".into(), "rm a".into());
    assert_eq!(started("rm a"), expected);
    let (_, _, id, subject) = started("by a subagent");
    assert_eq!([id, subject], ["", "by a subagent"]);
    assert_eq!(from_extension(&Home::new(), "TaskCancel", json!({})).session, "conv_1");
}

#[test]
fn each_event_reaches_turnback_once_and_the_persons_hooks_stay() {
    let home = Home::new();
    let log = home.path("log");
    let program = home.program("it's/turnback", &format!("/bin/cat >> '{}'", log.display()));
    let hook = [&*program.to_string_lossy(), "hook", "cline"].map(String::from);
    let theirs = [".cline/hooks/PreToolUse.sh", "Documents/Cline/Hooks/TaskComplete"];
    let theirs = theirs.map(|name| home.write(name, "mine"));
    assert!(CLINE.install(&home.environment, &hook).unwrap());
    assert!(!CLINE.install(&home.environment, &hook).unwrap());
    let (state, message) = CLINE.check(&home.environment, &hook).unwrap();
    assert_eq!(state, HookState::Installed);
    assert!(message.contains("TaskComplete pass its input to"), "{message}");

    let run = |script: &str, payload: &str| {
        let mut command = Command::new("/bin/sh");
        command.env_clear().envs([("HOME", "/own"), ("PATH", "/usr/bin:/bin")]);
        command.arg(home.path(script)).stdin(Stdio::piped());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty());
    };
    let [own, extensions] = [".cline/hooks/PreToolUse.bash", "Documents/Cline/Hooks/PreToolUse"];
    let (first, second) = (r#"{"sessionContext":{},"a":"\n%s"}"#, r#"{"hookName":"PreToolUse"}"#);
    run(own, first);
    run(extensions, first);
    run(extensions, second);
    let sessions = "/own/.cline/data/sessions";
    assert_eq!(
        fs::read_to_string(log).unwrap(),
        format!("{sessions}\n{first}\n{sessions}\n{second}\n")
    );

    fs::remove_file(program).unwrap();
    run(own, &"x".repeat(1 << 20));
    assert_eq!(CLINE.check(&home.environment, &hook).unwrap().0, HookState::Broken);
    assert!(CLINE.uninstall(&home.environment).unwrap());
    for path in theirs {
        assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn commands_and_results_are_read_in_each_form() {
    let subject = |input| tools::call("c", "run_commands", &input).subject;
    assert_eq!(subject(json!("ls")), "ls");
    assert_eq!(subject(json!({"commands": [{"command": "rm", "args": ["a b"]}]})), "rm 'a b'");
    assert_eq!(subject(json!({"commands": ["cd a # go", "rm b"]})), "( cd a # go\n ); ( rm b )");

    let refusal = json!({"error": "This tool call was rejected by the user"});
    let status = |output: Value, is_error| tools::result(&output, is_error).status;
    assert_eq!(status(refusal.to_string().into(), true), CallStatus::Denied);
    assert_eq!(
        status(json!([with(refusal, json!({"success": false}))]), false),
        CallStatus::Failed
    );
    assert_eq!(status(json!("12"), false), CallStatus::Done);
}

#[test]
fn a_half_written_file_is_read_later_and_nothing_is_read_twice() {
    let home = Home::new();
    let prompt = "<user_input mode=\"plan\"><mode_notice>Now</mode_notice>\nOne</user_input>";
    let mut messages = vec![said("u", "user", 1, prompt.into())];
    let path = session(&home, "s", "cli", &messages);
    let first = CLINE.read_transcript(&path, &Cursor::default()).unwrap();
    let entries = [Entry::Prompt { id: None, text: "One".into() }, Entry::Planning];
    assert_eq!(first.records[0].entries, entries);

    fs::write(&path, "{\"messages\": [").unwrap();
    let file = fs::File::options().write(true).open(&path).unwrap();
    let hour = std::time::Duration::from_hours(1);
    file.set_modified(std::time::SystemTime::now() + hour).unwrap();
    assert_eq!(CLINE.read_transcript(&path, &first.cursor).unwrap().cursor, first.cursor);
    file.set_modified(std::time::SystemTime::now() - hour).unwrap();
    assert!(
        CLINE.read_transcript(&path, &first.cursor).unwrap_err().message.contains("s.messages")
    );

    messages.extend([json!(7), said("r", "user", 2, "[SYSTEM] Go on".into())]);
    session(&home, "s", "cli", &messages);
    let [reminder] = &CLINE.read_transcript(&path, &first.cursor).unwrap().records[..] else {
        panic!()
    };
    assert!(reminder.entries.is_empty() && reminder.follows == first.records[0].key);
}

#[test]
fn a_compacted_session_goes_on_from_its_summary_without_what_was_dropped() {
    let home = Home::new();
    let messages = [
        said("old", "user", 1, "Old".into()),
        said("kept", "user", 2, "Kept".into()),
        said("dropped", "user", 3, json!([{"type": "text", "text": "Dropped"}])),
        said("later", "assistant", 2000, json!([shell("c", "ls")])),
    ];
    let path = session(&home, "s", "cli", &messages);
    let details = json!({"kind": "compaction_summary", "summary": "So far"});
    let summary = json!({"role": "user", "content": "So far", "metadata": details});
    let left = json!({"updated_at": "1970-01-01T00:00:01Z", "messages": [summary, messages[1], messages[2]]});
    home.write("sessions/s/s.compaction.json", left.to_string());
    let mut records = CLINE.read_transcript(&path, &Cursor::default()).unwrap().records;
    assert_eq!(records[3].entries, Entry::compaction(true, None, "So far".into()));

    records.remove(2);
    let conversation = Conversation {
        records: records.into_iter().map(|record| record.raw).collect(),
        intact: 2,
        calls: ["c".to_owned()].into(),
        cwd: home.path("shop"),
    };
    let written = CLINE.write(&home.environment, History::Own(&conversation)).unwrap();
    let first_blocks: Vec<_> = reading::messages(&written.transcript)
        .unwrap()
        .iter()
        .map(|it| it["content"][0].clone())
        .collect();
    let [summary, kept, call, result] = &first_blocks[..] else { panic!("{first_blocks:?}") };
    assert_eq!([&summary["text"], &kept["text"]], ["So far", "Kept"]);
    assert_eq!([&call["id"], &result["tool_use_id"]], ["c", "c"]);
    assert_eq!(CLINE.identify(&written.transcript).unwrap().unwrap().session, written.session);
}
