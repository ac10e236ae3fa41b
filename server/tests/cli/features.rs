//! Issues: linking to them, and the history of one.

use serde_json::{Value, json};
use turnback_protocol::{History, Linked};

use crate::support::{Sandbox, assert_contains};

fn prompts(sandbox: &Sandbox, issue: &str) -> Vec<String> {
    let mut labels = sandbox.labels(&["--issue", issue, "--type", "run"]);
    labels.retain(|label| !label.starts_with("Run "));
    labels
}

fn repository() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", "a\n")]);
    sandbox.commit();
    sandbox
}

#[test]
fn a_branch_names_the_issue_of_what_is_done_on_it_and_of_the_planning_before() {
    let sandbox = repository();
    sandbox.agent().run("Unrelated", |agent| agent.read("a"));
    let mut agent = sandbox.agent();
    agent.run("Plan codes", |agent| agent.read("a"));
    agent.run("Build codes", |agent| agent.shell("git checkout -qb ana/eng-7-codes"));
    let pull = |step| json!({"type": "pr", "step": step, "topic": "12", "summary": step});
    sandbox.record(&[pull("opened")]).exits(0);
    sandbox.sh("git checkout -qb 31-typo");
    sandbox.agent().run("Fix a typo", |agent| agent.write("a", "b\n"));
    sandbox.record(&[pull("merged")]).exits(0);

    assert_eq!(prompts(&sandbox, "eng-7"), ["Plan codes", "Build codes"]);
    assert_eq!(prompts(&sandbox, "31"), ["Fix a typo"]);
    let History { events, facets, .. } = sandbox.history(&["--group", "issue", "--type", "run,pr"]);
    let rows = events.iter().filter(|event| !event.label.starts_with("Run "));
    let rows: Vec<_> =
        rows.map(|it| format!("{} {}", it.group.as_ref().unwrap().label, it.label)).collect();
    assert_eq!(
        rows,
        [
            "ENG-7 Plan codes",
            "ENG-7 Build codes",
            "ENG-7 opened",
            "ENG-7 merged",
            "#31 Fix a typo",
            "No issue Unrelated"
        ]
    );
    let issues = &facets.iter().find(|facet| facet.name == "issue").unwrap().choices;
    assert_eq!(issues.iter().map(|it| &*it.value).collect::<Vec<_>>(), ["#31", "ENG-7"]);
    let exported = sandbox.turnback(&["export", "--issue", "ENG-7"]).exits(0).stdout;
    assert!(exported.rfind("Build codes").unwrap() < exported.find("merged").unwrap());
}

#[test]
fn a_link_by_hand_comes_first_and_covers_the_past() {
    let sandbox = repository();
    sandbox.turnback(&["lane", "new", "eng-11-side"]).exits(0);
    let side = "../project-lanes/eng-11-side";
    let mut first = sandbox.agent_in(side);
    first.run("First", |agent| agent.read("a"));
    sandbox.agent_in(side).run("Second", |agent| agent.read("a"));
    assert_eq!(prompts(&sandbox, "ENG-11"), ["First", "Second"]);

    let address = "https://linear.app/acme/issue/ENG-2/codes";
    let linked: Linked = sandbox.json(&["link", address, "--lane", "eng-11-side"]);
    assert_eq!(linked.message, "Linked lane eng-11-side to ENG-2");
    sandbox.turnback(&["link", "5", "--session", first.session()]).exits(0);
    assert_eq!([prompts(&sandbox, "#5"), prompts(&sandbox, "ENG-2")], [["First"], ["Second"]]);

    sandbox.turnback(&["link", "--remove", "--session", first.session()]).exits(0);
    assert_eq!(prompts(&sandbox, "ENG-2"), ["First", "Second"]);
    assert_contains(&sandbox.refused(&["link", "1", "--lane", "none"]).message, "none");
    sandbox.assert_verifies();
}

#[test]
fn a_link_that_comes_from_a_branch_can_be_removed() {
    let sandbox = repository();
    sandbox.sh("git checkout -qb 64-bit-ids");
    let mut first = sandbox.agent();
    first.run("First", |agent| agent.read("a"));
    sandbox.agent().run("Second", |agent| agent.read("a"));

    for _ in 0..2 {
        sandbox.turnback(&["link", "--remove", "--session", first.session()]).exits(0);
        assert_eq!(prompts(&sandbox, "64"), ["Second"]);
    }
    sandbox.turnback(&["link", "--remove", "--lane", "project"]).exits(0);
    assert!(prompts(&sandbox, "64").is_empty());
    assert!(sandbox.history(&[]).facets.iter().all(|facet| facet.name != "issue"));

    sandbox.sh("git checkout -qb 65-totals");
    sandbox.agent().run("Third", |agent| agent.read("a"));
    assert_eq!(prompts(&sandbox, "65"), ["Third"]);
}

#[test]
fn a_sessions_detail_has_a_request_that_links_it() {
    let sandbox = repository();
    sandbox.agent().run("Work", |agent| agent.read("a"));
    let actions = sandbox.first_detail(&["--type", "session"]).actions;
    let link = actions.into_iter().find(|it| it.action.label == "Link Session to Issue").unwrap();
    let mut request = link.request.unwrap();
    request.params["folder"] = sandbox.folder().into();
    request.params[request.input.unwrap().field] = "shop-9".into();

    let answer: Value = sandbox.client().call(&request.method, request.params);

    assert_eq!(answer["result"]["issue"], "SHOP-9");
    let facts = sandbox.first_detail(&["--issue", "SHOP-9"]).facts;
    assert!(facts.iter().any(|fact| fact.label == "Issue" && fact.value == "SHOP-9"));
}
