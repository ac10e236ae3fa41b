use super::{FORMATS, check, repository, state};
use crate::support::{Sandbox, lines};

const RESOLVE: &str = "sed -i '/^[<=>]/d' a";

/// Each stops at a conflict in `a`, with the command that ends it and the one that gives it up.
const CONFLICTS: [(&str, &str, &str); 5] = [
    ("git merge side", "git commit -am merged", "git merge --abort"),
    (
        "git rebase side",
        "git add a; git -c core.editor=true rebase --continue",
        "git rebase --abort",
    ),
    ("git cherry-pick side", "git commit -am picked", "git cherry-pick --abort"),
    ("git diff v1 side | git apply --3way", "git add a", "git reset --hard"),
    ("git stash pop", "git reset; git stash drop", "git reset --hard"),
];

const STASH: &str =
    "git switch -q --detach v1; sed -i 's/line 01/stash/' a; git stash -q; git switch -q main";

fn has_markers(sandbox: &Sandbox) -> bool {
    sandbox.read("a").contains("<<<<<<<")
}

#[track_caller]
fn check_conflict(format: &str, calls: &[&str]) {
    check(format, STASH, calls, "");
}

#[test]
fn a_conflict_that_was_resolved() {
    for (begin, end, _) in CONFLICTS {
        check_conflict("files", &[begin, RESOLVE, end]);
    }
    check_conflict("reftable", &[CONFLICTS[2].0, RESOLVE, CONFLICTS[2].1]);
}

#[test]
fn a_conflict_that_was_resolved_and_ended_in_one_call() {
    for (begin, end, _) in CONFLICTS {
        check_conflict("files", &[begin, &format!("{RESOLVE}; {end}")]);
    }
}

#[test]
fn a_conflict_that_was_given_up() {
    for (begin, _, abort) in CONFLICTS {
        check_conflict("files", &[begin, "sed -i '/^</d' a; git add a", abort]);
    }
}

#[test]
fn a_conflict_that_is_still_open() {
    for (begin, ..) in CONFLICTS {
        check_conflict("files", &[begin, "sed -i '/^</d' a", "sed -i '/^[=>]/d' a"]);
    }
    check_conflict("reftable", &[CONFLICTS[2].0]);
}

#[test]
fn work_from_before_an_open_rebase() {
    for format in FORMATS {
        let work = "sed -i 's/^main/agent/' a; echo agent > b; git commit -am work";
        check(format, "", &[work, "git rebase side"], "the unfinished rebase is given up");
    }
}

#[test]
fn a_conflict_without_markers_is_not_brought_back() {
    let sandbox = repository("files");
    sandbox.sh("git rm -q a; git commit -qm gone");
    sandbox.agent().run("Merge", |agent| {
        ["git merge side", "git rm a", "git commit -m merged"].map(|call| agent.shell(call))
    });

    sandbox.try_going(&[Sandbox::BACK, &["--keep-git"]].concat());
    assert!(!sandbox.exists("a"));
    sandbox.back();
    assert_eq!(sandbox.sh("git status --short; git log -1 --format=%s; ls"), "gone\nb\n");
}

#[test]
fn going_back_to_an_open_conflict_brings_it_back() {
    let sandbox = repository("files");
    let (merge, git) = sandbox.agent().run("Merge", |agent| {
        let found = (agent.shell("git merge side"), state(&sandbox));
        agent.shell(&format!("{RESOLVE}; git add a"));
        found
    });

    sandbox.go(&["rollback", &merge]);
    assert!(has_markers(&sandbox));
    assert_eq!(state(&sandbox), git);
}

#[test]
fn the_persons_merge_that_the_agent_gave_up_or_ended() {
    for (begin, end, abort) in &CONFLICTS[..3] {
        for call in [abort, &&*format!("{RESOLVE}; {end}")] {
            check("files", &format!("! {begin}"), &[call], "is unfinished again");
        }
    }
}

#[test]
fn a_resolution_alone_is_not_undone_once_the_merge_is_committed() {
    let sandbox = repository("files");
    let resolution = sandbox.agent().run("Merge", |agent| {
        agent.shell("git merge side");
        agent.write("a", &lines(&[(1, "both")]))
    });
    assert!(!sandbox.preview(&["revert", &resolution]).partial);
    sandbox.sh("git commit -qam merged");

    sandbox.go_partly(&["revert", &resolution]);
    assert!(!has_markers(&sandbox));
    sandbox.go(&["revert", &resolution, "--include", "a"]);
    assert!(has_markers(&sandbox));
}
