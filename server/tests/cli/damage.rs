//! The index or the store is damaged. The first is built again, and the second is salvaged.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use rusqlite::Connection;
use turnback_engine::store::ObjectId;
use turnback_protocol::{History, Outcome};

use crate::support::{Sandbox, assert_contains, wait_for};

const PAGE: u64 = 4096;

/// Returns the store's file too.
fn recorded() -> (Sandbox, String) {
    let sandbox =
        Sandbox::with_files(&[("a", "1\n"), ("notes", "the only copy\n"), ("mine", "mine\n")]);
    let mut agent = sandbox.agent();
    agent.run("Take coupons", |agent| agent.shell("echo coupon > a; rm notes"));
    agent.run("Add a total", |agent| agent.write("total", "sum\n"));
    agent.end();
    assert_finds(&sandbox, "coupon");
    let store = sandbox.status().store;
    (sandbox, store)
}

#[track_caller]
fn assert_finds(sandbox: &Sandbox, word: &str) {
    assert_contains(&sandbox.sh(&format!("turnback search {word} --type command")), "Bash echo");
}

fn wipe(file: &str, page: u64) {
    File::options()
        .write(true)
        .open(file)
        .unwrap()
        .write_all_at(&[0; PAGE as usize], (page - 1) * PAGE)
        .unwrap();
}

