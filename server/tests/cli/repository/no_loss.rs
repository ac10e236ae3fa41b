//! No printed command destroys what is not kept elsewhere, or writes conflict markers.

use super::{FORMATS, check, commands, go_as_told, reasons, repository, state};
use crate::support::{Sandbox, assert_contains, lines};

/// Goes back and runs the commands, three times over. Returns what is still named then.
fn follow(sandbox: &Sandbox, request: &[&str]) -> String {
    let mut named = String::new();
    for _ in 0..3 {
        let outcome: turnback_protocol::Outcome = sandbox.try_going(request).json();
        outcome.plan.gaps.iter().flat_map(commands).for_each(|it| drop(sandbox.sh(it)));
        named = reasons(&outcome);
    }
    named
}

fn after(set_up: &str, call: &str, then: &str) -> Sandbox {
    eprintln!("{set_up} / {call} / {then}");
    let sandbox = repository("files");
    sandbox.sh(set_up);
    sandbox.agent().run("Work", |agent| agent.shell(call));
    sandbox.sh(then);
    sandbox
}

#[test]
fn files_that_only_a_stash_has_come_back_before_it_is_dropped() {
    let set_up = "echo data > .git/info/exclude; mkdir -p data/deep; echo mine > 'data/deep/[x]'
        head -c 70000000 /dev/zero > big; echo mine > b";
    let sandbox = after(set_up, "git stash --all", "");

    assert_eq!(follow(&sandbox, Sandbox::BACK), "");
    assert_eq!(
        sandbox.sh("cat data/deep/* b; wc -c < big; git stash list"),
        "mine\nmine\n70000000\n"
    );
}

#[test]
fn a_file_that_only_a_branch_has_comes_back_before_it_is_deleted() {
    let call = "git switch -c work; git add -A; git commit -m all; git switch main";
    let sandbox = after("head -c 70000000 /dev/zero > big", call, "");

    assert_eq!(follow(&sandbox, Sandbox::BACK), "");
    assert_eq!(sandbox.sh("wc -c < big; git branch --list work"), "70000000\n");
}

#[test]
fn a_stash_stays_while_its_edit_is_not_restored() {
    for (then, options) in [("echo later >> b", &[][..]), ("", &["--exclude", "b"])] {
        let sandbox = after("echo mine >> b", "git stash", then);

        let named = follow(&sandbox, &[Sandbox::BACK, options].concat());
        assert_contains(&named, "only it has what was in b");
        assert_eq!(sandbox.sh("git show stash:b"), "new\nmine\n");
    }
}

#[test]
fn a_stash_goes_once_its_edits_are_back_among_later_ones() {
    let set_up = "sed -i 's/line 10/staged/' a; git add a; sed -i 's/staged/mine/' a";
    let sandbox = after(set_up, "git stash", "sed -i 's/line 30/later/' a");

    go_as_told(&sandbox, Sandbox::BACK, "git stash drop");
    assert_eq!(sandbox.read("a"), lines(&[(1, "main"), (10, "mine"), (30, "later")]));
    assert_eq!(sandbox.sh("git show :a; git stash list"), lines(&[(1, "main"), (10, "staged")]));
}

const BEGIN: [&str; 3] = ["git merge side", "git rebase side", "git cherry-pick side"];
const NOTES: &str = "echo notes > notes; git add notes; git commit -qm notes
    git switch -q side; git cherry-pick main; git switch -q main";

#[test]
fn an_abort_keeps_the_persons_edits_and_what_they_staged() {
    for begin in BEGIN {
        let then = "echo staged >> notes; echo new > new; git add notes new; echo mine >> notes";
        let sandbox = after(NOTES, &begin.replace("pick side", "pick side~1"), then);

        go_as_told(&sandbox, Sandbox::BACK, "keeps your edits to new, notes");
        assert_eq!(sandbox.sh("git status --short; git stash list"), "A  new\nMM notes\n");
        assert_eq!(
            sandbox.sh("git show :notes; cat notes"),
            "notes\nstaged\nnotes\nstaged\nmine\n"
        );
    }

    let sandbox = after(NOTES, "git rebase side", "echo mine >> notes");
    go_as_told(&sandbox, Sandbox::BACK, "keeps your edits to notes");
    assert_eq!(sandbox.sh("git status --short; cat notes"), " M notes\nnotes\nmine\n");
}

