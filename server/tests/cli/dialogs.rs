//! `turnback/dialog`, followed as an editor follows it.

use serde_json::{Value, from_value, json};
use turnback_protocol::{
    Button, ChecklistRow, Dialog, DialogParams, ErrorCode, Lanes, NoticeLevel, Question, Sessions,
    methods,
};

use crate::support::{Editor, Sandbox, assert_contains, lines, wait_for};

struct Window {
    sandbox: Sandbox,
    editor: Editor,
}

impl Window {
    /// Run 1 has edited the first line of `a`, and run 2 has written `b`.
    fn after_two_runs() -> Self {
        let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
        let editor = sandbox.editor();
        let mut agent = sandbox.agent();
        agent.run("Edit", |agent| agent.edit("a", "line 01", "agent"));
        agent.run("Write", |agent| agent.write("b", "b\n"));
        Self { sandbox, editor }
    }

    fn params(&self, params: Value) -> DialogParams {
        let mut params = params;
        params["folder"] = self.sandbox.folder().into();
        from_value(params).unwrap()
    }

    #[track_caller]
    fn send(&mut self, params: Value) -> Dialog {
        self.editor.request::<methods::Dialog>(self.params(params))
    }

    #[track_caller]
    fn ask(&mut self, params: Value) -> Question {
        self.send(params).question.unwrap()
    }

    #[track_caller]
    fn failure(&mut self, params: Value) -> String {
        let answer = self.editor.call("turnback/dialog", json!(self.params(params)));
        answer["error"]["message"].as_str().unwrap().into()
    }

    #[track_caller]
    fn press(&mut self, buttons: &[Button], label: &str) -> Dialog {
        let button = buttons.iter().find(|button| button.label == label).unwrap();
        assert_eq!(button.disabled, None);
        self.send(json!({"next": button.next}))
    }

    #[track_caller]
    fn answer(&mut self, question: &Question, answers: Value) -> Dialog {
        self.send(json!({"next": question.buttons[0].next, "answers": answers}))
    }

    #[track_caller]
    fn choose(&mut self, question: &Question, row: &str, choice: &str) -> Question {
        let next = &question.checklist.as_ref().unwrap().next;
        self.ask(json!({"next": next, "answers": {"row": row, "choice": choice}}))
    }
}

fn undo_everything() -> Value {
    json!({"flow": "rollbackBefore", "checkpoint": "run:1"})
}

/// For example "Changes: [x] a, [ ] b".
fn outline(question: &Question) -> Vec<String> {
    let leaf = |row: &ChecklistRow| match row.ticked {
        Some(true) => format!("[x] {}", row.id),
        Some(false) => format!("[ ] {}", row.id),
        None => row.id.clone(),
    };
    let group = |row: &ChecklistRow| {
        let children: Vec<_> = row.children.iter().map(leaf).collect();
        format!("{}: {}", row.label.as_ref().unwrap(), children.join(", "))
    };
    question.checklist.as_ref().unwrap().rows.iter().map(group).collect()
}

#[test]
fn a_rollback_is_previewed_applied_and_redone() {
    let mut window = Window::after_two_runs();
    let before = window.sandbox.picture();
    let question = window.ask(undo_everything());
    assert_contains(&question.detail, "Will change:\n• a\n• b (is deleted)");
    window.sandbox.assert_looks_like(&before);

    let done = window.press(&question.buttons, "Roll Back");
    assert_eq!((window.sandbox.read("a"), window.sandbox.exists("b")), (lines(&[]), false));
    let notice = done.notice.unwrap();
    assert_eq!(notice.level, NoticeLevel::Information);

    let paste = window.press(&notice.buttons, "Edit Undone Prompt").paste.unwrap();
    assert_eq!(paste.keys, "\x1b[200~Edit\x1b[201~");
    assert_eq!(done.tab.unwrap().session, Some(paste.session));
    assert_eq!(window.send(json!({"next": paste.otherwise})).copy.unwrap(), "Edit");

    let redo = window.press(&notice.buttons, "Undo This").question.unwrap();
    window.press(&redo.buttons, "Undo This");
    window.sandbox.assert_looks_like(&before);
}

