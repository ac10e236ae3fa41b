//! Every form and flag of going back.

use turnback_protocol::{Checkpoint, ErrorCode, Verdict};

use crate::support::{Sandbox, assert_contains, verdict};

const FILES: [&str; 3] = ["a", "src/b", "src/c"];

/// Run 1 has edited the first file, and run 2 the other two. Returns the three calls too.
fn two_runs() -> (Sandbox, [String; 3]) {
    let sandbox = Sandbox::with_files(&FILES.map(|path| (path, "old")));
    let mut agent = sandbox.agent();
    let a = agent.run("First", |agent| agent.write("a", "new"));
    let [b, c] = agent.run("Second", |it| ["src/b", "src/c"].map(|path| it.write(path, "new")));
    (sandbox, [a, b, c])
}

fn contents(sandbox: &Sandbox) -> [String; 3] {
    FILES.map(|path| sandbox.read(path))
}

#[test]
fn a_checkpoint_means_just_after_it_and_before_means_just_before() {
    let (sandbox, [_, b, _]) = two_runs();
    sandbox.go(&["rollback", &b]);
    assert_eq!(contents(&sandbox), ["new", "new", "old"]);

    let id = sandbox.timeline().call(&b).id.clone();
    sandbox.go(&["rollback", &id, "--before"]);
    assert_eq!(contents(&sandbox), ["new", "old", "old"]);
}

#[test]
fn a_run_means_its_end_and_the_undone_prompt_is_handed_back() {
    let (sandbox, _) = two_runs();
    let outcome = sandbox.go(&["rollback", "run:1"]);
    assert_eq!(contents(&sandbox), ["new", "old", "old"]);
    assert_eq!(outcome.undone_prompt.as_deref(), Some("Second"));
    assert_eq!(outcome.launch.unwrap().cwd, sandbox.folder());
}

#[test]
fn exact_puts_back_whatever_anyone_changed_and_redo_returns_it() {
    let (sandbox, _) = two_runs();
    sandbox.write("a", "person");
    sandbox.write("mine", "person");
    let present = sandbox.picture();

    sandbox.go(&["rollback", "run:1", "--exact"]);
    assert_eq!(contents(&sandbox), ["new", "old", "old"]);
    assert!(!sandbox.exists("mine"));

    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&present);
}

#[test]
fn files_only_leaves_the_conversation() {
    let (sandbox, _) = two_runs();
    let head = sandbox.timeline().head();
    let outcome = sandbox.go(&["rollback", "run:1", "--files-only"]);
    assert_eq!(contents(&sandbox), ["new", "old", "old"]);
    assert_eq!((sandbox.timeline().head(), outcome.launch), (head, None));
}

#[test]
fn chat_only_leaves_the_files() {
    let (sandbox, [_, b, _]) = two_runs();
    let outcome = sandbox.go(&["rollback", &b, "--chat-only"]);
    assert_eq!(contents(&sandbox), ["new"; 3]);
    assert!(outcome.launch.is_some());
    assert!(sandbox.timeline().call(&b).head);
}

#[test]
fn chosen_paths_are_relative_to_the_working_folder_and_leave_the_conversation() {
    let (sandbox, _) = two_runs();
    let head = sandbox.timeline().head();

    sandbox.go(&["rollback", "-C", "src", "run:1", "--before", "--", "b", "../a"]);
    assert_eq!(contents(&sandbox), ["old", "old", "new"]);
    sandbox.go(&["rollback", "run:1", "--before", "--", "src/"]);
    assert_eq!(contents(&sandbox), ["old"; 3]);
    assert_eq!(sandbox.timeline().head(), head);
}

#[test]
fn an_excluded_path_is_kept() {
    let (sandbox, _) = two_runs();
    let plan = sandbox.go(&["rollback", "run:1", "--exclude", "src/b"]).plan;
    assert_eq!(verdict(&plan, "src/b"), Verdict::Keep);
    assert_eq!(contents(&sandbox), ["new", "new", "old"]);
}

#[test]
fn a_change_of_uncertain_owner_is_kept_unless_included() {
    let sandbox = Sandbox::new();
    sandbox.agent().run("Look", |agent| {
        agent.shell("true");
        sandbox.write("whose", "written between calls");
        agent.shell("true");
    });

    assert_eq!(verdict(&sandbox.go_partly(Sandbox::BACK).plan, "whose"), Verdict::Keep);
    assert!(sandbox.exists("whose"));
    sandbox.go(&["rollback", "run:1", "--before", "--include", "whose"]);
    assert!(!sandbox.exists("whose"));
}

