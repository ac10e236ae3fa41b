//! What commands print, and how they end.

use serde_json::Value;
use turnback_protocol::{ErrorCode, Outcome};

use crate::support::{Ran, Sandbox, assert_contains};

#[test]
fn no_recorded_escape_sequence_reaches_the_terminal() {
    let sandbox = Sandbox::new();
    let noisy = "a\x1b[2J\x07\r\u{9b}b";
    let mut agent = sandbox.agent();
    agent.prompt(noisy);
    let call = agent.write(noisy, noisy);
    agent.stop(noisy);

    let commands: [&[&str]; 8] = [
        &["sessions"],
        &["timeline"],
        &["show", &call],
        &["show", &call, "--json"],
        &["show", noisy],
        &["diff", &call],
        &["continue", &call, "--before", "--print", "--prompt", noisy],
        &["rollback", "run:1", "--before", "--yes", "--session", agent.session()],
    ];
    for words in commands {
        let Ran { stdout, stderr, .. } = sandbox.turnback(words);
        let printed = stdout + &stderr;
        assert_contains(&printed, "[2J");
        assert!(!printed.contains(|it: char| it.is_control() && it != '\n'), "{printed:?}");
    }
}

#[test]
fn the_timeline_marks_the_head_and_what_was_rolled_back() {
    let sandbox = Sandbox::new();
    let [kept, undone] =
        sandbox.agent().run("Write", |it| ["a", "b"].map(|path| it.write(path, "")));
    sandbox.go(&["rollback", &kept]);

    let (timeline, printed) = (sandbox.timeline(), sandbox.turnback(&["timeline"]).exits(0).stdout);
    assert_contains(&printed, &format!("\n> {} ", timeline.call(&kept).id));
    assert_contains(&printed, &format!("\n~ {} ", timeline.call(&undone).id));
}

#[test]
fn with_json_the_question_stays_out_of_the_result() {
    let sandbox = Sandbox::new();
    sandbox.agent().run("Write", |agent| agent.write("file", ""));

    let ran = sandbox.turnback_with_input(&["revert", "run:1", "--json"], b"yes\n").exits(0);
    assert_eq!(ran.json::<Outcome>().plan.files.len(), 1);
    assert_contains(&ran.stderr, "delete  file");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = Sandbox::new();
    let (_, nobody_reads) = std::io::pipe().unwrap();
    let output = sandbox.run(sandbox.command("turnback").arg("status").stdout(nobody_reads), b"");
    assert_eq!(Ran::from(output).exits(0).stderr, "");
}

#[test]
fn bad_usage_exits_2() {
    let sandbox = Sandbox::new();
    for words in ["revert", "nonsense", "rollback x --files-only --chat-only"] {
        let words: Vec<_> = words.split(' ').collect();
        assert_contains(&sandbox.turnback(&words).exits(2).stderr, "Usage");
        let error: Value = sandbox.turnback(&[&["--json"], &words[..]].concat()).exits(2).json();
        assert_eq!(error["error"]["code"], "badInput");
    }
}

#[test]
fn an_error_names_its_cause_and_a_next_step() {
    let sandbox = Sandbox::with_files(&[("file", "")]);
    for folder in ["missing", "file"] {
        assert_eq!(sandbox.refused(&["-C", folder, "status"]).code, ErrorCode::BadInput);
        let ran = sandbox.turnback(&["-C", folder, "status"]).exits(1);
        assert!(
            ran.stdout.is_empty() && ran.stderr.contains(folder) && ran.stderr.contains("\nhint: ")
        );
    }
}
