//! A rollback undoes that session's work only.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use turnback_protocol::methods::CHANGED;
use turnback_protocol::{ErrorCode, Verdict};

use crate::support::{Ran, Sandbox, assert_contains, lines, planned, verdict};

/// The agent has edited the first of forty lines in `a`.
fn edited_by_agent() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.agent().run("Edit", |agent| agent.edit("a", "line 01", "agent"));
    sandbox
}

#[test]
fn the_persons_edit_elsewhere_in_the_file_stays() {
    let sandbox = edited_by_agent();
    sandbox.replace("a", "line 40", "person");

    assert_eq!(verdict(&sandbox.back().plan, "a"), Verdict::Merge);
    assert_eq!(sandbox.read("a"), lines(&[(40, "person")]));
}

#[test]
fn a_conflict_is_left_whole_until_overwritten_and_redo_brings_it_back() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("b", "old\n")]);
    sandbox.agent().run("Edit", |agent| {
        agent.edit("a", "line 01", "agent");
        agent.edit("b", "old", "new");
    });
    sandbox.replace("a", "agent", "person");

    let outcome = sandbox.go_partly(Sandbox::BACK);
    assert_eq!(verdict(&outcome.plan, "a"), Verdict::Conflict);
    assert!(planned(&outcome.plan, "a").reason.is_some());
    assert_eq!((sandbox.read("a"), &*sandbox.read("b")), (lines(&[(1, "person")]), "old\n"));

    let outcome = sandbox.go(&["rollback", "run:1", "--before", "--overwrite"]);
    assert_eq!(verdict(&outcome.plan, "a"), Verdict::Overwrite);
    assert_eq!(sandbox.read("a"), lines(&[]));

    sandbox.go(&["redo"]);
    assert_eq!((sandbox.read("a"), &*sandbox.read("b")), (lines(&[(1, "person")]), "old\n"));
}

#[test]
fn another_sessions_work_stays() {
    let sandbox = Sandbox::with_files(&[("shared", &lines(&[])), ("a", "old\n"), ("b", "old\n")]);
    let (mut first, mut second) = (sandbox.agent(), sandbox.agent());
    first.prompt("First");
    second.prompt("Second");
    first.edit("shared", "line 01", "first");
    second.edit("shared", "line 40", "second");
    second.shell("echo new > b");
    first.shell("echo new > a");
    first.edit("shared", "line 20", "first again");
    first.stop("Done.");
    second.stop("Done.");

    sandbox.go(&["rollback", "run:1", "--before", "--session", first.session()]);

    assert_eq!(sandbox.read("shared"), lines(&[(40, "second")]));
    assert_eq!((&*sandbox.read("a"), &*sandbox.read("b")), ("old\n", "new\n"));
}

#[test]
fn what_overlapping_shell_calls_of_two_sessions_change_is_kept_unless_ticked() {
    let sandbox = Sandbox::new();
    let (mut first, mut second) = (sandbox.agent(), sandbox.agent());
    first.prompt("First");
    second.prompt("Second");
    let (one, other) = (first.begin_shell("./one"), second.begin_shell("./other"));
    sandbox.write("whose", "new\n");
    second.finish_shell(other);
    let call = first.finish_shell(one);
    first.stop("Done.");
    second.stop("Done.");

    assert_eq!(
        verdict(&sandbox.go_partly(&["rollback", &call, "--before"]).plan, "whose"),
        Verdict::Keep
    );
    assert!(sandbox.exists("whose"));
    sandbox.go(&["rollback", &call, "--before", "--include", "whose"]);
    assert!(!sandbox.exists("whose"));
}

#[test]
fn untracked_folders_and_the_persons_new_files_stay() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    sandbox.commit();
    sandbox.write("out/result", "kept\n");
    sandbox.agent().run("Edit", |agent| agent.edit("a", "old", "new"));
    sandbox.write("notes.md", "mine\n");

    sandbox.back();

    let found = ["a", "out/result", "notes.md"].map(|path| sandbox.read(path));
    assert_eq!(found, ["old\n", "kept\n", "mine\n"]);
}

#[test]
fn a_created_file_that_the_person_added_to_stays_and_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.agent().run("Create", |agent| agent.write("n", "agent\n"));
    sandbox.write("n", "agent\nperson\n");

    assert_eq!(verdict(&sandbox.go_partly(Sandbox::BACK).plan, "n"), Verdict::Conflict);
    assert_eq!(sandbox.read("n"), "agent\nperson\n");
}