#[test]
fn revert_undoes_one_call_or_one_run_and_leaves_the_conversation() {
    let (sandbox, [_, b, _]) = two_runs();
    let head = sandbox.timeline().head();

    sandbox.go(&["revert", &b]);
    assert_eq!(contents(&sandbox), ["new", "old", "new"]);
    sandbox.go(&["revert", "run:1"]);
    assert_eq!(contents(&sandbox), ["old", "old", "new"]);
    assert_eq!(sandbox.timeline().head(), head);
}

#[test]
fn revert_and_redo_take_the_file_flags() {
    let (sandbox, _) = two_runs();
    sandbox.write("src/b", "person");
    sandbox.go(&["revert", "run:2", "--overwrite", "--", "src/b"]);
    assert_eq!(contents(&sandbox), ["new", "old", "new"]);

    sandbox.write("src/b", "person again");
    assert!(sandbox.preview(&["redo"]).partial);
    sandbox.go(&["redo", "--overwrite"]);
    assert_eq!(contents(&sandbox), ["new", "person", "new"]);
}

#[test]
fn a_dry_run_shows_the_plan_that_is_then_carried_out() {
    let (sandbox, _) = two_runs();
    let head = sandbox.timeline().head();

    let preview = sandbox.preview(&["rollback", "run:1"]);
    assert_eq!(contents(&sandbox), ["new"; 3]);
    assert_eq!(sandbox.timeline().head(), head);
    assert_eq!(preview.files.len(), 2);
    assert_eq!(sandbox.go(&["rollback", "run:1"]).plan.files, preview.files);
}

#[test]
fn only_a_yes_on_standard_input_confirms() {
    let (sandbox, _) = two_runs();
    for answer in ["", "\n", "no\n", "yesterday\n"] {
        let ran = sandbox.turnback_with_input(Sandbox::BACK, answer.as_bytes()).exits(1);
        assert_contains(&ran.stdout, "src/b");
        assert_eq!(contents(&sandbox), ["new"; 3]);
    }
    sandbox.turnback_with_input(Sandbox::BACK, b"y\n").exits(0);
    assert_eq!(contents(&sandbox), ["old"; 3]);
}

#[test]
fn an_active_run_is_refused_until_the_person_says_that_it_has_stopped() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.prompt("Work");
    let call = agent.write("a", "new");
    sandbox.agent().run("A later session", |agent| agent.write("b", "new"));

    for form in [&["rollback", &call, "--before"][..], &["revert", &call]] {
        assert_eq!(sandbox.try_going(form).refusal().code, ErrorCode::RunActive);
    }
    assert!(sandbox.exists("a"));

    sandbox.go(&["rollback", &call, "--before", "--agent-stopped"]);
    assert_eq!((sandbox.exists("a"), sandbox.exists("b")), (false, true));
}

#[test]
fn a_checkpoint_made_by_hand_is_a_target() {
    let (sandbox, _) = two_runs();
    sandbox.write("a", "worth keeping");
    let mark: Checkpoint = sandbox.json(&["checkpoint", "-m", "Before the experiment"]);
    assert_contains(&mark.row.label, "Before the experiment");
    sandbox.write("a", "experiment");

    sandbox.go(&["rollback", &mark.id, "--exact"]);
    assert_eq!(sandbox.read("a"), "worth keeping");
}

#[test]
fn what_does_not_exist_is_not_found() {
    let (sandbox, _) = two_runs();
    for words in [&["rollback", "nothing"][..], &["revert", "run:9"], &["redo", "--session", "x"]] {
        assert_eq!(sandbox.try_going(words).refusal().code, ErrorCode::NotFound);
    }
}

#[test]
fn a_misspelled_path_to_leave_out_is_refused() {
    let sandbox = Sandbox::with_files(&[("wanted", "old\n")]);
    sandbox.agent().run("Edit", |agent| agent.edit("wanted", "old", "new"));

    let ran = sandbox.try_going(&["rollback", "run:1", "--before", "--exclude", "wnated"]);
    assert!(ran.refusal().message.contains("wnated"));
    assert_eq!(sandbox.read("wanted"), "new\n");
}
