use super::{FORMATS, after, check, go_as_told, reasons, repository, rows, state, told};
use crate::support::{Sandbox, assert_contains, lines};

const EDIT: &str = "sed -i 's/line 20/agent/' a";
const UNCOMMITTED: &str = "sed -i 's/line 40/mine/' a";

#[test]
fn a_reset() {
    for format in FORMATS {
        check(format, "", &["git reset --hard HEAD~1"], "main goes back from");
    }
    check("files", UNCOMMITTED, &["git reset --hard HEAD~1"], "main goes back");
    check("files", "", &["git reset --soft HEAD~1"], "main goes back from");
    check("files", "git switch -q --detach", &["git checkout HEAD~1"], "HEAD goes back");
}

#[test]
fn the_sessions_own_commits() {
    for format in FORMATS {
        check(format, "", &[&format!("{EDIT} && git commit -am work")], "main goes back");
    }
    let calls = [EDIT, "git commit -am one", "echo x > new; git add -A", "git commit -m two"];
    check("files", UNCOMMITTED, &calls, "main goes back");
    check("files", "echo staged > b; git add b", &[EDIT, "git commit -m work a"], "main goes back");
    check(
        "files",
        "echo staged > b; git add b",
        &[EDIT, "git commit -am work"],
        "what is staged of b",
    );
}

#[test]
fn an_amend_a_rebase_and_a_merge() {
    for format in FORMATS {
        check(format, "", &[EDIT, "git commit -a --amend -m other"], "main goes back");
    }
    check("files", "", &["git rebase -X theirs side"], "main goes back");
    check("files", "", &[EDIT, "git commit -am work; git merge -X ours side"], "main goes back");
}

#[test]
fn branches_and_tags() {
    for format in FORMATS {
        let calls = ["git branch -D side; git tag -d v1", "git branch deep/new; git tag v2"];
        check(format, "", &calls, "the tag v1 comes back");
    }
    check("files", "git gc -q", &["git branch -f side main; git tag -f v1"], "side goes back");
    check("files", "git branch deep/er", &["git branch -f deep/er side"], "deep/er goes back");
    check("files", "", &["git branch -m main trunk"], "the branch main comes back");
}

#[test]
fn a_switch() {
    for format in FORMATS {
        check(format, "", &["git switch side"], "switches from side to main");
    }
    check("files", UNCOMMITTED, &["git switch -c work", EDIT, "git commit -am work"], "is deleted");
    check("files", "", &[EDIT, "git commit -am work", "git checkout v1"], "to main");
    check("files", "", &["git reset --hard HEAD~1", "git switch -c work"], "main goes back");
    check(
        "files",
        "",
        &["git switch -c work", EDIT, "git commit -am work; git switch main"],
        "work",
    );
}

#[test]
fn a_lost_stash() {
    let stashes = "echo one > b; git stash -q; echo two > b; git stash push -qm \"it's two\"";
    for format in FORMATS {
        check(format, stashes, &["git stash clear"], "“On main: it's two” comes back");
    }
    check("files", stashes, &["git stash drop stash@{1}"], "comes back");
    check("files", stashes, &["git stash clear; git gc -q --prune=now"], "comes back");
    check("files", stashes, &["git stash pop"], "comes back");
    let set_up = format!("{stashes}; {UNCOMMITTED}");
    check("files", &set_up, &["git stash pop && git reset --hard"], "comes back");
    check("files", &set_up, &["git stash", EDIT, "git stash"], "is dropped");
}

#[test]
fn what_is_staged() {
    for format in FORMATS {
        check(format, "", &[EDIT, "git add -A"], "what is staged of a");
    }
    let many = "mkdir -p new/deep; for n in $(seq 12); do echo $n > \"new/deep/$n x\"; done";
    check("files", "echo staged > b; git add b", &[many, "git add new; git rm a"], "and 10 more");
    let staged = "echo staged > b; git add b; echo more >> b; git rm -q --cached a";
    check("files", staged, &["git reset; git gc -q --prune=now"], "what is staged of a, b");
    check(
        "files",
        "echo 1 > new; git add -N new",
        &[EDIT, "git commit -m work a"],
        "main goes back",
    );
    check("files", staged, &["git add -A"], "what is staged of a, b");
}

