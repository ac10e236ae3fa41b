use std::collections::HashSet;
use std::fs;

use turnback_engine::timeline::Tokens;

use super::*;
use crate::test_home::with;

fn busy() -> Vec<Value> {
    let work = [
        event(json!({"type": "agent_reasoning", "text": "hm"})),
        item(json!({"type": "reasoning", "summary": [{"text": "hm"}]})),
        call("a", "exec_command", json!({"cmd": "make"})),
        count(100, 95),
        output("a", "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n"),
        line("from_the_future", json!({})),
    ];
    [vec![meta("main")], turn(1, &work), turn(2, &[])].concat()
}

fn prompt<'a>(records: &'a [Record], wanted: &str) -> &'a Record {
    let is_wanted = |entry: &Entry| matches!(entry, Entry::Prompt { text, .. } if text == wanted);
    records.iter().find(|record| record.entries.iter().any(is_wanted)).unwrap()
}

fn numbered(lines: &[Value], first: usize) -> Vec<Value> {
    let number = |(line, ordinal): (&Value, usize)| with(line.clone(), json!({"ordinal": ordinal}));
    lines.iter().zip(first..).map(number).collect()
}

fn meta_with(thread: &str, members: Value) -> Value {
    line("session_meta", with(meta(thread)["payload"].clone(), members))
}

#[test]
fn every_line_is_kept_and_a_prompt_has_the_lines_that_lead_to_it() {
    let records = records(&busy()[1..]);
    let expected = ["prompt 1", "hm", "shell make", "a Failed", "reply 1", "prompt 2", "reply 2"];
    assert_eq!(outline(&records), expected);
    let raw: Vec<_> = records.iter().flat_map(|it| [&it.raw[..], b"\n"].concat()).collect();
    assert_eq!(raw, lines(&busy()).as_bytes());
    assert_eq!(prompt(&records, "prompt 2").raw, lines(&turn(2, &[])[..4]).trim_end().as_bytes());
    let keys: HashSet<_> = records.iter().map(|record| record.key.as_ref().unwrap()).collect();
    assert_eq!(keys.len(), records.len());
}

#[test]
fn the_result_is_the_same_wherever_the_file_was_cut_off() {
    let (home, text) = (Home::new(), lines(&busy()));
    let whole = records(&busy()[1..]);
    let mut grown = Batch::default();
    for end in (0..text.len()).step_by(7).chain([text.len()]) {
        let batch = read_on(&home.write(ROLLOUT, &text[..end]), &grown.cursor);
        assert_eq!(batch.problems, Vec::<String>::new());
        grown.records.extend(batch.records);
        grown.cursor = batch.cursor;
    }
    assert_eq!(grown.records, whole);
}

#[test]
fn crlf_a_byte_order_mark_and_a_bad_line_cost_nothing_else() {
    let home = Home::new();
    let text = format!("\u{feff}{}{{\"cut\n{}", lines(&busy()[..3]), lines(&busy()[3..]));
    let rollout = home.write(ROLLOUT, text.replace('\n', "\r\n"));
    assert_eq!(Codex.identify(&rollout).unwrap().unwrap().session, "main");
    let batch = read_on(&rollout, &Cursor::default());
    assert_eq!(batch.records, records(&busy()[1..]));
    assert!(matches!(&batch.problems[..], [one] if one.contains("line 4")), "{:?}", batch.problems);
}

#[test]
fn a_request_is_counted_once() {
    let usages = |work: &[Value]| {
        let records = records(&turn(1, work));
        let tokens = entries(&records).filter_map(|entry| match entry {
            Entry::Usage { tokens, .. } => Some(*tokens),
            _ => None,
        });
        tokens.collect::<Vec<_>>()
    };
    let tokens = |input| Tokens { input, cached: 30, output: 5 };
    assert_eq!(usages(&[count(100, 95), count(100, 95), count(200, 90)]), [tokens(65), tokens(60)]);
    let usage = &count(100, 95)["payload"]["info"]["last_token_usage"];
    let own = line("token_usage_record", json!({"response_id": "r", "usage": usage}));
    assert_eq!(usages(&[own, count(100, 95)]), [tokens(65)]);
}

#[test]
fn a_compaction_has_its_figures_and_its_summary() {
    let compaction = [
        line("compacted", json!({"message": "So far."})),
        count(100, 0),
        event(json!({"type": "context_compacted"})),
    ];
    let asked_for = [&turn(1, &[count(100, 95)])[..], &[started(2)], &compaction].concat();
    let by_itself = turn(1, &[&[count(100, 95)], &compaction[..]].concat());
    for (lines, automatic) in [(asked_for, false), (by_itself, true)] {
        let (tokens_before, tokens_after) = (Some(100), Some(7));
        let expected = [
            Entry::Compaction { automatic, tokens_before, tokens_after, duration: None },
            Entry::Summary("So far.".into()),
        ];
        assert!(records(&lines).iter().any(|record| record.entries == expected));
    }
}

