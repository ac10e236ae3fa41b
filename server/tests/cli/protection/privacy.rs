//! What is kept only so that it can be restored is shown nowhere, and `exclude` and `forget` reach it.

use super::{configure, project, run_script, wait_for_copies};
use crate::support::{Sandbox, assert_contains};

const NAME: &str = "zygomorphic";

fn with_customers() -> Sandbox {
    let sandbox = project();
    sandbox.write("data/customers.csv", format!("id,name\n1,{NAME}\n"));
    sandbox
}

#[test]
fn it_is_not_searched_shown_blamed_or_exported() {
    let sandbox = with_customers();
    sandbox.turnback(&["checkpoint"]).exits(0);
    wait_for_copies(&sandbox);
    run_script(&sandbox, "sed -i s/1/2/ data/customers.csv");
    sandbox.sh("rm data/customers.csv");
    assert!(sandbox.store_holds(NAME));

    assert_contains(&sandbox.sh("turnback diff run:1"), "content is not shown");
    for command in [
        "diff run:1",
        "timeline --json",
        "export --format json --all",
        "export --format markdown --all",
        "blame data/customers.csv || true",
    ] {
        let printed = sandbox.sh(&format!("turnback {command}"));
        assert!(!printed.contains(NAME), "{command}: {printed}");
    }
    assert_eq!(sandbox.json::<turnback_protocol::History>(&["search", NAME]).events, []);
}

#[test]
fn what_is_excluded_is_not_copied_and_its_loss_is_named() {
    for capture in ["exclude = ['customers.csv']", "exclude = ['data/']", "max-protected-bytes = 0"]
    {
        let sandbox = with_customers();
        configure(&sandbox, capture);
        sandbox.agent().run("Tidy", |agent| agent.shell("rm data/customers.csv"));

        assert_contains(&sandbox.go_partly(Sandbox::BACK).notice, "data/customers.csv");
        assert!(!sandbox.store_holds(NAME), "{capture}");
    }
}

#[test]
fn forget_removes_every_copy() {
    for path in ["data/customers.csv", "data"] {
        let sandbox = with_customers();
        sandbox.agent().run("Tidy", |agent| {
            agent.shell("sed -i s/1/2/ data/customers.csv");
            agent.shell("rm -r data")
        });
        assert!(!sandbox.preview(Sandbox::BACK).partial && sandbox.store_holds(NAME));

        sandbox.turnback(&["forget", path, "--yes"]).exits(0);
        assert!(!sandbox.store_holds(NAME));
        sandbox.go_partly(Sandbox::BACK);
        assert!(!sandbox.exists("data/customers.csv"));
        sandbox.assert_verifies();
    }
}
