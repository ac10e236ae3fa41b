//! Commits as checkpoints, undoing them, and finding the step that broke something.

use turnback_protocol::{Checkpoint, CheckpointKind, Detail, Diff, Steps, Verdict};

use crate::support::{Sandbox, assert_contains, lines, verdict};

fn repository() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("other", "other\n")]);
    sandbox.commit();
    sandbox
}

fn commits(sandbox: &Sandbox) -> Vec<Checkpoint> {
    sandbox
        .timeline()
        .checkpoints()
        .filter(|it| it.kind == CheckpointKind::Commit)
        .cloned()
        .collect()
}

fn native_ids(steps: &[Checkpoint]) -> Vec<&str> {
    steps.iter().map(|step| step.native_id.as_deref().unwrap()).collect()
}

#[test]
fn an_agents_commit_has_its_details_its_diff_and_the_steps_that_went_into_it() {
    let sandbox = repository();
    let [edit, scratch, _, later] = sandbox.agent().run("Work", |agent| {
        [
            agent.edit("a", "line 01", "one"),
            agent.write("scratch", "x"),
            agent.shell("git commit -qam 'Spell it out'"),
            agent.write("next", "x"),
        ]
    });

    let sha = sandbox.sh("git rev-parse HEAD");
    let detail: Detail = sandbox.json(&["show", sha.trim()]);
    let commit = detail.commit.unwrap();
    assert_eq!(
        (&*commit.sha, commit.branch.as_deref(), &*commit.author),
        (sha.trim(), Some("main"), "Test")
    );
    assert_eq!((&*detail.output, native_ids(&commit.steps)), ("Spell it out\n", vec![&*edit]));
    assert_contains(
        &sandbox.json::<Diff>(&["diff", &detail.checkpoint.id]).patch.unwrap(),
        "-line 01\n+one\n",
    );

    let steps: Steps = sandbox.json(&["steps"]);
    assert_eq!(
        (steps.since.unwrap().id, native_ids(&steps.steps)),
        (detail.checkpoint.id, vec![&*scratch, &*later])
    );
}

#[test]
fn commits_made_while_no_daemon_ran_are_found_once_with_their_branches() {
    let sandbox = repository();
    sandbox.agent().run("Look", |_| ());
    sandbox.stop_daemon();
    sandbox.sh(
        "git commit -qm one --allow-empty; git checkout -qb side; git commit -qm two --allow-empty",
    );

    assert_eq!(commits(&sandbox), commits(&sandbox));
    let [one, two] = &commits(&sandbox)[..] else { panic!("two commits") };
    assert!(one.row.description.contains("on main") && two.row.description.contains("on side"));
}

#[test]
fn an_editor_hears_of_the_persons_commit() {
    let sandbox = repository();
    let mut editor = sandbox.editor();
    editor.catch_up();
    sandbox.sh("git commit -qm mine --allow-empty");
    editor.notification("turnback/changed");
    assert_eq!(commits(&sandbox)[0].summary, "mine");
}

#[test]
fn undo_walks_back_by_new_commits_and_keeps_uncommitted_work() {
    let sandbox = repository();
    sandbox.sh("sed -i s/01/one/ a; git commit -qam one; mkdir new; echo n > new/n; chmod +x a; git add -A; git commit -qm two; \
                sed -i s/40/unstaged/ a; echo staged > other; git add other; echo loose > loose");
    sandbox.turnback(&["undo"]).exits(1);
    assert_eq!(sandbox.sh("git log -1 --format=%s"), "two\n");

    sandbox.go(&["undo"]);
    assert!(!sandbox.exists("new"));
    assert_eq!(verdict(&sandbox.go(&["undo"]).plan, "a"), Verdict::Merge);

    assert_eq!(sandbox.read("a"), lines(&[(40, "line unstaged")]));
    assert_eq!(
        sandbox.sh("git fsck --strict --no-dangling; git diff HEAD HEAD~4; git log -2 --format=%s"),
        "Revert \"one\"\nRevert \"two\"\n"
    );
    assert_eq!(sandbox.sh("git status --short"), " M a\nM  other\n?? loose\n");
    assert_contains(&sandbox.refused(&["undo", "--yes"]).message, "first commit");
}