#[test]
fn a_scripts_calls_are_inside_it_and_it_may_run_commands_that_are_never_shown() {
    let run = json!("await tools.exec_command({cmd: 'ls'})");
    let command = |id: &str| {
        shown(json!({"type": "CommandExecution", "id": id, "command": ["sh", "-c", "ls"]}))
    };
    let mut from_an_earlier_run = command("exec-0");
    from_an_earlier_run["payload"]["started_at_ms"] = 1.into();
    let work = [
        call("a", "exec", run.clone()),
        call("b", "exec", run),
        call("c", "exec", json!("await tools.apply_patch('see my/tools.txt')")),
        command("exec-1"),
        output("a", "Script completed\n"),
        from_an_earlier_run,
        output("b", "Script running with cell ID 1\n"),
        output("c", "Script failed\n"),
    ];
    let expected = ["shell ls in a", "exec-1 Done", "a Done", "b Running", "c Failed"];
    let outline = outline(&records(&turn(1, &work)));
    let (a, b) = ("Untold(\"a\")", "Untold(\"b\")");
    assert_eq!(outline[1..6], ["exec shell", a, "exec shell", b, "exec apply_patch"]);
    assert_eq!(outline[6..11], expected);
}

#[test]
fn a_commands_own_output_does_not_decide_its_status() {
    let work = [
        call("a", "shell_command", json!({"command": "x"})),
        output("a", "Wall time: 1 seconds\nOutput:\npatch rejected by user"),
    ];
    assert_eq!(outline(&records(&turn(1, &work)))[2], "a Done");
}

#[test]
fn turns_that_were_taken_back_in_place_are_a_branch() {
    let back = event(json!({"type": "thread_rolled_back", "num_turns": 2}));
    let lines = [turn(1, &[]), turn(2, &[]), turn(3, &[]), vec![back], turn(4, &[])].concat();
    let records = records(&lines);
    assert_eq!(prompt(&records, "prompt 4").follows, prompt(&records, "prompt 2").follows);
}

#[test]
fn a_fork_begins_with_its_share_of_its_source_under_the_same_keys() {
    let home = Home::new();
    let source = home.write(ROLLOUT, lines(&numbered(&busy(), 0)));
    let end = busy().len() - turn(2, &[]).len();
    let base = json!({"history_base": {"thread_id": "main", "end_ordinal_exclusive": end}});
    let own = numbered(&[vec![meta_with("fork", base)], turn(3, &[])].concat(), end);
    let fork = home.write(".codex/archived_sessions/rollout-2-fork.jsonl", lines(&own));

    let original = read_on(&source, &Cursor::default());
    // A revert moves a thread to such a file, and the cursor stays that of the old one.
    let forked = read_on(&fork, &original.cursor).records;
    let shared = forked.iter().zip(&original.records).take_while(|(a, b)| a == b).count();
    assert_eq!(outline(&forked[shared..]), ["prompt 3", "reply 3"]);
    assert_eq!(forked[shared].follows, prompt(&original.records, "prompt 2").follows);

    fs::remove_file(source).unwrap();
    let alone = read_on(&fork, &Cursor::default());
    assert_eq!(outline(&alone.records), ["prompt 3", "reply 3"]);
    assert!(matches!(&alone.problems[..], [one] if one.contains("thread main")));
}

#[test]
fn subagents_are_found_from_their_parent_and_read_from_their_own_start() {
    let home = Home::new();
    let main = home.write(ROLLOUT, lines(&busy()));
    let spawn = |thread: &str, parent: &str| {
        let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": parent}}});
        let meta =
            meta_with(thread, json!({"source": source, "subagent_history_start_ordinal": 8}));
        let all = numbered(&[vec![meta], turn(1, &[]), turn(9, &[])].concat(), 0);
        home.write(&format!(".codex/sessions/2026/01/03/rollout-{thread}.jsonl"), lines(&all))
    };
    let [child, ..] = [("child", "main"), ("a-grandchild", "child"), ("stranger", "other")]
        .map(|(thread, parent)| spawn(thread, parent));

    let found: Vec<_> = Codex.subagents(&main).into_iter().map(|subagent| subagent.id).collect();
    assert_eq!(found, ["child", "a-grandchild"]);
    assert_eq!(outline(&read_on(&child, &Cursor::default()).records), ["prompt 9", "reply 9"]);
    assert_eq!(Codex.identify(&child).unwrap(), None);
    assert_eq!(Codex.find_transcripts(&home.environment, Path::new("/p")), [main]);
    assert!(Codex.find_transcripts(&home.environment, Path::new("/p2")).is_empty());
}

#[test]
fn a_compressed_rollout_is_found_and_read_on_from_where_the_plain_one_was() {
    let home = Home::new();
    let long = "long ".repeat(400_000);
    let work = [call("c", "shell", json!({"command": ["ls"]})), output("c", &long)];
    let first = lines(&[vec![meta("main")], turn(1, &work)].concat());
    let whole = format!("{first}{}", lines(&turn(2, &[])));
    let plain = home.write(ROLLOUT, &first);
    let cursor = read_on(&plain, &Cursor::default()).cursor;
    home.write(ROLLOUT, &whole);
    let expected = read_on(&plain, &Cursor::default()).records;

    let packed =
        home.write(&format!("{ROLLOUT}.zst"), zstd::encode_all(whole.as_bytes(), 3).unwrap());
    let found = || Codex.find_transcripts(&home.environment, Path::new("/p"));
    assert_eq!(found(), [&*plain]);
    std::fs::remove_file(plain).unwrap();
    assert_eq!(found(), [&*packed]);
    assert_eq!(read_on(&packed, &Cursor::default()).records, expected);
    assert_eq!(outline(&read_on(&packed, &cursor).records), ["prompt 2", "reply 2"]);

    let damaged = home.write("rollout-damaged.jsonl.zst", "not compressed");
    let refusal = Codex.read_transcript(&damaged, &Cursor::default()).unwrap_err();
    assert!(refusal.message.contains("rollout-damaged.jsonl.zst"), "{refusal}");
}
