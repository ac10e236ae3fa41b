use std::path::Path;

use turnback_engine::timeline::{Effect, Tokens};

use super::*;

fn two_runs() -> Vec<Value> {
    let thought = json!({"type": "reasoning", "text": "Hm", "time": {"start": 1, "end": 2}});
    vec![
        prompt(10, "One"),
        reply(11, 10, &[thought, tool("a", "read", json!({})), json!({"type": "new-kind"})]),
        reply(13, 10, &[said("<think>So</think>Did one")]),
        prompt(20, "Two"),
        reply(21, 20, &[said("Did two")]),
    ]
}

fn keys(records: &[Record]) -> Vec<(Option<String>, Option<String>)> {
    records.iter().map(|record| (record.key.clone(), record.follows.clone())).collect()
}

fn export(messages: &[Value]) -> String {
    let mut messages = messages.to_vec();
    for part in messages.iter_mut().flat_map(|message| message["parts"].as_array_mut()).flatten() {
        part["id"] = "prt_".into();
    }
    let info = json!({"id": "ses_x", "directory": "/p"});
    serde_json::to_string_pretty(&json!({"info": info, "messages": messages})).unwrap()
}

#[test]
fn each_thing_in_a_reply_is_a_record_and_unknown_parts_are_kept() {
    let records = Database::new().records("ses_a", &two_runs());
    #[rustfmt::skip]
    assert_eq!(outline(&records), [
        "> One", "(Hm)", "call a", "a Done", "usage", "(So)", "Did one", "usage",
        "> Two", "Did two", "usage",
    ]);
    let [Entry::Usage { tokens, .. }] = &records[3].entries[..] else { panic!() };
    assert_eq!(*tokens, Tokens { input: 17, cached: 8, output: 6 });
    assert!(String::from_utf8_lossy(&records[3].raw).contains("new-kind"));
    assert!(records.windows(2).all(|pair| pair[1].follows == pair[0].key));
}

#[test]
fn a_fork_and_an_export_have_the_same_keys() {
    let database = Database::new();
    let original = keys(&database.records("ses_a", &two_runs()));
    assert_eq!(keys(&database.records("ses_fork", &two_runs())), original);

    let text = format!("\u{feff}Exporting session: ses_x\n{}", export(&two_runs()));
    let file = database.home.write("export.json", text.replace('\n', "\r\n"));
    assert_eq!(OpenCode.identify(&file).unwrap().unwrap().session, "ses_x");
    assert_eq!(keys(&read(&file, &Cursor::default()).records), original);
}

#[test]
fn a_growing_session_gives_each_record_once_and_when_it_is_final() {
    let database = Database::new();
    let mut cursor = Cursor::default();
    let mut next = |messages: &[Value]| {
        let batch = read(&database.put("ses_a", messages), &cursor);
        cursor = batch.cursor;
        outline(&batch.records)
    };
    assert!(next(&[user(10, json!([]))]).is_empty());
    let streaming = json!({"type": "text", "text": "", "time": {"start": 1}});
    assert_eq!(
        next(&[prompt(10, "One"), unfinished(11, 10, &[streaming, running("a")])]),
        ["> One"]
    );
    assert_eq!(next(&[unfinished(11, 10, &[said("Now"), running("a")])]), ["Now", "call a"]);
    assert!(next(&[prompt(12, "Queued")]).is_empty());
    let done = reply(11, 10, &[said("Now"), tool("a", "bash", json!({}))]);
    assert_eq!(next(&[done, unfinished(13, 12, &[])]), ["call a", "a Done", "usage", "> Queued"]);
    assert!(next(&[]).is_empty());
}

#[test]
fn a_prompt_after_opencodes_own_undo_follows_what_was_left() {
    let database = Database::new();
    let first = read(&database.put("ses_a", &two_runs()), &Cursor::default());
    database.connection.execute("DELETE FROM message WHERE time_created >= 20", []).unwrap();
    let transcript = database.put("ses_a", &[prompt(30, "Instead"), unfinished(31, 30, &[])]);
    let second_prompt =
        first.records.iter().find(|record| outline(&[(*record).clone()]) == ["> Two"]);
    assert_eq!(read(&transcript, &first.cursor).records[0].follows, second_prompt.unwrap().follows);
}

#[test]
fn a_long_session_comes_in_batches() {
    let output = json!({"output": "x".repeat(9 << 20)});
    let mut messages = two_runs();
    messages[1] = reply(11, 10, &[tool("a", "read", output)]);
    let database = Database::new();
    let transcript = database.put("ses_a", &messages);
    let first = read(&transcript, &Cursor::default());
    let second = read(&transcript, &first.cursor);
    assert_eq!([first.more, second.more], [true, false]);
    assert_eq!(outline(&second.records).len(), 6);
}