#[test]
fn undo_changes_nothing_if_it_cannot_commit() {
    let sandbox = repository();
    sandbox.sh("sed -i s/01/one/ a; git commit -qam one; sed -i s/40/staged/ a; git add a");
    assert_contains(&sandbox.refused(&["undo", "--yes"]).hint, "staged");

    sandbox.sh("git reset -q; touch .git/refs/heads/main.lock");
    let (files, status) = (sandbox.picture(), sandbox.sh("git status --short"));
    assert_contains(&sandbox.refused(&["undo", "--yes"]).message, "main.lock");
    sandbox.assert_looks_like(&files);
    assert_eq!(sandbox.sh("git status --short"), status);
}

#[test]
fn undo_knows_what_was_reverted_after_a_rebase_and_warns_of_a_merge() {
    let sandbox = repository();
    sandbox.sh("git checkout -qb side; touch one; git add .; git commit -qm one; touch two; git add .; git commit -qm two");
    sandbox.go(&["undo"]);
    sandbox.sh("git checkout -q main; git commit -qm moved --allow-empty; git rebase -q main side");
    assert_contains(&sandbox.preview(&["undo"]).title, "“one”");

    sandbox.sh("git checkout -q main; git merge -q --no-ff -m merged side");
    assert_contains(&sandbox.go(&["undo"]).plan.notes.join(" "), "It is a merge");
    assert!(!sandbox.exists("one"));
}

fn steps(sandbox: &Sandbox) -> (Option<String>, Vec<String>) {
    let Steps { since, steps } = sandbox.json(&["steps"]);
    (since.map(|it| it.summary), steps.into_iter().filter_map(|it| it.native_id).collect())
}

#[test]
fn steps_follow_a_switch_and_a_reset() {
    for format in ["files", "reftable"] {
        let sandbox = Sandbox::with_files(&[("a", "1\n")]);
        sandbox.init_repository(format);
        sandbox.commit();
        let mut agent = sandbox.agent();
        agent.run("One", |agent| agent.edit("a", "1", "2"));
        sandbox.sh("git commit -qam shared");
        let edit = agent.run("Two", |agent| agent.edit("a", "2", "3"));
        sandbox.sh("git switch -qc feature; git commit -qam 'feature only'");
        assert_eq!(steps(&sandbox), (Some("feature only".into()), vec![]));

        sandbox.sh("git switch -q main");
        assert_eq!(steps(&sandbox), (Some("shared".into()), vec![]));

        sandbox.sh("git switch -q feature; git reset -q HEAD~1");
        assert_eq!(steps(&sandbox), (Some("shared".into()), vec![edit]));
    }
}

#[test]
fn a_partial_commit_leaves_the_other_calls_among_the_steps() {
    let sandbox = repository();
    let [first, second, other] = sandbox.agent().run("Work", |agent| {
        [
            agent.edit("a", "line 40", "last"),
            agent.edit("a", "line 01", "first"),
            agent.write("other", "new\n"),
        ]
    });
    sandbox.sh("printf 'y\\nn\\n' | git add -p a; git commit -qm 'one hunk'");
    assert_eq!(steps(&sandbox), (Some("one hunk".into()), vec![first.clone(), other.clone()]));

    sandbox.sh("git commit -qm 'one file' other");
    assert_eq!(steps(&sandbox).1, [&*first]);
    let commit = |name: &str| {
        let sha = sandbox.sh(&format!("git rev-parse {name}"));
        sandbox.json::<Detail>(&["show", sha.trim()]).commit.unwrap().steps
    };
    assert_eq!(native_ids(&commit("HEAD")), [&*other]);
    assert!(native_ids(&commit("HEAD~1")).contains(&&*second));
}

#[test]
fn a_file_that_is_left_out_of_an_undo_is_left_out_of_its_commit() {
    let sandbox = repository();
    sandbox.sh("sed -i s/01/one/ a; git rm -q other; mkdir new; echo n > new/n; git add -A; git commit -qm all");
    let head = sandbox.sh("git rev-parse HEAD");
    assert!(!sandbox.go(&["undo", "--exclude", "."]).plan.effective);
    assert_eq!(sandbox.sh("git rev-parse HEAD"), head);

    sandbox.sh("echo staged > new/n; git add new");
    sandbox.go(&["undo", "--exclude", "new", "--exclude", "other"]);
    assert_eq!(sandbox.sh("git show --name-only --format=%s"), "Revert part of \"all\"\n\na\n");
    assert_eq!(sandbox.sh("git status --short; git checkout -q HEAD new"), "M  new/n\n");

    sandbox.go(&["undo", "--", "other"]);
    assert_eq!(sandbox.sh("git status --short; git show --name-only --format="), "other\n");
    sandbox.go(&["undo"]);
    assert_eq!(sandbox.sh("git status --short; git diff HEAD HEAD~4"), "");
}
