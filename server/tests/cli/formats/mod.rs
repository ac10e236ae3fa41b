//! A store of each format, kept as it was written, opens whole in this version.

mod story;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::Value;
use turnback_engine::store::Store;
use turnback_protocol::{Continuation, Outcome, Sessions};

use crate::support::{Sandbox, assert_contains, lines, messages};

const YEAR: u64 = 365 * 24 * 3600;

fn newest_format() -> u32 {
    Store::FORMAT as u32
}

fn fixture(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{format}.tar.gz"))
}

#[test]
fn the_fixture_of_each_format_opens_whole() {
    for format in 1..=newest_format() {
        let step = "docs/contributing.md says how to make one";
        assert!(fixture(format).exists(), "Format {format} has no fixture: {step}");
        assert_opens_whole(&unpack(&fixture(format), format));
    }
}

#[test]
fn an_upgrade_that_is_killed_before_or_after_its_commit_loses_nothing() {
    for (step, is_committed) in [("1", false), ("2", true)] {
        let sandbox = unpack(&fixture(1), 1);
        sandbox.stop_daemon();
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", step);
        sandbox.turnback(&["timeline"]).exits(1);
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", "0");
        sandbox.stop_daemon();
        assert_eq!(stored_format(&sandbox) > 1, is_committed);
        assert_opens_whole(&sandbox);
    }
}

#[test]
fn an_upgrade_on_a_full_disk_loses_nothing() {
    crate::full_disk::on_small_disk(|_| {
        let sandbox = unpack(&fixture(1), 1);
        sandbox.stop_daemon();
        sandbox.sh("rm -rf ../turnback/reserve; cat /dev/zero > ../filler || true");
        sandbox.turnback(&["timeline"]).exits(1);
        sandbox.sh("rm ../filler");
        sandbox.stop_daemon();
        assert_eq!(stored_format(&sandbox), 1);
        sandbox.sh("rm -f ../turnback/problems.json");
        assert_opens_whole(&sandbox);
    });
}

fn stored_format(sandbox: &Sandbox) -> u32 {
    let store =
        Connection::open(sandbox.sh("ls $TURNBACK_HOME/projects/*/store.sqlite").trim()).unwrap();
    store.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

/// With `UPDATE` set, it becomes the fixture of a format that has none.
#[test]
fn a_new_fixture_opens_whole_ten_years_on() {
    let (sandbox, format) = (Sandbox::new(), newest_format());
    let archive = story::archive(&sandbox);
    let later = unpack(&archive, format);
    later.set_clock(10 * YEAR);
    assert_opens_whole(&later);
    if std::env::var_os("UPDATE").is_some() && !fixture(format).exists() {
        assert!(archive.starts_with("/tmp"), "The store would hold a path of yours: unset TMPDIR");
        fs::copy(archive, fixture(format)).unwrap();
    }
}

/// Puts the project and its store in place, as if they had always been in this sandbox.
fn unpack(archive: &Path, format: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::copy(archive, sandbox.outside("fixture")).unwrap();
    sandbox.sh("tar -xpmzf ../fixture --no-same-owner -C ..");
    story::install_key(&sandbox);
    // However long ago the fixture was made, its deleted lane stays.
    sandbox.write("../turnback/config.toml", "[retention]\ndeleted-lane-days = 36500");

    let store = Connection::open(sandbox.outside("store/store.sqlite")).unwrap();
    assert_eq!(store.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(format));
    assert_every_table_has_rows(&store);
    let first_lane = "SELECT CAST(root AS TEXT) FROM lanes WHERE id = 1";
    let project: String = store.query_row(first_lane, [], |row| row.get(0)).unwrap();
    let roots =
        [project, sandbox.folder()].map(|it| it.strip_suffix("project").unwrap().to_owned());
    for lane in ["poll", "queue"] {
        for link in
            [format!(".git/worktrees/{lane}/gitdir"), format!("../project-lanes/{lane}/.git")]
        {
            sandbox.replace(&link, &roots[0], &roots[1]);
        }
    }
    // The ledger signs none of these.
    for (table, column) in [
        ("lanes", "root"),
        ("natives", "cwd"),
        ("natives", "recorded_in"),
        ("threads", "transcript"),
    ] {
        let moved = format!("CAST(replace(CAST({column} AS TEXT), ?1, ?2) AS BLOB)");
        store.execute(&format!("UPDATE {table} SET {column} = {moved}"), roots.clone()).unwrap();
    }
    drop(store);

    let place = PathBuf::from(sandbox.status().store);
    fs::create_dir_all(sandbox.outside("turnback/projects")).unwrap();
    fs::rename(sandbox.outside("store"), place.parent().unwrap()).unwrap();
    sandbox
}

fn assert_every_table_has_rows(store: &Connection) {
    let tables = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'";
    let mut tables = store.prepare(tables).unwrap();
    for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap) {
        let has_rows = format!("SELECT EXISTS (SELECT 1 FROM {table})");
        assert_eq!(store.query_row(&has_rows, [], |row| row.get(0)), Ok(true), "{table} is empty");
    }
}

fn assert_opens_whole(sandbox: &Sandbox) {
    // The rollback that was under way is taken back.
    assert_eq!(sandbox.read("cart.js"), lines(&[(30, "mine")]));
    assert_contains(&sandbox.status().problems[0].message, "cut short");
    assert_eq!(sandbox.read("cart.js"), lines(&[(10, "total"), (20, "coupon"), (30, "mine")]));

    sandbox.assert_verifies();
    assert_timelines(sandbox);
    assert_history(sandbox);
    assert_content(sandbox);
    assert_going_back(sandbox);
    assert_continuing(sandbox);

    sandbox.sh("rm ../turnback/config.toml");
    sandbox.set_clock(11 * YEAR);
    sandbox.turnback(&["gc"]).exits(0);
    sandbox.assert_verifies();
    assert_eq!(sandbox.status().problems.len(), 1, "{:#?}", sandbox.status().problems);
}

