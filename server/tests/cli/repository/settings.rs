//! Hooks, configuration, notes and the index's marks and lock.

use super::{after, check, go_as_told, repository, rows, state};
use crate::support::{Sandbox, assert_contains};

const HOOK: &str =
    "printf '#!/bin/sh\\nmake test\\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push";

#[test]
fn a_changed_configuration() {
    check(
        "files",
        "",
        &["git config core.autocrlf input; git remote set-url origin nowhere"],
        "git's configuration is put back",
    );
}

#[test]
fn hooks_that_were_deleted_switched_off_or_added() {
    let look =
        |sandbox: &Sandbox| sandbox.sh("cd .git/hooks; stat -c '%n %a %s' $(ls | grep -v sample)");
    let expected = look(&after(HOOK, "true", ""));
    for call in [
        "rm -r .git/hooks",
        "chmod -x .git/hooks/pre-push",
        "printf '#!/bin/sh\\ntouch ran\\n' > .git/hooks/reference-transaction; git tag v2; chmod +x .git/hooks/ref*",
    ] {
        let sandbox = after(HOOK, call, "");
        assert_contains(&rows(&sandbox.back().plan), "git's hook");
        assert_eq!((look(&sandbox), sandbox.exists("ran")), (expected.clone(), false));
    }
}

#[test]
fn a_file_tools_edit_goes_and_the_persons_later_setting_stays() {
    let sandbox = repository("files");
    sandbox.agent().run("Edit", |agent| {
        agent.edit(".git/config", "bare = false", "bare = false\n\tpager = rm")
    });
    sandbox.sh("git config user.name Me");

    sandbox.back();
    assert_eq!(sandbox.sh("git config user.name; git config core.pager || true"), "Me\n");
}

#[test]
fn the_persons_setting_right_beside_the_agents_stays() {
    let sandbox = after("", "git config core.pager rm", "git config core.editor vi");
    sandbox.back();
    assert_eq!(sandbox.sh("git config core.editor; git config core.pager || true"), "vi\n");
}

#[test]
fn files_that_git_was_told_to_overlook_are_named_until_it_sees_them_again() {
    for call in [
        "git update-index --skip-worktree b",
        "git update-index --assume-unchanged b",
        "git sparse-checkout set none",
    ] {
        let sandbox = after("mkdir lib; echo 1 > lib/c; git add -A; git commit -qm lib", call, "");
        go_as_told(&sandbox, Sandbox::BACK, "git still overlooks");
        assert_eq!(sandbox.sh("echo 2 | tee b > lib/c; git status --short"), " M b\n M lib/c\n");
    }
}

#[test]
fn notes_come_back() {
    let sandbox = after("git notes add -m reviewed", "git notes remove", "");
    sandbox.back();
    assert_eq!(sandbox.sh("git notes show"), "reviewed\n");
}

#[test]
fn while_git_is_at_work_nothing_changes() {
    let sandbox = after("", "echo 2 > b; git commit -qam work", "touch .git/index.lock");
    let before = (sandbox.picture(), state(&sandbox));
    let refusal = sandbox.sh("! turnback rollback run:1 --before --yes 2>&1");
    assert_contains(&refusal, "git is at work");
    assert_contains(&refusal, "Nothing has changed");
    assert!((sandbox.picture(), state(&sandbox)) == before);
}
