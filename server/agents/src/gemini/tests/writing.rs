use std::fs;
use std::path::Path;

use turnback_engine::agent::{Conversation, History, Start, Turn, Written};

use super::*;
use crate::test_home::mode;

fn write(home: &Home, records: Vec<Record>, intact: usize, calls: &[&str]) -> Written {
    let conversation = Conversation {
        records: records.into_iter().map(|record| record.raw).collect(),
        intact,
        calls: calls.iter().map(|&call| call.into()).collect(),
        cwd: "/work/My Shop".into(),
    };
    Gemini.write(&home.environment, History::Own(&conversation)).unwrap()
}

fn read(written: &Written) -> Vec<Record> {
    distinct(Gemini.read_transcript(&written.transcript, &Cursor::default()).unwrap().records)
}

#[test]
fn kept_calls_get_their_results_and_others_vanish() {
    let [a, b, c] = ["a", "b", "c"].map(|id| scheduled(id, "glob", json!({})));
    let original =
        records(&[user("u", "One"), reply("g", "Hi", &[done(&a, "A"), done(&b, "B"), c])]);
    let home = Home::new();
    let written = write(&home, original.clone(), 0, &["a", "c"]);
    let copy = read(&written);
    #[rustfmt::skip]
    assert_eq!(story(&copy), [
        "prompt One", "reply Hi", "call a", "call c", "Done a", "Interrupted c", "interrupted",
    ]);
    assert!(copy[..5].iter().all(|record| original.iter().any(|other| other.key == record.key)));
    assert_eq!(mode(&written.transcript), 0o600);
    assert_eq!(written.cursor.offset, written.transcript.metadata().unwrap().len());
}

#[test]
fn a_compactions_copy_of_a_dropped_run_is_dropped_too() {
    let copy =
        |id, text: &str| message(id, "gemini", json!([{"text": text, "thoughtSignature": "x"}]));
    let tail = [user("a", "One"), copy("b", "First.\n"), user("c", "Two"), copy("d", "Second.")];
    let start = [
        user("u1", "One"),
        reply("g1", "First.", &[]),
        user("u2", "Two"),
        reply("g2", "Second.", &[]),
    ];
    let mut chosen = records(&[&start[..], &compaction(&tail, &["u1", "g1", "u2", "g2"])].concat());
    chosen.drain(2..4);
    let home = Home::new();
    let written = write(&home, chosen, 2, &[]);
    assert_eq!(story(&read(&written)), ["compaction false", "prompt One", "reply First."]);
    assert!(!fs::read_to_string(written.transcript).unwrap().contains("thoughtSignature"));
}

#[test]
fn a_folder_is_claimed_once_and_never_anothers() {
    let home = Home::new();
    home.write(".gemini/tmp/my-shop/.project_root", "/other/my-shop");
    home.write(".gemini/projects.json", r#"{"projects": {"/third": "my-shop-1"}}"#);
    for _ in 0..2 {
        let written = write(&home, Vec::new(), 0, &[]);
        assert_eq!(written.transcript.parent().unwrap(), home.path(".gemini/tmp/my-shop-2/chats"));
        assert!(!written.transcript.exists());
    }
}

#[test]
fn a_prompt_stays_text_and_never_outruns_the_history() {
    let (home, cwd) = (Home::new(), Path::new("/p/q"));
    let turns = [Turn { prompt: "/etc is odd".into(), reply: "Yes.".into() }];
    let written = Gemini.write(&home.environment, History::Text(&turns, cwd)).unwrap();
    assert!(fs::read_to_string(&written.transcript).unwrap().contains("\u{200b}/etc is odd"));

    let start = Start { prompt: Some("/a @b"), ..Start::default() };
    let argv = |written: &Written| Gemini.launch(&home.environment, written, &start).argv;
    let prompt = "\u{200b}/a \\@b";
    let option = format!("--prompt-interactive={prompt}");
    assert_eq!(argv(&write(&home, Vec::new(), 0, &[]))[3], option);

    Gemini.install(&home.environment, &settings::hook(&home)).unwrap();
    home.write(".gemini/trustedFolders.json", r#"{"/p/r": "TRUST_PARENT"}"#);
    assert_eq!(argv(&written), ["gemini", "--resume", &written.session, &option]);
    home.write(".gemini/trustedFolders.json", r#"{"/p": "TRUST_FOLDER", "/p/q": "DO_NOT_TRUST"}"#);
    assert_eq!(argv(&written)[0], "/bin/sh");
    assert_eq!(argv(&written)[3..], ["gemini", &written.session, prompt]);
}

#[test]
fn attachments_are_kept_as_context_also_in_an_empty_session() {
    let home = Home::new();
    let written = write(&home, Vec::new(), 0, &[]);
    let refused = Gemini.attach(&written, &[home.write("a.bin", [1, 0])]).unwrap_err();
    assert!(refused.message.contains("a.bin") && !written.transcript.exists());

    Gemini.attach(&written, &[home.write("a.log", "Logged")]).unwrap();
    let [record] = &read(&written)[..] else { panic!("expected one record") };
    assert!(record.entries.is_empty() && str::from_utf8(&record.raw).unwrap().contains("Logged"));
    let launch = Gemini.launch(&home.environment, &written, &Start::default());
    assert_eq!(launch.argv[1], "--resume");
}
