//! What editors run in a terminal tab.

use turnback_protocol::{Empty, MadeLane, methods};

use crate::support::{Sandbox, assert_contains, wait_for};

const WAITS: &str = "Press Enter to close this tab.";

fn tab(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let output = sandbox.run(sandbox.command("turnback").arg("tab").args(arguments), b"\r");
    assert!(output.status.success());
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn a_tab_waits_only_if_there_is_something_to_read() {
    let sandbox = Sandbox::new();
    assert_eq!(tab(&sandbox, &["--", "echo", "$HOME; --stay"]), "$HOME; --stay\n");
    assert_eq!(tab(&sandbox, &["--", "sh", "-c", "exit 130"]), "");
    assert_contains(&tab(&sandbox, &["--stay", "--", "true"]), WAITS);
    assert_contains(&tab(&sandbox, &["--", "false"]), WAITS);

    let missing = tab(&sandbox, &["--", "no-such-agent"]);
    assert_contains(&missing, "Could not start no-such-agent");
    assert_contains(&missing, WAITS);
}

#[test]
fn a_ticket_lets_its_command_run_once() {
    let sandbox = Sandbox::with_files(&[("ticket", "")]);
    let arguments = ["--once", "ticket", "--", "echo", "sent"];
    assert_eq!([tab(&sandbox, &arguments), tab(&sandbox, &arguments)], ["sent\n", ""]);
}

/// An agent behind a wrapper, as npm installs them. The one that is resumed says so, and ends.
const WRAPPED_AGENT: &str =
    "sh -c 'trap \"echo hung up; exit\" HUP; echo running; while sleep 0.05; do :; done' & wait";

fn session_with_two_runs(sandbox: &Sandbox) -> String {
    sandbox.add_program("claude", "#!/bin/sh\necho \"resumed with $1\"\n");
    let mut agent = sandbox.agent();
    for name in ["a", "b"] {
        agent.run(name, |agent| agent.write(name, name));
    }
    sandbox.timeline().session.unwrap().id
}

fn agent_tab<'a>(id: &'a str, session: &'a str) -> [&'a str; 9] {
    ["tab", "--id", id, "--of", session, "--", "sh", "-c", WRAPPED_AGENT]
}

#[test]
fn a_rollback_warns_of_the_tab_and_then_ends_its_agent() {
    let sandbox = Sandbox::new();
    let session = session_with_two_runs(&sandbox);
    let warns = |arguments: &[&str]| sandbox.preview(arguments).notes.concat().contains("not sent");
    assert!(!warns(&["rollback", "run:1"]));
    let mut tab = sandbox.in_terminal(&[], &agent_tab("one", &session));
    tab.wait_for("running");
    assert!(warns(&["rollback", "run:1"]) && !warns(&["revert", "run:1"]));

    sandbox.go(&["rollback", "run:1"]);
    tab.wait_for("hung up");
    tab.wait_for("Press Enter to resume");
    tab.type_keys("\r");
    assert_contains(&tab.exits(0), "resumed with --resume");
}

#[test]
fn a_session_has_one_tab_and_a_restored_one_resumes_where_the_session_is_now() {
    let sandbox = Sandbox::new();
    let session = session_with_two_runs(&sandbox);
    let mut editor = sandbox.editor();
    let mut old = sandbox.in_terminal(&[], &agent_tab("old", &session));
    old.wait_for("running");
    let mut new = sandbox.in_terminal(&[], &agent_tab("new", &session));
    new.wait_for("running");
    old.exits(0);
    assert_eq!(editor.request::<methods::Tabs>(Empty {}).tabs.len(), 1);

    drop(new);
    wait_for("the tab to end", || editor.request::<methods::Tabs>(Empty {}).tabs.is_empty());
    sandbox.go(&["rollback", "run:1"]);
    let restored = sandbox.in_terminal(&[], &agent_tab("new", &session)).exits(0);
    assert!(restored.contains("resumed with --resume") && !restored.contains("running"));
}

#[test]
fn deleting_a_lane_ends_the_tabs_in_it_and_no_others() {
    let sandbox = Sandbox::with_files(&[("a", "a")]);
    let lane = sandbox.json::<MadeLane>(&["lane", "new", "side"]).lane.root;
    let mut elsewhere = sandbox.in_terminal(&[], &agent_tab("main", "one"));
    elsewhere.wait_for("running");
    let writer = "while :; do mkdir -p \"$PWD/made\"; sleep 0.02; done";
    let mut command = sandbox.command("turnback");
    command.args(["tab", "--id", "lane", "--", "sh", "-c", writer]).current_dir(&lane);
    let tab = command.env("PWD", &lane).spawn().unwrap();
    wait_for("the tab to write", || sandbox.exists(format!("{lane}/made")));

    let deleted = sandbox.turnback(&["lane", "delete", "side", "--yes"]).exits(0);
    assert_contains(&deleted.stderr, "closes");
    assert!(sandbox.wait(tab).status.success());
    assert!(!sandbox.exists(&lane));
    assert_eq!(sandbox.editor().request::<methods::Tabs>(Empty {}).tabs.len(), 1);
}
