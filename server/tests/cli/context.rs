//! Choosing what stays in a session's context, measuring it, and compacting it.

use serde_json::{Value, json};
use turnback_protocol::{
    CallStatus, CheckpointKind, Compacted, ContextSelection, Continuation, ErrorCode, Launch,
};

use crate::support::{Agent, Sandbox, assert_contains, messages};

/// Each run thinks, writes a file and replies: four checkpoints and five messages.
fn three_runs() -> (Sandbox, Agent, [String; 3]) {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    let calls = ["one", "two", "three"].map(|name| {
        agent.run(&format!("Prompt {name}"), |agent| {
            agent.think(&format!("Thought {name}"));
            agent.write(name, &format!("Content {name}"))
        })
    });
    (sandbox, agent, calls)
}

fn history(sandbox: &Sandbox, launch: &Launch) -> String {
    json!(messages(&sandbox.launch(launch))).to_string()
}

fn select(sandbox: &Sandbox, arguments: &[&str]) -> ContextSelection {
    sandbox.json(&[&["context"], arguments].concat())
}

/// The history of a continuation from the end of a run.
fn continued(sandbox: &Sandbox, arguments: &[&str]) -> String {
    history(sandbox, &sandbox.json::<Continuation>(&[&["continue"], arguments].concat()).launch)
}

#[test]
fn every_selection_is_counted_and_a_preview_changes_nothing() {
    let (sandbox, _, [_, call, _]) = three_runs();
    let timeline = sandbox.timeline();
    let whole = select(&sandbox, &[]);
    let (without_run, without_call) =
        (select(&sandbox, &["--drop", "run:2"]), select(&sandbox, &["--drop", &call]));

    assert_eq!((whole.messages, without_run.messages, without_call.messages), (15, 10, 13));
    let of_run: u64 = whole.runs[1].items.iter().map(|item| item.tokens).sum();
    assert_eq!(without_run.tokens, whole.tokens - of_run);
    // The agent's count, which includes its own instructions, less what is dropped.
    assert_eq!(without_run.label, format!("10 messages, about {} tokens", 450 - of_run));
    assert_eq!((without_run.launch, sandbox.timeline()), (None, timeline));
}

#[test]
fn a_new_session_lacks_the_dropped_run_and_the_reasoning_after_it() {
    let (sandbox, agent, _) = three_runs();
    let files = sandbox.picture();
    let selection = select(&sandbox, &["--drop", "run:2", "--new"]);

    let text = history(&sandbox, &selection.launch.unwrap());
    for kept in ["Prompt one", "Thought one", "Content one", "Prompt three", "Content three"] {
        assert_contains(&text, kept);
    }
    assert!(!text.contains(" two") && !text.contains("Thought three"), "{text}");
    assert_eq!(select(&sandbox, &[agent.session()]).messages, 15);
    sandbox.assert_looks_like(&files);
}

#[test]
fn a_kept_call_brings_its_prompt_back_and_says_so() {
    let (sandbox, _, [_, call, _]) = three_runs();
    let selection = select(&sandbox, &["--drop", "run:2", "--keep", &call]);

    let kept: Vec<_> = selection.runs[1].items.iter().map(|item| item.kept).collect();
    assert_eq!(kept, [true, false, true, false]);
    assert_eq!(selection.adjustments[0].checkpoint, selection.runs[1].items[0].id);
    assert_contains(&selection.adjustments[0].reason, "Kept the prompt of Run 2");
}

#[test]
fn an_applied_edit_holds_for_later_runs_and_redo_takes_it_back() {
    let (sandbox, _, [_, call, _]) = three_runs();
    let launch = select(&sandbox, &["--drop", "run:2", "--apply"]).launch.unwrap();
    assert!(sandbox.timeline().call(&call).row.dimmed && sandbox.timeline().runs[1].run.row.dimmed);
    assert!(!continued(&sandbox, &["run:3"]).contains("Prompt two"));

    assert_contains(&history(&sandbox, &sandbox.go(&["redo"]).launch.unwrap()), "Prompt two");
    assert!(!sandbox.timeline().call(&call).row.dimmed);

    sandbox.launch(&launch).run("Prompt four", |_| ());
    let text = continued(&sandbox, &["run:4"]);
    assert!(
        text.contains("Prompt three") && text.contains("Prompt four") && !text.contains(" two"),
        "{text}"
    );
    assert_eq!(select(&sandbox, &["--keep", "run:2"]).messages, 17);
}

