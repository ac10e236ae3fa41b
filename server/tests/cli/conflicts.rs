//! Conflicts between lanes, found in the background.

use serde_json::json;
use turnback_protocol::{ErrorCode, EventDetail, Icon, MadeLane, Verdict};

use crate::support::{Sandbox, assert_contains, fact, lines, verdict};

const KIND: &str = "conflict";

fn project() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("b", &lines(&[])), ("c", "c\n")]);
    sandbox.commit();
    sandbox
}

fn fork(sandbox: &Sandbox, name: &str) -> String {
    sandbox.json::<MadeLane>(&["lane", "new", name]).lane.root
}

fn sides(detail: &EventDetail) -> Vec<(Option<&str>, Option<&str>)> {
    detail.sections[0].rows.iter().map(|row| (row.left.as_deref(), row.right.as_deref())).collect()
}

#[test]
fn a_conflict_is_detected_with_its_hunks_and_resolved_by_a_call() {
    let sandbox = project();
    let rule = "[[PROJECT.automations]]\nname = 'tell'\non = 'conflict'\nrun = 'true'\n";
    let mut listener = sandbox.with_background(rule);
    sandbox.replace("a", "line 10", "uncommitted");
    let (one, two) = (fork(&sandbox, "one"), fork(&sandbox, "two"));
    let (mut first, mut second) = (sandbox.agent_in(&one), sandbox.agent_in(&two));
    first.run("Poll", |it| {
        it.shell("sed -i 's/uncommitted/x/; s/line 20/poll/' a; sed -i s/01/x/ b")
    });
    second.run("Queue", |it| it.shell("sed -i s/40/y/ b; sed -i 's/line 20/queue/; 1i top' a"));

    let detected = listener.wait_for(KIND, "Conflict between one and two in a");
    assert_eq!((detected.event.icon, fact(&detected, "Files")), (Icon::Conflict, "1"));
    assert_eq!(detected.sections[0].title, "a: line 20 in one, line 21 in two");
    assert_eq!(sides(&detected), [(Some("poll"), Some("queue"))]);
    let landing =
        sandbox.turnback(&["-C", &one, "--json", "lane", "land", "two", "--dry-run"]).json();
    assert_eq!(
        [verdict(&landing, "a"), verdict(&landing, "b")],
        [Verdict::Conflict, Verdict::Merge]
    );
    listener.wait_for("automation", "“tell” completed");
    let pack = listener.wait_for("pack", "Work summary of the conflict in a generated");
    assert_contains(pack.sections[0].text.as_ref().unwrap(), "- a (conflicts)");

    sandbox.set_clock(300);
    second.run("Give way", |it| it.edit("a", "queue", "poll"));
    let resolved = listener.wait_for(KIND, "resolved by “Edit a” in two");
    assert!(fact(&resolved, "After").ends_with(" min"));
    assert_eq!(sides(&resolved), sides(&detected));
    assert_eq!(listener.events(KIND).len(), 2);
    assert!(resolved.actions.iter().all(|action| action.request.is_none()));
    listener.wait_for("pack", "Work summary of the conflict in a invalidated");
    sandbox.turnback(&["verify"]).exits(0);
}

#[test]
fn a_dismissed_conflict_is_quiet_until_another_file_conflicts() {
    let sandbox = project();
    let mut listener = sandbox.with_background("");
    sandbox.sh("git worktree add -q ../other");
    let (mut here, mut there) = (sandbox.agent(), sandbox.agent_in("../other"));
    here.run("Here", |it| it.shell("sed -i s/20/here/ a; echo more >> c"));
    there.run("There", |it| it.shell("sed -i s/20/there/ a; git commit -qam there"));

    let detected = listener.wait_for(KIND, "Conflict between project and other in a");
    let request = detected.actions.iter().find_map(|action| action.request.clone()).unwrap();
    let mut params = request.params;
    params["folder"] = json!(sandbox.folder());
    assert!(listener.editor.call(&request.method, params)["error"].is_null());
    assert_eq!(sandbox.refused(&["dismiss", &detected.event.id]).code, ErrorCode::BadInput);
    there.run("Again", |it| it.edit("a", "there", "still there"));
    there.run("Delete", |it| it.shell("rm c"));

    let grown = listener.wait_for(KIND, "in a and 1 more");
    assert_eq!(
        grown.sections[1].text.as_deref(),
        Some("Deleted in other, and changed in project.")
    );
    sandbox.turnback(&["dismiss", &grown.event.id]).exits(0);
    sandbox.turnback(&["lane", "archive", "other"]).exits(0);
    listener.wait_for(KIND, "resolved as other was archived");
    assert_eq!(listener.events(KIND).len(), 5);
}

#[test]
fn a_conflict_outlasts_the_daemon_and_ends_with_an_edit_that_no_hook_saw() {
    let sandbox = Sandbox::with_files(&[(".gitignore", ".env\n"), (".env", "A=0\n")]);
    let mut listener = sandbox.with_background("");
    let copy = fork(&sandbox, "copy");
    sandbox.agent().run("One", |it| it.write(".env", "A=pin1\n"));
    sandbox.agent_in(&copy).run("Two", |it| it.write(".env", "A=pin2\n"));
    listener.wait_for(KIND, "in .env");
    let export = |flag| sandbox.turnback(&["export", "--type", KIND, flag]).exits(0).stdout;
    assert!(
        export("--keep-ignored").contains("pin2") && !export("--keep-secrets").contains("pin2")
    );
    sandbox.stop_daemon();

    sandbox.write(format!("{copy}/.env"), "A=0\n");
    let mut listener = sandbox.listener();
    listener.wait_for(KIND, "resolved by your edit in copy");
    assert_eq!(listener.events(KIND).len(), 2);

    sandbox.turnback(&["forget", "--yes", ".env"]).exits(0);
    assert!(!export("--keep-ignored").contains("pin2"), "{}", export("--keep-ignored"));
    assert!(!sandbox.store_holds("A=pin2"));
    sandbox.turnback(&["verify"]).exits(0);
}
