//! The person's saves as versions, and restoring any version.

use turnback_protocol::Versions;

use super::{ALL, three_hunks};
use crate::support::{assert_contains, lines, wait_for};

#[test]
fn a_save_that_was_wiped_with_no_call_between_can_be_restored() {
    let (sandbox, _) = three_hunks();
    let mut editor = sandbox.editor();
    editor.catch_up();
    sandbox.replace("a", "line 12", "the only copy");
    let mine = sandbox.read("a");
    wait_for("the save to be stored", || sandbox.store_holds("the only copy"));
    sandbox.write("a", lines(&[]));

    let versions = sandbox.json::<Versions>(&["versions", "a"]).versions;
    let shows_mine = |id: &String| sandbox.sh(&format!("turnback show {id}")) == mine;
    let id = versions.into_iter().filter_map(|it| it.id).find(shows_mine).unwrap();
    assert_contains(&sandbox.sh(&format!("turnback diff {id}")), "+the only copy");
    sandbox.go(&["restore", &id]);

    assert_eq!(sandbox.read("a"), mine);
    sandbox.go(&["redo"]);
    assert_eq!(sandbox.read("a"), lines(&[]));
    sandbox.go(&["restore", &format!("{id}~")]);
    assert_eq!(sandbox.read("a"), lines(ALL));
}
