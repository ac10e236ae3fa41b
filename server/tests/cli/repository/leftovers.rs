use super::{FORMATS, check, go_as_told, is_marked, reasons, repository, state};
use crate::support::{Picture, Sandbox, assert_contains, lines};

const EDIT: &str = "sed -i 's/line 20/agent/' a";
const UNCOMMITTED: &str = "sed -i 's/line 40/mine/' a";

#[test]
fn a_reset() {
    for format in FORMATS {
        check(format, "", &["git reset --hard HEAD~1"], "the branch main was moved from");
    }
    check("files", UNCOMMITTED, &["git reset --hard HEAD~1"], "what git did to a, b stays");
    check("files", "", &["git reset --soft HEAD~1"], "the branch main was moved from");
    check("files", "git switch -q --detach", &["git checkout HEAD~1"], "HEAD was moved from");
}

#[test]
fn the_sessions_own_commits() {
    for format in FORMATS {
        check(format, "", &[&format!("{EDIT} && git commit -am work")], "stays on the branch main");
    }
    let calls = [EDIT, "git commit -am one", "echo x > new; git add -A", "git commit -m two"];
    check("files", UNCOMMITTED, &calls, "2 commits");
    check("files", "echo staged > b; git add b", &[EDIT, "git commit -m work a"], "stays on");
    check("files", "echo staged > b; git add b", &[EDIT, "git commit -am work"], "no longer has b");
}

#[test]
fn an_amend_a_rebase_and_a_merge() {
    for format in FORMATS {
        check(format, "", &[EDIT, "git commit -a --amend -m other"], "main was moved");
    }
    check("files", "", &["git rebase -X theirs side"], "main was moved");
    check("files", "", &[EDIT, "git commit -am work; git merge -X ours side"], "main was moved");
}

#[test]
fn branches_and_tags() {
    for format in FORMATS {
        let calls = ["git branch -D side; git tag -d v1", "git branch deep/new; git tag v2"];
        check(format, "", &calls, "the tag v1, which was at");
    }
    check("files", "git gc -q", &["git branch -f side main; git tag -f v1"], "side was moved");
    check("files", "git branch deep/er", &["git branch -f deep/er side"], "deep/er was moved");
    check("files", "", &["git branch -m main trunk"], "the branch main, which was at");
}

#[test]
fn a_switch() {
    for format in FORMATS {
        check(format, "", &["git switch side"], "switched from main to side");
    }
    check("files", UNCOMMITTED, &["git switch -c work", EDIT, "git commit -am work"], "was made");
    check("files", "", &[EDIT, "git commit -am work", "git checkout v1"], "switched from main");
    check("files", "", &["git reset --hard HEAD~1", "git switch -c work"], "main was moved");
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
        check(format, stashes, &["git stash clear"], "“On main: it's two” was popped or dropped");
    }
    check("files", stashes, &["git stash drop"], "was popped or dropped");
    check("files", stashes, &["git stash pop"], "what git did to b stays");
    let set_up = format!("{stashes}; {UNCOMMITTED}");
    check("files", &set_up, &["git stash pop && git reset --hard"], "was popped or dropped");
    check("files", &set_up, &["git stash", EDIT, "git stash"], "was made");
}

