//! The daemon is killed at every step at which it writes. The next command must work unaided.

use turnback_protocol::Outcome;

use crate::support::{Picture, Sandbox, assert_contains, lines};

const CRASH_AT: &str = "TURNBACK_TEST_CRASH_AT";

/// Every kind of write: replace, create, delete, mode, symlink, and a change of kind each way.
const UPHEAVAL: &str = "sed -i s/01/agent/ edited; echo new > created; rm deleted; chmod 755 script; \
    ln -sfn elsewhere link; rm -r folder; echo file > folder; rm file; mkdir -p file/deep; \
    echo inner > file/deep/inner; chmod 700 private";

fn project() -> Sandbox {
    let sandbox = Sandbox::with_files(&[
        ("edited", &lines(&[])),
        ("deleted", "the only copy\n"),
        ("script", "true\n"),
        ("folder/inner", "inner\n"),
        ("file", "file\n"),
        ("private/key", "key\n"),
    ]);
    sandbox.sh("ln -s edited link; chmod 750 folder");
    sandbox
}

/// Runs `act` with a new daemon that kills itself at the given step. Returns whether it lived.
fn with_crash_at<T>(sandbox: &Sandbox, step: u32, act: impl FnOnce() -> T) -> (T, bool) {
    let starts =
        || sandbox.read(sandbox.outside("turnback/daemon.log")).matches("is serving").count();
    sandbox.stop_daemon();
    let earlier = starts();
    sandbox.set_variable(CRASH_AT, step.to_string());
    let result = act();
    sandbox.set_variable(CRASH_AT, "0");
    let stopped: serde_json::Value = sandbox.json(&["daemon", "stop"]);
    (result, stopped["stopped"] == true && starts() == earlier + 1)
}

#[test]
fn a_rollback_is_wholly_done_or_wholly_undone_wherever_it_is_killed() {
    let sandbox = project();
    let original = sandbox.picture();
    sandbox.agent().run("Upset everything", |agent| agent.shell(UPHEAVAL));
    let changed = sandbox.picture();

    let mut caught_halfway = 0;
    for step in 1.. {
        let (ran, lived) = with_crash_at(&sandbox, step, || sandbox.try_going(Sandbox::BACK));
        caught_halfway += u32::from(![&original, &changed].contains(&&sandbox.picture()));

        let is_rolled_back = sandbox.timeline().head().is_none();
        assert!(is_rolled_back || ran.code != Some(0), "step {step} lost an acknowledged rollback");
        sandbox.assert_looks_like(if is_rolled_back { &original } else { &changed });
        if is_rolled_back {
            sandbox.go(&["redo"]);
            sandbox.assert_looks_like(&changed);
        }
        if lived && is_rolled_back {
            break;
        }
    }
    assert!(caught_halfway >= 20, "only {caught_halfway} kills fell between two writes");
}

/// Kills rollbacks later and later, until one leaves the folder in a state that `is_wanted`.
fn kill_rollback_once(sandbox: &Sandbox, is_wanted: impl Fn() -> bool) {
    for step in 1.. {
        let (_, lived) = with_crash_at(sandbox, step, || sandbox.try_going(Sandbox::BACK));
        assert!(!lived, "no kill left the wanted state");
        if is_wanted() {
            return;
        }
        sandbox.status();
    }
}

#[test]
fn recovery_spares_a_file_that_was_edited_after_the_crash() {
    let sandbox = project();
    sandbox.agent().run("Upset everything", |agent| agent.shell(UPHEAVAL));
    let mut expected = sandbox.picture();
    kill_rollback_once(&sandbox, || sandbox.read("edited") == lines(&[]));

    sandbox.write("edited", "typed after the crash\n");
    expected.0.extend(sandbox.picture().0.remove_entry(std::path::Path::new("edited")));
    let problems = sandbox.status().problems;

    sandbox.assert_looks_like(&expected);
    assert!(problems.iter().any(|problem| problem.message.contains("cut short")), "{problems:?}");
}

/// The agent has changed four committed files and added one. The rollback has put back two.
fn half_rolled_back() -> Sandbox {
    let sandbox = Sandbox::with_files(&["a", "b", "c", "d"].map(|name| (name, "old\n")));
    sandbox.commit();
    sandbox.agent().run("Change all", |agent| agent.shell("sed -i s/old/agent/ ?; echo > new"));
    kill_rollback_once(&sandbox, || sandbox.read("b") == "old\n");
    assert_eq!(sandbox.sh("cat ?"), "old\nold\nagent\nagent\n");
    sandbox
}

#[test]
fn recovery_leaves_files_that_were_restored_with_git_after_the_crash() {
    let sandbox = half_rolled_back();
    sandbox.sh("git restore .");

    assert_contains(&sandbox.status().problems.last().unwrap().message, "stay as they are");

    assert_eq!(sandbox.sh("git status --short"), "");
    sandbox.back();
    assert_eq!(sandbox.sh("git status --short"), "");
}

#[test]
fn recovery_spares_the_same_bytes_where_someone_else_wrote_them() {
    let sandbox = half_rolled_back();
    sandbox.let_age("a");
    sandbox.sh("echo old > a; git restore d");

    assert_contains(&sandbox.status().problems.last().unwrap().message, "taken back");

    assert_eq!(sandbox.sh("git status --short"), " M b\n M c\n?? new\n");
}

