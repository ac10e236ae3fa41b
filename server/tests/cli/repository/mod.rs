//! What an agent has done to a repository goes back with its files, and a redo brings it again.

mod crashes;
mod deleted;
mod merges;
mod no_loss;
mod references;
mod settings;
mod whose;

use turnback_protocol::{Outcome, Preview};

use crate::support::{Sandbox, assert_contains, lines};

/// Git's two ways to store references, and its longer ids.
const FORMATS: [&str; 3] = ["files", "reftable", "sha256"];

/// Two commits on `main`, a branch `side` with one of its own, an annotated tag, and a remote.
fn repository(format: &str) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("b", "old\n")]);
    match format {
        "sha256" => drop(sandbox.sh("git init -qb main --object-format=sha256")),
        _ => sandbox.init_repository(format),
    }
    sandbox.sh("git add -A; git commit -qm first; git tag -am one v1
        git switch -qc side; sed -i 's/line 01/side/' a; echo side > c; git add -A; git commit -qm side
        git switch -q main; sed -i 's/line 01/main/' a; echo new > b; git commit -qam second
        git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q");
    sandbox
}

/// All that git keeps, apart from its logs and what it knows of remotes. It must be whole.
fn state(sandbox: &Sandbox) -> String {
    sandbox.sh("test -e .git || exit 0; git fsck --no-dangling > /dev/null
        git for-each-ref refs/heads refs/tags; git symbolic-ref -q HEAD || git rev-parse HEAD
        git stash list --format='%H %gs'; git ls-files -s; git status | tail -n +2; git config --local -l")
}

/// Runs the git commands that the gaps give.
fn do_as_told(sandbox: &Sandbox, outcome: &Outcome) {
    for gap in &outcome.plan.gaps {
        let next_step = gap.reason.rsplit_once("un `").map_or("", |(_, rest)| rest);
        next_step
            .split('`')
            .take(1)
            .filter(|it| it.starts_with("git "))
            .for_each(|it| drop(sandbox.sh(it)));
    }
}

/// Goes back, which must be partial and name `cause`. Then does as it says, after which it no longer is.
#[track_caller]
fn go_as_told(sandbox: &Sandbox, request: &[&str], cause: &str) {
    let outcome = sandbox.go_partly(request);
    assert_contains(&reasons(&outcome), cause);
    assert_contains(&outcome.notice, cause);
    do_as_told(sandbox, &outcome);
    sandbox.go(request);
}

fn reasons(outcome: &Outcome) -> String {
    outcome.plan.gaps.iter().map(|gap| format!("{}\n", gap.reason)).collect()
}

/// One line for each, with its verdict and reason.
fn rows(plan: &Preview) -> String {
    let reason = |it: &Option<String>| it.clone().unwrap_or_default();
    plan.git
        .iter()
        .map(|row| format!("{:?}: {} {}\n", row.verdict, row.label, reason(&row.reason)))
        .collect()
}

/// What the timeline says that a call did to git.
fn told(sandbox: &Sandbox, call: &str) -> String {
    sandbox.timeline().call(call).git.join("\n")
}

/// The person runs `set_up`, an agent `call`, and the person `then`.
fn after(set_up: &str, call: &str, then: &str) -> Sandbox {
    eprintln!("{set_up} / {call} / {then}");
    let sandbox = repository("files");
    sandbox.sh(set_up);
    sandbox.agent().run("Work", |agent| agent.shell(call));
    sandbox.sh(then);
    sandbox
}

/// After the person's `set_up`, an agent runs each of `calls`. Going back undoes it all and has that
/// `row`, a redo brings it again, and so does going forward.
#[track_caller]
fn check(format: &str, set_up: &str, calls: &[&str], row: &str) {
    eprintln!("{format}: {calls:?}");
    let sandbox = repository(format);
    sandbox.sh(set_up);
    let look = || (sandbox.picture(), state(&sandbox));
    let before = look();
    sandbox.agent().run("Work", |agent| calls.iter().for_each(|call| drop(agent.shell(call))));
    let after = look();

    assert_contains(&rows(&sandbox.preview(Sandbox::BACK)), row);
    for (request, (files, git)) in [
        (Sandbox::BACK, &before),
        (&["redo"], &after),
        (Sandbox::BACK, &before),
        (&["rollback", "run:1"], &after),
    ] {
        eprintln!("  {request:?}");
        sandbox.go(request);
        assert_eq!(state(&sandbox), *git);
        sandbox.assert_looks_like(files);
    }
}