#[test]
fn a_tick_changes_the_plan_and_moves_no_row() {
    let mut window = Window::after_two_runs();
    window.sandbox.replace("a", "agent", "mine");
    let first = window.ask(undo_everything());
    assert_eq!(outline(&first), ["Conflicts: a", "Changes: [x] b"]);
    assert!(first.risky);

    let overwriting = window.choose(&first, "a", "overwrite");
    let last = window.choose(&overwriting, "b", "untick");
    assert_eq!(outline(&last), ["Conflicts: [x] a", "Changes: [ ] b"]);
    window.press(&last.buttons, "Roll Back");
    assert_eq!((window.sandbox.read("a"), window.sandbox.exists("b")), (lines(&[]), true));
}

#[test]
fn a_stale_preview_writes_nothing_and_is_asked_again() {
    let mut window = Window::after_two_runs();
    let stale = window.ask(undo_everything());
    window.sandbox.replace("a", "line 40", "late");

    let fresh = window.press(&stale.buttons, "Roll Back").question.unwrap();
    assert!(fresh.detail.starts_with("Files changed after the last preview"), "{fresh:?}");
    assert!(window.sandbox.exists("b"));
    window.press(&fresh.buttons, "Roll Back");
    assert_eq!(window.sandbox.read("a"), lines(&[(40, "late")]));
}

#[test]
fn unsaved_edits_must_be_saved_first_by_the_editor_that_has_them() {
    let mut window = Window::after_two_runs();
    let typed = lines(&[(1, "agent"), (40, "typed")]);
    let previewed = window.ask(undo_everything());
    window.editor.type_text("a", &typed);
    let save = window.press(&previewed.buttons, "Roll Back").question.unwrap();
    assert_eq!(save.title, "Save 1 file first?");
    assert_eq!(save.buttons[0].save, [window.sandbox.path("a").display().to_string()]);

    let mut other = Window { sandbox: window.sandbox.clone(), editor: window.sandbox.editor() };
    assert_eq!(other.failure(undo_everything()), "Another editor has unsaved edits in a");
    assert_contains(&window.failure(json!({"next": save.buttons[0].next})), "Could not save a");

    window.editor.save("a", &typed);
    let question = window.press(&save.buttons, "Save and Preview").question.unwrap();
    window.press(&question.buttons, "Roll Back");
    assert_eq!(window.sandbox.read("a"), lines(&[(40, "typed")]));
}

#[test]
fn an_active_run_is_ended_on_the_persons_word_and_the_preview_follows() {
    let sandbox = Sandbox::new();
    let mut window = Window { editor: sandbox.editor(), sandbox };
    let mut agent = window.sandbox.agent();
    agent.prompt("Hang");
    agent.write("a", "a\n");

    let stopped = window.ask(undo_everything());
    let question = window.press(&stopped.buttons, "The Agent Has Stopped").question.unwrap();
    assert_eq!(outline(&question), ["Changes: [x] a"]);
}

#[test]
fn a_runs_tick_replaces_those_of_its_checkpoints() {
    let mut window = Window::after_two_runs();
    let whole = window.ask(json!({"flow": "editContext"}));
    let call = whole.checklist.as_ref().unwrap().rows[0].children[1].id.clone();
    let fewer = window.choose(&whole, &call, "untick");
    assert_contains(&outline(&fewer)[0], &format!("[ ] {call}"));
    let again = window.choose(&fewer, "run:1", "tick");
    assert_eq!(outline(&again), outline(&whole));

    let one = window.choose(&again, "run:1", "untick");
    let none = window.choose(&one, "run:2", "untick");
    assert_contains(none.buttons[0].disabled.as_ref().unwrap(), "The selection is empty");
    let applied = window.press(&one.buttons, "Apply");
    assert_contains(&applied.notice.unwrap().text, "The context is now 4 messages");
    assert!(applied.tab.is_some());
}

#[test]
fn a_context_that_cannot_be_applied_comes_back_with_its_ticks() {
    let sandbox = Sandbox::new();
    let mut window = Window { editor: sandbox.editor(), sandbox };
    let mut agent = window.sandbox.agent();
    for name in ["a", "b"] {
        agent.run(name, |agent| agent.write(name, name));
    }
    let whole = window.ask(json!({"flow": "editContext"}));
    let fewer = window.choose(&whole, "run:1", "untick");
    agent.prompt("Work on");

    let refused = window.press(&fewer.buttons, "Apply");
    assert_eq!(refused.notice.unwrap().level, NoticeLevel::Error);
    assert_eq!(outline(&refused.question.unwrap())[0], outline(&fewer)[0]);
}