#[test]
fn recovery_does_not_bring_back_a_file_that_the_person_removed() {
    let sandbox = Sandbox::new();
    sandbox.agent().run("Add three", |agent| agent.shell("touch a b c"));
    kill_rollback_once(&sandbox, || !sandbox.exists("c"));
    sandbox.sh("rm a");

    sandbox.status();

    assert_eq!(sandbox.sh("ls -A"), "b\nc\n");
}

#[test]
fn recovery_can_itself_be_killed_at_every_step() {
    let sandbox = project();
    sandbox.agent().run("Upset everything", |agent| agent.shell(UPHEAVAL));
    let changed = sandbox.picture();
    kill_rollback_once(&sandbox, || {
        sandbox.path("link").read_link().is_ok_and(|it| it.ends_with("edited"))
    });

    let lived = |step| with_crash_at(&sandbox, step, || sandbox.turnback(&["status"])).1;
    assert!((1..).find(|&step| lived(step)) > Some(3));
    sandbox.assert_looks_like(&changed);
}

#[test]
fn an_undo_is_taken_back_until_git_has_its_commit_and_then_stands() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.commit();
    sandbox.sh("sed -i s/01/one/ a; git commit -qam one; sed -i s/40/unstaged/ a");
    let before = sandbox.read("a");
    sandbox.turnback(&["checkpoint"]).exits(0);

    for step in 1.. {
        let (_, lived) = with_crash_at(&sandbox, step, || sandbox.try_going(&["undo"]));
        assert!(!lived, "no kill came between git's commit and the record");
        let problems = sandbox.status().problems;

        assert_eq!(sandbox.sh("git status --short"), " M a\n", "step {step}");
        if sandbox.sh("git log -1 --format=%s") != "one\n" {
            assert_eq!(sandbox.read("a"), lines(&[(40, "line unstaged")]));
            assert!(problems.last().unwrap().message.contains("is done"), "{problems:?}");
            break;
        }
        assert_eq!(sandbox.read("a"), before, "step {step}");
    }
}

/// `check` returns whether the daemon lived through that many steps.
fn kill_every_snapshot(check: impl Fn(&Sandbox, u32) -> bool) {
    let steps = (1..).find(|&step| check(&project(), step));
    assert!(steps > Some(4), "a snapshot has more steps than {steps:?}");
}

/// What was acknowledged can be had back. What is in doubt is listed, and comes back once ticked.
fn assert_recoverable(sandbox: &Sandbox, original: &Picture) {
    let outcome: Outcome = sandbox.try_going(Sandbox::BACK).json();
    let is_listed =
        outcome.plan.partial || outcome.plan.files.iter().any(|file| !file.verdict.writes());
    assert!(is_listed || sandbox.picture() == *original, "a silent gap: {outcome:#?}");
    sandbox.try_going(&["rollback", "run:1", "--before", "--include", "."]);
    sandbox.assert_looks_like(original);
}

#[test]
fn a_kill_in_the_snapshot_after_a_call_loses_nothing() {
    kill_every_snapshot(|sandbox, step| {
        let original = sandbox.picture();
        let mut agent = sandbox.agent();
        agent.prompt("Upset everything");
        let call = agent.begin_shell(UPHEAVAL);
        let (_, lived) = with_crash_at(sandbox, step, || agent.finish_shell(call));
        agent.stop("Done.");

        sandbox.back();
        sandbox.assert_looks_like(&original);
        lived
    });
}

#[test]
fn a_kill_in_the_snapshot_before_a_call_is_never_a_silent_gap() {
    kill_every_snapshot(|sandbox, step| {
        let original = sandbox.picture();
        let mut agent = sandbox.agent();
        agent.prompt("Upset everything");
        let (call, lived) = with_crash_at(sandbox, step, || agent.begin_shell(UPHEAVAL));
        agent.finish_shell(call);
        agent.stop("Done.");

        assert_recoverable(sandbox, &original);
        lived
    });
}

#[test]
fn a_kill_in_the_first_snapshot_leaves_a_store_that_works() {
    kill_every_snapshot(|sandbox, step| {
        let original = sandbox.picture();
        sandbox.status();
        let (_, lived) = with_crash_at(sandbox, step, || sandbox.turnback(&["checkpoint"]));
        sandbox.agent().run("Upset everything", |agent| agent.shell(UPHEAVAL));

        sandbox.back();
        sandbox.assert_looks_like(&original);
        lived
    });
}

#[test]
fn a_snapshot_that_comes_after_the_call_was_let_go_is_a_gap() {
    let sandbox = project();
    sandbox.set_variable("TURNBACK_TEST_HOOK_WAIT_MS", "0");
    let mut agent = sandbox.agent();
    agent.prompt("Delete");
    let call = agent.shell("rm deleted");
    agent.stop("Done.");

    assert_eq!(sandbox.timeline().call(&call).gaps.len(), 1);
    assert_eq!(sandbox.status().gaps[0].native_id.as_ref(), Some(&call));
    let outcome = sandbox.go_partly(Sandbox::BACK);
    assert_eq!(outcome.plan.gaps[0].native_id.as_ref(), Some(&call));
    assert!(!sandbox.exists("deleted"));
}
