//! The keys that the file may have, and the values that each takes.

use std::path::PathBuf;

use super::table::Table;
use super::{
    AgentSettings, Automation, Capture, CompactWhen, Config, ProjectSettings, Retention, Trigger,
    in_home,
};

/// SQLite refuses a value of a gigabyte.
const MAX_STORABLE_BYTES: u64 = 900 << 20;

/// A century. Much more would overflow a moment.
const MAX_DAYS: u64 = 36_500;

/// A year.
const MAX_SECONDS: u64 = 365 * 24 * 3600;

const COMPACT_WHEN: &[(&str, CompactWhen)] =
    &[("ask", CompactWhen::Ask), ("always", CompactWhen::Always), ("never", CompactWhen::Never)];

const TRIGGERS: &[(&str, Trigger)] = &[
    ("run-end", Trigger::RunEnd),
    ("session-end", Trigger::SessionEnd),
    ("commit", Trigger::Commit),
    ("rollback", Trigger::Rollback),
    ("conflict", Trigger::Conflict),
];

pub fn read(file: &mut Table, agents: &[&str], config: &mut Config) {
    file.table("capture", |table| capture(table, &mut config.capture));
    file.table("continue", |table| {
        set(&mut config.continuing.compact_first, table.choice("compact-first", COMPACT_WHEN));
    });
    file.table("retention", |table| retention(table, &mut config.retention));
    file.table("background", |table| {
        set(&mut config.background.packs, table.switch("packs"));
        set(&mut config.background.conflicts, table.switch("conflicts"));
    });
    file.table("agents", |table| {
        for &name in agents {
            table.table(name, |table| {
                let compact_at = table.number("compact-at", 1..=u64::MAX);
                config.agents.insert(name.into(), AgentSettings { compact_at });
            });
        }
    });
    file.table("projects", |table| {
        for name in table.names() {
            let folder = project_folder(&name, table);
            let mut settings = ProjectSettings::default();
            table.table(&name, |table| project(table, &mut settings));
            config.projects.extend(folder.map(|folder| (folder, settings)));
        }
    });
}

fn capture(table: &mut Table, capture: &mut Capture) {
    set(&mut capture.include, table.patterns("include"));
    set(&mut capture.exclude, table.patterns("exclude"));
    set(&mut capture.max_file_bytes, table.number("max-file-bytes", 1..=MAX_STORABLE_BYTES));
    let max_ignored = table.number("max-ignored-file-bytes", 0..=MAX_STORABLE_BYTES);
    set(&mut capture.max_ignored_file_bytes, max_ignored);
    set(&mut capture.max_call_bytes, table.number("max-call-bytes", 1..=u64::MAX));
    set(&mut capture.max_protected_bytes, table.number("max-protected-bytes", 0..=u64::MAX));
    set(&mut capture.watch, table.switch("watch"));
}

fn retention(table: &mut Table, retention: &mut Retention) {
    set(&mut retention.max_store_bytes, table.number("max-store-bytes", 1..=u64::MAX));
    set(&mut retention.recent_days, table.number("recent-days", 0..=MAX_DAYS));
    set(&mut retention.deleted_lane_days, table.number("deleted-lane-days", 0..=MAX_DAYS));
}

fn project_folder(name: &str, projects: &Table) -> Option<PathBuf> {
    let path = in_home(name).unwrap_or_else(|| name.into());
    let (cause, step) = match turnback_platform::path::canonical(&path) {
        _ if !path.is_absolute() => {
            ("is not an absolute path", "Write the whole path of the project's main folder.")
        }
        Ok(folder) if folder.is_dir() => return Some(folder),
        _ => ("is not a folder", "Correct the path, or remove the project's settings."),
    };
    projects.remark(name, cause, step);
    None
}

fn project(table: &mut Table, project: &mut ProjectSettings) {
    project.lane_setup = table.text("lane-setup");
    set(&mut project.pull_requests, table.switch("pull-requests"));
    set(&mut project.pull_request_seconds, table.number("pull-request-seconds", 1..=MAX_SECONDS));
    project.automations = table.tables("automations", automation);
}

fn automation(table: &mut Table) -> Option<Automation> {
    table.require(&["name", "on", "run"]);
    let (name, on, run) = (table.text("name"), table.choice("on", TRIGGERS), table.text("run"));
    let time_limit = table.number("time-limit", 1..=MAX_SECONDS).unwrap_or(600);
    let only_if_changed = table.switch("only-if-changed").unwrap_or(false);
    Some(Automation { name: name?, on: on?, run: run?, time_limit, only_if_changed })
}

fn set<T>(setting: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *setting = given;
    }
}
