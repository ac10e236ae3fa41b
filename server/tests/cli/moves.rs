//! A file that crosses the edge of what is captured never loses its last name.

use turnback_protocol::Verdict;

use crate::support::{Sandbox, verdict};

#[test]
fn a_file_moved_out_of_an_ignored_folder_is_kept() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "data/\n"), ("data/x", "only copy\n")]);
    sandbox.switch_protection_off();
    sandbox.agent().run("Move", |agent| {
        sandbox.let_age("data/x");
        agent.shell("mv data/x x");
    });

    assert_eq!(verdict(&sandbox.go_partly(Sandbox::BACK).plan, "x"), Verdict::Keep);
    assert_eq!(sandbox.read("x"), "only copy\n");
}

#[test]
fn an_edited_file_that_was_put_aside_and_fetched_again_goes_back() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    sandbox.agent().run("Try without it", |agent| {
        agent.edit("a", "old", "new");
        sandbox.let_age("a");
        agent.shell("mv a ../aside");
        agent.shell("mv ../aside a");
    });

    sandbox.back();
    assert_eq!(sandbox.read("a"), "old\n");
}

#[test]
fn an_outside_file_goes_back_to_its_place_and_keeps_a_file_tools_edit() {
    let sandbox = Sandbox::new();
    let outside = sandbox.outside("home/notes");
    let outside = outside.to_str().unwrap();
    sandbox.write(outside, "old\n");
    sandbox.agent().run("Fetch", |agent| {
        agent.edit(outside, "old", "new");
        agent.shell("mv ../home/notes notes");
    });

    sandbox.go_partly(Sandbox::BACK);
    assert_eq!((&*sandbox.read(outside), sandbox.exists("notes")), ("new\n", false));

    sandbox.go(&["rollback", "run:1", "--before", "--include", outside]);
    assert_eq!((&*sandbox.read(outside), sandbox.exists("notes")), ("old\n", false));
}

#[test]
fn an_archive_of_what_cannot_be_restored_is_kept() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "data/\n"), ("data/x", "only copy\n")]);
    sandbox.switch_protection_off();
    sandbox.agent().run("Pack", |agent| {
        agent.shell("tar cf data.tar data; rm -r data");
        agent.shell("echo packed > note");
    });

    assert_eq!(verdict(&sandbox.go_partly(Sandbox::BACK).plan, "data.tar"), Verdict::Keep);
    assert_eq!(sandbox.sh("ls"), "data.tar\n");
}
