//! Lanes, and what has been done in each.

use std::path::Path;

use turnback_engine::error::Result;
use turnback_engine::lanes::land;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{Checkpoint, LaneRecord, Run};
use turnback_engine::workspace::{Commits, LaneRow};
use turnback_protocol::{ActionKind, Check, Icon, Lane, LaneState, LaneWork, Row, TestRun};

use super::event::Spent;
use super::menu::action;
use super::words;

pub fn lane(store: &Store, lane: &LaneRecord, here: &Path) -> Result<Lane> {
    let LaneRecord { row, details } = lane;
    let head = match Commits::open(&row.root).filter(|_| !lane.is_deleted()) {
        Some(git) => git.head(),
        None => LaneRow::head_at(store, row.id, Moment::END)?.unwrap_or_default(),
    };
    let source = details.source.map(|source| LaneRecord::get(store, source)).transpose()?;
    let source = source.map(|source| source.details.name);
    let issue = lane.issue(head.branch.as_deref());
    let current = row.root == here;
    let description = words::join([
        current.then(|| "this folder".into()),
        (details.state == LaneState::Archived).then(|| "archived".into()),
        lane.is_deleted().then(|| "deleted".into()),
        land::progress_of(store, lane)?,
        head.branch.clone().filter(|branch| *branch != details.name),
        source.as_ref().map(|source| format!("from {source}")),
        issue.clone(),
    ]);
    let is_here = current.then_some("This is the open folder");
    let is_gone = lane.is_deleted().then_some("It has been deleted");
    let is_main = source.is_none().then_some("It is the project's main folder");
    let archive = match details.state {
        LaneState::Archived => action(ActionKind::UnarchiveLane, "Unarchive", None),
        _ => action(ActionKind::ArchiveLane, "Archive", is_gone),
    };
    let actions = vec![
        action(ActionKind::OpenLane, "Open in New Window", is_here.or(is_gone)),
        action(ActionKind::CompareLane, "Show What Would Land", is_here),
        action(ActionKind::LandLane, "Land in This Folder", is_here),
        action(ActionKind::ForkLane, "New Lane From Here", None),
        archive,
        action(ActionKind::DeleteLane, "Delete", is_gone.or(is_here).or(is_main)),
    ];
    let events = lane.events(store)?;
    let mut tooltip = format!("{}\n{description}\n{}", details.name, row.root.display());
    tooltip.extend(events.iter().map(|event| format!("\n{:.10} {}", event.time, event.label())));
    Ok(Lane {
        name: details.name.clone(),
        root: row.root.display().to_string(),
        state: details.state,
        current,
        branch: head.branch,
        commit: head.commit,
        source,
        base: details.base.clone(),
        colour: details.colour,
        issue,
        events,
        row: Row {
            label: details.name.clone(),
            description,
            tooltip,
            icon: Icon::Lane,
            dimmed: details.state != LaneState::Active,
            actions,
        },
    })
}

pub fn lane_work(store: &Store, record: &LaneRecord, here: &Path) -> Result<LaneWork> {
    let runs = Run::in_lane(store, record.row.id)?;
    let tokens = Spent::of(store, &runs)?.tokens;
    let tests = Checkpoint::test_runs(store, record.row.id)?.into_iter().find_map(|call| {
        let check @ Check { passed, counts } = call.own_check()?;
        let (checkpoint, command) = (call.name, call.summary);
        Some(TestRun { checkpoint, command, passed, counts, result: check.to_string() })
    });
    let result = tests.as_ref().map(|tests| format!("`{}`: {}", tests.command, tests.result));
    let summary = words::join([
        Some(words::count(runs.len(), "run")),
        Some(words::tokens(tokens.input + tokens.cached + tokens.output)),
        result.or(Some("no tests run".into())),
    ]);
    let lane = lane(store, record, here)?;
    Ok(LaneWork { lane, runs: runs.len() as u32, tokens, tests, summary })
}
