//! Which changes to files are git's, and which stay with what was pulled or the person did.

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

    let plan = sandbox.go(&[Sandbox::BACK, &["--keep-git"]].concat()).plan;
    assert_eq!(sandbox.read("a"), "uncommitted\n");
    assert_eq!(verdict(&plan, "later"), Verdict::Keep);
    assert_contains(&plan.notes.concat(), old_head.trim());
}

#[test]
fn head_is_followed_after_a_snapshot_between_gits_log_entry_and_its_move() {
    let sandbox = repository(&[("a", "old\n")]);
    sandbox.write("later", "committed\n");
    sandbox.commit();
    let [from, to] = ["HEAD", "HEAD~1"].map(|name| sandbox.sh(&format!("git rev-parse {name}")));
    let (from, to) = (from.trim(), to.trim());
    sandbox.agent().run("Go back", |agent| {
        agent.edit("a", "old", "new");
        let entry = format!("{from} {to} T <t@example.com> 1 +0000\treset: moving to HEAD~1");
        agent.shell(&format!("touch .git/HEAD.lock; echo '{entry}' >> .git/logs/HEAD"));
        agent.shell(&format!("echo {to} > .git/$(git symbolic-ref HEAD); rm .git/HEAD.lock"));
    });

    assert_contains(&sandbox.back().plan.git[0].label, &format!("from {to:.7}"));
}

#[test]
fn a_pulled_commit_stays() {
    ["sha1", "sha256"].into_iter().for_each(check_pull);
}

fn check_pull(ids: &str) {
    let sandbox = Sandbox::with_files(&[("a", "old\n"), ("b", "old\n")]);
    sandbox.sh(&format!("git init -qb main --object-format={ids}"));
    sandbox.commit();
    teammate_commits(&sandbox, "echo theirs | tee b c");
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

    let plan = sandbox.go_partly(Sandbox::BACK).plan;
    sandbox.assert_looks_like(&on_other);
    assert_eq!(verdict(&plan, "a"), Verdict::Keep);
    assert_contains(&plan.notes.concat(), "lane");

    sandbox.go_partly(&["rollback", "run:1", "--before", "--include", "a"]);
    assert_eq!(sandbox.read("a"), lines(&[(40, "other")]));
}

/// Commits in a clone, from which `git pull ../teammate main` fetches.
fn teammate_commits(sandbox: &Sandbox, script: &str) {
    sandbox.sh(&format!(
        "git clone -q . ../teammate; cd ../teammate; {script}; git add -A; git commit -qm theirs"
    ));
}

#[test]
fn edits_that_were_stashed_and_popped_go_back() {
    for agent_pops in [true, false] {
        let sandbox = repository(&[("a", "old\n"), ("mine", "committed\n")]);
        sandbox.write("mine", "uncommitted\n");
        let before = sandbox.picture();
        sandbox.agent().run("Compare", |agent| {
            agent.edit("a", "old", "new");
            agent.write("b", "new\n");
            agent.shell("git stash -u");
            agent.shell(if agent_pops { "git stash pop" } else { "true" });
        });
        sandbox.sh(if agent_pops { "true" } else { "git stash pop" });

        sandbox.back();
        sandbox.assert_looks_like(&before);
    }
}

#[test]
fn a_pull_between_stash_and_pop_stays() {
    let sandbox = repository(&[("a", &lines(&[]))]);
    teammate_commits(&sandbox, "sed -i 's/line 40/theirs/' a");
    sandbox.replace("a", "line 20", "person");
    let pull = sandbox.agent().run("Update", |agent| {
        agent.edit("a", "line 01", "agent");
        agent.shell("git stash");
        let pull = agent.shell("git pull --ff-only ../teammate main");
        agent.shell("git stash pop");
        pull
    });

    // The stash is gone, so the file has the only copy of what was in it.
    assert_eq!(verdict(&sandbox.preview(&["rollback", &pull, "--keep-git"]), "a"), Verdict::Keep);
    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[(20, "person"), (40, "theirs")]));
}