fn ask<T: rusqlite::types::FromSql>(file: &str, sql: &str) -> Vec<T> {
    let connection = Connection::open(file).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn the_index_is_built_again_whatever_happens_to_it_and_going_back_never_notices() {
    let (sandbox, store) = recorded();
    let index = store.replace("store.sqlite", "index.sqlite");
    let sh = |script: &str| drop(sandbox.sh(&format!("INDEX={index}; {script}")));
    let harms: [&dyn Fn(); 7] = [
        &|| sh("rm $INDEX"),
        &|| sh("rm $INDEX*"),
        &|| sh("yes This is no database | head -c 50000 > $INDEX"),
        &|| sh("truncate -s 5000 $INDEX"),
        &|| sh(": > $INDEX"),
        &|| {
            sandbox.tamper(
                &index,
                "UPDATE search_data SET block = zeroblob(length(block)) WHERE id > 10",
            )
        },
        &|| sandbox.tamper(&index, "DROP TABLE progress; DROP TABLE line_counts"),
    ];
    for is_running in [false, true] {
        for harm in harms {
            sandbox.stop_daemon();
            if is_running {
                assert_finds(&sandbox, "coupon");
            }
            harm();

            sandbox.back();
            assert_eq!(sandbox.read("notes"), "the only copy\n");
            sandbox.go(&["redo"]);
            assert_finds(&sandbox, "coupon");
        }
    }
    sandbox.assert_verifies();
    assert!(!sandbox.sh("turnback status").contains("set aside"));
}

#[test]
fn a_deleted_index_comes_back_without_a_search() {
    let (sandbox, store) = recorded();
    let index = store.replace("store.sqlite", "index.sqlite");
    sandbox.stop_daemon();
    fs::remove_file(&index).unwrap();

    sandbox.timeline();

    wait_for("the index", || fs::exists(&index).unwrap());
}

#[test]
fn a_search_finds_nothing_of_a_store_that_a_backup_has_replaced() {
    let (sandbox, store) = recorded();
    sandbox.stop_daemon();
    let backup = fs::read(&store).unwrap();
    sandbox.agent_without_transcript().run("Go on", |agent| agent.shell("echo voucher > a"));
    assert_finds(&sandbox, "voucher");
    sandbox.stop_daemon();
    fs::write(&store, backup).unwrap();

    sandbox.agent().run("Go on", |agent| agent.shell("echo rebate > a"));

    assert_finds(&sandbox, "rebate");
    assert_finds(&sandbox, "coupon");
    assert_eq!(sandbox.json::<History>(&["search", "voucher"]).total, 0);
}

#[test]
fn damage_in_the_stores_own_indexes_loses_nothing_not_even_the_call_that_meets_it() {
    let (sandbox, store) = recorded();
    let events = sandbox.history(&[]).events;
    sandbox.stop_daemon();
    for page in ask(&store, "SELECT rootpage FROM sqlite_schema WHERE type = 'index'") {
        wipe(&store, page);
    }

    let call = sandbox.agent().run("Tidy up", |agent| agent.shell("rm mine"));

    assert_contains(&format!("{:?}", sandbox.status().problems), "All of it could be read");
    sandbox.go(&["rollback", &call, "--before"]);
    assert_eq!(sandbox.read("mine"), "mine\n");
    let now = sandbox.history(&[]).events;
    assert!(
        events.iter().all(|old| now.iter().any(|it| (&it.id, &it.label) == (&old.id, &old.label)))
    );
    sandbox.assert_verifies();
}

/// Whichever table is lost, going back does all of its work or says that it has not.
#[test]
fn the_loss_of_any_table_is_named_and_never_passes_for_success() {
    let (sandbox, store) = recorded();
    sandbox.stop_daemon();
    let tables: Vec<String> = ask(&store, "SELECT name FROM sqlite_schema WHERE type = 'table'");
    sandbox.sh("mkdir ../kept; cp -a ../turnback/projects ../project ../kept");
    for table in tables {
        println!("{table}");
        sandbox.sh("rm -r ../turnback/projects ./*; cp -a ../kept/projects ../turnback; cp -a ../kept/project/* .");
        wipe(
            &store,
            ask(&store, &format!("SELECT rootpage FROM sqlite_schema WHERE name = '{table}'"))[0],
        );

        let verified = sandbox.turnback(&["verify"]).exits(1);
        let verdict = verified.stdout + &verified.stderr;

        assert_contains(&verdict, "set aside");
        assert_eq!(
            verdict.contains("All of it could be read"),
            ["packed", "sqlite_sequence"].contains(&&*table)
        );
        let back = sandbox.try_going(Sandbox::BACK);
        match &*table {
            "checkpoints" | "changes" | "objects" | "flips" => assert_ne!(back.code, Some(0)),
            _ => {
                assert!(!back.exits(0).json::<Outcome>().plan.partial);
                assert_eq!(sandbox.sh("cat a notes; ls"), "1\nthe only copy\na\nmine\nnotes\n");
            }
        }
        sandbox.sh(
            "turnback timeline; turnback history --all; turnback search coupon; turnback status",
        );
        sandbox.agent().run("Tidy up", |agent| agent.shell("rm mine"));
        sandbox.back();
        assert_eq!(sandbox.read("mine"), "mine\n");
        sandbox.stop_daemon();
    }
}

#[test]
fn content_beside_a_damaged_page_comes_back_and_what_was_on_it_is_named() {
    let sandbox = Sandbox::new();
    sandbox.sh("for n in $(seq 60); do head -c 1500 /dev/urandom > $n; done");
    sandbox.agent().run("Tidy up", |agent| agent.shell("rm [0-9]*"));
    let store = sandbox.status().store;
    sandbox.stop_daemon();
    let leaves: Vec<u64> =
        ask(&store, "SELECT pageno FROM dbstat WHERE name = 'objects' AND pagetype = 'leaf'");
    wipe(&store, leaves[10]);

    assert_contains(&sandbox.turnback(&["verify"]).exits(1).stdout, "stored file versions");
    let plan = sandbox.go_partly(Sandbox::BACK).plan;

    let (restored, lost): (Vec<_>, Vec<_>) =
        plan.files.iter().partition(|file| sandbox.exists(&file.change.path));
    assert_eq!((restored.len(), lost.len()), (58, 2));
    assert_contains(&format!("{lost:?}"), "lost to damage");
    assert!(!sandbox.sh("turnback status").contains("replaced"));
    sandbox.assert_verifies();
}

#[test]
fn a_row_that_makes_no_sense_is_left_out_and_recording_goes_on() {
    for harm in [
        "UPDATE lanes SET since = CAST(x'ff' AS TEXT)",
        "UPDATE lanes SET repositories = CAST(x'5bff' AS TEXT)",
        "INSERT OR REPLACE INTO lane_details VALUES (1, '{')",
        "UPDATE files SET entry = x'ff' WHERE path = CAST('a' AS BLOB)",
        "UPDATE checkpoints SET call = '[', open = 1 WHERE summary = 'total'",
    ] {
        println!("{harm}");
        let (sandbox, store) = recorded();
        sandbox.stop_daemon();
        sandbox.tamper(&store, harm);

        sandbox.agent().run("Tidy up", |agent| agent.shell("rm mine"));

        sandbox.back();
        assert_eq!(sandbox.read("mine"), "mine\n");
        assert_contains(&format!("{:?}", sandbox.status().problems), "lacks part of");
    }
}

#[test]
fn damaged_content_that_verify_finds_is_stored_again_from_the_disk() {
    let (sandbox, store) = recorded();
    sandbox.stop_daemon();
    let mine = ObjectId::of(b"mine\n");
    sandbox.tamper(&store, &format!("UPDATE objects SET data = x'00' WHERE id = x'{mine}'"));

    assert_contains(&sandbox.turnback(&["verify"]).exits(1).stdout, "a version of mine is damaged");

    sandbox.agent().run("Tidy up", |agent| agent.shell("rm mine"));
    sandbox.back();
    assert_eq!(sandbox.read("mine"), "mine\n");
}

#[test]
fn going_back_over_a_lost_end_of_the_store_is_no_full_success() {
    let sandbox = Sandbox::with_files(&[("a", "1\n"), ("notes", "the only copy\n")]);
    let mut agent = sandbox.agent_without_transcript();
    agent.run("Count", |agent| agent.shell("echo 2 > a"));
    let store = sandbox.status().store;
    sandbox.stop_daemon();
    let earlier = fs::read(&store).unwrap();
    agent.run("Tidy up", |agent| agent.shell("rm notes"));
    sandbox.assert_verifies();
    sandbox.stop_daemon();
    fs::write(&store, earlier).unwrap();

    let plan = sandbox.go_partly(Sandbox::BACK).plan;

    assert_contains(&plan.gaps[0].reason, "has lost what was recorded after it");
    assert_contains(&sandbox.status().problems[0].message, "has lost its newest part");
}

#[test]
fn going_back_over_a_lost_end_of_the_log_is_no_full_success_though_it_was_never_signed() {
    let sandbox = Sandbox::with_files(&[("a", "1\n"), ("notes", "the only copy\n")]);
    let mut agent = sandbox.agent_without_transcript();
    agent.run("Count", |agent| agent.shell("echo 2 > a"));
    let store = sandbox.status().store;
    sandbox.stop_daemon();
    // With this, the daemon signs nothing unasked.
    sandbox.set_variable("TURNBACK_TEST_CRASH_AT", "0");
    agent.run("Tidy up", |agent| agent.shell("rm notes"));
    sandbox.sh(&format!("kill -KILL {}; flock ../turnback/daemon.lock true", sandbox.status().pid));
    fs::remove_file(format!("{store}-wal")).unwrap();

    let plan = sandbox.go_partly(Sandbox::BACK).plan;

    assert_contains(&plan.gaps[0].reason, "has lost what was recorded after it");
}

/// Flips a bit of the first `text` in a table of one page.
fn flip(store: &str, table: &str, text: &[u8]) {
    let sql = format!("SELECT rootpage FROM sqlite_schema WHERE name = '{table}'");
    let start = (ask::<u64>(store, &sql)[0] - 1) * PAGE;
    let mut bytes = fs::read(store).unwrap();
    let page = &mut bytes[start as usize..][..PAGE as usize];
    page[page.windows(text.len()).position(|it| it == text).unwrap()] ^= 1;
    fs::write(store, bytes).unwrap();
}

#[test]
fn a_flipped_bit_in_a_change_is_a_gap_and_nothing_is_restored_by_it() {
    let content: Vec<u8> = serde_json::from_value(serde_json::json!(ObjectId::of(b"1\n"))).unwrap();
    for text in [b"notes", &content[..]] {
        let (sandbox, store) = recorded();
        sandbox.stop_daemon();
        flip(&store, "changes", text);

        let plan = sandbox.go_partly(Sandbox::BACK).plan;

        assert_contains(&plan.gaps[0].reason, "lost to damage");
        let left = if text == b"notes" { "1\na\nmine\n" } else { "coupon\na\nmine\nnotes\n" };
        assert_eq!(sandbox.sh("cat a; ls"), left);
    }
}

#[test]
fn an_exact_restore_or_a_redo_that_lacks_a_change_is_no_full_success() {
    for request in [&["rollback", "run:1", "--before", "--exact"][..], &["redo"]] {
        let (sandbox, store) = recorded();
        if request == ["redo"] {
            sandbox.back();
        }
        sandbox.stop_daemon();
        let last = "SELECT max(id) FROM changes WHERE path = CAST('notes' AS BLOB)";
        sandbox.tamper(&store, &format!("UPDATE changes SET path = x'6f' WHERE id = ({last})"));

        let plan = sandbox.go_partly(request).plan;

        assert_contains(&plan.gaps[0].reason, "lost to damage");
        assert!(!sandbox.exists("o"));
    }
}

#[test]
fn a_flipped_bit_in_the_newest_snapshot_loses_no_file() {
    let (sandbox, store) = recorded();
    sandbox.stop_daemon();
    flip(&store, "files", b"mine");

    sandbox.agent().run("Tidy up", |agent| agent.shell("rm mine"));

    sandbox.back();
    assert_eq!(sandbox.sh("cat mine; ls"), "mine\na\nmine\ntotal\n");
    assert_contains(&format!("{:?}", sandbox.status().problems), "the newest snapshot");
}

#[test]
fn a_request_that_meets_damage_is_answered_from_the_salvaged_store() {
    for request in [&["timeline"], &["history"], Sandbox::BACK] {
        let (sandbox, store) = recorded();
        sandbox.stop_daemon();
        for page in ask(&store, "SELECT rootpage FROM sqlite_schema WHERE type = 'index'") {
            wipe(&store, page);
        }

        let yes: &[_] = if request == Sandbox::BACK { &["--yes"] } else { &[] };
        sandbox.turnback(&[request, yes].concat()).exits(0);

        assert_contains(&format!("{:?}", sandbox.status().problems), "All of it could be read");
    }
}

/// Lowers the count in the header of its first page, so that the last row is not seen.
fn hide_last_row(store: &str, table: &str) {
    let sql = format!("SELECT rootpage FROM sqlite_schema WHERE name = '{table}'");
    let mut bytes = fs::read(store).unwrap();
    bytes[(ask::<usize>(store, &sql)[0] - 1) * PAGE as usize + 4] -= 1;
    fs::write(store, bytes).unwrap();
}

#[test]
fn a_change_that_an_index_has_lost_is_still_undone() {
    for index in ["changes_by_time", "changes_by_checkpoint"] {
        for request in [Sandbox::BACK, &["revert", "run:2"]] {
            let (sandbox, store) = recorded();
            sandbox.stop_daemon();
            hide_last_row(&store, index);

            sandbox.go(request);

            assert!(!sandbox.exists("total"), "{index} {request:?}");
        }
    }
}

#[test]
fn a_row_that_only_its_indexes_still_have_is_named_as_lost() {
    let (sandbox, store) = recorded();
    sandbox.stop_daemon();
    hide_last_row(&store, "checkpoints");

    sandbox.turnback(&["verify"]).exits(1);

    assert_contains(&format!("{:?}", sandbox.status().problems), "lacks part of: checkpoints");
}

#[test]
fn a_damaged_copy_of_what_is_on_disk_is_mended_by_going_back() {
    let (sandbox, store) = recorded();
    sandbox.stop_daemon();
    let id = ObjectId::of(b"coupon\n");
    sandbox.tamper(&store, &format!("UPDATE objects SET data = x'00' WHERE id = x'{id}'"));

    sandbox.back();
    assert_eq!(sandbox.read("a"), "1\n");

    sandbox.go(&["redo"]);
    assert_eq!(sandbox.read("a"), "coupon\n");
}

#[test]
fn going_back_over_a_prompt_that_is_damaged_succeeds() {
    let (sandbox, store) = recorded();
    sandbox.stop_daemon();
    let id = ObjectId::of(b"Add a total");
    sandbox.tamper(&store, &format!("UPDATE objects SET data = x'00' WHERE id = x'{id}'"));

    let outcome = sandbox.go(&["rollback", "run:2", "--before"]);

    assert_eq!((outcome.undone_prompt, sandbox.exists("total")), (None, false));
}
