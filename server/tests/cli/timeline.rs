//! What the timeline, `show` and `diff` say about a session.

use turnback_protocol::CheckpointKind::{self, Prompt, Reasoning, Reply, Tool};
use turnback_protocol::{CallStatus, Detail, Diff, DiffSummary, Sessions, Tokens};

use crate::support::{Sandbox, assert_contains};

fn kinds(sandbox: &Sandbox) -> Vec<CheckpointKind> {
    sandbox.timeline().checkpoints().map(|checkpoint| checkpoint.kind).collect()
}

#[test]
fn a_folder_without_sessions_has_an_empty_timeline() {
    let sandbox = Sandbox::new();
    let timeline = sandbox.timeline();
    assert_eq!((timeline.session, timeline.runs), (None, Vec::new()));
    assert_contains(&sandbox.turnback(&["sessions"]).exits(0).stdout, "turnback setup");
}

#[test]
fn a_run_has_its_checkpoints_in_order_with_model_tokens_and_diff() {
    let sandbox = Sandbox::with_files(&[("a", "one\ntwo\n")]);
    let call = sandbox.agent().run("Improve it", |agent| {
        agent.think("Which line?");
        agent.say("The second line.");
        agent.edit("a", "two", "2\n3")
    });

    assert_eq!(kinds(&sandbox), [Prompt, Reasoning, Reply, Tool, Reply]);
    let timeline = sandbox.timeline();
    let run = &timeline.runs[0].run;
    assert_eq!((&*run.id, run.number, &*run.title, run.active), ("run:1", 1, "Improve it", false));
    assert_eq!(run.model.as_deref(), Some("scripted"));
    assert_eq!(run.tokens, Tokens { input: 200, cached: 600, output: 100 });
    assert_eq!(run.diff, DiffSummary { files: 1, added: 2, removed: 1 });

    let call = timeline.call(&call);
    assert_eq!((call.tool.as_deref(), call.status), (Some("Edit"), Some(CallStatus::Done)));
    assert_eq!((&*call.files[0].path, call.files[0].added, call.files[0].removed), ("a", 2, 1));
    let heads: Vec<_> = timeline.checkpoints().map(|checkpoint| checkpoint.head).collect();
    assert_eq!(heads, [false, false, false, false, true]);
}

#[test]
fn hooks_alone_give_prompts_and_calls() {
    let sandbox = Sandbox::new();
    sandbox.agent_without_transcript().run("Work", |agent| agent.write("a", "x"));
    assert_eq!(kinds(&sandbox)[..2], [Prompt, Tool]);
}

#[test]
fn a_calls_status_follows_it_from_start_to_denial() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.prompt("Work");
    let call = agent.begin_shell("make");
    let id = call.id.clone();
    let status = || sandbox.timeline().call(&id).status.unwrap();

    assert_eq!(status(), CallStatus::Running);
    assert!(sandbox.timeline().runs[0].run.active);
    agent.ask_permission(&call);
    assert_eq!(status(), CallStatus::Waiting);
    agent.deny(call);
    assert_eq!(status(), CallStatus::Denied);
}

#[test]
fn a_subagents_calls_are_nested_after_their_container() {
    let sandbox = Sandbox::new();
    let (container, inner, after) = sandbox.agent().run("Delegate", |agent| {
        let (container, inner) = agent.subagent("Write", |subagent| subagent.write("a", "x\n"));
        (container, inner, agent.write("b", "x\n"))
    });

    let timeline = sandbox.timeline();
    let calls: Vec<_> = timeline.checkpoints().filter_map(|it| it.native_id.as_ref()).collect();
    assert_eq!(calls, [&container, &inner, &after]);
    assert_eq!(timeline.call(&inner).container.as_ref(), Some(&timeline.call(&container).id));
    assert_eq!(timeline.runs[0].run.diff.files, 2);

    sandbox.go(&["revert", &container]);
    assert_eq!((sandbox.exists("a"), sandbox.exists("b")), (false, true));
}

#[test]
fn think_blocks_are_stripped_from_replies() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.prompt("Answer");
    agent.stop("<think>private\nmusing</think>The answer.");

    let timeline = sandbox.timeline();
    let reply = timeline.checkpoints().find(|checkpoint| checkpoint.kind == Reply).unwrap();
    assert!(!format!("{reply:?}").contains("musing"), "{reply:?}");
    assert_eq!(sandbox.json::<Detail>(&["show", &reply.id]).output, "The answer.");
}