#[test]
fn an_empty_selection_an_unknown_checkpoint_and_an_active_run_are_refused() {
    let (sandbox, mut agent, _) = three_runs();
    let all = ["context", "--drop", "run:1", "--drop", "run:2", "--drop", "run:3", "--new"];
    assert_contains(&sandbox.refused(&all).message, "empty");
    assert_eq!(sandbox.refused(&["context", "--drop", "run:9"]).code, ErrorCode::NotFound);

    agent.prompt("Still going");
    assert_contains(&select(&sandbox, &[]).disabled.unwrap(), "still working");
    for action in ["--apply", "--new"] {
        assert_eq!(
            sandbox.refused(&["context", "--drop", "run:1", action]).code,
            ErrorCode::RunActive
        );
    }
}

#[test]
fn dropping_what_a_compaction_summarised_drops_the_compaction() {
    let (sandbox, mut agent, _) = three_runs();
    agent.run("Prompt four", |agent| agent.compact("All about two"));
    let whole = select(&sandbox, &[]);
    assert!(whole.messages == 2 && whole.runs[1].items[0].summarised, "{whole:#?}");

    let selection = select(&sandbox, &["--drop", "run:2", "--new"]);
    assert_contains(&selection.adjustments[0].reason, "Dropped a compaction");
    let text = history(&sandbox, &selection.launch.unwrap());
    assert!(text.contains("Prompt one") && !text.contains(" two"), "{text}");
}

#[test]
fn the_meter_follows_the_head() {
    let (sandbox, agent, _) = three_runs();
    let limits = json!({"source": "resume", "context_window": {"context_window_size": 1_000_000}});
    sandbox.hook(agent.0.payload("SessionStart", limits));
    let meter = || sandbox.timeline().session.unwrap().context;
    assert_eq!(meter().unwrap().label, "450 of 1M used");

    let dropped =
        select(&sandbox, &[]).tokens - select(&sandbox, &["--drop", "run:2", "--apply"]).tokens;
    assert_eq!(meter().unwrap().label, format!("about {} of 1M used", 450 - dropped));
    sandbox.back();
    assert_eq!(meter(), None);
}

#[test]
fn a_brief_stands_in_for_the_history_also_in_later_cuts() {
    let (sandbox, mut agent, _) = three_runs();
    sandbox.commit();
    agent.run("Prompt four", |agent| {
        agent.compact("The gist so far");
        agent.shell("echo 7 tests passed")
    });
    let continuation: Continuation = sandbox.json(&["continue", "run:4", "--summary"]);
    let mut fresh = sandbox.launch(&continuation.launch);

    let brief = messages(&fresh)[0]["text"].as_str().unwrap().to_owned();
    for part in [
        "## Goal\nPrompt one",
        &sandbox.folder(),
        "on main",
        "The gist so far",
        "- two",
        "Result: 7 tests passed",
    ] {
        assert_contains(&brief, part);
    }
    assert_eq!(messages(&fresh).len(), 2);

    fresh.run("Prompt five", |_| ());
    let cut: Continuation = sandbox.json(&["continue", "run:5"]);
    assert_eq!(messages(&sandbox.launch(&cut.launch)), messages(&fresh));
}

#[test]
fn a_missing_attachment_is_refused_before_anything_is_written() {
    let (sandbox, ..) = three_runs();
    assert_contains(
        &sandbox.refused(&["continue", "run:1", "--attach", "spec.md"]).message,
        "spec.md",
    );
    assert_eq!(sandbox.json::<Value>(&["sessions"])["total"], 1);
}

/// An agent whose compaction runs `script` on its transcript `$file`. Started otherwise, it shows how.
fn compacting_with(sandbox: &Sandbox, script: &str) {
    let program = format!(
        "#!/bin/sh\nfile=$(echo \"$HOME\"/.claude/projects/*/\"$2\".jsonl)\n\
         case \"$*\" in */compact) {script};; *) echo started \"$@\";; esac\n"
    );
    sandbox.add_program("claude", &program);
}

const COMPACT: &str = r#"printf '%s\n' \
    '{"type":"system","subtype":"compact_boundary","uuid":"b","parentUuid":null,"compactMetadata":{"trigger":"manual","preTokens":450,"postTokens":90,"durationMs":1500}}' \
    '{"type":"user","uuid":"s","parentUuid":"b","isCompactSummary":true,"message":{"role":"user","content":"The gist"}}' >> "$file""#;

