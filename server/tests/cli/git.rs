//! Git's own results stay, and `.git` is left alone.

use turnback_protocol::Verdict;

use crate::support::{Picture, Sandbox, assert_contains, lines, verdict};

fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_files(files);
    sandbox.commit();
    sandbox
}

#[test]
fn repositories_in_a_plain_folder_are_restored_with_their_git_untouched() {
    let sandbox = Sandbox::with_files(&[("fe/a", "old\n"), ("be/a", "old\n")]);
    sandbox.sh("for it in fe be; do (cd $it; git init -q; git add a; git commit -qm a); done");
    let gits = || ["fe/.git", "be/.git"].map(|git| Picture::of(&sandbox.path(git)));
    let (before, gits_before) = (sandbox.picture(), gits());
    sandbox.agent().run("Edit both", |agent| {
        agent.edit("fe/a", "old", "new");
        agent.shell("echo new > be/a");
    });

    sandbox.back();
    sandbox.assert_looks_like(&before);
    gits().iter().zip(&gits_before).for_each(|(now, before)| now.assert_same_as(before));
}

#[test]
fn a_commit_by_the_person_stays_while_the_files_go_back() {
    let sandbox = repository(&[("a", "old\n")]);
    let before = sandbox.picture();
    sandbox.agent().run("Edit", |agent| {
        agent.edit("a", "old", "new");
        agent.write("b", "new\n");
    });
    sandbox.commit();
    let git = Picture::of(&sandbox.path(".git"));

    sandbox.back();
    sandbox.assert_looks_like(&before);
    Picture::of(&sandbox.path(".git")).assert_same_as(&git);
}

#[test]
fn uncommitted_work_returns_after_a_hard_reset_and_a_clean() {
    let sandbox = repository(&[("a", "committed\n")]);
    sandbox.write("a", "uncommitted\n");
    sandbox.write("drafts/b", "untracked\n");
    let before = sandbox.picture();
    sandbox.agent().run("Start afresh", |agent| {
        agent.shell("git reset --hard");
        agent.shell("git clean -fd");
    });
    assert!(!sandbox.exists("drafts"));

    sandbox.back();
    sandbox.assert_looks_like(&before);
}

#[test]
fn uncommitted_work_returns_after_a_reset_that_moves_head() {
    let sandbox = repository(&[("a", "committed\n")]);
    sandbox.write("later", "committed\n");
    sandbox.commit();
    sandbox.write("a", "uncommitted\n");
    let old_head = sandbox.sh("git rev-parse --short=7 HEAD");
    sandbox.agent().run("Go back", |agent| agent.shell("git reset --hard HEAD~1"));

    let plan = sandbox.back().plan;
    assert_eq!(sandbox.read("a"), "uncommitted\n");
    assert_eq!(verdict(&plan, "later"), Verdict::Keep);
    assert_contains(&plan.notes.concat(), old_head.trim());
}

#[test]
fn a_pulled_commit_stays() {
    let sandbox = repository(&[("a", "old\n"), ("b", "old\n")]);
    sandbox.sh("git clone -q . ../teammate; cd ../teammate
        echo theirs > b; echo theirs > c; git add -A; git commit -qm theirs");
    sandbox.agent().run("Edit and pull", |agent| {
        agent.edit("a", "old", "new");
        agent.shell("git pull --ff-only ../teammate main");
    });

    let plan = sandbox.back().plan;
    assert_eq!(["a", "b", "c"].map(|path| sandbox.read(path)), ["old\n", "theirs\n", "theirs\n"]);
    assert_eq!([verdict(&plan, "b"), verdict(&plan, "c")], [Verdict::Keep; 2]);
}

#[test]
fn nothing_is_written_on_another_branch_unless_ticked() {
    let sandbox = repository(&[("a", &lines(&[])), ("b", "old\n")]);
    sandbox.sh("git switch -qc other");
    sandbox.write("a", lines(&[(1, "same on both"), (40, "other")]));
    sandbox.commit();
    sandbox.sh("git switch -q main");
    sandbox.agent().run("Edit and commit", |agent| {
        agent.edit("a", "line 01", "same on both");
        agent.edit("b", "old", "new");
        agent.shell("git commit -qam agent");
    });
    sandbox.sh("git switch -q other");
    let on_other = sandbox.picture();

    let plan = sandbox.back().plan;
    sandbox.assert_looks_like(&on_other);
    assert_eq!(verdict(&plan, "a"), Verdict::Keep);
    assert_contains(&plan.notes.concat(), "lane");

    sandbox.go(&["rollback", "run:1", "--before", "--include", "a"]);
    assert_eq!(sandbox.read("a"), lines(&[(40, "other")]));
}