#[test]
fn a_replay_makes_a_lane_that_can_be_coloured_and_deleted() {
    let mut window = Window::after_two_runs();
    let replay = window.ask(json!({"flow": "replay", "checkpoint": "run:1"}));
    assert_eq!(replay.fields[3].value, "Write");
    let answers = json!({"name": " again ", "base": "", "prompts": "edited", "prompt": "Other"});
    let made = window.answer(&replay, answers);
    let tab = made.tab.unwrap();
    assert!(tab.once && tab.launch.argv.iter().any(|word| word.ends_with("Other")), "{tab:?}");
    let root = window.press(&made.notice.unwrap().buttons, "Open in New Window").open_folder;
    let root = root.unwrap();
    assert_eq!(window.sandbox.read(format!("{root}/a")), lines(&[(1, "agent")]));

    let colour = window.ask(json!({"flow": "colourLane", "lane": "again"}));
    assert!(window.answer(&colour, json!({"colour": "red"})).changed);
    let lanes: Lanes = window.sandbox.json(&["lane", "list"]);
    assert_eq!(json!(lanes.lanes[1].colour), "red");

    let delete = window.ask(json!({"flow": "deleteLane", "lane": root}));
    assert_eq!(delete.title, "Delete the lane again?");
    assert!(window.sandbox.exists(&root));
    window.press(&delete.buttons, "Delete");
    assert!(!window.sandbox.exists(&root));
}

#[test]
fn a_session_is_picked_and_forgotten_only_after_asking() {
    let mut window = Window::after_two_runs();
    let total = |window: &Window| window.sandbox.json::<Sessions>(&["sessions"]).total;
    let which = window.ask(json!({"flow": "forgetSession"}));
    let sure = window.answer(&which, json!({"session": which.fields[0].value})).question.unwrap();
    assert_eq!(total(&window), 1);
    window.press(&sure.buttons, "Forget for Good");
    assert_eq!(total(&window), 0);
    assert_contains(&window.failure(json!({"flow": "forgetSession"})), "no session yet");
}

#[test]
fn an_export_masks_secrets_unless_they_are_to_be_kept() {
    let mut window = Window::after_two_runs();
    window.sandbox.agent().run("Use password=hunter2hunter2", |_| ());
    let question = window.ask(json!({"flow": "exportHistory"}));
    for (kept, has_secret) in [("neither", false), ("ignored", false), ("secrets", true)] {
        let file = window.answer(&question, json!({"format": "json", "kept": kept})).write.unwrap();
        assert_eq!(file.text.contains("hunter2"), has_secret, "{kept}");
    }
}

#[test]
fn a_prepared_request_carries_its_answer() {
    let mut window = Window::after_two_runs();
    let input = json!({"prompt": "A name", "value": "", "field": "message"});
    let request = json!({"method": "turnback/mark", "params": {}, "input": input});
    let question = window.ask(json!({"flow": "request", "label": "Mark…", "request": request}));
    assert_eq!(question.title, "Mark");
    window.answer(&question, json!({"message": "Halfway"}));
    wait_for("the mark", || window.sandbox.labels(&[]).iter().any(|it| it.contains("Halfway")));
}

#[test]
fn what_makes_no_sense_is_refused() {
    let mut window = Window::after_two_runs();
    let export = window.ask(json!({"flow": "exportHistory"})).buttons.remove(0).next;
    let unknown = json!({"method": "turnback/teleport", "params": {}});
    for params in [
        json!({}),
        json!({"flow": "teleport"}),
        json!({"flow": "deleteLane"}),
        json!({"flow": "request", "label": "Teleport", "request": unknown}),
        json!({"next": {"teleport": 1}}),
        json!({"next": export}),
        json!({"next": export, "answers": {"format": "pdf", "kept": "both"}}),
    ] {
        let error = window.editor.refused::<methods::Dialog>(window.params(params.clone()));
        assert_eq!(error.code, ErrorCode::BadInput, "{params}");
    }
}
