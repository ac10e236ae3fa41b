//! What an agent has left in a repository makes going back partial, until the person has run the
//! git commands that it gives.

mod leftovers;
mod merges;
mod no_loss;
mod whose;

use turnback_protocol::{Gap, Outcome, Verdict};

use crate::support::{Sandbox, assert_contains, lines};

/// Git's two ways to store references.
const FORMATS: [&str; 2] = ["files", "reftable"];

/// Two commits on `main`, a branch `side` with one of its own, an annotated tag, and a remote.
fn repository(format: &str) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("b", "old\n")]);
    sandbox.init_repository(format);
    sandbox.sh("git add -A; git commit -qm first; git tag -am one v1
        git switch -qc side; sed -i 's/line 01/side/' a; echo side > c; git add -A; git commit -qm side
        git switch -q main; sed -i 's/line 01/main/' a; echo new > b; git commit -qam second
        git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q");
    sandbox
}

/// All that git keeps, apart from its logs and what it knows of remotes.
fn state(sandbox: &Sandbox) -> String {
    sandbox.sh("git for-each-ref refs/heads refs/tags; git rev-parse --symbolic-full-name HEAD HEAD
        git rev-parse HEAD; git stash list --format='%H %gs'; git ls-files -s; git status | tail -n +2")
}

/// The git commands in a gap's next step.
fn commands(gap: &Gap) -> impl Iterator<Item = &str> {
    let next_step = gap.reason.rsplit_once("un `").map_or("", |(_, rest)| rest);
    next_step.split('`').take(1).filter(|command| command.starts_with("git "))
}

/// Goes back, which must be partial and name `cause`. Then does as it says until it no longer is.
#[track_caller]
fn go_as_told(sandbox: &Sandbox, request: &[&str], cause: &str) {
    let preview = sandbox.preview(request);
    let mut outcome = sandbox.go_partly(request);
    assert_eq!(preview.gaps, outcome.plan.gaps);
    assert_contains(&reasons(&outcome), cause);
    assert_contains(&outcome.notice, cause);
    let mut options: Vec<String> = Vec::new();
    for _ in 0..3 {
        for gap in &outcome.plan.gaps {
            // A merge that is begun again stops at its conflict.
            commands(gap)
                .for_each(|it| drop(sandbox.sh(&format!("{it} || git ls-files -u | grep ."))));
            options.extend(
                gap.reason
                    .split('`')
                    .filter(|it| it.starts_with("--"))
                    .flat_map(|it| it.split(' ').map(Into::into)),
            );
        }
        if outcome.plan.files.iter().any(|file| file.verdict == Verdict::Conflict) {
            options.push("--overwrite".into());
        }
        let arguments = request.iter().copied().chain(options.iter().map(String::as_str));
        outcome = sandbox.try_going(&Vec::from_iter(arguments)).json();
        if !outcome.plan.partial {
            return assert!(!sandbox.preview(request).partial);
        }
    }
    panic!("It is still partial: {outcome:#?}");
}

fn reasons(outcome: &Outcome) -> String {
    outcome.plan.gaps.iter().map(|gap| format!("{}\n", gap.reason)).collect()
}

fn is_marked(sandbox: &Sandbox, call: &str) -> bool {
    sandbox.timeline().call(call).row.description.contains("cannot be fully undone")
}

/// After the person's `set_up`, an agent runs each of `calls`. Going back as told undoes it all.
#[track_caller]
fn check(format: &str, set_up: &str, calls: &[&str], cause: &str) {
    eprintln!("{format}: {calls:?}");
    let sandbox = repository(format);
    sandbox.sh(set_up);
    let (files, git) = (sandbox.picture(), state(&sandbox));
    let calls: Vec<_> =
        sandbox.agent().run("Work", |agent| calls.iter().map(|call| agent.shell(call)).collect());
    assert!(calls.iter().any(|call| is_marked(&sandbox, call)));

    go_as_told(&sandbox, Sandbox::BACK, cause);
    assert_eq!(state(&sandbox), git);
    sandbox.assert_looks_like(&files);
    assert!(!calls.iter().any(|call| is_marked(&sandbox, call)));
}