#[test]
fn an_agents_edit_that_the_person_has_staged_is_named_unless_it_is_left_out() {
    let sandbox = repository("files");
    sandbox.agent().run("Edit", |agent| agent.edit("a", "line 20", "agent"));
    sandbox.sh("echo mine >> a; echo mine > b; git add -A");
    assert!(!sandbox.preview(&["rollback", "run:1", "--before", "--exclude", "a"]).partial);
    assert!(!sandbox.preview(&["rollback", "run:1", "--before", "--chat-only"]).partial);
    assert!(sandbox.preview(&["revert", "run:1", "--", "a"]).partial);

    go_as_told(&sandbox, Sandbox::BACK, "changes to a are staged");
    assert_eq!(sandbox.sh("git status --short"), " M a\nM  b\n");
}

#[test]
fn commits_that_were_pushed_or_built_upon_stay_and_are_undone_by_another() {
    for (then, cause) in [
        ("git push -q origin main", "has been pushed"),
        ("sed -i 's/line 40/mine/' a; git commit -qam mine", "has been built upon"),
    ] {
        let sandbox = repository("files");
        let work = format!("{EDIT}; git rm b; git commit -am work");
        sandbox.agent().run("Work", |agent| agent.shell(&work));
        let head = sandbox.sh(&format!("{then}; git rev-parse HEAD"));

        go_as_told(&sandbox, Sandbox::BACK, cause);
        assert_eq!(sandbox.sh("git status --short; git rev-parse HEAD~1"), head);
        assert!(!sandbox.read("a").contains("agent") && sandbox.exists("b"));
    }
}

#[test]
fn only_the_commits_since_the_last_push_come_off() {
    let sandbox = repository("files");
    let pushed = sandbox.agent().run("Work", |agent| {
        agent.shell(&format!("{EDIT}; git commit -am one; git push origin main"));
        let pushed = sandbox.sh("git rev-parse HEAD");
        agent.shell("echo 2 > b; git commit -am two");
        pushed
    });

    assert_contains(&reasons(&sandbox.go_partly(Sandbox::BACK)), "has been pushed");
    assert_eq!(sandbox.sh("git rev-parse HEAD; git status --short"), pushed + " M a\n");
}

#[test]
fn commits_that_were_reset_away_get_a_branch_if_theirs_has_moved_on() {
    let reset = "git reset --hard HEAD~1";
    let prune =
        "git remote remove origin; git reflog expire --expire=now --all; git gc -q --prune=now";
    let (commit, with_files) =
        ("git commit -qm mine --allow-empty", [Sandbox::BACK, &["--include", "."]].concat());
    let is_rescued = |sandbox: &Sandbox| {
        assert_eq!(sandbox.sh("git log -1 --format=%s"), "mine\n");
        assert_contains(&sandbox.sh("git log --branches --format=%s"), "second");
        assert_eq!(sandbox.read("b"), "new\n");
    };
    for calls in [&[reset][..], &[reset, prune]] {
        let sandbox = repository("files");
        sandbox.agent().run("Work", |agent| calls.iter().for_each(|call| drop(agent.shell(call))));
        sandbox.sh(commit);
        assert_contains(&reasons(&sandbox.go_partly(Sandbox::BACK)), "what git did to a, b stays");
        sandbox.go(&with_files);
        is_rescued(&sandbox);
    }

    // The log that tells of the reset may be gone before a snapshot has read it.
    let sandbox = after("", &format!("{reset}; {prune}"), commit);
    sandbox.sh("turnback rollback run:1 --before --include . --yes || test $? = 3");
    is_rescued(&sandbox);
}

#[test]
fn a_history_that_was_rewritten_and_pruned() {
    let rewrite = "FILTER_BRANCH_SQUELCH_WARNING=1 git filter-branch -f --index-filter 'git rm -q --cached b' -- --branches
        git update-ref -d refs/original/refs/heads/main; git update-ref -d refs/original/refs/heads/side
        git reflog expire --expire=now --all; git gc -q --prune=now";
    for format in FORMATS {
        check(format, "git remote remove origin; git gc -q", &[rewrite], "side goes back");
    }
}

