//! Each method from end to end, as an editor calls it.

use serde_json::{Value, json};
use turnback_protocol::{
    ApplyParams, CheckpointKind, CheckpointParams, CheckpointsParams, ContentParams,
    ContinueParams, DiffParams, Empty, ErrorCode, FolderParams, Form, GoBack, HookParams,
    HookState, ImportParams, MarkParams, PROTOCOL_VERSION, Page, RunsParams, SessionParams,
    SessionsParams, SetupParams, Verdict, WatcherState, methods,
};

use crate::support::{Editor, Sandbox, assert_contains, lines, verdict};

/// One run has edited the first line of `a`. Returns that call too.
fn recorded() -> (Sandbox, Editor, String) {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    let editor = sandbox.editor();
    let call = sandbox.agent().run("Edit", |agent| agent.edit("a", "line 01", "agent"));
    (sandbox, editor, call)
}

fn rollback_before(sandbox: &Sandbox, checkpoint: &str) -> GoBack {
    GoBack {
        folder: sandbox.folder(),
        form: Form::Rollback,
        session: None,
        checkpoint: Some(checkpoint.into()),
        before: true,
        ..GoBack::default()
    }
}

fn diff_of(sandbox: &Sandbox, checkpoint: String) -> DiffParams {
    DiffParams { folder: sandbox.folder(), checkpoint, ..DiffParams::default() }
}

const SECOND_ONLY: Page = Page { offset: 1, limit: Some(1) };

#[test]
fn initialize_names_the_server() {
    let sandbox = Sandbox::new();
    let answer = Editor::start(&sandbox).initialize(PROTOCOL_VERSION);
    let (version, pid) = (env!("CARGO_PKG_VERSION"), sandbox.status().pid);
    assert_eq!(
        answer["result"]["capabilities"]["experimental"]["turnback"],
        json!({"protocolVersion": PROTOCOL_VERSION, "version": version, "pid": pid}),
    );
}

#[test]
fn initialize_refuses_another_protocol_version() {
    let answer = Editor::start(&Sandbox::new()).initialize(PROTOCOL_VERSION + 1);
    assert_eq!(answer["error"]["data"]["code"], "versionMismatch");
}

#[test]
fn shutdown_and_exit_end_the_bridge_but_not_the_daemon() {
    let sandbox = Sandbox::new();
    let mut editor = sandbox.editor();
    let pid = sandbox.status().pid;

    assert!(editor.call("shutdown", Value::Null)["error"].is_null());
    editor.notify("exit", Value::Null);

    assert_eq!(editor.exit_code(), Some(0));
    assert_eq!(sandbox.status().pid, pid);
}

#[test]
fn the_bridge_ends_with_its_input() {
    let mut editor = Sandbox::new().editor();
    editor.close_input();
    assert_eq!(editor.exit_code(), Some(1));
}

#[test]
fn open_subscribes_to_changes() {
    let (sandbox, mut editor, _) = recorded();
    assert_eq!(editor.notification(methods::CHANGED), json!({"folder": sandbox.folder()}));
}

#[test]
fn status_describes_the_lane_from_any_of_its_folders() {
    let sandbox = Sandbox::with_files(&[("src/a", "")]);
    sandbox.commit();
    let mut editor = sandbox.editor();
    sandbox.agent().run("Look", |agent| agent.shell("ls"));

    let status =
        editor.request::<methods::Status>(FolderParams { folder: sandbox.folder() + "/src" });
    assert_eq!((status.lane, status.watcher), (sandbox.folder(), WatcherState::Watching));
    assert!(status.store_bytes > 0);
    assert_eq!((status.gaps, status.problems), (Vec::new(), Vec::new()));
}

#[test]
fn setup_uses_the_environment_that_the_bridge_adds() {
    let sandbox = Sandbox::new();
    let params = SetupParams { agent: Some("claude".into()), remove: false, mcp: false };
    let agent = sandbox.editor().request::<methods::Setup>(params).agents.remove(0).agent;
    assert_eq!(agent.hooks, HookState::Installed);
    assert_eq!(sandbox.path(agent.settings), sandbox.outside("home/.claude/settings.json"));
}

