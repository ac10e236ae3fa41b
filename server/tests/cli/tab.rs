//! What editors run in a terminal tab.

use crate::support::{Sandbox, assert_contains};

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
