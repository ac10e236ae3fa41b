//! An SQLite database comes back whole, also under a server. The person's later rows are never lost.

use rusqlite::Connection;
use serde_json::json;
use turnback_protocol::Verdict;

use crate::support::{Sandbox, assert_contains, planned, verdict};

/// A project whose database at `path` holds 300 users.
fn project(path: &str, ignored: &str, journal_mode: &str) -> Sandbox {
    let sandbox = Sandbox::with_files(&[(".gitignore", ignored), (path, "")]);
    let sql = format!(
        "PRAGMA journal_mode = {journal_mode}; CREATE TABLE users (id INTEGER PRIMARY KEY);
         WITH RECURSIVE n(id) AS (SELECT 1 UNION SELECT id + 1 FROM n WHERE id < 300)
         INSERT INTO users SELECT id FROM n"
    );
    open(&sandbox, path).execute_batch(&sql).unwrap();
    sandbox
}

/// The test's own process stands for the dev server.
fn open(sandbox: &Sandbox, path: &str) -> Connection {
    Connection::open(sandbox.path(path)).unwrap()
}

fn users(database: &Connection) -> u32 {
    database.query_row("SELECT count(*) FROM users", [], |row| row.get(0)).unwrap()
}

/// A call of `command`, during which `sql` is run.
fn migrate(sandbox: &Sandbox, command: &str, path: &str, sql: &str) -> String {
    sandbox.agent().run("Migrate", |agent| {
        let call = agent.begin_shell(command);
        open(sandbox, path).execute_batch(sql).unwrap();
        agent.0.finish(call, json!({}), "").unwrap()
    })
}

const DELETE: &str = "DELETE FROM users WHERE id > 10";

/// Each is what is ignored, and a journal mode.
const SETUPS: [(&str, &str); 6] = [
    ("dev.db*\n", "WAL"),
    ("", "WAL"),
    ("*-wal\n*-shm\n", "WAL"),
    ("", "DELETE"),
    ("data/\n", "WAL"),
    ("data/\n", "DELETE"),
];
const PATH: &str = "data/dev.db";

fn assert_is_sound(database: &Connection) {
    assert_eq!(
        database.query_row("PRAGMA integrity_check", [], |row| row.get(0)),
        Ok("ok".to_owned())
    );
}

#[test]
fn a_database_goes_back_and_forward_under_a_server() {
    for (ignored, journal_mode) in SETUPS {
        eprintln!("{ignored:?}, {journal_mode}");
        let sandbox = project(PATH, ignored, journal_mode);
        let server = open(&sandbox, PATH);
        server.execute("INSERT INTO users VALUES (301)", []).unwrap();
        migrate(&sandbox, "./migrate", PATH, DELETE);

        for (request, expected) in [(Sandbox::BACK, 301), (&["redo"], 10), (Sandbox::BACK, 301)] {
            sandbox.go(request);
            assert_eq!(users(&server), expected, "{request:?}");
        }
        server.execute("INSERT INTO users VALUES (1000)", []).unwrap();
        assert_eq!(users(&open(&sandbox, PATH)), 302);
        assert_is_sound(&server);
    }
}

#[test]
fn rows_that_the_server_wrote_since_are_a_conflict_and_can_be_had_again() {
    for (ignored, journal_mode) in SETUPS {
        eprintln!("{ignored:?}, {journal_mode}");
        let sandbox = project(PATH, ignored, journal_mode);
        let server = open(&sandbox, PATH);
        users(&server);
        migrate(&sandbox, "./migrate", PATH, DELETE);
        server.execute("INSERT INTO users VALUES (1000)", []).unwrap();

        assert_eq!(verdict(&sandbox.go_partly(Sandbox::BACK).plan, PATH), Verdict::Conflict);
        assert_eq!(users(&server), 11);
        sandbox.go(&[Sandbox::BACK, &["--overwrite"]].concat());
        assert_eq!(users(&server), 300);
        sandbox.go(&["redo"]);
        assert_eq!(users(&server), 11);
    }
}

#[test]
fn the_preview_warns_that_a_servers_rows_from_during_the_command_go_too() {
    const WARNING: &str = "has data/dev.db open. Rows that it wrote during";
    let sandbox = project(PATH, "data/\n", "WAL");
    let server = open(&sandbox, PATH);
    users(&server);
    migrate(&sandbox, "./migrate", PATH, DELETE);
    let notes = || sandbox.preview(Sandbox::BACK).notes.join("\n");

    assert_contains(&notes(), WARNING);
    drop(server);
    assert!(!notes().contains(WARNING));
}

