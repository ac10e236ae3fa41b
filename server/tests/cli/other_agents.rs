//! Commands and agents that Turnback has no adapter for.

use serde_json::{Value, json};
use turnback_protocol::CheckpointKind::{Prompt, Reply, Tool};
use turnback_protocol::{CallStatus, Continuation, ErrorCode};

use crate::support::{Sandbox, assert_contains, messages};

fn outcomes(sandbox: &Sandbox) -> Value {
    let timeline: Value = sandbox.json(&["timeline"]);
    let runs = timeline["runs"].as_array().unwrap().iter();
    runs.map(|run| json!([run["outcome"], run["failure"], run["cost"]])).collect()
}

#[test]
fn a_recorded_stop_says_how_the_run_ended_and_what_it_cost() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    let mut record = |what: &str, mut params: Value| {
        (params["folder"], params["session"]) = (sandbox.folder().into(), "mine".into());
        client.call(&format!("turnback/record{what}"), params)
    };
    let stops = [
        json!({"cost": 0.25}),
        json!({"failure": "No credit"}),
        json!({"outcome": "timedOut", "failure": "Slow"}),
    ];
    for stop in stops {
        record("Prompt", json!({"text": "Go"}));
        record("Stop", stop.clone());
        record("Stop", stop);
    }
    record("Prompt", json!({"text": "Still going"}));
    assert_contains(&record("Stop", json!({"cost": -1}))["error"].to_string(), "negative");

    assert_eq!(
        outcomes(&sandbox),
        json!([
            ["completed", null, 0.25],
            ["error", "No credit", null],
            ["timedOut", "Slow", null],
            [null, null, null]
        ])
    );
}

#[test]
fn a_command_is_a_step_that_exits_as_it_does_and_can_be_reverted() {
    let sandbox = Sandbox::with_files(&[("notes", "the only copy")]);
    let original = sandbox.picture();

    let ran = sandbox
        .turnback_with_input(&["run", "--", "sh", "-c", "rm notes; cat; exit 7"], b"piped")
        .exits(7);

    assert_eq!(ran.stdout, "piped");
    let id = ran.stderr.split_whitespace().next_back().unwrap();
    assert_eq!(sandbox.timeline().call(id).status, Some(CallStatus::Failed));
    assert_eq!(outcomes(&sandbox), json!([["error", "exit status: 7", null]]));
    sandbox.go(&["revert", id]);
    sandbox.assert_looks_like(&original);
}

#[test]
fn a_command_that_is_interrupted_is_still_recorded() {
    let sandbox = Sandbox::new();
    sandbox.turnback(&["run", "--", "sh", "-c", "touch made; kill -INT $PPID $$"]).exits(130);
    assert_eq!(outcomes(&sandbox), json!([["cancelled", null, null]]));
    sandbox.back();
    assert!(!sandbox.exists("made"));
}

#[test]
fn commands_with_one_session_name_are_its_runs() {
    let sandbox = Sandbox::new();
    for name in ["first", "second"] {
        sandbox.turnback(&["run", "--session", "chores", "--", "touch", name]).exits(0);
    }
    assert_contains(
        &sandbox.refused(&["run", "--session", "chores", "--", "no-such-program"]).message,
        "no-such-program",
    );
    sandbox.go(&["rollback", "run:1", "--session", "chores"]);
    assert!(sandbox.exists("first") && !sandbox.exists("second"));
}

#[test]
fn a_recorded_conversation_rolls_back_and_is_handed_over() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "build/\n"), ("build/kept", "old")]);
    let original = sandbox.picture();
    let mut client = sandbox.client();
    let mut record = |what: &str, mut params: Value| {
        (params["folder"], params["session"]) = (sandbox.folder().into(), "mine".into());
        assert_eq!(client.call(&format!("turnback/record{what}"), params)["result"], json!({}));
    };
    record("Prompt", json!({"text": "Rebuild it"}));
    record(
        "Call",
        json!({"id": "1", "tool": "save", "input": {"to": "kept"}, "writes": ["build/kept"]}),
    );
    sandbox.write("build/kept", "new");
    record("Result", json!({"id": "1", "output": "Saved 3 bytes"}));
    record("Reply", json!({"text": "Rebuilt."}));
    record("Stop", json!({}));

    assert_eq!(
        sandbox.timeline().checkpoints().map(|it| it.kind).collect::<Vec<_>>(),
        [Prompt, Tool, Reply]
    );
    assert_eq!(sandbox.refused(&["continue", "run:1"]).code, ErrorCode::NotRecorded);
    let handover: Continuation = sandbox.json(&["continue", "run:1", "--agent", "claude"]);
    let [prompt, reply] = &messages(&sandbox.launch(&handover.launch))[..] else {
        panic!("one turn")
    };
    assert!(prompt["text"].as_str().unwrap().ends_with("\n\nRebuild it"));
    assert_eq!(
        reply["text"],
        "[Called save build/kept with {\"to\":\"kept\"}\nResult: Saved 3 bytes]\n\nRebuilt."
    );

    sandbox.go(&["rollback", "run:1", "--before", "--session", &handover.session]);
    sandbox.assert_looks_like(&original);
}

#[test]
fn a_folder_whose_name_is_not_utf8_works_like_any_other() {
    let sandbox = Sandbox::new();
    let left = sandbox
        .sh("mkdir $(printf 'caf\\351'); cd caf*; turnback run -- touch made other; \
         turnback rollback run:1 --before --yes -- made >&2; ls");
    assert_eq!(left, "other\n");
}

#[test]
fn a_thread_of_codex_that_only_makes_a_title_is_no_session() {
    let sandbox = Sandbox::new();
    let title = "Your task is to generate a very short title for a conversation";
    for (session, prompt) in [("title", title), ("ephemeral", "Work")] {
        for event in ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"] {
            let payload = serde_json::json!({
                "hook_event_name": event, "session_id": session, "transcript_path": null,
                "cwd": sandbox.folder(), "turn_id": "1", "prompt": prompt,
            });
            sandbox
                .turnback_with_input(&["hook", "codex"], payload.to_string().as_bytes())
                .exits(0);
        }
    }
    assert_eq!(sandbox.timeline().session.unwrap().title, "Work");
    assert_contains(&sandbox.refused(&["timeline", "title"]).message, "title");
}
