//! The person stashes, switches and renames while the agent's hunks are still to review.

use super::{ALL, answer, pending, three_hunks};
use crate::support::{Sandbox, assert_contains, lines};

const HUNKS: [&str; 3] = ["a:5", "a:20", "a:35"];

/// A snapshot sees each command's result, as it does when a person takes their time.
fn slowly(sandbox: &Sandbox, commands: &[&str]) {
    for command in commands {
        sandbox.sh(command);
        pending(sandbox);
    }
}

#[test]
fn work_that_is_carried_to_another_branch_is_reviewed_and_rolled_back_there() {
    let fix = "sed -i 's/line 12/other/' a; git commit -qam Other";
    for commands in [
        &["git stash", "git switch -c other", fix, "git stash pop"][..],
        &[
            "git stash",
            "git switch -c other",
            fix,
            "git switch main",
            "git stash pop",
            "git checkout -m other",
        ],
        &[
            "git stash",
            "git switch -c other",
            fix,
            "git switch main",
            "git merge other",
            "git stash pop",
        ],
    ] {
        let (sandbox, _) = three_hunks();
        slowly(&sandbox, commands);
        assert_eq!(pending(&sandbox), HUNKS, "{commands:?}");

        sandbox.go(&["rollback"]);

        assert_eq!(sandbox.read("a"), lines(&[(12, "other")]));
    }
}

#[test]
fn work_that_was_stashed_during_a_rollback_is_still_the_last_run_once_it_is_popped() {
    let (sandbox, mut agent) = three_hunks();
    sandbox.commit();
    agent.run("Raise the rate", |it| it.edit("b", "20", "25"));
    sandbox.sh("git stash");
    assert_contains(&sandbox.go(&["rollback"]).plan.notes.concat(), "in a stash");
    assert_contains(&sandbox.preview(&["rollback"]).title, "Run 1");

    sandbox.sh("git stash pop");

    assert_eq!(pending(&sandbox), ["b:1"]);
    sandbox.go(&["rollback"]);
    assert_eq!((sandbox.read("a"), sandbox.read("b")), (lines(ALL), "rate 20\n".into()));
}

#[test]
fn hunks_follow_a_rename_and_stay_exact() {
    let (sandbox, _) = three_hunks();
    slowly(&sandbox, &["git mv a c", "mkdir lib; mv c lib"]);
    assert_eq!(pending(&sandbox), ["lib/c:5", "lib/c:20", "lib/c:35"]);

    answer(&sandbox, "review", "k u s");

    assert_eq!(pending(&sandbox), ["lib/c:35"]);
    assert_eq!(sandbox.read("lib/c"), lines(&[ALL[0], ALL[2]]));
    sandbox.go(&["redo"]);
    assert_eq!(pending(&sandbox), ["lib/c:20", "lib/c:35"]);
    answer(&sandbox, "review", "u s");
    sandbox.go(&["rollback", "--keep-git"]);
    assert_eq!(sandbox.read("lib/c"), lines(&[]));
}

#[test]
fn hunks_in_a_file_that_the_agent_has_moved_are_undone_once_the_move_is() {
    let (sandbox, mut agent) = three_hunks();
    agent.run("Move", |it| it.shell("mv a c"));

    assert_contains(&answer(&sandbox, "review", "k u q"), "Revert the step that moved it");

    assert_eq!(pending(&sandbox), ["c:20", "c:35"]);
    sandbox.go(&["revert", "run:2"]);
    answer(&sandbox, "review", "u q");
    assert_eq!(sandbox.read("a"), lines(&[ALL[0], ALL[2]]));
}

#[test]
fn undoing_a_hunk_that_is_staged_says_so() {
    let (sandbox, _) = three_hunks();
    sandbox.sh("printf 'n\\ny\\nn\\n' | git add -p");

    assert!(!answer(&sandbox, "review", "u q").contains("staged"));
    assert_contains(&answer(&sandbox, "review", "u q"), "is staged too");
}

#[test]
fn a_hunk_that_is_cut_and_put_back_returns_but_other_text_is_the_persons() {
    let (sandbox, _) = three_hunks();
    slowly(&sandbox, &["sed -i 's/one/line 05/; s/two/line 20/' a", "sed -i 's/line 12/mine/' a"]);
    assert_eq!(pending(&sandbox), ["a:35"]);

    slowly(&sandbox, &["sed -i 's/line 05/one/; s/line 20/also mine/' a"]);

    assert_eq!(pending(&sandbox), ["a:5", "a:35"]);
}
