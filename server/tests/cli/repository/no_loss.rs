//! Nothing in a repository goes that holds the only copy of the person's work.

use super::{after, check, do_as_told, go_as_told, reasons, repository, rows, state};
use crate::support::{Sandbox, assert_contains, lines};

#[test]
fn ignored_and_large_files_come_back_out_of_a_stash_or_a_branch() {
    let set_up = "echo data > .git/info/exclude; mkdir -p data/deep; echo mine > 'data/deep/[x]'
        head -c 70000000 /dev/zero > big; echo mine > b";
    for call in
        ["git stash --all", "git switch -c work; git add -Af; git commit -m all; git switch main"]
    {
        let sandbox = after(set_up, call, "");

        sandbox.back();
        let found =
            sandbox.sh("cat data/deep/* b; wc -c < big; git stash list; git branch --list work");
        assert_eq!(found, "mine\nmine\n70000000\n");
    }
}

#[test]
fn a_stash_stays_while_its_edit_is_not_restored() {
    for (then, options) in [("echo later >> b", &[][..]), ("", &["--exclude", "b"])] {
        let sandbox = after("echo mine >> b", "git stash", then);

        let plan = sandbox.go_partly(&[Sandbox::BACK, options].concat()).plan;
        assert_contains(&rows(&plan), "it goes with b");
        assert_eq!(sandbox.sh("git show stash:b"), "new\nmine\n");
    }
}

#[test]
fn a_stash_goes_once_its_edits_are_back_among_later_ones() {
    let set_up = "sed -i 's/line 10/staged/' a; git add a; sed -i 's/staged/mine/' a";
    let sandbox = after(set_up, "git stash", "sed -i 's/line 30/later/' a");

    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[(1, "main"), (10, "mine"), (30, "later")]));
    assert_eq!(sandbox.sh("git show :a; git stash list"), lines(&[(1, "main"), (10, "staged")]));
}

const BEGIN: [&str; 3] = ["git merge side", "git rebase side", "git cherry-pick side"];
const NOTES: &str = "echo notes > notes; git add notes; git commit -qm notes
    git switch -q side; git cherry-pick main; git switch -q main";

#[test]
fn giving_a_merge_up_keeps_the_persons_edits_and_what_they_staged() {
    for begin in BEGIN {
        let then = "echo staged >> notes; echo new > new; git add notes new; echo mine >> notes";
        let sandbox = after(NOTES, &begin.replace("pick side", "pick side~1"), then);

        assert_contains(&rows(&sandbox.back().plan), "is given up");
        assert_eq!(sandbox.sh("git status --short; git stash list"), "A  new\nMM notes\n");
        assert_eq!(
            sandbox.sh("git show :notes; cat notes"),
            "notes\nstaged\nnotes\nstaged\nmine\n"
        );
    }
    check(
        "files",
        "echo mine > b",
        &["git merge side; git add -A"],
        "the unfinished merge is given up",
    );
}

#[test]
fn a_merge_stays_whole_while_the_person_has_edited_its_conflict() {
    for begin in BEGIN {
        let sandbox = after("", begin, "sed -i 's/^side/mine/' a");
        let (files, git) = (sandbox.picture(), state(&sandbox));

        assert_contains(&rows(&sandbox.go_partly(Sandbox::BACK).plan), "it goes with a");
        assert_eq!((sandbox.picture(), state(&sandbox)), (files, git));
        sandbox.go(&[Sandbox::BACK, &["--overwrite"]].concat());
        assert_eq!(sandbox.sh("git status --short --branch"), "## main\n");
    }
}

#[test]
fn unfinished_work_is_given_up_although_its_own_files_have_changed_since() {
    for (begin, then) in [
        ("git rebase side", "GIT_SEQUENCE_EDITOR='echo break >>' git rebase --edit-todo"),
        ("git rebase side", "echo mine > .git/rebase-merge/amend"),
        ("git merge side", "echo mine >> .git/MERGE_MSG"),
    ] {
        let sandbox = after("", begin, "");
        sandbox.preview(Sandbox::BACK);
        sandbox.sh(then);
        let unfinished = "grep -rs '' .git/rebase-merge .git/MERGE_MSG | sort";
        let before = sandbox.sh(unfinished);

        assert_contains(&rows(&sandbox.back().plan), "is given up");
        assert_eq!(sandbox.sh("git status --short --branch"), "## main\n");
        assert_eq!(sandbox.sh(unfinished), "");
        sandbox.go(&["redo"]);
        assert_eq!(sandbox.sh(unfinished), before);
    }
}

#[test]
fn the_agents_folder_of_hooks_stays_for_a_hook_that_the_person_has_added() {
    let call = "mkdir .git/hooks/checks; echo theirs > .git/hooks/checks/theirs";
    let sandbox = after("", call, "echo mine > .git/hooks/checks/mine");

    sandbox.back();
    assert_eq!(sandbox.sh("ls .git/hooks/checks"), "mine\n");
}

#[test]
fn a_rebase_stays_once_the_person_has_committed_in_it() {
    let sandbox = after("", "git rebase side", "echo mine > a; git commit -qam resolved");

    assert_contains(&reasons(&sandbox.go_partly(Sandbox::BACK)), "has been worked on since");
    assert_eq!(sandbox.sh("git log -1 --format=%s; cat a"), "resolved\nmine\n");
}

#[test]
fn a_stashed_edit_comes_back_with_the_switch() {
    check(
        "files",
        "sed -i 's/line 02/mine/' a",
        &["git stash && git checkout side"],
        "switches from side to main",
    );
}

#[test]
fn a_switch_takes_along_the_edits_that_fit_and_otherwise_stays() {
    let sandbox = after("", "git switch side", "sed -i 's/line 30/mine/' a");
    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[(1, "main"), (30, "mine")]));
    assert_eq!(sandbox.sh("git status --short --branch"), "## main\n M a\n");

    let sandbox = after("", "git switch side", "echo mine >> c");
    assert_contains(&rows(&sandbox.go_partly(Sandbox::BACK).plan), "it goes with c");
    assert_eq!(sandbox.sh("git status --short --branch"), "## side\n M c\n");
}

#[test]
fn an_added_worktree_and_its_branch_are_named() {
    for tree in ["../other", "trees/one"] {
        let sandbox = repository("files");
        let git = state(&sandbox);
        sandbox
            .agent()
            .run("Work", |agent| agent.shell(&format!("git worktree add {tree} -b work")));

        go_as_told(&sandbox, Sandbox::BACK, "was added");
        assert_eq!((state(&sandbox), sandbox.exists(tree)), (git, false));
    }
}

#[test]
fn a_worktree_and_its_branch_stay_while_they_have_the_only_copy() {
    let then = "echo .env > .git/info/exclude; cd ../other; echo mine > .env; git commit -qm mine --allow-empty";
    let sandbox = after("", "git worktree add ../other -b work", then);
    assert_contains(&reasons(&sandbox.go_partly(Sandbox::BACK)), "only it has what is in .env");

    sandbox.sh("mv ../other/.env ..");
    let outcome = sandbox.go_partly(Sandbox::BACK);
    do_as_told(&sandbox, &outcome);
    assert_contains(&reasons(&outcome), "the branch work was made, and only it has");
    assert_eq!(sandbox.sh("test ! -e ../other; git log -1 --format=%s work"), "mine\n");
}
