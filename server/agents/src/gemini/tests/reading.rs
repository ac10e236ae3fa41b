use std::path::Path;

use turnback_engine::plan::rebuild::rebuild;
use turnback_engine::timeline::{Edit, Tokens};

use super::*;

fn session() -> Vec<Value> {
    let call = scheduled("c", "run_shell_command", json!({"command": "ls"}));
    let thinking = json!({
        "thoughts": [{"subject": "Plan", "description": "List."}],
        "tokens": {"input": 100, "cached": 30, "output": 20, "thoughts": 5, "total": 125},
    });
    let tail = [user("u2'", "Two"), message("g3'", "gemini", json!([{"text": "Second."}]))];
    let start = [
        header("s"),
        user("d04923d38bb0f6017037e74183378ef4", "<session_context>…"),
        updated(),
        user("u1", "One"),
        updated(),
        with(reply("g1", "Looking.", &[]), thinking.clone()),
        with(reply("g1", "Looking.", std::slice::from_ref(&call)), thinking.clone()),
        with(reply("g1", "Looking.", &[done(&call, "a")]), thinking),
        message("r1", "user", json!([response(&call, json!({"output": "a"}))])),
        reply("g2", "First.", &[]),
        json!({"$future": 1}),
        user("u2", "Two"),
        updated(),
        reply("g3", "Second.", &[]),
    ];
    let compaction = compaction(&tail, &["u1", "g1", "r1", "g2", "u2", "g3"]);
    [&start[..], &compaction, &[user("u3", "Three"), updated()]].concat()
}