#[test]
fn a_compaction_is_one_entry_and_what_opencode_says_after_it_is_no_prompt() {
    let synthetic = json!([{"type": "text", "text": "Continue", "synthetic": true}]);
    let messages = [
        &two_runs()[3..],
        &compaction(
            30,
            json!({}),
            json!({"error": {"name": "APIError", "data": {"message": "No"}}}),
        ),
        &compaction(40, json!({}), json!({})),
        &[user(42, synthetic)],
        &compaction(50, json!({"overflow": true}), json!({})),
        &[
            prompt(52, "Two"),
            with_info(unfinished(53, 52, &[]), json!({"error": {"name": "MessageAbortedError"}})),
        ],
        &[prompt(60, "Three"), unfinished(61, 60, &[])],
    ];
    let records = Database::new().records("ses_a", &messages.concat());
    #[rustfmt::skip]
    assert_eq!(outline(&records)[3..], [
        "CompactionFailed(\"No\")", "compaction", "Summary", "compaction", "Summary", "Interrupted",
        "> Three",
    ]);
    let Entry::Compaction { automatic, tokens_before, .. } = records[4].entries[0] else {
        panic!()
    };
    assert_eq!((automatic, tokens_before), (true, Some(31)));
}

#[test]
fn a_bad_row_costs_that_row_and_is_reported_once() {
    let database = Database::new();
    let transcript = database.put("ses_a", &two_runs());
    let damage = "UPDATE part SET data = '{' WHERE id = 'prt_msg_21ses_a_1';
                  UPDATE message SET data = '[]' WHERE time_created = 13";
    database.connection.execute_batch(damage).unwrap();
    let batch = read(&transcript, &Cursor::default());
    assert_eq!(outline(&batch.records)[4..], ["usage", "> Two", "usage"]);
    assert!(batch.problems[0].ends_with("skipped message msg_13ses_a: it is not a JSON object"));
    assert_eq!(batch.problems.len(), 2);
    assert!(read(&transcript, &batch.cursor).problems.is_empty());
}

#[test]
fn a_damaged_export_says_where() {
    let home = Home::new();
    let mut messages = two_runs();
    messages[2] = json!({"parts": 3});
    let batch = read(&home.write("bad.json", export(&messages)), &Cursor::default());
    assert_eq!(outline(&batch.records).len(), 8);
    assert!(batch.problems[0].contains("message number 3"));

    let cut: Vec<_> = export(&messages).lines().take(12).map(String::from).collect();
    let error = OpenCode.identify(&home.write("cut.json", cut.join("\n"))).unwrap_err();
    assert!(error.message.contains("line 12"), "{error}");
    for other in ["", "{\"type\": \"user\"}\n", "{\"info\": {}, \"messages\": []}"] {
        assert_eq!(OpenCode.identify(&home.write("other.json", other)).unwrap(), None);
    }
}

#[test]
fn sessions_are_found_by_folder_and_subagents_by_parent() {
    let database = Database::new();
    database.session("ses_new", None, "/p/sub", 5);
    database.session("ses_elsewhere", None, "/p-2", 1);
    database.session("ses_child", Some("ses_a"), "/p", 12);
    database.session("ses_grandchild", Some("ses_child"), "/p", 14);
    let task = tool("t", "task", json!({"metadata": {"sessionId": "ses_child"}}));
    let messages = [prompt(10, "One"), reply(11, 10, &[task])];
    let main = database.put("ses_a", &messages);

    let found = OpenCode.find_transcripts(&database.home.environment, Path::new("/p"));
    assert_eq!(found, [main.clone(), database.file.join("ses_new")]);
    let headers = found.iter().map(|path| OpenCode.identify(path).unwrap().map(|it| it.session));
    assert_eq!(headers.collect::<Vec<_>>(), [Some("ses_a".into()), None]);
    assert!(
        OpenCode.has_transcript(&main) && !OpenCode.has_transcript(&database.file.join("ses_b"))
    );
    let subagents: Vec<_> =
        OpenCode.subagents(&main).into_iter().map(|it| (it.id, it.call)).collect();
    assert_eq!(
        subagents,
        [("ses_child".into(), Some("t".into())), ("ses_grandchild".into(), None)]
    );

    let exported = read(&database.home.write("export.json", export(&messages)), &Cursor::default());
    assert!(
        matches!(&exported.records[1].entries[0], Entry::Call(it) if it.effect == Effect::Unknown)
    );
}

#[test]
fn a_database_that_cannot_be_read_is_named() {
    let home = Home::new();
    home.write(".local/share/opencode/opencode-dev.db", "not a database");
    let found = OpenCode.find_transcripts(&home.environment, Path::new("/p"));
    assert!(OpenCode.identify(&found[0]).unwrap_err().message.contains("opencode-dev.db"));
    assert!(!home.path(".local/share/opencode/opencode.db").exists());
}
