//! An agent with hooks alone is set up, recorded and rolled back.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use turnback_engine::agent::{self, Agent, Environment, HookCheck, Hooks, Installer, Setup};
use turnback_engine::error::Result;
use turnback_engine::project::Engine;
use turnback_engine::rollback::{self, Applied};
use turnback_engine::timeline::{CallResult, CallStatus, HookEvent, HookKind, Limits, Outcome};
use turnback_engine::{conversation, home, record};
use turnback_protocol::{ContinueParams, GoBack, HookParams, HookState};

use crate::hook_file::HookFile;
use crate::hook_input::{self, Malformed, required};
use crate::program::Program;
use crate::test_home::{Home, with};
use crate::tool_table::Tools;
use crate::verdict;

struct Wren;

const PROGRAM: Program = Program { name: "wren", title: "Wren", folder: ".wren", ..Program::USUAL };

const HOOKS: HookFile =
    HookFile { events: &["Prompt", "BeforeCall", "AfterCall", "Stop"], ..HookFile::USUAL };

const TOOLS: Tools = Tools {
    shells: &["shell"],
    writers: &["write"],
    paths: &["path"],
    readers: &["read"],
    subjects: &["command", "path"],
    purposes: &[],
};

impl Setup for Wren {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(HOOKS.of(&PROGRAM, environment)?))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        HOOKS.of(&PROGRAM, environment)?.check(hook, |_| Ok(verdict::installed()))
    }
}

impl Hooks for Wren {
    fn read_hook(&self, payload: &str) -> Result<Option<HookEvent>> {
        hook_input::read(PROGRAM.title, payload, event)
    }
}

fn event(payload: &Value) -> Result<Option<HookEvent>, Malformed> {
    let field = |key| required(payload, key);
    let call = || Ok(TOOLS.call(field("id")?, field("tool")?, &payload["input"]));
    let kind = match field("event")? {
        "Prompt" => HookKind::Prompted { id: None, text: field("text")?.into() },
        "BeforeCall" => HookKind::CallStarted(call()?),
        "AfterCall" => {
            let output = field("output")?.into();
            let result = CallResult { status: CallStatus::Done, output, subagent: None };
            HookKind::CallEnded { call: call()?, result, duration: None, background: false }
        }
        "Stop" => HookKind::Stopped { background: None, outcome: Outcome::COMPLETED },
        _ => return Ok(None),
    };
    Ok(Some(HookEvent {
        session: field("session")?.into(),
        cwd: hook_input::cwd(payload)?,
        transcript: None,
        subagent: None,
        model: None,
        limits: Limits::default(),
        kind,
    }))
}

const WREN: Agent = PROGRAM.agent(&Wren);

#[test]
fn its_hooks_are_installed_checked_and_removed() {
    let (home, hook) = (Home::new(), ["turnback", "hook", "wren"].map(String::from));
    let state = || WREN.status(&home.environment, &hook).hooks;
    assert_eq!(state(), HookState::NoAgent);
    WREN.hooks.install(&home.environment, &hook).unwrap();
    assert_eq!(state(), HookState::Installed);
    WREN.hooks.uninstall(&home.environment).unwrap();
    assert_eq!(state(), HookState::Missing);
}

#[test]
fn it_is_recorded_and_rolled_back_but_neither_continued_nor_imported() {
    agent::register(&[WREN]);
    let home = Home::new();
    let (notes, mine) = (home.write("shop/notes", "old\n"), home.write("shop/mine", "old\n"));
    let folder = home.path("shop").to_str().unwrap().to_owned();
    let engine = Engine::new(home::Home::create(&home.path("turnback")).unwrap(), |_| Box::new(()));
    let report = |event: &str, rest: Value| {
        let payload =
            with(json!({"event": event, "session": "s", "cwd": folder}), rest).to_string();
        let params = HookParams { agent: "wren".into(), payload, process: None, refusal: None };
        record::hook(&engine, &home.environment, params, Default::default()).unwrap();
    };
    let call = json!({"id": "c", "tool": "shell", "input": {"command": "rm notes"}, "output": "."});
    report("Prompt", json!({"text": "Tidy up"}));
    report("BeforeCall", call.clone());
    fs::remove_file(&notes).unwrap();
    report("AfterCall", call);
    report("Stop", json!({}));
    fs::write(&mine, "new\n").unwrap();
    let place = engine.place(&folder).unwrap();

    let params = ContinueParams { checkpoint: "run:1".into(), ..Default::default() };
    let continued = conversation::continue_from(&place, &home.environment, &params).map(drop);
    let refusal = continued.unwrap_err();
    assert_eq!(refusal.message, "Turnback cannot start Wren on a conversation");
    assert!(refusal.hint.contains("continue --agent"));

    let import = |files: &[PathBuf]| record::import(&place, &home.environment, files, |_, _| true);
    assert!(import(&[]).unwrap().sessions.is_empty());
    let refusal = import(&[home.write("s.jsonl", "{}\n")]).err().unwrap();
    assert!(refusal.message.contains("holds no conversation"), "{refusal}");

    let request =
        json!({"folder": folder, "form": "rollback", "checkpoint": "run:1", "before": true});
    let request: GoBack = serde_json::from_value(request).unwrap();
    let plan = rollback::preview(&place, &request).unwrap();
    let applied = rollback::apply(&place, &home.environment, &request, &plan.id);
    let Ok(Applied::Done(plan, done)) = applied else { panic!("the rollback was not applied") };
    assert_eq!([notes, mine].map(|file| fs::read_to_string(file).unwrap()), ["old\n", "new\n"]);
    assert!(!plan.is_partial() && done.launch.is_none());
    assert!(plan.notes.iter().any(|note| note.contains("cannot start Wren")), "{:?}", plan.notes);
}