#[test]
fn repeated_messages_and_a_compactions_copies_count_once() {
    let records = records(&session());
    #[rustfmt::skip]
    assert_eq!(story(&records), [
        "prompt One", "reasoning Plan\nList.", "reply Looking.", "call c", "Done c", "reply First.",
        "prompt Two", "reply Second.", "compaction false", "prompt Three",
    ]);
    let usage = records.iter().flat_map(|record| &record.entries).filter_map(|entry| match entry {
        Entry::Usage { tokens, .. } => Some(*tokens),
        _ => None,
    });
    assert_eq!(Vec::from_iter(usage), [Tokens { input: 70, cached: 30, output: 25 }]);
    assert!(records.iter().any(|record| record.raw == br#"{"$future":1}"#));
}

#[test]
fn a_file_that_grows_byte_by_byte_reads_like_the_whole() {
    let (home, mut cursor, mut seen) = (Home::new(), Cursor::default(), Vec::new());
    let text = format!("\u{feff}{}", lines(&session()).replace('\n', "\r\n"));
    for end in 0..=text.len() {
        let path = home.write("s.jsonl", &text.as_bytes()[..end]);
        let batch = Gemini.read_transcript(&path, &cursor).unwrap();
        assert_eq!(batch.problems, [""; 0]);
        seen.extend(batch.records);
        cursor = batch.cursor;
    }
    assert_eq!(distinct(seen), records(&session()));
}

#[test]
fn a_bad_line_costs_that_line_only() {
    let home = Home::new();
    let text = lines(&[user("a", "One")]) + "{oops\n" + &lines(&[user("b", "Two")]);
    let batch = Gemini.read_transcript(&home.write("s.jsonl", text), &Cursor::default()).unwrap();
    assert_eq!(story(&batch.records), ["prompt One", "prompt Two"]);
    assert!(matches!(&batch.problems[..], [problem] if problem.contains("line 2")));
}

#[test]
fn a_prompt_after_a_rewind_follows_what_was_kept() {
    for rewind in [json!({"$rewindTo": "u2"}), json!({"$patch": {"removeIds": ["u2", "g2"]}})] {
        let turn = |n: u8| [user(&format!("u{n}"), "Go"), reply(&format!("g{n}"), "Gone.", &[])];
        let records = records(&[&turn(1)[..], &turn(2), &[rewind], &turn(3)].concat());
        assert_eq!(records[4].entries, [Entry::Over]);
        assert_eq!(records[5].follows, records[1].key);
    }
}

#[test]
fn a_history_that_is_written_again_under_new_ids_adds_no_prompts() {
    let copies =
        [user("e", "<session_context>…"), user("u'", "One"), message("g'", "gemini", "Hi".into())];
    let mut log = vec![user("u", "One"), reply("g", "Hi", &[])];
    log.extend(copies.into_iter().flat_map(|copy| [copy, updated()]));
    log.extend([json!({"$patch": {"removeIds": ["u", "g"]}}), user("v", "Two")]);
    assert_eq!(story(&records(&log)), ["prompt One", "reply Hi", "prompt Two"]);
}

#[test]
fn only_what_the_person_typed_is_a_prompt() {
    let attached = json!([{"text": "See @a"}, {"text": "\n--- Content from referenced files ---"}]);
    let log = [
        user("a", "Here is the user's editor context as a JSON object. This is…"),
        user("b", "<hook_context>x</hook_context>"),
        message("c", "user", attached),
        user("d", "<hook_context>x</hook_context>\n\nTyped<hook_context>y</hook_context>"),
        with(user("e", "Please continue."), json!({"displayContent": [{"text": "Typed"}]})),
        user("f", "Please continue."),
    ];
    assert_eq!(story(&records(&log)), ["prompt See @a", "prompt Typed", "prompt Please continue."]);
}

#[test]
fn only_a_call_that_never_ran_is_denied() {
    let call = scheduled("c", "run_shell_command", json!({"command": "x"}));
    let cancelled =
        |reason: &str| json!({"error": format!("[Operation Cancelled] Reason: {reason}")});
    for (call, expected) in [
        (done(&call, "Output: Tool execution denied by policy"), &["Done c"][..]),
        (done(&call, "Output: x\nExit Code: 3\nProcess Group PGID: 1"), &["Failed c"]),
        (
            ended(&call, "error", json!({"error": "Tool execution denied by policy."})),
            &["Denied c"],
        ),
        (ended(&call, "cancelled", cancelled("User denied execution.")), &["Denied c"]),
        (ended(&call, "cancelled", cancelled("User cancelled")), &["Interrupted c", "interrupted"]),
    ] {
        assert_eq!(story(&records(&[reply("g", "", &[call])]))[1..], *expected);
    }
}

fn edit(tool: &str, output: &str, shown: Value) -> Edit {
    let args =
        json!({"file_path": "a", "content": "new\n", "old_string": "", "new_string": "new\n"});
    let call = with(done(&scheduled("c", tool, args), output), json!({"resultDisplay": shown}));
    match records(&[reply("g", "", &[call])]).pop().unwrap().entries.pop() {
        Some(Entry::Result { mut edits, .. }) => edits.pop().unwrap(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn edits_give_back_the_old_bytes_or_are_reported() {
    let before = |tool, old: &str, new: &str, now: &str| {
        let edit = edit(tool, "Successfully", json!({"originalContent": old, "newContent": new}));
        let rebuilt = rebuild(&edit, Some(now.as_bytes())).ok()?;
        assert_eq!(rebuilt.after, now.as_bytes());
        String::from_utf8(rebuilt.before.unwrap()).ok()
    };
    assert_eq!(before("write_file", "", "b\n", "b\n").unwrap(), "");
    assert_eq!(before("write_file", "a\r\nb\n", "c\n", "c\r\n").unwrap(), "a\r\nb\n");
    assert_eq!(before("write_file", "a\n", "c\r\n", "c\r\n").unwrap(), "a\n");
    assert_eq!(before("replace", "a\nb\n", "a\n", "a\r\n").unwrap(), "a\r\nb\r\n");
    assert_eq!(before("replace", "\u{fffd}a", "\u{fffd}b", "\u{fffd}b"), None);

    let created =
        edit("replace", "Created new file: /p/a with provided content.", "Created a".into());
    assert_eq!(created.path, Path::new("/p/a"));
    assert_eq!(rebuild(&created, Some(b"new\n")).unwrap().before, None);
    let unproven = edit("write_file", "Successfully overwrote file: /p/a.", Value::Null);
    assert!(rebuild(&unproven, Some(b"new\n")).is_err());
}

#[test]
fn transcripts_old_documents_and_subagents_are_found() {
    let home = Home::new();
    let write = |name: &str, text: String| home.write(&format!("{CHATS}/{name}"), text);
    home.write(".gemini/tmp/p/.project_root", "/p/below");
    let main = write("session-1.jsonl", lines(&[header("s"), user("u", "One")]));
    let stand_in = write("session-2.jsonl", lines(&[header("s"), user("e", "<session_context>")]));
    let old = with(header("o"), json!({"messages": [message("o1", "user", "Old".into())]}));
    let document = write("session-3.json", format!("{old:#}"));
    write("session-1.json", old.to_string());
    let inner = with(header("a"), json!({"kind": "subagent"}));
    let inner = write("s/a.jsonl", lines(&[inner, user("t", "Task")]));

    let found = Gemini.find_transcripts(&home.environment, Path::new("/p"));
    assert_eq!(found, [&main, &stand_in, &document].map(Clone::clone));
    assert!(Gemini.find_transcripts(&home.environment, Path::new("/p/be")).is_empty());
    let session = |path: &Path| Gemini.identify(path).unwrap().map(|header| header.session);
    let sessions = [&main, &stand_in, &document, &inner].map(|path| session(path));
    assert_eq!(sessions, [Some("s".into()), None, Some("o".into()), None]);
    assert_eq!(Gemini.subagents(&main)[0].transcript, inner);

    let batch = Gemini.read_transcript(&document, &Cursor::default()).unwrap();
    assert_eq!(story(&batch.records), ["prompt Old"]);
    assert_eq!(Gemini.read_transcript(&document, &batch.cursor).unwrap().records, []);

    let context = user("e", "<session_context>\n- **Workspace Directories:**\n  - /q\n");
    let moved = home.write("moved.jsonl", lines(&[header("s"), context, user("u", "One")]));
    assert_eq!(Gemini.identify(&moved).unwrap().unwrap().cwd, Path::new("/q"));
}
