//! Test commands' results, and the last green checkpoint.

use serde_json::json;
use turnback_protocol::{ActionKind, Continuation, ErrorCode};

use crate::support::{Sandbox, assert_contains};

/// Its tests pass while `cart` is right.
fn shop() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("cart", "right\n")]);
    sandbox.add_program(
        "pytest",
        "#!/bin/sh\ngrep -q right cart && echo '3 passed in 0.1s' || { echo '1 failed, 2 passed in 0.1s' >&2; exit 1; }",
    );
    sandbox.add_program("tox", "#!/bin/sh\ngrep -q right cart");
    sandbox
}

fn results(sandbox: &Sandbox, calls: &[String]) -> Vec<String> {
    let timeline = sandbox.timeline();
    let result = |id: &String| timeline.call(id).check.map_or("none".into(), |it| it.to_string());
    calls.iter().map(result).collect()
}

#[test]
fn green_is_the_last_pass_that_has_not_been_rolled_back() {
    let sandbox = shop();
    let mut agent = sandbox.agent();
    agent.run("Look", |agent| agent.read("cart"));
    assert_eq!(sandbox.refused(&["rollback", "green", "--yes"]).code, ErrorCode::NotFound);
    let calls = agent.run("Work", |agent| {
        let first = agent.shell("pytest");
        agent.write("cart", "right again\n");
        let second = agent.shell("pytest -q");
        agent.write("cart", "wrong\n");
        [first, second, agent.shell("pytest")]
    });

    let timeline = sandbox.timeline();
    let rows = calls.each_ref().map(|id| &*timeline.call(id).row.description);
    assert_eq!(rows, ["3 passed", "3 passed · last green", "1 failed, 2 passed"]);
    assert_eq!(
        sandbox.labels(&["--type", "check"]),
        ["1 failed, 2 passed: pytest", "3 passed: pytest -q", "3 passed: pytest"]
    );
    let detail = sandbox.first_detail(&["--type", "check"]);
    assert!(detail.event.failed && detail.sections.iter().any(|it| it.title == "Output"));
    assert!(detail.actions.iter().any(|it| it.action.kind == ActionKind::Rollback));

    sandbox.go(&["rollback", "green"]);
    assert_eq!(sandbox.read("cart"), "right again\n");
    sandbox.go(&["rollback", "green", "--before"]);
    sandbox.go(&["rollback", "green"]);
    assert_eq!(sandbox.read("cart"), "right\n");
    sandbox.assert_verifies();
}

#[test]
fn an_exit_status_counts_only_where_it_is_that_of_the_tests() {
    let sandbox = shop();
    let calls = sandbox.agent().run("Work", |agent| {
        let passing = agent.shell("tox");
        agent.write("cart", "wrong\n");
        let command = json!({"command": "tox", "run_in_background": true});
        [
            passing,
            agent.shell("tox"),
            agent.shell("tox | cat"),
            agent.shell("pytest 2>&1 | tail -1"),
            agent.shell("echo '3 passed in 0.1s'"),
            agent.call("Bash", command, "Command running in background with ID: b1"),
            agent.call("mcp__docs__search", json!({"query": "pytest"}), "3 passed"),
        ]
    });
    assert_eq!(
        results(&sandbox, &calls),
        ["tests passed", "tests failed", "none", "1 failed, 2 passed", "none", "none", "none"]
    );
}

#[test]
fn checks_are_imported_and_inherited() {
    let sandbox = shop();
    let call = sandbox.agent_without_hooks().run("Test", |agent| agent.shell("pytest"));
    assert_eq!(results(&sandbox, std::slice::from_ref(&call)), ["3 passed"]);

    let next: Continuation = sandbox.json(&["continue", "run:1"]);
    let shown = sandbox.turnback(&["show", "green", "--session", &next.session]).exits(0);
    assert_contains(&shown.stdout, "3 passed in 0.1s");
}

#[test]
fn a_recorded_check_makes_its_checkpoint_green() {
    let sandbox = shop();
    let good = sandbox.agent().run("Work", |agent| {
        let good = agent.write("cart", "good\n");
        agent.write("cart", "bad\n");
        good
    });
    let check =
        json!({"type": "check", "summary": "CI", "checkpoint": good, "counts": {"passed": 9}});
    sandbox.record(&[check]).exits(0);

    assert_contains(&sandbox.timeline().call(&good).row.description, "9 passed · last green");
    sandbox.go(&["rollback", "green"]);
    assert_eq!(sandbox.read("cart"), "good\n");
}

#[test]
fn a_pass_on_other_files_than_the_checkpoints_is_not_green() {
    let sandbox = shop();
    let calls = sandbox.agent().run("Work", |agent| [agent.shell("pytest && sed -i 1d cart")]);
    assert_eq!(results(&sandbox, &calls), ["3 passed"]);
    assert_eq!(sandbox.refused(&["rollback", "green", "--yes"]).code, ErrorCode::NotFound);
}
