use turnback_engine::plan::rebuild::rebuild;
use turnback_engine::timeline::{Edit, Original};

use super::*;

const APPLIED: &str =
    r#"{"output":"Success. Updated the following files:\n","metadata":{"exit_code":0}}"#;

fn edits(work: &[Value]) -> Vec<Edit> {
    let records = records(&turn(1, work));
    let edits = entries(&records).flat_map(|entry| match entry {
        Entry::Result { edits, .. } => edits.clone(),
        _ => Vec::new(),
    });
    edits.collect()
}

fn recorded(changes: Value, success: bool) -> Vec<Edit> {
    let end =
        json!({"type": "patch_apply_end", "call_id": "a", "success": success, "changes": changes});
    let patch = json!("*** Begin Patch\n*** Delete File: unused\n*** End Patch");
    edits(&[call("a", "apply_patch", patch), event(end), output("a", APPLIED)])
}

fn undone(edit: &Edit, current: &str) -> Result<String, String> {
    Ok(String::from_utf8(rebuild(edit, Some(current.as_bytes()))?.before.unwrap()).unwrap())
}

fn updated(diff: &str) -> Edit {
    recorded(json!({"/p/a": {"type": "update", "unified_diff": diff}}), true).remove(0)
}

#[test]
fn an_update_is_reversed_exactly() {
    let diff = "@@ -1,2 +1,2 @@\n-\tx\r\n-y\n\\ No newline at end of file\n+  z\r\n+y\n";
    assert_eq!(undone(&updated(diff), "  z\r\ny\n").unwrap(), "\tx\r\ny");
    assert_eq!(undone(&updated("@@ -1 +0,0 @@\n-all\n"), "").unwrap(), "all\n");
}

#[test]
fn a_diff_of_lines_that_end_in_a_lone_return_is_not_trusted() {
    assert!(undone(&updated("@@ -1,2 +1 @@\n-a\r-b\n+c\n"), "c\n").is_err());
}

#[test]
fn an_added_file_is_not_known_to_be_new_and_a_deleted_one_keeps_its_text() {
    let changes = json!({
        "/p/added": {"type": "add", "content": "new\n"},
        "/p/text": {"delete": {"content": "old\n"}},
        "/p/binary": {"type": "delete", "content": "\u{fffd}"},
    });
    let facts: Vec<_> =
        recorded(changes, true).into_iter().map(|it| (it.original, it.deleted)).collect();
    let old = Original::Text("old\n".into());
    assert_eq!(facts, [(Original::Unchecked, false), (old, true), (Original::Unknown, true)]);
}

#[test]
fn a_failed_patch_of_several_files_names_them_and_proves_nothing() {
    let add = json!({"type": "add", "content": "new\n"});
    assert_eq!(recorded(json!({"/p/a": add}), false), []);
    let named = ["/p/a", "/p/b"].map(|path| Edit { path: path.into(), ..Edit::default() });
    assert_eq!(recorded(json!({"/p/a": add, "/p/b": add}), false), named);
}

#[test]
fn the_oldest_rollouts_have_only_the_models_patch() {
    let patch = "*** Begin Patch\n*** Add File: new\n+one\n*** Update File: a\n@@ fn\n before\n-old\n+new\n\
                 *** End of File\n*** Delete File: gone\n*** End Patch";
    let request = call("a", "shell", json!({"command": ["apply_patch", patch], "workdir": "sub"}));
    let [added, updated, deleted] = &edits(&[request.clone(), output("a", APPLIED)])[..] else {
        panic!("there are three files");
    };
    assert_eq!(added.path, Path::new("sub/new"));
    assert_eq!((&added.original, added.written.as_deref()), (&Original::Unchecked, Some("one\n")));
    assert_eq!(undone(updated, "fn\nbefore\nnew\n").unwrap(), "fn\nbefore\nold\n");
    assert_eq!((&deleted.original, deleted.deleted), (&Original::Unknown, true));
    assert_eq!(edits(&[request, output("a", "apply_patch verification failed: no")]), []);
}