#[test]
fn stopping_the_server_in_between_is_no_conflict() {
    let sandbox = project(PATH, "data/\n", "WAL");
    let server = open(&sandbox, PATH);
    users(&server);
    migrate(&sandbox, "./migrate", PATH, DELETE);
    drop(server);

    sandbox.back();
    assert_eq!(users(&open(&sandbox, PATH)), 300);
}

#[test]
fn a_closed_database_comes_back_byte_for_byte() {
    for (ignored, journal_mode) in SETUPS {
        let sandbox = project("data/store", ignored, journal_mode);
        let before = sandbox.picture();
        migrate(&sandbox, "./migrate", "data/store", "DROP TABLE users; VACUUM");

        sandbox.back();
        sandbox.assert_looks_like(&before);
    }
}

#[test]
fn a_crash_leaves_a_database_wholly_before_or_after() {
    for journal_mode in ["WAL", "DELETE"] {
        let sandbox = project(PATH, "data/\n", journal_mode);
        let server = open(&sandbox, PATH);
        sandbox.agent().run("Migrate", |agent| {
            let call = agent.begin_shell("./migrate");
            server.execute(DELETE, []).unwrap();
            sandbox.write("schema", "2\n");
            agent.0.finish(call, json!({}), "").unwrap()
        });
        sandbox.preview(Sandbox::BACK);
        for point in 1.. {
            sandbox.crash_going_back(point);

            assert_is_sound(&server);
            let found = (users(&server), sandbox.exists("schema"));
            if found == (300, false) {
                assert!(point > 1);
                break;
            }
            assert_eq!(found, (10, true), "at {point}");
        }
    }
}

#[test]
fn a_deleted_database_comes_back_with_its_log() {
    let sandbox = project("data/dev.db", "", "WAL");
    let server = open(&sandbox, "data/dev.db");
    server.execute(DELETE, []).unwrap();
    sandbox.agent().run("Reset", |agent| agent.shell("rm -r data"));

    sandbox.back();
    assert_eq!(users(&open(&sandbox, "data/dev.db")), 10);
}

#[test]
fn a_database_that_changes_while_tests_run_stays_unless_it_is_ticked() {
    let sandbox = project(PATH, "data/\n", "DELETE");
    sandbox.let_age(PATH);
    let call = migrate(&sandbox, "npm test", PATH, DELETE);

    assert_eq!(sandbox.timeline().call(&call).gaps[0].path.as_deref(), Some(PATH));
    assert_contains(&sandbox.go_partly(Sandbox::BACK).notice, PATH);
    sandbox.go(&[Sandbox::BACK, &["--include", PATH]].concat());
    assert_eq!(users(&open(&sandbox, PATH)), 300);
}

#[test]
fn starting_a_server_and_making_an_ignored_database_leave_nothing_over() {
    let sandbox = project("dev.db", "*.db*\n", "WAL");
    let mut servers = Vec::new();
    sandbox.agent().run("Serve", |agent| {
        let call = agent.begin_shell("./serve");
        servers.extend(["dev.db", "new.db"].map(|path| open(&sandbox, path)));
        users(&servers[0]);
        servers[1].execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE a (b)").unwrap();
        agent.0.finish(call, json!({}), "").unwrap()
    });

    let plan = sandbox.back().plan;
    assert!(plan.files.iter().all(|file| !file.verdict.writes()));
    assert!(sandbox.exists("dev.db-wal") && sandbox.exists("new.db"));
}

#[test]
fn the_tests_own_database_is_no_loss() {
    for ignored in ["*.sqlite3\n", "storage/\n"] {
        let sandbox = project("storage/test.sqlite3", ignored, "DELETE");
        migrate(&sandbox, "bin/rails test", "storage/test.sqlite3", DELETE);

        assert_eq!(sandbox.back().plan.gaps, []);
    }
}

#[test]
fn the_row_tells_what_going_back_means_for_the_server() {
    let sandbox = project(PATH, "data/\n", "WAL");
    let server = open(&sandbox, PATH);
    users(&server);
    let reason = || planned(&sandbox.preview(Sandbox::BACK), PATH).reason.clone().unwrap();
    migrate(&sandbox, "./migrate", PATH, DELETE);
    assert_contains(&reason(), "while the agent's command ran go back too");

    sandbox.agent().run("Tidy", |agent| agent.shell("rm -r data"));
    assert_contains(&reason(), "restart");
}
