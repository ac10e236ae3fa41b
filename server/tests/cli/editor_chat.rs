//! VS Code's own chat, in the orders of events that a real editor cannot be made to keep, and the
//! ways into agents that live in an editor.

use std::path::PathBuf;

use serde_json::{Value, from_value, json};
use turnback_protocol::{Continuation, Dialog, ErrorCode, ImportResult, methods};

use crate::support::{Editor, Sandbox, assert_contains, lines, messages};

const STORAGE: &str = "home/.config/Code/User/workspaceStorage/1";

struct Window {
    sandbox: Sandbox,
    editor: Editor,
}

impl Window {
    fn new() -> Self {
        let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
        let folder = json!({"folder": format!("file://{}", sandbox.folder())});
        sandbox.write(sandbox.outside(STORAGE).join("workspace.json"), folder.to_string());
        Self { editor: sandbox.editor(), sandbox }
    }

    fn after_prompt() -> Self {
        let window = Self::new();
        window.hook("UserPromptSubmit", json!({"prompt": "Go"}));
        window
    }

    fn stored(&self, path: &str) -> PathBuf {
        self.sandbox.outside(STORAGE).join(path)
    }

    fn hook(&self, event: &str, mut payload: Value) {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = "s".into();
        payload["cwd"] = self.sandbox.folder().into();
        payload["transcript_path"] = json!(self.stored("GitHub.copilot-chat/transcripts/s.jsonl"));
        let payload = payload.to_string();
        self.sandbox.turnback_with_input(&["hook", "vscode"], payload.as_bytes()).exits(0);
    }

    /// Both hooks of a file tool, whose save has yet to come.
    fn call(&self, tool: &str, path: &str) {
        let input = json!({"filePath": self.sandbox.path(path)});
        let call = json!({"tool_use_id": path, "tool_name": tool, "tool_input": input});
        self.hook("PreToolUse", call.clone());
        self.hook("PostToolUse", call);
    }

    fn chat_saves(&mut self, path: &str, text: &str) {
        self.editor.type_text(path, text);
        self.editor.save(path, text);
    }

    fn person_saves(&mut self, path: &str, text: &str) {
        self.editor.type_text(path, text);
        let document = json!({"uri": format!("file://{}", self.sandbox.path(path).display())});
        self.editor.notify("textDocument/willSave", json!({"textDocument": document, "reason": 1}));
        self.editor.catch_up();
        self.editor.save(path, text);
    }

    /// One run, which created `new`.
    fn save_chat(&self) {
        let input = json!({"filePath": self.sandbox.path("new"), "content": "new\n"});
        let call = json!({"id": "new", "name": "create_file", "arguments": input.to_string()});
        let metadata = json!({
            "toolCallRounds": [{"id": "1", "toolCalls": [call]}, {"id": "2", "response": "Made it."}],
            "toolCallResults": {"new": {"content": [{"value": "Created"}]}},
        });
        let request = json!({"requestId": "r", "message": "Go", "result": {"metadata": metadata}});
        let chat = json!({"kind": 0, "v": {"sessionId": "s", "requests": [request]}});
        self.sandbox.write(self.stored("chatSessions/s.jsonl"), format!("{chat}\n"));
    }

    fn describe(&self, extensions: &[&str]) -> Value {
        let (folder, storage) = (self.sandbox.folder(), self.sandbox.outside(STORAGE));
        json!({"folder": folder, "storage": storage, "isRemote": false, "extensions": extensions})
    }

    fn send(&mut self, mut params: Value) -> Dialog {
        params["folder"] = self.sandbox.folder().into();
        self.editor.request::<methods::Dialog>(from_value(params).unwrap())
    }
}

fn command_names(dialog: &Dialog) -> Vec<&str> {
    dialog.commands.iter().flat_map(|it| &it.list).map(|command| &*command.name).collect()
}

#[test]
fn a_save_that_comes_after_the_runs_end_is_still_the_calls() {
    let mut window = Window::after_prompt();
    let before = window.sandbox.picture();
    window.call("create_file", "docs/new");
    window.call("replace_string_in_file", "a");
    window.hook("Stop", json!({}));
    window.sandbox.write("docs/new", "");
    window.chat_saves("docs/new", "new\n");
    window.chat_saves("a", &lines(&[(1, "chat")]));

    window.sandbox.back();
    window.sandbox.assert_looks_like(&before);
}

#[test]
fn the_persons_save_is_theirs_right_after_an_edit_that_worked_or_failed() {
    for edited in [&[(1, "chat")][..], &[]] {
        let mut window = Window::after_prompt();
        window.call("replace_string_in_file", "a");
        if !edited.is_empty() {
            window.chat_saves("a", &lines(edited));
        }
        window.person_saves("a", &lines(&[edited, &[(9, "mine")]].concat()));
        window.hook("Stop", json!({}));

        window.sandbox.back();
        assert_eq!(window.sandbox.read("a"), lines(&[(9, "mine")]));
    }
}

#[test]
fn typing_that_the_chat_saves_with_its_own_edit_is_not_rolled_back() {
    let mut window = Window::after_prompt();
    window.editor.type_text("a", &lines(&[(9, "mine")]));
    window.call("replace_string_in_file", "a");
    let both = lines(&[(1, "chat"), (9, "mine")]);
    window.editor.save("a", &both);
    window.hook("Stop", json!({}));

    window.sandbox.go_partly(Sandbox::BACK);
    assert_eq!(window.sandbox.read("a"), both);
}

