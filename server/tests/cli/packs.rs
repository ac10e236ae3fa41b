//! The briefs that are kept of each lane and of the project.

use turnback_protocol::{Continuation, EventDetail, EventType, History, Icon};

use crate::support::{Sandbox, assert_contains, fact};

const KIND: &str = "pack";

const FIRST: &str = "## Intent\n- Add a cart. It must be quick.\n\n## Acceptance criteria\n- It must be quick.\n\n\
                     ## Files touched\n- cart.js (created, +2 -0)\n\n## Diff\n- 1 file, +2 -0\n";

fn text(detail: &EventDetail) -> &str {
    detail.sections.iter().find_map(|section| section.text.as_deref()).unwrap()
}

#[test]
fn a_pack_follows_runs_and_rollbacks_and_is_given_to_a_replay() {
    let sandbox = Sandbox::new();
    let mut listener = sandbox.with_background("");
    let mut agent = sandbox.agent();

    agent.run("Add a cart. It must be quick.", |it| it.write("cart.js", "one\ntwo\n"));
    let generated = listener.wait_for(KIND, "Work summary of lane project generated");
    assert_eq!((text(&generated), generated.event.icon), (FIRST, Icon::Pack));
    assert_eq!(
        [fact(&generated, "Trigger"), fact(&generated, "Size")],
        ["the end of Run 1", "about 39 tokens"]
    );
    let timeline = sandbox.timeline();
    assert!(timeline.checkpoints().any(|it| Some(&it.id) == generated.event.checkpoint.as_ref()));
    assert_contains(
        text(&listener.wait_for(KIND, "Work summary of the project generated")),
        "- project: Add a cart",
    );

    agent.run("Add tax.\nDone when:\n- receipts show it", |it| it.write("tax.js", "tax\n"));
    let refreshed = listener.wait_for(KIND, "Work summary of lane project refreshed");
    let changed = refreshed.sections[0].rows.iter().filter(|row| row.changed);
    assert_eq!(
        changed.map(|row| (row.left.as_deref(), row.right.as_deref().unwrap())).collect::<Vec<_>>(),
        [
            (None, "- receipts show it"),
            (None, "- tax.js (created, +1 -0)"),
            (Some("- 1 file, +2 -0"), "- 2 files, +3 -0")
        ]
    );
    let found: History = sandbox.json(&["search", "receipts", "--type", KIND]);
    assert!(found.events.iter().any(|event| event.id == refreshed.event.id));
    assert!(
        sandbox.json::<History>(&["history"]).events.iter().all(|it| it.kind != EventType::Pack)
    );

    let replay: Continuation =
        sandbox.json(&["continue", "run:2", "--before", "--lane", "again", "--rerun"]);
    let told = sandbox.launch(&replay.launch).prompt("Add tax.");
    assert_contains(&told, "cart.js (created, +2 -0)");
    assert!(!told.contains("tax.js"), "{told}");
    assert_eq!(text(&listener.wait_for(KIND, "given to a replay")), FIRST);

    sandbox.go(&["rollback", "run:1", "--session", agent.session()]);
    assert_contains(
        fact(&listener.wait_for(KIND, "Work summary of lane project invalidated"), "Trigger"),
        "Run 1",
    );
    assert_eq!(
        text(&listener.wait_for_nth(KIND, "Work summary of lane project generated", 1)),
        FIRST
    );
    sandbox.turnback(&["verify"]).exits(0);
}

#[test]
fn no_pack_quotes_a_forgotten_session() {
    let sandbox = Sandbox::new();
    let mut listener = sandbox.with_background("");
    let mut first = sandbox.agent();
    first.run("Plant a quince", |it| it.write("a", ""));
    listener.wait_for(KIND, "Work summary of the project generated");
    let mut second = sandbox.agent();
    second.run("Water it", |it| it.write("b", ""));
    assert_contains(
        text(&listener.wait_for(KIND, "Work summary of the project refreshed")),
        "quince",
    );

    sandbox.turnback(&["forget", "--yes", "--session", first.session()]).exits(0);
    second.run("Prune it", |it| it.write("c", ""));
    assert_contains(
        text(&listener.wait_for(KIND, "Work summary of the project generated")),
        "Water it",
    );
    assert_eq!(sandbox.json::<History>(&["search", "quince"]).total, 0);
    sandbox.turnback(&["verify"]).exits(0);
}