fn strings<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

fn session(sandbox: &Sandbox, title: &str) -> String {
    let sessions = sandbox.json::<Sessions>(&["sessions"]).sessions;
    sessions.into_iter().find(|session| session.row.label == title).expect(title).id
}

fn assert_timelines(sandbox: &Sandbox) {
    let (mut kinds, mut costs) = (BTreeSet::new(), Vec::new());
    let sessions: Value = sandbox.json(&["sessions"]);
    for session in strings(&sessions["sessions"], "id") {
        let timeline: Value = sandbox.json(&["timeline", session]);
        for run in timeline["runs"].as_array().unwrap() {
            kinds.extend(strings(&run["checkpoints"], "kind").into_iter().map(String::from));
            costs.extend(run["cost"].as_f64());
        }
    }
    let all = "commit compaction contextEdit mark prompt reasoning reply rollback sessionEnd tool";
    assert_eq!((Vec::from_iter(kinds).join(" "), costs), (all.into(), vec![0.25]));

    let timeline: Value = sandbox.json(&["timeline", &session(sandbox, "Add a total")]);
    let titles = ["Add a total", "Take coupons", "Try a cache", "Sum up"];
    assert_eq!(strings(&timeline["runs"], "title")[..4], titles);

    let lanes: Value = sandbox.json(&["lane", "list"]);
    assert_eq!(strings(&lanes["lanes"], "name")[1..], ["poll", "queue", "spike"]);
    assert_eq!(strings(&lanes["lanes"], "state")[1..], ["active", "active", "deleted"]);
}

fn assert_history(sandbox: &Sandbox) {
    // An export reads the detail of every event.
    let export = sandbox.sh("turnback export --format json --all --since 2000-01-01");
    let export: Value = serde_json::from_str(&export).unwrap();
    let events = export["events"].as_array().unwrap().iter();
    let types: BTreeSet<_> = events.map(|it| it["event"]["type"].as_str().unwrap()).collect();
    let all = "automation change check checkpoint cleanup command commit conflict connection context \
               edit lane pack pr refusal reply rollback run session tool worker";
    assert_eq!(Vec::from_iter(types).join(" "), all);

    assert_contains(&sandbox.labels(&["--issue", "ENG-12"]).join("\n"), "Take coupons");
    assert_contains(&sandbox.sh("turnback search rounding"), "Mind the rounding");
    assert!(!sandbox.store_holds(story::FORGOTTEN));
}

fn assert_content(sandbox: &Sandbox) {
    let session = session(sandbox, "Add a total");
    let patch = sandbox.sh(&format!("turnback --session {session} diff run:1"));
    assert_contains(&patch, "-line 10\n+total\n");
    assert_contains(&patch, "-the only copy\n");

    assert_contains(&sandbox.sh("turnback blame cart.js -L 10"), "Add a total");
    assert_contains(&sandbox.sh("turnback blame cart.js -L 20"), "Take coupons");
    assert!(sandbox.sh("turnback blame cart.js -L 30").starts_with("you"));
}

/// The session's commit stays, which only a newer store knows to be the session's.
fn go_back_over_the_commit(sandbox: &Sandbox, request: &[&str]) {
    let back = sandbox.try_going(request);
    let gaps = back.json::<Outcome>().plan.gaps;
    assert!(gaps.iter().all(|gap| gap.reason.contains("stays on the branch main")), "{gaps:#?}");
    back.exits(if gaps.is_empty() { 0 } else { 3 });
}

fn assert_going_back(sandbox: &Sandbox) {
    let (present, worked) = (sandbox.picture(), session(sandbox, "Add a total"));
    go_back_over_the_commit(sandbox, &["rollback", "run:1", "--before", "--session", &worked]);
    assert_eq!(sandbox.read("cart.js"), lines(&[(30, "mine")]));
    assert_eq!(sandbox.read("draft"), "the only copy\n");
    assert_eq!(sandbox.sh("readlink link; stat -c %a test.sh"), "draft\n644\n");
    assert_eq!(sandbox.read("prices"), story::prices());
    assert!(!sandbox.exists("docs"));
    sandbox.go(&["redo", "--session", &worked]);
    sandbox.assert_looks_like(&present);

    sandbox.go(&["revert", "run:1", "--session", &session(sandbox, "Before set-up")]);
    assert_eq!(sandbox.read("notes"), "first\n");

    sandbox.go(&["lane", "land", "poll"]);
    assert_eq!(sandbox.read("sync"), "poll\n");
    sandbox.turnback(&["lane", "new", "again", "--from", "spike"]).exits(0);
    assert_eq!(sandbox.read("../project-lanes/again/idea"), "kept\n");
}

/// The agent's own transcripts are gone, so this is from the store's copy.
fn assert_continuing(sandbox: &Sandbox) {
    let session = session(sandbox, "Add a total");
    let continued: Continuation = sandbox.json(&["continue", "run:2", "--session", &session]);
    let mut agent = sandbox.launch(&continued.launch);
    let history = Value::from(messages(&agent)).to_string();
    assert!(history.contains("Take coupons") && !history.contains("Try a cache"), "{history}");

    agent.run("Go on", |agent| agent.edit("cart.js", "coupon", "voucher"));
    go_back_over_the_commit(
        sandbox,
        &["rollback", "run:2", "--before", "--session", agent.session()],
    );
    assert_eq!(sandbox.read("cart.js"), lines(&[(10, "total"), (30, "mine")]));
}