#[test]
fn a_failed_compaction_leaves_the_meter_and_a_retry_is_one_row_with_its_figures() {
    let (sandbox, ..) = three_runs();
    let used = || sandbox.timeline().session.unwrap().context.unwrap().used;
    compacting_with(&sandbox, "echo Overloaded >&2; exit 1");
    let refusal = sandbox.refused(&["compact"]);
    assert_eq!((refusal.code, used()), (ErrorCode::CompactionFailed, 450));
    assert_contains(&refusal.message, "Overloaded");

    compacting_with(&sandbox, COMPACT);
    let compacted: Compacted = sandbox.json(&["compact"]);
    assert_eq!(compacted.checkpoint.row.description, "asked for · 450 to 90 tokens · 1.5 s");
    assert_eq!(used(), 90);
    assert_eq!(sandbox.json::<Value>(&["show", &compacted.checkpoint.id])["output"], "The gist");

    let timeline = sandbox.timeline();
    let rows = timeline.checkpoints().filter(|row| row.kind == CheckpointKind::Compaction);
    assert_eq!(
        rows.map(|row| row.status.unwrap()).collect::<Vec<_>>(),
        [CallStatus::Failed, CallStatus::Done]
    );
    assert!(!continued(&sandbox, &["run:2"]).contains("The gist"));
}

/// A session of 150k tokens that was last used `idle` seconds ago.
fn large_session(idle: u64) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent_without_hooks();
    agent.run("Prompt", |_| ());
    let transcript = agent.0.transcript();
    sandbox.write(transcript, sandbox.read(transcript).replace("tokens\":300", "tokens\":149850"));
    sandbox.timeline();
    sandbox.set_clock(idle);
    sandbox
}

#[test]
fn compacting_first_is_offered_only_for_a_large_session_whose_cache_has_expired() {
    let offer =
        |sandbox: &Sandbox| sandbox.json::<Continuation>(&["continue", "run:1"]).compact_first;
    assert_eq!(offer(&large_session(3000)), None);
    let (small, ..) = three_runs();
    small.set_clock(4000);
    assert_eq!(offer(&small), None);

    let sandbox = large_session(4000);
    assert_contains(&offer(&sandbox).unwrap().question, "150k tokens");
    sandbox.write(sandbox.outside("turnback/config.toml"), "[continue]\ncompact-first = 'never'");
    assert_eq!(offer(&sandbox), None);
}

#[test]
fn the_prompt_is_sent_only_once_compacting_first_has_worked() {
    let sandbox = large_session(4000);
    let arguments = ["continue", "run:1", "--prompt", "-go on"];
    compacting_with(&sandbox, "exit 0");
    assert_eq!(sandbox.turnback_with_input(&arguments, b"y\n").exits(1).stdout, "");
    assert_contains(&sandbox.turnback_with_input(&arguments, b"n\n").exits(0).stdout, "-- -go on");

    compacting_with(&sandbox, COMPACT);
    sandbox.write(sandbox.outside("turnback/config.toml"), "[continue]\ncompact-first = 'always'");
    assert_contains(&sandbox.turnback(&arguments).exits(0).stdout, "-- -go on");
    assert_eq!(sandbox.timeline().session.unwrap().context.unwrap().used, 90);
}

#[test]
fn keeping_what_a_compaction_never_saw_drops_the_compaction() {
    let (sandbox, ..) = three_runs();
    let launch = select(&sandbox, &["--drop", "run:2", "--apply"]).launch.unwrap();
    sandbox.launch(&launch).run("Prompt four", |agent| agent.compact("The gist"));

    let selection = select(&sandbox, &["--keep", "run:2", "--new"]);

    assert_contains(&selection.adjustments[0].reason, "lacks what was kept");
    assert_contains(&history(&sandbox, &selection.launch.unwrap()), "Prompt two");
}

#[test]
fn an_edited_context_is_still_told_which_files_have_changed() {
    let (sandbox, _, [_, call, _]) = three_runs();
    sandbox.go(&["revert", &call]);
    let launch = select(&sandbox, &["--drop", "run:1", "--apply"]).launch.unwrap();
    assert_contains(&sandbox.launch(&launch).prompt("Go on"), "read them again");
}

#[test]
fn a_handover_reaches_back_past_a_compaction_with_no_readable_summary() {
    let (sandbox, mut agent, _) = three_runs();
    agent.run("Prompt four", |agent| agent.compact(""));
    sandbox.json::<Continuation>(&["continue", "run:4", "--agent", "pi"]);
    assert_contains(&sandbox.sh("cat ~/.pi/agent/sessions/*/*"), "Prompt two");
}

#[test]
fn keeping_a_run_again_drops_the_reasoning_that_was_signed_without_it() {
    let (sandbox, ..) = three_runs();
    let launch = select(&sandbox, &["--drop", "run:2", "--apply"]).launch.unwrap();
    sandbox.launch(&launch).run("Prompt four", |agent| agent.think("Thought four"));

    let text = history(&sandbox, &select(&sandbox, &["--keep", "run:2", "--new"]).launch.unwrap());
    assert!(
        text.contains("Prompt two")
            && text.contains("Thought one")
            && !text.contains("Thought four"),
        "{text}"
    );
}
