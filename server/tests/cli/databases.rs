//! Going back never damages an SQLite database, and says so when it leaves the agent's change in one.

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

#[test]
fn no_file_of_a_database_that_a_server_has_open_is_written() {
    let setups = [("dev.db*\n", "WAL"), ("", "WAL"), ("*-wal\n*-shm\n", "WAL"), ("", "DELETE")];
    for (ignored, journal_mode) in setups {
        for form in [&[][..], &["--exact"], &["--overwrite", "--include", "."]] {
            let sandbox = project("dev.db", ignored, journal_mode);
            let server = open(&sandbox, "dev.db");
            users(&server);
            migrate(&sandbox, "./migrate", "dev.db", DELETE);

            let plan = sandbox.go_partly(&[Sandbox::BACK, form].concat()).plan;
            assert!(plan.files.iter().all(|file| !file.verdict.writes()), "{plan:#?}");
            let left = plan.files.iter().find(|file| file.verdict == Verdict::Unrestorable);
            assert_contains(left.unwrap().reason.as_ref().unwrap(), "database");
            server.execute("INSERT INTO users VALUES (1000)", []).unwrap();
            assert_eq!(users(&open(&sandbox, "dev.db")), 11);
        }
    }
}

#[test]
fn a_captured_database_goes_back_once_nothing_has_it_open() {
    for journal_mode in ["WAL", "DELETE"] {
        let sandbox = project("store", "", journal_mode);
        migrate(&sandbox, "./migrate", "store", DELETE);
        let reader = std::fs::File::open(sandbox.path("store")).unwrap();
        let plan = sandbox.go_partly(Sandbox::BACK).plan;
        assert_contains(planned(&plan, "store").reason.as_ref().unwrap(), "Stop it");

        drop(reader);
        // A fork of this process may have it open for a moment longer.
        crate::support::wait_for("it to be closed", || !sandbox.preview(Sandbox::BACK).partial);
        sandbox.back();
        assert_eq!(users(&open(&sandbox, "store")), 300);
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
fn an_emptied_ignored_database_is_no_success() {
    for (ignored, command) in [
        ("*.sqlite\n", "sqlite3 data/dev.sqlite 'delete from users'"),
        ("*.sqlite\n", "npm test"),
        ("data/\n", "sqlite3 data/dev.sqlite 'delete from users'"),
        ("data/\n", "npm run db:reset"),
    ] {
        let sandbox = project("data/dev.sqlite", ignored, "DELETE");
        sandbox.let_age("data/dev.sqlite");
        let call = migrate(&sandbox, command, "data/dev.sqlite", DELETE);

        let row = sandbox.timeline().call(&call).gaps[0].path.clone();
        assert_eq!(row.as_deref(), Some("data/dev.sqlite"), "{command}");
        assert_contains(&sandbox.go_partly(&["revert", &call]).notice, "data/dev.sqlite");
    }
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
    assert_eq!(["dev.db-wal", "new.db"].map(|path| verdict(&plan, path)), [Verdict::Stay; 2]);
    assert!(sandbox.exists("dev.db-wal"));
}

#[test]
fn the_tests_own_database_is_no_loss() {
    for ignored in ["*.sqlite3\n", "storage/\n"] {
        let sandbox = project("storage/test.sqlite3", ignored, "DELETE");
        migrate(&sandbox, "bin/rails test", "storage/test.sqlite3", DELETE);

        assert_eq!(sandbox.back().plan.gaps, []);
    }
}
