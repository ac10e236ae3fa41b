//! A crash or a failure at any step leaves a repository wholly before or wholly after.

use super::{after, state};
use crate::support::Sandbox;

fn check(variable: &str, set_up: &str, call: &str) {
    let sandbox = after(set_up, call, "");
    let look = || (sandbox.picture(), state(&sandbox));
    let start = look();
    sandbox.back();
    let end = look();
    sandbox.go(&["redo"]);
    for point in 1.. {
        sandbox.stop_daemon();
        sandbox.set_variable(variable, point.to_string());
        let code = sandbox.try_going(Sandbox::BACK).code;
        sandbox.set_variable(variable, "0");
        sandbox.stop_daemon();
        sandbox.status();

        let found = look();
        assert!(found == start || found == end, "at {point}: {found:#?}");
        assert_eq!(sandbox.sh("find . -name '.turnback*' -o -name '*.lock'"), "", "at {point}");
        if found == end || code == Some(0) {
            return assert!(point > 1 && found == end);
        }
    }
}

const STASHES: &str =
    "echo one > b; git stash -q; echo two > b; git stash -q; echo staged > b; git add b";
const HAVOC: &str = "git reset --hard HEAD~1; git stash drop stash@{1}; git switch -c work; git branch -D side; git config a.b c";

#[test]
fn a_crash_while_references_the_index_and_stashes_are_written() {
    check("TURNBACK_TEST_CRASH_AT", STASHES, HAVOC);
}

#[test]
fn a_full_disk_while_they_are() {
    check("TURNBACK_TEST_FAIL_AT", STASHES, HAVOC);
}

#[test]
fn a_crash_while_a_repository_takes_anothers_place() {
    check(
        "TURNBACK_TEST_CRASH_AT",
        "",
        "rm -rf .git && git init -qb main && git add -A && git commit -qm fresh",
    );
}
