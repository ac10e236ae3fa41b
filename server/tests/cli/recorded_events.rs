//! `turnback record`

use serde_json::json;

use crate::support::{Sandbox, assert_contains};

#[test]
fn every_kind_is_listed_searched_and_signed() {
    let sandbox = Sandbox::new();
    let kinds =
        ["worker", "check", "automation", "pack", "conflict", "pr", "connection", "refusal"];
    let events = kinds.map(|kind| json!({"type": kind, "summary": format!("A {kind} event")}));
    assert_eq!(sandbox.record(&events).exits(0).json::<serde_json::Value>(), json!({"events": 8}));
    for kind in kinds {
        assert_eq!(sandbox.labels(&["--type", kind]), [format!("A {kind} event")]);
    }

    let job = |step, minute| {
        json!({"type": "automation", "step": step, "summary": format!("Deploy\n{step}"), "topic": "deploy-7",
               "time": format!("2020-03-01T14:{minute}:00+01:00"), "facts": {"Attempt": 2}, "text": "out of zeppelins"})
    };
    sandbox.record(&[job("failed", 31), job("started", 30)]).exits(0);
    let detail = sandbox.first_detail(&["--until", "2021-01-01"]);
    assert_eq!((&*detail.event.time, detail.event.failed), ("2020-03-01T13:31:00Z", true));
    assert!(detail.facts.iter().any(|fact| fact.label == "Attempt" && fact.value == "2"));
    let story = detail.sections.iter().flat_map(|section| &section.events);
    assert_eq!(story.map(|it| &*it.label).collect::<Vec<_>>(), ["Deploy started", "Deploy failed"]);
    assert_contains(&sandbox.turnback(&["search", "zeppelins"]).stdout, "Deploy started");
    sandbox.assert_verifies();
}

#[test]
fn a_fault_names_its_line_and_field_and_nothing_is_recorded() {
    let sandbox = Sandbox::new();
    let good = json!({"type": "check", "summary": "Fine"});
    for (field, value) in [
        ("type", json!("commit")),
        ("type", json!(null)),
        ("summary", json!(" ")),
        ("summary", json!(7)),
        ("step", json!("merged")),
        ("time", json!("yesterday")),
        ("time", json!("2999-01-01T00:00:00Z")),
        ("lane", json!("nowhere")),
        ("session", json!("nobody")),
        ("checkpoint", json!("nothing")),
        ("failed", json!("yes")),
        ("counts", json!({"pased": 1})),
        ("counts", json!({"passed": -1})),
        ("facts", json!([])),
        ("sumary", json!("Typo")),
    ] {
        let mut bad = good.clone();
        bad[field] = value;
        let refusal = sandbox.record(&[good.clone(), bad]).refusal();
        assert_contains(&refusal.message, &format!("Line 2, field `{field}`: "));
    }
    let contradiction =
        json!({"type": "check", "summary": "?", "step": "passed", "counts": {"failed": 1}});
    assert_contains(&sandbox.record(&[contradiction]).refusal().message, "field `step`");
    for (input, cause) in [
        (&b"\n\n{\"type\""[..], "Line 3: it is not JSON"),
        (b"[]", "Line 1: it is not a JSON object"),
        (b"\n\xff", "Line 2: it is not UTF-8"),
        (b"\n", "no events"),
    ] {
        let refusal = sandbox.turnback_with_input(&["record", "--json"], input).refusal();
        assert_contains(&refusal.message, cause);
    }
    assert_eq!(sandbox.labels(&["--type", "check"]), [""; 0]);
}

#[test]
fn an_orchestrator_tells_its_own_worker_run_and_issue() {
    let sandbox = Sandbox::new();
    let phase =
        |step| json!({"type": "worker", "step": step, "summary": step, "worker": "nightly"});
    let mut created = phase("created");
    created["issue"] = "ops-3".into();
    let check = json!({"type": "check", "summary": "Smoke", "worker": "nightly", "failed": true});
    sandbox.record(&[created, phase("execution"), check, phase("failed")]).exits(0);

    assert_eq!(
        sandbox.labels(&["--worker", "nightly"]),
        ["created", "execution", "Smoke", "failed"]
    );
    assert_eq!(sandbox.labels(&["--issue", "OPS-3"]), ["created", "execution", "failed"]);
    let detail = sandbox.first_detail(&["--type", "worker"]);
    assert!(detail.facts.iter().any(|fact| fact.label == "State" && fact.value == "Failed"));
    let validation = detail.sections.iter().find(|it| it.title == "Tests").unwrap();
    assert_eq!(validation.events[0].label, "Smoke");
}

#[test]
fn an_issue_may_be_a_number_and_a_fact_may_be_a_secret() {
    let sandbox = Sandbox::new();
    let line =
        br#"{"type": "check", "summary": "CI", "issue": 12, "facts": {"password": "open sesame"}}"#;
    sandbox.turnback_with_input(&["record"], line).exits(0);
    let exported = sandbox.turnback(&["export", "--issue", "12"]).exits(0).stdout;
    assert!(exported.contains("password") && !exported.contains("sesame"), "{exported}");
}
