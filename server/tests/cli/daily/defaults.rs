//! Naming the place to go back to: by default, by time, by name, or from a list.

use turnback_protocol::Continuation;

use super::{ALL, answer, three_hunks};
use crate::support::{Sandbox, assert_contains, lines, messages};

#[test]
fn rollback_and_diff_alone_mean_the_newest_run_that_changed_files() {
    let (sandbox, mut agent) = three_hunks();
    agent.run("Raise the rate", |it| it.edit("b", "20", "25"));
    agent.run("Explain", |it| it.read("a"));
    assert_eq!(sandbox.sh("turnback diff"), sandbox.sh("turnback diff run:2"));

    sandbox.go(&["rollback"]);
    assert_eq!((sandbox.read("a"), sandbox.read("b")), (lines(ALL), "rate 20\n".into()));

    sandbox.go(&["rollback"]);
    assert_eq!(sandbox.read("a"), lines(&[]));
}

#[test]
fn continue_alone_starts_before_that_run() {
    let (sandbox, mut agent) = three_hunks();
    agent.run("Raise the rate", |it| it.edit("b", "20", "25"));
    let said = |command| messages(&sandbox.launch(&sandbox.json::<Continuation>(command).launch));

    assert_eq!(said(&["continue"]), said(&["continue", "run:2", "--before"]));
}

#[test]
fn a_rollback_that_would_do_nothing_points_to_before() {
    let (sandbox, _) = three_hunks();

    assert_contains(&answer(&sandbox, "rollback run:1 --dry-run", ""), "--before");
}

#[test]
fn a_run_is_picked_from_a_list() {
    let (sandbox, mut agent) = three_hunks();
    agent.run("Raise the rate", |it| it.edit("b", "20", "25"));

    assert_contains(&answer(&sandbox, "rollback -i", "1 y"), "Raise the rate");

    assert_eq!((sandbox.read("a"), sandbox.read("b")), (lines(ALL), "rate 20\n".into()));
}

#[test]
fn a_time_or_a_name_undoes_every_session_since_and_keeps_the_persons_edits() {
    for place in [&["--to", "10m"][..], &["before lunch"]] {
        let (sandbox, mut first) = three_hunks();
        sandbox.turnback(&["checkpoint", "-m", "before lunch"]).exits(0);
        sandbox.set_clock(3600);
        first.run("Later", |it| it.edit("a", "line 28", "later"));
        sandbox.agent().run("Another", |it| it.shell("sed -i s/20/25/ b"));
        sandbox.replace("a", "line 12", "mine");

        sandbox.go(&[&["rollback"], place].concat());

        assert_eq!(sandbox.read("a"), lines(&[ALL, &[(12, "mine")]].concat()));
        assert_eq!(sandbox.read("b"), "rate 20\n");
    }
}

#[test]
fn times_are_spelt_the_same_everywhere() {
    let (sandbox, _) = three_hunks();
    for time in ["10m", "07:30", "2pm", "yesterday 14:30", "2020-03-01", "2020-03-01 14:30"] {
        sandbox.turnback(&["history", "--since", time]).exits(0);
        sandbox.turnback(&["rollback", "--to", time, "--dry-run"]).exits(0);
    }
    assert_contains(&sandbox.refused(&["rollback", "--to", "lunch"]).hint, "14:30");
}

#[test]
fn a_file_is_shown_as_it_was_and_a_diff_can_be_narrowed() {
    let sandbox = Sandbox::with_files(&[("a", "1\n"), ("b", "1\n")]);
    let mut agent = sandbox.agent();
    agent.run("Two", |it| it.shell("printf '\\377\\0' > a; echo 2 > b"));
    agent.run("Three", |it| it.shell("echo 3 > a"));

    assert_eq!(sandbox.sh("turnback show run:1:a | od -An -tx1"), " ff 00\n");
    assert!(!sandbox.sh("turnback diff run:1 -- b").contains("a/a"));
    assert_contains(&sandbox.sh("turnback diff run:1 --stat"), "2 files");
    assert_contains(&sandbox.sh("turnback show run:1"), "echo 2 > b");
}

#[test]
fn rollback_alone_stays_at_an_open_conflict_and_goes_past_an_excluded_one() {
    let (sandbox, mut agent) = three_hunks();
    agent.run("Raise the rate", |it| it.edit("b", "20", "25"));
    sandbox.write("b", "mine\n");

    sandbox.go_partly(&["rollback"]);
    assert_contains(&sandbox.go(&["rollback", "--exclude", "b"]).plan.title, "Run 2");
    sandbox.go_partly(&["rollback"]);

    assert_eq!((sandbox.read("a"), sandbox.read("b")), (lines(&[]), "mine\n".into()));
    sandbox.go(&["rollback", "--overwrite"]);
    assert_eq!(sandbox.read("b"), "rate 20\n");
}

#[test]
fn a_mistyped_path_is_refused_and_a_name_may_hold_a_colon() {
    let (sandbox, _) = three_hunks();
    sandbox.turnback(&["checkpoint", "-m", "wip: count"]).exits(0);

    assert_contains(&sandbox.refused(&["diff", "--", "nope"]).message, "does not exist");
    assert_contains(&sandbox.refused(&["review", "nope"]).message, "does not exist");
    assert_eq!(sandbox.sh("turnback show 'wip: count:a'"), lines(ALL));
}
