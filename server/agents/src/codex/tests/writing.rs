use std::fs;

use turnback_engine::agent::{Conversation, History, Start, Turn, Written};

use super::*;
use crate::test_home::mode;

fn conversation(lines: &[Value], calls: &[&str]) -> Conversation {
    let records: Vec<_> = records(lines).into_iter().map(|record| record.raw).collect();
    let calls = calls.iter().map(|&call| call.into()).collect();
    Conversation { intact: records.len(), records, calls, cwd: "/p".into() }
}

fn written(conversation: &Conversation) -> Vec<Value> {
    let home = Home::new();
    let written = Codex.write(&home.environment, History::Own(conversation)).unwrap();
    assert_eq!(mode(&written.transcript), 0o600);
    assert_eq!(read_on(&written.transcript, &written.cursor).records, []);
    let text = fs::read_to_string(written.transcript).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[0]["payload"]["id"], written.session);
    lines
}

fn kinds(lines: &[Value]) -> Vec<&str> {
    lines.iter().filter_map(|it| it["payload"]["type"].as_str().or(it["type"].as_str())).collect()
}

fn reasoning() -> Value {
    item(json!({"type": "reasoning", "summary": [{"text": "hm"}], "encrypted_content": "sealed"}))
}

#[test]
fn only_kept_calls_are_written_and_each_has_an_output() {
    let shell = |id| call(id, "exec_command", json!({"cmd": id}));
    let work = [shell("kept"), shell("dropped"), output("dropped", ""), output("stray", "")];
    let lines = written(&conversation(&turn(1, &work)[..8], &["kept"]));
    assert_eq!(kinds(&lines)[5..], ["function_call", "function_call_output", "task_complete"]);
    assert!(lines[5..7].iter().all(|line| line["payload"]["call_id"] == "kept"));
}

#[test]
fn reasoning_goes_if_it_led_to_nothing_or_follows_a_gap() {
    let both = [turn(1, &[reasoning()]), turn(2, &[reasoning(), count(100, 95)])].concat();
    let how_many = |conversation: &Conversation, kind: &str| {
        kinds(&written(conversation)).into_iter().filter(|it| *it == kind).count()
    };
    assert_eq!(how_many(&conversation(&both, &[]), "reasoning"), 2);
    assert_eq!(how_many(&conversation(&both[..13], &[]), "reasoning"), 1);
    let edited = Conversation { intact: records(&both[..8]).len(), ..conversation(&both, &[]) };
    let counts = ["reasoning", "turn_context", "token_count"].map(|kind| how_many(&edited, kind));
    assert_eq!(counts, [1, 1, 0]);
}

#[test]
fn a_thread_in_another_folder_loses_the_old_folders_settings() {
    let settings = json!({"type": "thread_settings_applied", "thread_id": "main", "thread_settings": {"cwd": "/p"}});
    let here = conversation(&[vec![event(settings)], turn(1, &[])].concat(), &[]);
    let lines = written(&here);
    assert_eq!(lines[1]["payload"]["thread_id"], lines[0]["payload"]["id"]);
    let lines = written(&Conversation { cwd: "/q".into(), ..here });
    assert_eq!(lines[0]["payload"]["cwd"], "/q");
    assert!(!kinds(&lines).contains(&"thread_settings_applied"));
}

#[test]
fn a_copy_has_the_keys_of_its_source() {
    let (home, lines) = (Home::new(), [turn(1, &[reasoning()]), turn(2, &[])].concat());
    let copy = Codex.write(&home.environment, History::Own(&conversation(&lines, &[]))).unwrap();
    let keys = |records: Vec<Record>| records.into_iter().map(|it| it.key).collect::<Vec<_>>();
    assert_eq!(keys(read_on(&copy.transcript, &Cursor::default()).records), keys(records(&lines)));
}

#[test]
fn turns_are_read_back_as_they_were_given() {
    let home = Home::new();
    let turns = vec![Turn { prompt: "/compact".into(), reply: "Same.".into() }; 2];
    let written = Codex.write(&home.environment, History::Text(&turns, Path::new("/p"))).unwrap();
    let records = read_on(&written.transcript, &Cursor::default()).records;
    assert_eq!(outline(&records), ["/compact", "Same.", "/compact", "Same."]);
}

#[test]
fn a_new_thread_names_the_configured_provider() {
    let home = Home::new();
    let with_profile = "model_provider = 'a'\nprofile = 'p'\nprofiles.p.model_provider = 'b'";
    for (config, provider) in [("", "openai"), ("model_provider = 'a'", "a"), (with_profile, "b")] {
        home.write(".codex/config.toml", config);
        let written = Codex.write(&home.environment, History::Text(&[], Path::new("/p"))).unwrap();
        let meta: Value = serde_json::from_slice(&fs::read(written.transcript).unwrap()).unwrap();
        assert_eq!(meta["payload"]["model_provider"], provider);
    }
}

#[test]
fn a_launch_keeps_its_prompt_as_text_and_names_what_it_cannot_attach() {
    let home = Home::new();
    let attachments = [
        home.write("a.PNG", ""),
        home.write("b,c.png", [0xff]),
        home.write("long.log", "x".repeat(200_000)),
        home.write("spec.md", "The spec.\n"),
    ];
    let session = Written::new("s".into(), Path::new("/p"), "".into());
    let start = Start { prompt: Some("!rm x"), attachments: &attachments, compact_at: None };
    let argv = Codex.launch(&home.environment, &session, &start).argv;
    let [image, odd, long, spec] = attachments.each_ref().map(|path| path.display());
    let prompt = format!(
        " !rm x\n\nRead the attached file \"{odd}\".\n\nRead the attached file \"{long}\".\n\n\
         <attachment path=\"{spec}\">\nThe spec.\n</attachment>"
    );
    assert_eq!(argv[argv.len() - 3..], [&format!("--image={image}"), "--", &prompt]);
}
