use turnback_engine::timeline::{Edit, Original};

use super::*;

const OLD: &str =
    "--- a\n+++ a\n@@ -1,2 +1,1 @@\n-  old\n-end\n\\ No newline at end of file\n+new\n";

/// Of the last call in a run whose prompt has `diff` for the file `a`.
fn edits(diff: Value, replies: &[&[Value]]) -> Vec<Edit> {
    let summary = json!({"summary": {"diffs": [with(json!({"file": "a"}), diff)]}});
    let mut messages = vec![with_info(prompt(10, "Go"), summary)];
    messages.extend(replies.iter().zip(11..).map(|(parts, created)| reply(created, 10, parts)));
    let entries = Database::new().records("ses_a", &messages).into_iter().flat_map(|it| it.entries);
    let mut edits = entries.filter_map(|entry| match entry {
        Entry::Result { edits, .. } => Some(edits),
        _ => None,
    });
    edits.next_back().unwrap()
}

fn write(exists: bool) -> Value {
    let input = json!({"filePath": "/p/a", "content": "new\n"});
    tool("w", "write", json!({"input": input, "metadata": {"exists": exists}}))
}

fn patch(lines: &str, file: Value) -> Value {
    let input = json!({"patchText": format!("*** Begin Patch\n{lines}\n*** End Patch")});
    let files = [with(json!({"filePath": "/p/a"}), file)];
    tool("p", "apply_patch", json!({"input": input, "metadata": {"files": files}}))
}

#[test]
fn an_overwritten_file_is_known_only_if_nothing_touched_it_since_the_run_began() {
    let original =
        |diff: &Value, replies: &[&[Value]]| edits(diff.clone(), replies)[0].original.clone();
    let modified = json!({"status": "modified", "patch": OLD});
    assert_eq!(original(&modified, &[&[write(false)]]), Original::Absent);
    assert_eq!(original(&modified, &[&[write(true)]]), Original::Text("  old\nend".into()));

    let changed = json!({"type": "patch", "files": ["/p/a"]});
    let shell = tool("s", "bash", json!({}));
    assert_eq!(original(&modified, &[&[changed], &[write(true)]]), Original::Unknown);
    assert_eq!(original(&modified, &[&[shell, write(true)]]), Original::Unknown);
    assert_eq!(original(&modified, &[&[write(true), write(true)]]), Original::Unknown);
    for diff in [json!({"status": "added"}), json!({"patch": ""}), json!({"before": "\u{fffd}"})] {
        assert_eq!(original(&diff, &[&[write(true)]]), Original::Unknown);
    }
}

#[test]
fn a_patch_adds_and_deletes_on_proof_only() {
    let add = [patch("*** Add File: ./a\n+  x\n+", json!({"type": "add"}))];
    let added = edits(json!({"status": "added"}), &[&add]).remove(0);
    assert_eq!((added.original, added.written), (Original::Absent, Some("  x\n".into())));
    assert_eq!(edits(json!({"file": "b"}), &[&add])[0].original, Original::Unchecked);

    let delete = |diff| [patch("*** Delete File: a", json!({"type": "delete", "patch": diff}))];
    let deleted = edits(json!({"patch": OLD}), &[&delete("-old\n")]).remove(0);
    assert!(deleted.deleted && deleted.original == Original::Text("  old\nend".into()));
    assert_eq!(edits(json!({"patch": OLD}), &[&delete("-old\r\n")])[0].original, Original::Unknown);
}

#[test]
fn a_patch_that_changed_line_endings_has_no_hunks() {
    let hunks = |diff| {
        let update = patch("*** Update File: a", json!({"type": "update", "patch": diff}));
        edits(json!({}), &[&[update]])[0].hunks.len()
    };
    assert_eq!([hunks(OLD), hunks("+++ a\n@@ -1 +1 @@\n-a\r\n+b\n")], [1, 0]);
}
