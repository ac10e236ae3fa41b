//! `--patch`, and what becomes of a change that is partly undone.

use turnback_protocol::Outcome;

use super::{ALL, answer, three_hunks};
use crate::support::{Sandbox, assert_contains, lines};

fn without_the_second() -> (Sandbox, crate::support::Agent) {
    let (sandbox, agent) = three_hunks();
    answer(&sandbox, "rollback -p", "n y n");
    assert_eq!(sandbox.read("a"), lines(&[ALL[0], ALL[2]]));
    (sandbox, agent)
}

#[test]
fn the_rest_goes_back_later_and_each_part_is_redone() {
    for command in [&["rollback"][..], &["revert", "run:1"]] {
        let (sandbox, _) = without_the_second();
        assert_contains(&sandbox.sh("turnback timeline"), "partly undone");
        sandbox.replace("a", "line 20", "mine");

        sandbox.go(command);
        assert_eq!(sandbox.read("a"), lines(&[(20, "mine")]));

        sandbox.go(&["redo"]);
        assert_eq!(sandbox.read("a"), lines(&[ALL[0], (20, "mine"), ALL[2]]));
        sandbox.replace("a", "mine", "line 20");
        sandbox.go(&["redo"]);
        assert_eq!(sandbox.read("a"), lines(ALL));
    }
}

#[test]
fn parts_are_redone_in_any_order() {
    let (sandbox, _) = three_hunks();
    let undo_first = || {
        let ran = sandbox.turnback_with_input(&["--json", "rollback", "-p"], b"y\nq\n");
        ran.exits(0).json::<Outcome>().checkpoint.unwrap()
    };
    let (first, _) = (undo_first(), undo_first());
    assert_eq!(sandbox.read("a"), lines(&ALL[2..]));

    sandbox.go(&["redo", &first]);
    assert_eq!(sandbox.read("a"), lines(&[ALL[0], ALL[2]]));

    sandbox.go(&["rollback"]);
    assert_eq!(sandbox.read("a"), lines(&[]));
}

#[test]
fn blame_gives_each_line_to_whoever_wrote_it() {
    let (sandbox, _) = without_the_second();
    let author = |line: usize| {
        let blame: turnback_protocol::Blame = sandbox.json(&["blame", "a"]);
        blame.authors[blame.lines[line - 1].author as usize].label.clone()
    };
    assert_eq!(author(20), author(19));
    assert_ne!(author(5), author(19));

    sandbox.go(&["redo"]);

    assert_eq!(author(20), author(5));
}

#[test]
fn the_model_is_told_which_part_went() {
    let (_sandbox, mut agent) = without_the_second();

    let told = agent.prompt("Go on");

    assert_contains(&told, "line 20");
    assert!(!told.contains("line 35"), "{told}");
}

#[test]
fn a_file_that_changes_during_the_questions_is_not_written() {
    let (sandbox, _) = three_hunks();
    let mut terminal = sandbox.in_terminal(&[], &["rollback", "-p"]);
    terminal.wait_for("(1/3) Undo this hunk?");
    sandbox.replace("a", "one", "mine");
    let edited = sandbox.read("a");

    terminal.type_keys("y\nq\n");

    assert_contains(&terminal.exits(1), "has changed since it was shown");
    assert_eq!(sandbox.read("a"), edited);
}

#[test]
fn the_end_of_the_input_keeps_the_rest() {
    let (sandbox, _) = three_hunks();

    answer(&sandbox, "rollback -p", "y");

    assert_eq!(sandbox.read("a"), lines(&ALL[1..]));
}