#[test]
fn hook_records_an_event() {
    let sandbox = Sandbox::new();
    let fields = json!({"prompt": "Hello", "prompt_id": "p"});
    let payload = sandbox.agent_without_hooks().0.payload("UserPromptSubmit", fields);
    let params = HookParams { agent: "claude".into(), payload, process: None, refusal: None };

    assert_eq!(sandbox.editor().request::<methods::Hook>(params).output, None);
    assert_eq!(sandbox.timeline().runs[0].run.title, "Hello");
}

#[test]
fn import_reports_progress() {
    let sandbox = Sandbox::new();
    sandbox.agent_without_hooks().run("Earlier", |_| ());
    let mut editor = sandbox.editor();
    let mut params = json!(ImportParams { folder: sandbox.folder(), files: Vec::new() });
    params["workDoneToken"] = json!("token");

    let answer = editor.call("turnback/import", params);

    assert_eq!(answer["result"]["sessions"], json!([sandbox.timeline().session.unwrap().id]));
    let progress = editor.notification("$/progress");
    assert_eq!(
        (&progress["token"], &progress["value"]["kind"]),
        (&json!("token"), &json!("begin"))
    );
}

#[test]
fn mark_makes_a_checkpoint() {
    let (sandbox, mut editor, _) = recorded();
    let params =
        MarkParams { folder: sandbox.folder(), session: None, message: Some("Here".into()) };
    let mark = editor.request::<methods::Mark>(params);
    assert_eq!((mark.kind, &*mark.summary), (CheckpointKind::Mark, "Here"));
    assert_eq!(sandbox.timeline().checkpoints().last().unwrap().id, mark.id);
}

#[test]
fn end_run_ends_the_active_run() {
    let sandbox = Sandbox::new();
    sandbox.agent().prompt("Work");
    assert!(sandbox.timeline().session.unwrap().active);

    let params = SessionParams { folder: sandbox.folder(), session: None };
    sandbox.editor().request::<methods::EndRun>(params);
    assert!(!sandbox.timeline().session.unwrap().active);
}

#[test]
fn sessions_are_paged() {
    let (sandbox, mut editor, _) = recorded();
    sandbox.agent().run("Later", |_| ());
    let params = SessionsParams { folder: sandbox.folder(), page: SECOND_ONLY };
    let page = editor.request::<methods::Sessions>(params);
    assert_eq!((page.total, page.sessions.len(), &*page.sessions[0].title), (2, 1, "Edit"));
}

#[test]
fn runs_are_paged() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    ["One", "Two", "Three"].iter().for_each(|prompt| agent.run(prompt, |_| ()));
    let params = RunsParams { folder: sandbox.folder(), session: None, page: SECOND_ONLY };
    let page = sandbox.editor().request::<methods::Runs>(params);
    assert_eq!((page.total, page.runs.len(), &*page.runs[0].title), (3, 1, "Two"));
}

#[test]
fn checkpoints_are_paged() {
    let (sandbox, mut editor, call) = recorded();
    let (folder, session) = (sandbox.folder(), sandbox.timeline().session.unwrap().id);
    let params = CheckpointsParams {
        folder,
        session,
        parent: "run:1".into(),
        skip_session_ends: false,
        page: SECOND_ONLY,
    };
    let page = editor.request::<methods::Checkpoints>(params);
    assert_eq!((page.total, page.checkpoints.len()), (3, 1));
    assert_eq!(page.checkpoints[0].native_id, Some(call));
}

#[test]
fn show_gives_a_checkpoint_in_full() {
    let (sandbox, mut editor, checkpoint) = recorded();
    let params = CheckpointParams { folder: sandbox.folder(), session: None, checkpoint };
    let detail = editor.request::<methods::Show>(params);
    assert_eq!(detail.run, 1);
    assert_contains(&detail.input.unwrap(), "line 01");
    assert_contains(&detail.output, sandbox.path("a").to_str().unwrap());
}