#[test]
fn an_abort_keeps_earlier_edits_that_the_agent_staged() {
    let sandbox = after("echo mine > b", "git merge side; git add -A", "");

    go_as_told(&sandbox, Sandbox::BACK, "keeps your edits to b");
    assert_eq!(sandbox.sh("git status --short; cat b"), " M b\nmine\n");
}

#[test]
fn edits_to_a_conflict_stay_in_a_stash() {
    for begin in BEGIN {
        let sandbox = after("", begin, "echo mine >> a");

        go_as_told(&sandbox, Sandbox::BACK, "Your edits to a are mixed");
        assert_eq!(sandbox.sh("git status --short; git show stash:a | tail -1"), "mine\n");
    }
}

#[test]
fn the_persons_commit_during_a_rebase_gets_a_branch() {
    let sandbox = after("", "git rebase side", "echo mine > a; git commit -qam resolved");

    go_as_told(&sandbox, Sandbox::BACK, "stays on the branch rebase-");
    assert_contains(&sandbox.sh("git log --branches --format=%s"), "resolved");
}

#[test]
fn a_stashed_edit_comes_back_only_after_switching_back() {
    let call = "git stash && git checkout side";
    check("files", "sed -i 's/line 02/mine/' a", &[call], "switched from main to side");
}

#[test]
fn a_switch_takes_along_the_edits_that_fit_and_stashes_the_others() {
    let sandbox = after("", "git switch side", "sed -i 's/line 30/mine/' a; echo mine >> c");
    go_as_told(&sandbox, Sandbox::BACK, "The edits to c do not fit main");
    assert_eq!(sandbox.read("a"), lines(&[(1, "main"), (30, "mine")]));
    assert_eq!(sandbox.sh("git status --short; git show stash:c"), " M a\nside\nmine\n");

    let sandbox = after("", "git switch side", "sed -i 's/line 02/mine/' a");
    go_as_told(&sandbox, Sandbox::BACK, "The edits to a do not fit main");
    assert_eq!(
        sandbox.sh("git status --short; git show stash:a"),
        lines(&[(1, "side"), (2, "mine")])
    );
}

#[test]
fn a_worktree_and_its_branch() {
    for format in FORMATS {
        check(format, "", &["git worktree add ../other -b work"], "the branch work was made");
    }
    check("files", "", &["git branch work", "git worktree add ../other work"], "other was added");
}

#[test]
fn a_worktree_inside_the_project() {
    let sandbox = repository("files");
    let git = state(&sandbox);
    sandbox.agent().run("Work", |agent| agent.shell("git worktree add trees/one -b work"));

    go_as_told(&sandbox, Sandbox::BACK, "trees/one was added");
    assert_eq!((state(&sandbox), sandbox.exists("trees/one")), (git, false));
}

#[test]
fn a_worktree_and_its_branch_stay_while_they_have_the_only_copy() {
    let then = "echo .env > .git/info/exclude; cd ../other; echo mine > .env; git commit -qm mine --allow-empty";
    let sandbox = after("", "git worktree add ../other -b work", then);
    assert_contains(&follow(&sandbox, Sandbox::BACK), "only it has what is in .env");

    sandbox.sh("mv ../other/.env ..");
    assert_contains(&follow(&sandbox, Sandbox::BACK), "the branch work was made, and only it has");
    assert_eq!(sandbox.sh("test ! -e ../other; git log -1 --format=%s work"), "mine\n");
}