#[test]
fn what_is_staged() {
    for format in FORMATS {
        check(format, "", &[EDIT, "git add -A"], "changes to a are staged");
    }
    let many = "mkdir -p new/deep; for n in $(seq 12); do echo $n > \"new/deep/$n x\"; done";
    check("files", "echo staged > b; git add b", &[many, "git add new; git rm a"], "and 10 more");
    let staged = "echo staged > b; git add b; echo more >> b; git rm -q --cached a";
    check("files", staged, &["git reset"], "no longer has a, b");
    check("files", staged, &["git add -A"], "no longer has a, b");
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
fn commits_that_were_reset_away_get_a_branch_if_theirs_has_moved_on() {
    let sandbox = repository("files");
    sandbox.agent().run("Work", |agent| agent.shell("git reset --hard HEAD~1"));
    sandbox.sh("echo mine > mine; git add mine; git commit -qm mine");

    go_as_told(&sandbox, Sandbox::BACK, "is on no branch");
    assert_eq!(
        (sandbox.sh("git status --short; git show HEAD:b"), sandbox.exists("mine")),
        ("new\n".into(), true)
    );
    assert_contains(&sandbox.sh("git log --branches --format=%s"), "second");
}

#[test]
fn a_repository_that_was_started_afresh() {
    for format in FORMATS {
        let sandbox = repository(format);
        let head = sandbox.sh("git branch -qD side; git tag -d v1 > /dev/null; git rev-parse HEAD");
        let afresh =
            "echo 2 > b; rm -rf .git && git init -qb main && git add -A && git commit -qm fresh";
        let call = sandbox.agent().run("Start afresh", |agent| agent.shell(afresh));
        assert!(is_marked(&sandbox, &call));

        let reason = reasons(&sandbox.go_partly(Sandbox::BACK));
        assert_contains(&reason, "the repository was deleted or replaced");
        sandbox.sh(&reason.rsplit('`').nth(1).unwrap().replace("URL", "../remote"));
        assert_eq!(sandbox.sh("git status --short; git rev-parse HEAD"), head);
        sandbox.back();
    }
}

#[test]
fn a_repository_that_a_snapshot_saw_half_deleted() {
    let sandbox = repository("files");
    let afresh = "rm -r .git/refs/heads/* .git/logs; turnback checkpoint
        rm -rf .git && git init -qb main && git add -A && git commit -qm fresh";
    sandbox.agent().run("Start afresh", |agent| agent.shell(afresh));
    let reason = reasons(&sandbox.go_partly(Sandbox::BACK));
    assert_contains(&reason, "the repository was deleted or replaced");
}

#[test]
fn a_repository_that_was_deleted_and_made_again_by_another_call() {
    let sandbox = repository("files");
    sandbox
        .agent()
        .run("Start afresh", |agent| ["rm -rf .git", "git init"].map(|it| agent.shell(it)));
    sandbox.go_partly(Sandbox::BACK);
}

#[test]
fn a_nested_repository_and_git_is_never_written() {
    let sandbox = repository("files");
    sandbox.sh("git clone -q . 'in ner'; echo 'in ner' > .git/info/exclude; git add -A 2>&1; : > .git/info/exclude");
    let inner =
        || sandbox.sh("cd 'in ner'; git rev-parse HEAD; git status --short; git ls-files -s");
    let (before, outer) = (inner(), state(&sandbox));
    sandbox.agent().run("Work", |agent| agent.shell("cd 'in ner' && git reset --hard HEAD~1"));
    let git = Picture::of(&sandbox.path("in ner/.git"));

    let gaps = sandbox.go_partly(&["rollback", "run:1", "--before", "--files-only"]).plan.gaps;
    assert_eq!(gaps[0].path.as_deref(), Some("in ner/.git"));
    Picture::of(&sandbox.path("in ner/.git")).assert_same_as(&git);
    go_as_told(&sandbox, Sandbox::BACK, "git -C");
    assert_eq!((inner(), state(&sandbox)), (before, outer));
}

#[test]
fn a_revert_and_restoring_everything_are_partial_too() {
    for request in [&["revert", "run:1"][..], &["rollback", "run:1", "--before", "--exact"]] {
        let sandbox = repository("files");
        let before = state(&sandbox);
        sandbox.agent().run("Work", |agent| agent.shell("git reset --hard HEAD~1"));

        go_as_told(&sandbox, request, "the branch main was moved");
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
    for format in FORMATS {
        let sandbox = Sandbox::with_files(&[("a", "mine\n")]);
        sandbox.init_repository(format);
        sandbox.agent().run("Commit", |agent| agent.shell("git add -A; git commit -m first"));

        go_as_told(&sandbox, Sandbox::BACK, "stays on the branch main");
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

        go_as_told(&sandbox, &["revert", &call], "the branch side was moved");
        assert_eq!(head(), before);
    }
}

#[test]
fn the_person_can_choose_to_leave_the_repository_as_it_is() {
    let sandbox = repository("files");
    sandbox.agent().run("Work", |agent| agent.shell(&format!("{EDIT}; git commit -am work")));

    sandbox.go(&["rollback", "run:1", "--before", "--exclude", ".git"]);
    assert_eq!(sandbox.sh("git log -1 --format=%s; git status --short"), "work\n M a\n");
}