#[test]
fn a_dropped_stash_comes_back() {
    let sandbox = repository(&[("a", "committed\n")]);
    sandbox.write("a", "uncommitted\n");
    sandbox.agent().run("Clean up", |agent| {
        agent.shell("git stash");
        agent.shell("git stash drop");
    });

    sandbox.back();
    assert_eq!(sandbox.read("a"), "uncommitted\n");
}

/// [`PULL`] brings `b` in, and stops at a conflict in `a`.
fn diverged() -> Sandbox {
    let sandbox = repository(&[("a", "old\n"), ("b", "old\n")]);
    teammate_commits(&sandbox, "echo theirs | tee a b");
    sandbox.write("a", "mine\n");
    sandbox.commit();
    sandbox
}

const PULL: &str = "git pull --no-rebase ../teammate main";

#[test]
fn a_pull_that_stops_at_a_conflict_is_still_gits() {
    let resolve = "echo both > a; git commit -qam merged";
    for (calls, expected) in [
        (&[PULL, resolve][..], "theirs\n"),
        (&[&format!("{PULL}; {resolve}")], "theirs\n"),
        (&[PULL, "git merge --abort"], "old\n"),
    ] {
        let sandbox = diverged();
        sandbox.agent().run("Update", |agent| {
            agent.write("own", "agent\n");
            calls.iter().for_each(|call| drop(agent.shell(call)));
        });

        // The commit that has the resolution is the agent's own.
        sandbox.try_going(Sandbox::BACK).exits(if expected == "old\n" { 0 } else { 3 });
        assert_eq!((&*sandbox.read("b"), sandbox.exists("own")), (expected, false));
    }
}

#[test]
fn the_agents_resolution_of_the_persons_merge_goes_back() {
    let sandbox = diverged();
    sandbox.sh(&format!("! {PULL}"));
    let before = sandbox.picture();
    sandbox.agent().run("Resolve", |agent| agent.shell("echo both > a; git commit -qam merged"));

    sandbox.go_partly(Sandbox::BACK);
    sandbox.assert_looks_like(&before);
}

#[test]
fn work_that_was_merged_in_from_its_branch_goes_back() {
    let sandbox = repository(&[("a", "old\n")]);
    sandbox.agent().run("Edit on a branch", |agent| {
        agent.shell("git switch -c work");
        agent.edit("a", "old", "new");
        agent.shell("git commit -am work");
        agent.shell("git switch main");
        agent.shell("git merge work");
    });

    sandbox.back();
    assert_eq!(sandbox.read("a"), "old\n");
}

#[test]
fn a_session_that_removes_its_worktree_stays_in_the_project() {
    let sandbox = repository(&[("a", "committed\n")]);
    sandbox.sh("git worktree add -q ../side; echo uncommitted > ../side/a");
    let call = sandbox
        .agent_in("../side")
        .run("Clean up", |agent| agent.shell("git worktree remove --force ."));

    sandbox.go(&["rollback", &call, "--before"]);
    assert_eq!(sandbox.sh("cd ../side; git status --short; cat a"), " M a\nuncommitted\n");
}

#[test]
fn a_rebase_that_stops_at_a_conflict_is_no_branch_switch() {
    let sandbox = repository(&[("a", "old\n"), ("b", &lines(&[]))]);
    teammate_commits(&sandbox, "echo theirs > a; sed -i 's/line 40/theirs/' b");
    sandbox.write("a", "mine\n");
    sandbox.commit();
    sandbox.agent().run("Edit and update", |agent| {
        agent.edit("b", "line 01", "agent");
        agent.shell("git commit -qam agent; git pull --rebase ../teammate main");
        agent.shell("git rebase --skip");
    });
    assert_eq!(sandbox.read("b"), lines(&[(1, "agent"), (40, "theirs")]));

    sandbox.go_partly(Sandbox::BACK);
    assert_eq!((&*sandbox.read("a"), sandbox.read("b")), ("theirs\n", lines(&[(40, "theirs")])));
}