#[test]
fn the_timeline_tells_what_git_did() {
    let sandbox = repository("files");
    let call =
        sandbox.agent().run("Tidy", |agent| agent.shell("git branch -D side; git switch -c work"));
    assert_eq!(
        told(&sandbox, &call),
        "switched to work\ndeleted the branch side\nmade the branch work"
    );
    assert_contains(&sandbox.timeline().call(&call).row.description, "deleted the branch side");
}

#[test]
fn a_nested_repository() {
    let sandbox = repository("files");
    sandbox.sh("git clone -q . 'in ner'; git add -A 2>&1");
    let inner =
        || sandbox.sh("cd 'in ner'; git rev-parse HEAD; git status --short; git ls-files -s");
    let (before, outer) = (inner(), state(&sandbox));
    sandbox.agent().run("Work", |agent| agent.shell("cd 'in ner' && git reset --hard HEAD~1"));
    let plan = sandbox.back().plan;
    assert_eq!(plan.git[0].path, "in ner/.git/refs/heads/main");
    assert_eq!((inner(), state(&sandbox)), (before, outer));
}

#[test]
fn a_revert_and_restoring_everything_take_the_branch_back_too() {
    for request in [&["revert", "run:1"][..], &["rollback", "run:1", "--before", "--exact"]] {
        let sandbox = repository("files");
        let before = state(&sandbox);
        sandbox.agent().run("Work", |agent| agent.shell("git reset --hard HEAD~1"));

        sandbox.go(request);
        assert_eq!((state(&sandbox), sandbox.read("a")), (before, lines(&[(1, "main")])));
    }
}

#[test]
fn a_commit_on_a_branch_that_the_person_has_left_keeps_their_work_that_it_took_in() {
    let sandbox = repository("files");
    sandbox.sh(UNCOMMITTED);
    let (files, git) = (sandbox.picture(), state(&sandbox));
    sandbox.agent().run("Work", |agent| agent.shell(&format!("{EDIT}; git commit -am work")));
    sandbox.sh("git switch -q side");

    go_as_told(&sandbox, Sandbox::BACK, "`git switch main`");
    assert_eq!(state(&sandbox), git);
    sandbox.assert_looks_like(&files);
}

#[test]
fn the_first_commit_of_a_repository() {
    for format in ["files", "reftable"] {
        let sandbox = Sandbox::with_files(&[("a", "mine\n")]);
        sandbox.init_repository(format);
        sandbox.agent().run("Commit", |agent| agent.shell("git add -A; git commit -m first"));

        sandbox.back();
        assert_eq!(sandbox.sh("git for-each-ref; git status --short"), "?? a\n");
    }
}

#[test]
fn a_reset_in_a_linked_worktree_with_a_sparse_index() {
    for format in FORMATS {
        let sandbox = repository(format);
        sandbox.sh("git worktree add -q ../linked side; cd ../linked; mkdir far; touch far/away
            git add -A; git commit -qm far; echo new > b; git commit -qam last
            git sparse-checkout set --cone --sparse-index near");
        let head = || sandbox.sh("cd ../linked; git rev-parse HEAD; git status --short");
        let before = head();
        let call = sandbox
            .agent_in("../linked")
            .run("Work", |agent| agent.shell("git reset --hard HEAD~1"));

        sandbox.go(&["revert", &call]);
        assert_eq!(head(), before);
    }
}

#[test]
fn the_person_can_choose_to_leave_the_repository_as_it_is() {
    for option in
        [&["--keep-git"][..], &["--exclude", ".git"], &["--exclude", ".git/refs/heads/main"]]
    {
        let sandbox = after("", &format!("{EDIT}; git commit -am work"), "");

        assert_contains(
            &rows(&sandbox.go(&[Sandbox::BACK, option].concat()).plan),
            "Keep: main goes back",
        );
        assert_eq!(sandbox.sh("git log -1 --format=%s; git status --short"), "work\n M a\n");
        sandbox.back();
        assert_eq!(sandbox.sh("git log -1 --format=%s; git status --short"), "second\n");
    }
}