#[test]
fn compaction_and_the_sessions_end_are_checkpoints() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.run("Work", |agent| {
        agent.write("a", "x");
        agent.compact("A summary.");
        agent.write("b", "x");
    });
    agent.end();

    use CheckpointKind::{Compaction, SessionEnd};
    assert_eq!(kinds(&sandbox), [Prompt, Tool, Compaction, Tool, Reply, SessionEnd]);
}

#[test]
fn the_timeline_is_the_same_after_a_restart_even_without_the_transcript() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let mut agent = sandbox.agent();
    agent.run("One", |agent| agent.subagent("Edit", |subagent| subagent.edit("a", "old", "new")));
    agent.run("Two", |agent| agent.shell("rm a; exit 1"));
    sandbox.go(&["rollback", "run:1"]);
    let before = sandbox.timeline();

    sandbox.stop_daemon();
    assert_eq!(sandbox.timeline(), before);
    sandbox.stop_daemon();
    std::fs::remove_dir_all(sandbox.outside("home/.claude")).unwrap();
    assert_eq!(sandbox.timeline(), before);
}

#[test]
fn the_command_fetches_every_page() {
    let sandbox = Sandbox::new();
    sandbox.agent_without_hooks().run("Talk", |agent| {
        (0..1100).for_each(|number| agent.say(&format!("Reply {number}")));
    });
    sandbox.turnback(&["import"]).exits(0);

    let checkpoints = &sandbox.timeline().runs[0].checkpoints;
    assert_eq!((checkpoints.len(), &*checkpoints[1100].summary), (1102, "Reply 1099"));
}

#[test]
fn sessions_are_listed_latest_first_and_chosen_by_either_id() {
    let sandbox = Sandbox::new();
    let mut earlier = sandbox.agent();
    earlier.run("Earlier", |_| ());
    sandbox.agent().run("Later", |_| ());

    let sessions = sandbox.json::<Sessions>(&["sessions"]).sessions;
    assert_eq!(sessions.iter().map(|it| &*it.title).collect::<Vec<_>>(), ["Later", "Earlier"]);
    for words in [&["timeline", &sessions[1].id][..], &["timeline", "--session", earlier.session()]]
    {
        assert_contains(&sandbox.turnback(words).exits(0).stdout, "Earlier");
    }
}

#[test]
fn a_reply_appears_without_waiting_for_the_next_hook() {
    let sandbox = Sandbox::new();
    let mut editor = sandbox.editor();
    let mut agent = sandbox.agent();
    agent.prompt("Talk");
    agent.say("Thinking aloud.");

    editor.wait_until(|| kinds(&sandbox).len() > 1);
    assert_eq!(kinds(&sandbox), [Prompt, Reply]);
}

#[test]
fn show_gives_a_calls_input_output_and_files() {
    let sandbox = Sandbox::new();
    let call = sandbox.agent().run("Run", |agent| agent.shell("echo $((6 * 7)) | tee answer"));

    let shown = sandbox.turnback(&["show", &call]).exits(0).stdout;
    for part in ["6 * 7", "Output:\n42\n", "created  answer  +1 -0"] {
        assert_contains(&shown, part);
    }
}

#[test]
fn diff_shows_a_call_a_run_two_points_and_now() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let [first, second] =
        sandbox.agent().run("Edit", |it| [it.edit("a", "old", "new"), it.write("b", "made\n")]);
    sandbox.write("c", "person\n");
    let paths = |words: &[&str]| -> Vec<_> {
        let diff: Diff = sandbox.json(&[&["diff"], words].concat());
        diff.files.into_iter().map(|file| file.path).collect()
    };

    assert_eq!(paths(&[&first]), ["a"]);
    assert_eq!(paths(&["run:1"]), ["a", "b"]);
    assert_eq!(paths(&[&first, &second]), ["b"]);
    assert_eq!(paths(&[&first, "now"]), ["b", "c"]);
    assert_contains(&sandbox.turnback(&["diff", &first]).exits(0).stdout, "-old\n+new\n");
}
