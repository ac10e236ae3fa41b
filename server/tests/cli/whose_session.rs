//! Which session a command means, and whose work going back undoes.

use turnback_protocol::{Checkpoint, ErrorCode};

use crate::support::{Agent, Sandbox, assert_contains};

const FILES_BACK: &[&str] = &["rollback", "run:1", "--before", "--files-only"];

/// The first has written `a`, and then the second `b`.
fn two_sessions() -> (Sandbox, [Agent; 2]) {
    let sandbox = Sandbox::with_files(&[("a", "0"), ("b", "0")]);
    sandbox.commit();
    let agents = ["a", "b"].map(|file| {
        let mut agent = sandbox.agent();
        agent.run(&format!("Write {file}"), |it| it.write(file, "1"));
        agent
    });
    (sandbox, agents)
}

fn files(sandbox: &Sandbox) -> String {
    sandbox.read("a") + &sandbox.read("b")
}

fn default_title(sandbox: &Sandbox) -> String {
    sandbox.timeline().session.unwrap().title
}

#[test]
fn inside_an_agent_its_own_session_is_meant() {
    let (sandbox, [first, _]) = two_sessions();
    let others = sandbox.timeline().checkpoints().next().unwrap().id.clone();
    sandbox.set_variable("CLAUDE_CODE_SESSION_ID", first.session());

    assert_eq!(default_title(&sandbox), "Write a");
    for command in [&["diff", "run:1"][..], &["export"], &["context"]] {
        let printed = sandbox.turnback(command).exits(0).stdout;
        assert!(!printed.contains("Write b") && !printed.contains("b/b"), "{printed}");
    }
    assert_contains(&sandbox.turnback(&["show", &others]).exits(0).stdout, "Write b");
    sandbox.go(FILES_BACK);
    assert_eq!(files(&sandbox), "01");
}

#[test]
fn a_calling_session_with_no_runs_here_gives_way_to_the_latest() {
    let (sandbox, _agents) = two_sessions();
    sandbox.sh("mkdir ../elsewhere; git worktree add -q ../lane");
    let [elsewhere, lane] = ["../elsewhere", "../lane"].map(|folder| {
        let mut agent = sandbox.agent_in(folder);
        agent.run("Work over there", |it| it.write("c", "1"));
        agent
    });
    for caller in [elsewhere, lane, sandbox.agent()] {
        sandbox.set_variable("CLAUDE_CODE_SESSION_ID", caller.session());
        assert_eq!(default_title(&sandbox), "Write b");
    }
}

#[test]
fn only_its_agents_work_makes_a_session_the_latest() {
    let (sandbox, [mut first, mut second]) = two_sessions();
    sandbox.turnback(&["checkpoint", "--session", first.session()]).exits(0);
    sandbox.go(&["revert", "run:1", "--session", first.session()]);
    first.end();
    assert_eq!(default_title(&sandbox), "Write b");

    // This terminal is closed at a question that nobody answered.
    second.prompt("Clean up");
    let call = second.begin_shell("rm b");
    second.ask_permission(&call);
    sandbox.agent().run("Write c", |it| it.write("c", "1"));
    second.end();
    assert_eq!(default_title(&sandbox), "Write c");
}

#[test]
fn a_preview_names_its_session_and_those_that_have_worked_since() {
    let (sandbox, [first, _]) = two_sessions();
    let later = sandbox.timeline().session.unwrap().id;
    assert_eq!(sandbox.preview(FILES_BACK).notes.len(), 1);
    sandbox.set_clock(330);

    let preview = sandbox.preview(&["revert", "run:1", "--session", first.session()]);

    let [own, other] = &preview.notes[..] else { panic!("{preview:#?}") };
    assert_contains(
        own,
        &format!("Session {} “Write a” · Claude Code · Run 1 · ", preview.session),
    );
    assert_contains(own, "min ago");
    assert_contains(
        other,
        &format!("1 file since: Session {later} “Write b” · Claude Code · Run 1"),
    );
    assert_contains(other, "That stays.");
}

#[test]
fn a_checkpoint_by_hand_undoes_every_agents_work_and_keeps_the_persons() {
    let (sandbox, [mut first, _]) = two_sessions();
    let mark: Checkpoint = sandbox.json(&["checkpoint", "--message", "before lunch"]);
    first.run("Change a", |it| it.write("a", "2"));
    let mut third = sandbox.agent();
    third.run("Delete b", |it| it.shell("rm b"));
    sandbox.write("mine", "mine");
    let before = sandbox.picture();

    let notes = sandbox.go(&["rollback", &mark.id]).plan.notes.join("\n");

    assert_eq!((files(&sandbox), sandbox.read("mine")), ("11".into(), "mine".into()));
    assert_eq!(notes.matches("That is undone too.").count(), 2, "{notes}");
    assert_contains(&notes, "Your own edits since stay");
    assert_contains(&third.prompt("Go on"), "\\\"b\\\"");
    third.stop("Done.");
    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&before);
}

#[test]
fn a_checkpoint_by_hand_waits_for_other_agents_and_tells_what_is_left_of_their_work() {
    let sandbox = Sandbox::with_files(&[("a", "0\n")]);
    let mark: Checkpoint = sandbox.json(&["checkpoint"]);
    let mut agent = sandbox.agent();
    agent.prompt("Write");
    agent.write("a", "1\n");
    agent.write("b", "1\n");
    assert_eq!(sandbox.refused(&["rollback", &mark.id, "--yes"]).code, ErrorCode::RunActive);
    agent.stop("Done.");
    sandbox.write("a", "mine\n");

    assert_contains(&sandbox.go_partly(&["rollback", &mark.id]).notice, "Not restored: a");

    assert_eq!((sandbox.read("a"), sandbox.exists("b")), ("mine\n".into(), false));
}

#[test]
fn a_checkpoint_by_hand_also_covers_an_agent_without_hooks() {
    let sandbox = Sandbox::with_files(&[("a", "0\n"), ("b", "0\n")]);
    let mark: Checkpoint = sandbox.json(&["checkpoint"]);
    sandbox.agent_without_hooks().run("Work", |it| [it.edit("a", "0", "1"), it.shell("rm b")]);

    let plan = sandbox.go_partly(&["rollback", &mark.id]).plan;

    assert_eq!(sandbox.read("a"), "0\n");
    assert_contains(&plan.gaps[0].reason, "rm b");
}

#[test]
fn a_landing_names_the_session_that_worked_in_the_lane() {
    let (sandbox, _agents) = two_sessions();
    sandbox.turnback(&["lane", "new", "other"]).exits(0);
    sandbox.agent_in("../project-lanes/other").run("Write c", |it| it.write("c", "1"));
    assert_contains(
        &sandbox.go(&["lane", "land", "other"]).plan.notes[0],
        "“Write c” · Claude Code",
    );
}

#[test]
fn going_back_to_a_checkpoint_takes_a_later_sessions_commit_too() {
    let (sandbox, _agents) = two_sessions();
    let mark: Checkpoint = sandbox.json(&["checkpoint"]);
    sandbox.agent().run("Commit", |it| [it.write("a", "2"), it.shell("git commit -qam more")]);

    let plan = sandbox.go(&["rollback", &mark.id]).plan;

    assert_eq!(files(&sandbox), "11");
    assert_contains(&plan.git[0].label, "main goes back");
}
