//! What a newcomer reads: each thing once, and in words that say what happens.

use serde_json::json;
use turnback_protocol::ContextSelection;

use crate::support::{Sandbox, assert_contains, fact, planned};

fn shop() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("src/cart.js", "one\n"), ("old", "old\n")]);
    sandbox.commit();
    sandbox
}

#[test]
fn the_timeline_begins_with_the_newest_run_and_gives_each_prompt_once() {
    let sandbox = shop();
    let mut agent = sandbox.agent();
    agent.run("Add a coupon", |agent| agent.edit("src/cart.js", "one", "two"));
    agent.run("Add a cache", |agent| agent.write("cache", "x"));
    sandbox.hook(agent.0.payload("SessionEnd", json!({"reason": "other"})));
    sandbox.go(&["revert", "run:1"]);

    let text = sandbox.sh("turnback timeline");
    assert_eq!((text.matches("Add a cache").count(), text.contains("Session ended")), (1, false));
    let short = sandbox.sh("turnback timeline --short | tail -n +2 | cut -d '[' -f 1");
    let (times, runs): (Vec<_>, Vec<_>) =
        short.lines().map(|it| it.trim().split_once("  ").unwrap()).unzip();
    assert_eq!(runs, ["Run 2: Add a cache", "Run 1 (undone): Add a coupon"]);
    assert!(times.iter().all(|time| jiff::civil::DateTime::strptime("%F %R", time).is_ok()));
}

#[test]
fn a_call_is_one_row_with_its_permission_in_its_detail_and_its_output_first() {
    let sandbox = shop();
    let mut agent = sandbox.agent();
    agent.prompt("Tidy");
    let command = "echo tidied | tee src/cart.js";
    let call = agent.0.begin("Bash", json!({"command": command})).unwrap();
    let question = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    sandbox.hook(agent.0.payload("PermissionRequest", question));
    sandbox.sh(command);
    agent.0.finish(call, "tidied".into(), "tidied").unwrap();
    agent.stop("Done.");

    let mentions = |labels: Vec<String>| labels.iter().filter(|it| it.contains("tidied")).count();
    assert_eq!(mentions(sandbox.labels(&[])), 1);
    assert_eq!(sandbox.sh("turnback search tidied | grep -c tidied"), "1\n");
    assert_eq!(mentions(sandbox.labels(&["--type", "refusal"])), 2);
    let detail = sandbox.first_detail(&["--file", "cart.js", "--type", "command"]);
    assert_eq!(fact(&detail, "Permission"), "asked for and approved");
    assert_eq!(
        Vec::from_iter(detail.sections.iter().map(|it| &*it.title)),
        ["Input", "Output", "Changes"]
    );
}

#[test]
fn a_summary_counts_files_as_the_timeline_does_and_says_what_happens_to_them() {
    let sandbox = shop();
    sandbox.agent().run("Work", |agent| {
        agent.shell("mkdir -p a/b; touch a/b/c; echo two > src/cart.js; rm old")
    });
    assert_eq!(sandbox.timeline().runs[0].run.diff.files, 3);

    let plan = sandbox.preview(Sandbox::BACK);
    assert_eq!(plan.summary, "2 files to restore, 1 to delete, the conversation is rewound");
    assert_contains(
        &plan.notes.join(" "),
        "Claude Code that you have open still remembers everything",
    );

    sandbox.write("src/cart.js", "mine\n");
    let conflict = sandbox.go_partly(&["revert", "run:1", "--", "src"]);
    assert_eq!(conflict.message, "No file changed, 1 in conflict");
}

#[test]
fn restoring_everything_and_reverting_a_commit_say_whose_work_goes() {
    let sandbox = shop();
    sandbox
        .agent()
        .run("Commit", |agent| agent.shell("echo two > src/cart.js; git commit -qam two"));
    assert_contains(&sandbox.preview(&["undo"]).notes[0], "Claude Code made this commit, in Run 1");
    sandbox.sh("echo mine > mine; git add mine; git commit -qm mine");
    assert_contains(&sandbox.preview(&["undo"]).notes[0], "may be your own");

    sandbox.write("draft", "mine\n");
    let plan = sandbox.preview(&["rollback", "run:1", "--before", "--exact"]);
    assert_contains(&plan.notes.join(" "), r#"Your own work in "draft", "mine" goes too"#);
    assert_eq!(planned(&plan, "src/cart.js").reason, None);
}

#[test]
fn an_edit_of_the_context_keeps_the_meters_scale_and_one_that_changes_nothing_leaves_no_row() {
    let sandbox = shop();
    let mut agent = sandbox.agent();
    agent.run("One", |_| ());
    agent.run("Two", |_| ());
    let meter = || sandbox.timeline().session.unwrap().context.unwrap().used;
    let (before, rows) = (meter(), sandbox.timeline().checkpoints().count());

    let whole: ContextSelection = sandbox.json(&["context", "--apply"]);
    assert_eq!((whole.launch, sandbox.timeline().checkpoints().count()), (None, rows));

    let part: ContextSelection = sandbox.json(&["context", "--drop", "run:1", "--apply"]);
    assert_eq!(before - meter(), whole.tokens - part.tokens);
}

#[test]
fn help_begins_with_the_daily_commands() {
    let help = Sandbox::new().sh("turnback --help");
    assert_contains(&help, "<COMMAND>\n\nEvery day:\n  timeline ");
    assert_contains(&help, "--json");
}

#[test]
fn the_last_run_is_meant_even_if_its_damage_cannot_be_undone() {
    let sandbox = Sandbox::with_files(&[(".gitignore", ".venv\n"), (".venv/pyvenv.cfg", "")]);
    sandbox.commit();
    let mut agent = sandbox.agent();
    agent.run("Good work", |it| it.write("good", "1"));
    agent.run("Clean", |it| it.shell("rm -r .venv"));
    agent.run("Why?", |_| ());

    let plan = sandbox.go_partly(&["rollback"]).plan;

    assert_eq!((plan.title.as_str(), sandbox.exists("good")), ("Roll back to before Run 2", true));
    assert_contains(&plan.notes.join("\n"), r#"leave the conversation too: "Why?""#);
    assert_eq!(sandbox.preview(&["rollback"]).title, "Roll back to before Run 1");
}

#[test]
fn a_first_command_that_still_runs_is_not_taken_for_no_change() {
    let sandbox = Sandbox::with_files(&[("a", "1")]);
    let mut agent = sandbox.agent();
    agent.prompt("Clean");
    agent.begin_shell("rm a");
    assert_contains(&sandbox.refused(&["rollback", "--yes"]).message, "still working");
}
