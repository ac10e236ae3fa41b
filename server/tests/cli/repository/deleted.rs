//! Repositories, submodules and worktrees that were deleted or replaced.

use super::{FORMATS, after, check, repository, rows, state};
use crate::support::{Sandbox, assert_contains};

const WORK: &str =
    "echo one > b; git stash -q; echo staged > b; git add b; git config user.name Me";
const AFRESH: &str = "rm -rf .git && git init -qb main && git add -A && git commit -qm fresh";

#[test]
fn a_repository_that_was_deleted_or_started_afresh() {
    for format in FORMATS {
        check(format, WORK, &["rm -rf .git"], "the repository comes back");
    }
    check("files", WORK, &[AFRESH], "the one in its place is stored");
    check("files", WORK, &["git commit -am work", "rm -rf .git", "git init"], "main goes back");
    check("files", WORK, &["find . -mindepth 1 -delete"], "the repository comes back");
    check("files", WORK, &["rm -rf .git/*; git init"], "the repository comes back");
}

#[test]
fn a_repository_that_a_snapshot_saw_half_deleted() {
    let afresh = format!("rm -r .git/refs/heads/* .git/logs; turnback checkpoint; {AFRESH}");
    let sandbox = repository("files");
    let before = state(&sandbox);
    sandbox.agent().run("Start afresh", |agent| agent.shell(&afresh));

    sandbox.back();
    assert_eq!(state(&sandbox), before);
}

#[test]
fn a_new_repository_stays_while_it_has_a_commit_of_the_persons() {
    let sandbox = after("", AFRESH, "git commit -qm mine --allow-empty");
    assert_contains(&rows(&sandbox.go_partly(Sandbox::BACK).plan), "has been made there since");

    sandbox.go(&[Sandbox::BACK, &["--include", ".git"]].concat());
    assert_eq!(sandbox.sh("git log -1 --format=%s"), "second\n");
    sandbox.go(&["redo"]);
    assert_eq!(sandbox.sh("git log -1 --format=%s"), "mine\n");
}

#[test]
fn one_that_was_moved_aside_and_back_or_that_the_session_made_is_left_alone() {
    let sandbox = repository("files");
    sandbox.agent().run("Work", |agent| {
        ["mv .git ../aside", "mv ../aside .git", "git init new"].map(|call| agent.shell(call))
    });

    assert_eq!(sandbox.back().plan.git, []);
    assert!(sandbox.exists("new/.git/HEAD"));
}

#[test]
fn a_nested_repository_and_a_submodule() {
    check(
        "files",
        "git clone -q . inner; git add -A 2>&1",
        &["rm -rf inner"],
        "the repository in inner comes back",
    );
    let add = "git -c protocol.file.allow=always submodule add -q \"$PWD/../remote\" sub; git commit -qm sub";
    check("files", add, &["rm -rf sub"], "sub is joined again");
    check(
        "files",
        add,
        &["git rm -q sub; rm -rf .git/modules/sub"],
        "the repository of sub comes back",
    );
    check("files", add, &["rm -rf .git"], "the repository comes back");
}

#[test]
fn a_worktree_with_its_branch_and_uncommitted_work() {
    for tree in ["../topic", "trees/topic"] {
        let set_up = format!(
            "git worktree add -q -b topic {tree}; cd {tree}; echo 1 > done; git add -A; git commit -qm unmerged; echo draft > draft"
        );
        let sandbox = after(
            &set_up,
            &format!("git worktree remove --force {tree} && git branch -D topic"),
            "",
        );

        assert_contains(&rows(&sandbox.back().plan), "the worktree topic comes back");
        assert_eq!(
            sandbox.sh(&format!("cd {tree}; git log -1 --format=%s; git status -sb")),
            "unmerged\n## topic\n?? draft\n"
        );
        sandbox.go(&["redo"]);
        assert_eq!(sandbox.sh("git branch --list topic; git worktree list | wc -l"), "1\n");
    }
}

#[test]
fn a_project_next_door_with_its_history() {
    let sandbox =
        after("git clone -q . ../other; echo mine > ../other/draft", "rm -rf ../other", "");

    sandbox.back();
    assert_eq!(
        sandbox.sh("cd ../other; git log -1 --format=%s; git status --short"),
        "second\n?? draft\n"
    );
    sandbox.go(&["redo"]);
    assert!(!sandbox.outside("other").exists());
}

#[test]
fn large_files_of_git_come_back_with_their_repository() {
    let object = format!(".git/lfs/objects/ab/ab/{}", "ab".repeat(32));
    let sandbox =
        after(&format!("mkdir -p $(dirname {object}); echo large > {object}"), "rm -rf .git", "");
    sandbox.back();
    assert_eq!(sandbox.read(object), "large\n");
}

#[test]
fn what_git_has_thrown_away_goes_with_time_or_by_forget() {
    let prune = "git remote remove origin; git branch -D side; git reflog expire --expire=now --all; git gc -q --prune=now";
    for (days, command) in [(8, &["gc"][..]), (0, &["forget", "b", "--yes"])] {
        let sandbox = repository("files");
        sandbox.agent().run("Tidy", |agent| [prune, "git tag later"].map(|call| agent.shell(call)));
        sandbox.turnback(&["gc"]).exits(0);
        assert_contains(&rows(&sandbox.preview(Sandbox::BACK)), "the branch side comes back");

        sandbox.set_clock(days * 86_400);
        sandbox.turnback(command).exits(0);
        assert_contains(&sandbox.preview(Sandbox::BACK).gaps[0].reason, "neither git nor Turnback");
    }
}

#[test]
fn an_excluded_repository_is_not_copied_and_its_loss_is_named() {
    let sandbox = repository("files");
    sandbox.write(sandbox.outside("turnback/config.toml"), "[capture]\nexclude = ['.git']\n");
    sandbox.agent().run("Work", |agent| {
        agent.shell("git status");
        assert_contains(&sandbox.status().unprotected[0].reason, "capture.exclude");
        agent.shell("rm -rf .git")
    });
    assert_contains(&sandbox.go_partly(Sandbox::BACK).notice, "Turnback has no copy");
}

#[test]
fn a_repository_that_was_moved_aside_comes_back_and_leaves_nothing_there() {
    let sandbox = repository("files");
    let before = state(&sandbox);
    sandbox.agent().run("Start afresh", |agent| agent.shell("mv .git .git.bak; git init -q"));

    sandbox.go_partly(&[Sandbox::BACK, &["--keep-git", "--files-only"]].concat());
    sandbox.sh("git --git-dir .git.bak fsck");

    let files = sandbox.back().plan.files;
    assert_eq!(files.iter().filter(|it| it.part_of.is_none()).count(), 1);
    assert_eq!(state(&sandbox), before);
    assert!(!sandbox.exists(".git.bak"));
}

#[test]
fn a_repository_that_was_moved_out_of_the_project_comes_back_and_stays_there_too() {
    let sandbox = repository("files");
    let before = state(&sandbox);
    sandbox.agent().run("Start afresh", |agent| agent.shell("mv .git ../aside; git init -q"));

    sandbox.back();
    assert_eq!(state(&sandbox), before);
    sandbox.sh("git --git-dir ../aside fsck");
}
