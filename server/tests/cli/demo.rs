//! `turnback demo`

use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, assert_contains};

#[test]
fn the_demo_rolls_back_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    let before = sandbox.picture();

    let ran = sandbox.turnback(&["demo"]).exits(0);

    for part in [
        "Run 2",
        "rm notes.txt .env",
        "Thank you! Total:",
        "ok  cart.py",
        "Orders in shop.db: 0",
        "ok  shop.db",
    ] {
        assert_contains(&ran.stdout, part);
    }
    assert_eq!(ran.stderr, "");
    sandbox.assert_looks_like(&before);
    assert_eq!(fs::read_dir(sandbox.outside("tmp")).unwrap().count(), 0);
    assert!(!sandbox.outside("turnback").exists() && !sandbox.outside("home/.claude").exists());
}

#[test]
fn the_demo_reports_its_checks_as_json() {
    let report: Value = Sandbox::new().json(&["demo"]);
    assert_eq!(report["passed"], true);
    assert_eq!(report["checks"][0]["path"], "cart.py");
}