#[test]
fn a_created_folder_that_holds_the_persons_file_stays() {
    let sandbox = Sandbox::new();
    sandbox.agent().run("Create", |agent| agent.write("new/theirs", "agent\n"));
    sandbox.write("new/mine", "person\n");

    sandbox.back();
    assert_eq!((&*sandbox.read("new/mine"), sandbox.exists("new/theirs")), ("person\n", false));
}

#[test]
fn a_line_that_the_agent_added_and_removed_causes_no_conflict() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.agent().run("Debug", |agent| {
        agent.edit("a", "line 20\n", "line 20\ndebug\n");
        agent.edit("a", "line 01", "fixed");
        agent.edit("a", "debug\n", "");
    });
    sandbox.replace("a", "line 21", "person");

    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[(21, "person")]));
}

#[test]
fn a_denied_edit_owns_nothing() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.agent().run("Edit", |agent| {
        let call = agent.begin_edit("a", "line 01", "agent");
        agent.ask_permission(&call);
        sandbox.replace("a", "line 01", "while asked");
        agent.deny(call);
        sandbox.replace("a", "line 20", "after denying");
    });

    sandbox.go_partly(Sandbox::BACK);
    assert_eq!(sandbox.read("a"), lines(&[(1, "while asked"), (20, "after denying")]));
}

#[test]
fn an_edit_made_while_a_call_waits_for_permission_stays() {
    let sandbox = Sandbox::with_files(&[("mine", "old\n"), ("theirs", "old\n")]);
    sandbox.agent().run("Run", |agent| {
        let mut call = agent.begin_shell("echo agent > theirs");
        agent.ask_permission(&call);
        let mut editor = sandbox.editor();
        editor.catch_up();
        sandbox.write("mine", "person\n");
        editor.notification(CHANGED);

        sandbox.set_clock(600);
        call.duration = Some(Duration::from_secs(300));
        agent.finish_shell(call);
    });

    sandbox.go_partly(Sandbox::BACK);
    assert_eq!((&*sandbox.read("mine"), &*sandbox.read("theirs")), ("person\n", "old\n"));
}

#[test]
fn changes_keep_their_owners_after_the_clock_is_set_back() {
    for restarts in [false, true] {
        let sandbox = Sandbox::with_files(&[("mine", "old\n"), ("theirs", "old\n")]);
        sandbox.set_clock(7200);
        let mut agent = sandbox.agent();
        agent.run("Before", |agent| agent.shell("true"));
        if restarts {
            sandbox.stop_daemon();
        }
        sandbox.set_clock(0);
        agent.run("After", |agent| {
            let mut call = agent.begin_shell("./generate");
            agent.ask_permission(&call);
            let mut editor = sandbox.editor();
            editor.catch_up();
            sandbox.write("mine", "person\n");
            editor.notification(CHANGED);

            sandbox.set_clock(600);
            call.duration = Some(Duration::from_secs(300));
            sandbox.write("theirs", "agent\n");
            agent.0.finish(call, serde_json::json!({}), "").unwrap();
        });

        sandbox.go_partly(&["rollback", "--before", "run:2"]);
        assert_eq!((&*sandbox.read("mine"), &*sandbox.read("theirs")), ("person\n", "old\n"));
    }
}

#[test]
fn an_editors_save_during_a_shell_call_is_the_persons() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    let mut editor = sandbox.editor();
    let typed = lines(&[(40, "person")]);
    sandbox.agent().run("Run", |agent| {
        let call = agent.begin_shell("sed -i 's/line 01/agent/' a");
        editor.type_text("a", &typed);
        editor.save("a", &typed);
        agent.finish_shell(call);
    });
    assert_eq!(sandbox.read("a"), lines(&[(1, "agent"), (40, "person")]));

    sandbox.back();
    assert_eq!(sandbox.read("a"), typed);
}

#[test]
fn unsaved_typing_must_be_saved_first_and_is_then_merged() {
    let sandbox = edited_by_agent();
    let mut editor = sandbox.editor();
    let typed = lines(&[(1, "agent"), (40, "typed")]);
    editor.type_text("a", &typed);

    assert_eq!(sandbox.try_going(Sandbox::BACK).refusal().code, ErrorCode::UnsavedBuffers);
    let dry_run = sandbox.refused(&["rollback", "run:1", "--before", "--dry-run"]);
    assert_contains(&dry_run.message, sandbox.path("a").to_str().unwrap());
    assert_eq!(sandbox.read("a"), lines(&[(1, "agent")]));

    editor.save("a", &typed);
    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[(40, "typed")]));
}