#[test]
fn an_earlier_chat_is_imported_rolled_back_and_handed_over() {
    let window = Window::new();
    let sandbox = &window.sandbox;
    sandbox.write("new", "new\n");
    window.save_chat();
    assert_eq!(sandbox.json::<ImportResult>(&["import"]).sessions.len(), 1);
    let session = sandbox.timeline().session.unwrap().id;

    let handed: Continuation = sandbox.json(&["continue", "run:1", "--agent", "claude"]);
    let told = messages(&sandbox.launch(&handed.launch));
    assert_contains(&json!(told).to_string(), "Made it.");

    sandbox.go(&["rollback", "run:1", "--before", "--session", &session]);
    assert!(!sandbox.exists("new"));
}

#[test]
fn outside_its_window_a_chat_says_how_to_open_it_once_it_is_saved() {
    let mut window = Window::after_prompt();
    window.hook("Stop", json!({}));
    let early = window.sandbox.refused(&["context", "--new"]);
    assert_eq!(early.code, ErrorCode::NotYetWritten);
    window.save_chat();

    let advice = "right-click the session in Turnback's Timeline, and choose Open in Chat";
    assert_contains(&window.sandbox.turnback(&["continue", "run:1"]).exits(0).stdout, advice);
    let session = window.sandbox.json::<Continuation>(&["continue", "run:1"]).session;
    let open =
        |described: Value| json!({"flow": "openInChat", "session": session, "window": described});
    let elsewhere = window.send(open(Value::Null));
    assert_eq!((&elsewhere.tab, &elsewhere.commands), (&None, &None));
    assert_contains(&elsewhere.notice.unwrap().text, advice);

    let mut remote = window.describe(&[]);
    (remote["isRemote"], remote["storage"]) = (true.into(), json!(window.stored("../2")));
    let imported = window.send(open(remote));
    assert_eq!(command_names(&imported), ["workbench.action.chat.import"]);

    let opened = window.send(open(window.describe(&[])));
    assert_eq!(command_names(&opened)[1], "workbench.action.chat.openInSidebar");
    assert_eq!(std::fs::read_dir(window.stored("chatSessions")).unwrap().count(), 2);
}

#[test]
fn a_panels_session_goes_on_in_a_terminal_where_the_panel_cannot_have_it() {
    let mut window = Window::new();
    let mut agent = window.sandbox.agent();
    agent.run("Write", |agent| agent.write("b", "b\n"));
    let session = window.sandbox.timeline().session.unwrap().id;
    let with_panel = window.describe(&["Anthropic.claude-code"]);
    let without_panel = window.describe(&[]);
    let mut in_other_folder = with_panel.clone();
    in_other_folder["folder"] = json!(window.sandbox.outside("home"));
    let continuing = |described: &Value| json!({"flow": "continue", "session": session, "checkpoint": "run:1", "window": described});
    assert!(window.send(continuing(&with_panel)).tab.is_some(), "it began in a terminal");

    let transcript = agent.transcript();
    let records = window.sandbox.read(transcript);
    window.sandbox.write(transcript, format!("{{\"entrypoint\":\"claude-vscode\"}}\n{records}"));
    for described in [&without_panel, &in_other_folder, &Value::Null] {
        let dialog = window.send(continuing(described));
        assert!(dialog.tab.is_some() && dialog.commands.is_none(), "{described}");
    }
    let dialog = window.send(continuing(&with_panel));
    assert_eq!(command_names(&dialog), ["claude-vscode.primaryEditor.open"]);
    assert_eq!(dialog.tab, None);
    let failed =
        window.send(json!({"next": dialog.commands.unwrap().otherwise, "window": with_panel}));
    assert_eq!(failed.tab.unwrap().launch.argv[1], "--resume");
}

#[test]
fn cursor_is_handed_a_brief_in_a_link_that_it_can_take() {
    let mut window = Window::new();
    let sandbox = window.sandbox.clone();
    let goal = format!("Sell 1+1 & more. {} That is all.", "Très bien! ".repeat(500));
    sandbox.agent().run(&goal, |agent| agent.write("b", "b\n"));
    sandbox.add_program("xdg-open", r#"printf %s "$1" > "$HOME/link""#);

    sandbox.turnback(&["continue", "run:1", "--agent", "cursor", "--prompt", "Go #on"]).exits(0);
    let link = sandbox.read(sandbox.outside("home/link"));
    assert!((6_000..=8_000).contains(&link.len()), "{}", link.len());
    let text = link.strip_prefix("cursor://anysphere.cursor-deeplink/prompt?text=").unwrap();
    assert!(!text.contains(['&', '#', ' ']), "{text}");
    let text = text.replace('+', " ");
    let text = percent_encoding::percent_decode_str(&text).decode_utf8().unwrap();
    assert_contains(&text, "Sell 1+1 & more.");
    assert!(text.ends_with("Go #on"), "{text}");

    sandbox.write(sandbox.outside("home/.cursor/mcp.json"), "{}");
    let question = window.send(json!({"flow": "continueWith"})).question.unwrap();
    let offered = question.fields[0].options.iter().filter(|option| option.label == "Cursor");
    assert_eq!(Vec::from_iter(offered.map(|it| &it.value)), ["cursor from a brief"]);
    let answers = json!({"agent": "cursor from a brief", "start": "now"});
    let tab =
        window.send(json!({"next": question.buttons[0].next, "answers": answers})).tab.unwrap();
    assert_eq!((&*tab.launch.argv[0], tab.session), ("xdg-open", None));
}