#[test]
fn diff_names_the_content_on_both_sides() {
    let (sandbox, mut editor, call) = recorded();
    let file = editor.request::<methods::Diff>(diff_of(&sandbox, call)).files.remove(0);
    let texts = [file.before, file.after].map(|version| {
        let content = version.unwrap().content.unwrap();
        editor.request::<methods::Content>(ContentParams { folder: sandbox.folder(), content }).text
    });
    assert_eq!(texts, [lines(&[]), lines(&[(1, "agent")])]);
}

#[test]
fn content_describes_binary_bytes_and_knows_no_other_ids() {
    let sandbox = Sandbox::new();
    let mut editor = sandbox.editor();
    let call = sandbox.agent().run("Make", |agent| agent.shell("head -c 10 /dev/zero > zeros"));
    let file = editor.request::<methods::Diff>(diff_of(&sandbox, call)).files.remove(0);
    let params = |content| ContentParams { folder: sandbox.folder(), content };

    let content = editor.request::<methods::Content>(params(file.after.unwrap().content.unwrap()));
    assert_eq!((content.binary, content.bytes), (true, 10));
    assert_eq!(
        editor.refused::<methods::Content>(params("0".repeat(64))).code,
        ErrorCode::NotFound
    );
}

#[test]
fn preview_writes_nothing_and_names_what_would_be_written() {
    let (sandbox, mut editor, call) = recorded();
    sandbox.replace("a", "line 40", "person");
    let before = sandbox.picture();

    let mut preview = editor.request::<methods::Preview>(rollback_before(&sandbox, &call));

    sandbox.assert_looks_like(&before);
    let content = preview.files.remove(0).change.after.unwrap().content.unwrap();
    let merged =
        editor.request::<methods::Content>(ContentParams { folder: sandbox.folder(), content });
    assert_eq!(merged.text, lines(&[(40, "person")]));
}

#[test]
fn apply_refuses_a_stale_preview_and_carries_out_the_new_one() {
    let (sandbox, mut editor, call) = recorded();
    let request = rollback_before(&sandbox, &call);
    let apply = |preview| ApplyParams { request: request.clone(), preview };
    let stale = editor.request::<methods::Preview>(request.clone());
    sandbox.replace("a", "line 40", "person");
    let before = sandbox.picture();

    let error = editor.refused::<methods::Apply>(apply(stale.id));
    assert_eq!(error.code, ErrorCode::StalePreview);
    sandbox.assert_looks_like(&before);

    sandbox.write("unplanned", "This does not make it stale.\n");
    let outcome = editor.request::<methods::Apply>(apply(error.preview.unwrap().id));
    assert_eq!(verdict(&outcome.plan, "a"), Verdict::Merge);
    assert_eq!(sandbox.read("a"), lines(&[(40, "person")]));
}

#[test]
fn apply_refuses_when_typing_began_after_the_preview() {
    let (sandbox, mut editor, call) = recorded();
    let request = rollback_before(&sandbox, &call);
    let preview = editor.request::<methods::Preview>(request.clone()).id;
    editor.type_text("a", "typed\n");

    let error = editor.refused::<methods::Apply>(ApplyParams { request, preview });
    assert_eq!(error.code, ErrorCode::UnsavedBuffers);
    assert_eq!(sandbox.read("a"), lines(&[(1, "agent")]));
}

#[test]
fn continue_writes_a_session_that_can_be_launched() {
    let (sandbox, mut editor, checkpoint) = recorded();
    let folder = sandbox.folder();
    let params = ContinueParams { folder, checkpoint, ..Default::default() };
    let continuation = editor.request::<methods::Continue>(params);
    assert_eq!(sandbox.launch(&continuation.launch).session(), continuation.native_id);
}

#[test]
fn stop_daemon_ends_the_daemon_and_with_it_the_bridge() {
    let sandbox = Sandbox::new();
    let mut editor = sandbox.editor();
    let pid = sandbox.status().pid;

    editor.request::<methods::StopDaemon>(Empty {});

    assert_eq!(editor.exit_code(), Some(1));
    assert_ne!(sandbox.status().pid, pid);
}