#[test]
fn a_closed_buffer_no_longer_holds_a_rollback_up() {
    let sandbox = edited_by_agent();
    let mut editor = sandbox.editor();
    editor.type_text("a", "discarded\n");
    editor.close("a");

    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[]));
}

#[test]
fn an_edit_after_the_preview_brings_a_new_preview_and_a_new_question() {
    for (second_answer, code, first_line) in [("n", 1, "agent"), ("y", 0, "line 01")] {
        let sandbox = edited_by_agent();
        let mut rollback = sandbox.command("turnback").args(Sandbox::BACK).spawn().unwrap();
        let mut questions = BufReader::new(rollback.stderr.take().unwrap());
        let mut wait_for_question = || {
            let mut text = Vec::new();
            questions.read_until(b']', &mut text).unwrap();
            assert_contains(&String::from_utf8_lossy(&text), "Go ahead?");
        };

        wait_for_question();
        sandbox.replace("a", "line 40", "person");
        writeln!(rollback.stdin.as_mut().unwrap(), "y").unwrap();
        wait_for_question();
        assert_eq!(sandbox.read("a"), lines(&[(1, "agent"), (40, "person")]));
        writeln!(rollback.stdin.as_mut().unwrap(), "{second_answer}").unwrap();

        assert_contains(&Ran::from(sandbox.wait(rollback)).exits(code).stdout, "merge  a");
        assert_eq!(sandbox.read("a"), lines(&[(1, first_line), (40, "person")]));
    }
}

#[test]
fn an_edit_made_while_a_call_waits_and_no_daemon_runs_stays() {
    let sandbox = Sandbox::with_files(&[("mine", "old\n")]);
    sandbox.agent().run("Run", |agent| {
        let mut call = agent.begin_shell("true");
        agent.ask_permission(&call);
        sandbox.stop_daemon();
        sandbox.write("mine", "person\n");
        sandbox.let_age("mine");
        call.duration = Some(Duration::ZERO);
        agent.finish_shell(call);
    });

    sandbox.go_partly(Sandbox::BACK);
    assert_eq!(sandbox.read("mine"), "person\n");
}

#[test]
fn a_command_that_was_let_through_owns_its_changes_although_it_is_interrupted() {
    let sandbox = Sandbox::new();
    let mut editor = sandbox.editor();
    let mut agent = sandbox.agent();
    agent.prompt("Work");
    let command = "touch by-the-command; read line";
    let call = agent.begin_shell(command);
    agent.ask_permission(&call);
    editor.catch_up();
    sandbox.write("by-the-person", "x");
    sandbox.status();
    sandbox.set_clock(5);

    let mut running = sandbox.command("sh").args(["-c", command]).spawn().unwrap();
    editor.wait_until(|| {
        sandbox.timeline().call(&call.id).status == Some(turnback_protocol::CallStatus::Running)
    });
    running.stdin = None;
    sandbox.wait(running);
    agent.interrupt(call);

    sandbox.go_partly(Sandbox::BACK);
    assert!(sandbox.exists("by-the-person") && !sandbox.exists("by-the-command"));
}

#[test]
fn the_persons_mode_is_never_mixed_with_an_older_one() {
    let sandbox = Sandbox::with_files(&[("key.pem", "k"), ("keys/a", "k")]);
    sandbox.sh("chmod 644 key.pem; chmod 755 keys");
    sandbox.agent().run("Protect", |agent| agent.shell("chmod 600 key.pem; chmod 700 keys"));
    sandbox.sh("chmod 400 key.pem; chmod 500 keys");

    assert_eq!(verdict(&sandbox.go_partly(Sandbox::BACK).plan, "key.pem"), Verdict::Conflict);
    assert_eq!(sandbox.sh("stat -c %a key.pem keys"), "400\n500\n");
}

#[test]
fn a_later_call_that_a_revert_has_written_over_counts_as_undone() {
    let sandbox = Sandbox::with_files(&[("a", "0\n")]);
    let (first, second) = sandbox
        .agent()
        .run("Count", |agent| (agent.edit("a", "0", "1"), agent.edit("a", "1", "2")));
    sandbox.go(&["revert", &first, "--overwrite"]);

    sandbox.go(&["rollback", &second, "--files-only"]);
    assert_eq!(sandbox.read("a"), "2\n");
    sandbox.back();
    assert_eq!(sandbox.read("a"), "0\n");
}
