//! Notes when two active lanes begin to conflict, and when and how they cease to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use turnback_engine::error::{Error, Result};
use turnback_engine::ledger::{Event, Source};
use turnback_engine::project::{Project, Worker};
use turnback_engine::record::file;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{Change, Checkpoint, LaneRecord, Note, NoteBody, NoteStep, Owner};
use turnback_engine::workspace::{Commits, Depth, LaneId, LanePath, LaneRow, State};
use turnback_engine::{time, words};
use turnback_protocol::{ChangeKind, EventType, FileChange, LaneState, Section};

use super::simulate::{ConflictingFile, simulate};
use super::{Background, Draft, NOW, record, state_of};

const MAX_FILES: usize = 200;
const MAX_DETAILED_FILES: usize = 20;
const MAX_CLASHES: usize = 10;
const MAX_ROWS: usize = 100;

/// The target, and the source that would land in it.
type Pair = [LaneId; 2];

#[derive(Default)]
pub struct Conflicts {
    /// Each lane's newest change and newest move of HEAD, when the pair was last merged.
    merged: HashMap<Pair, [(Moment, Moment); 2]>,
}

/// Stored in each of a conflict's notes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Conflict {
    pub lanes: Pair,
    pub paths: Vec<LanePath>,
    since: Moment,
    /// The lanes' newest change when it was last found.
    found_at: Moment,
}

/// The newest note of each conflict that is not resolved, dismissed ones too.
pub fn unresolved(store: &Store) -> Result<Vec<(Note, Conflict)>> {
    let notes = Note::newest_by_topic(store, EventType::Conflict)?.into_iter();
    let notes = notes.filter(|note| note.step != NoteStep::Resolved);
    Ok(notes.filter_map(|note| state_of(store, &note).map(|state| (note, state))).collect())
}

impl Conflicts {
    pub fn keep_up(&mut self, project: &Arc<Project>) -> Result<()> {
        for (lane, paths) in project.read_stored(edited_unseen)? {
            project.run(move |worker| {
                worker.snapshot_with(lane, Depth::Watched, paths, &Default::default())
            })?;
        }
        let news = |store: &Store| Ok((self.news(project, store)?, Note::count_removals(store)?));
        let (drafts, seen) = project.read_stored(news)?;
        if !record(project, drafts, Some(seen)).inspect_err(|_| self.merged.clear())? {
            self.merged.clear();
        }
        Ok(())
    }

    fn news(&mut self, project: &Project, store: &Store) -> Result<Vec<Draft>> {
        let mut lanes = LaneRecord::all(store)?;
        lanes.retain(|lane| lane.is_active() && lane.row.since.is_some());
        lanes.sort_by_key(|lane| (lane.details.source.is_some(), lane.row.id));
        let (mut known, mut drafts) = (HashMap::new(), Vec::new());
        for (note, conflict) in unresolved(store)? {
            match conflict.lanes.into_iter().find(|id| lanes.iter().all(|it| it.row.id != *id)) {
                Some(gone) => {
                    self.merged.remove(&conflict.lanes);
                    drafts.push(resolved(store, &note, &conflict, &put_aside(store, gone)?)?)
                }
                None => drop(known.insert(conflict.lanes, (note, conflict))),
            }
        }
        for (index, source) in lanes.iter().enumerate() {
            for target in lanes[..index].iter().filter(|_| !Background::of(project).is_stopping()) {
                let pair = [target.row.id, source.row.id];
                let stamps =
                    [Change::newest_in(store, pair[0])?, Change::newest_in(store, pair[1])?];
                let is_merged = self.merged.get(&pair) == Some(&stamps);
                if is_merged || is_in_flux(source) || is_in_flux(target) {
                    continue;
                }
                self.merged.insert(pair, stamps);
                match simulate(store, source, target, MAX_DETAILED_FILES) {
                    Ok(files) => {
                        drafts.extend(judge(store, [target, source], files, known.get(&pair))?)
                    }
                    Err(error) => project.problems.report(format!(
                        "Could not try to merge {} and {}: {error}",
                        target.details.name, source.details.name
                    )),
                }
            }
        }
        Ok(drafts)
    }
}

/// The conflicting files that have changed since their lane's newest snapshot.
fn edited_unseen(store: &Store) -> Result<HashMap<LaneId, BTreeSet<LanePath>>> {
    let mut lanes = HashMap::<_, BTreeSet<_>>::new();
    for (_, conflict) in unresolved(store)? {
        let all = LaneRecord::all(store)?;
        for lane in all.iter().filter(|it| it.is_active() && conflict.lanes.contains(&it.row.id)) {
            for path in conflict.paths.iter().take(MAX_DETAILED_FILES) {
                let state = LaneRow::state(store, lane.row.id, path)?;
                if matches!(state, State::File { .. } | State::Absent)
                    && file::differs(state, &path.on_disk(&lane.row.root))
                {
                    lanes.entry(lane.row.id).or_default().insert(path.clone());
                }
            }
        }
    }
    Ok(lanes)
}

fn is_in_flux(lane: &LaneRecord) -> bool {
    Commits::open(&lane.row.root).is_some_and(|git| git.unfinished_operation().is_some())
}

fn judge(
    store: &Store,
    lanes: [&LaneRecord; 2],
    mut files: Vec<ConflictingFile>,
    known: Option<&(Note, Conflict)>,
) -> Result<Option<Draft>> {
    let count = files.len();
    files.truncate(MAX_FILES);
    let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    let pair = lanes.map(|lane| lane.row.id);
    let (step, topic, since) = match known {
        None if paths.is_empty() => return Ok(None),
        None => {
            (NoteStep::Detected, uuid::Uuid::new_v4().to_string(), Moment::shown_as(time::now()))
        }
        Some((last, conflict)) if paths.is_empty() => {
            let (how, call) = how(store, conflict)?;
            let (note, body) = resolved(store, last, conflict, &how)?;
            let note = call.map_or(note.clone(), |call| note.at_checkpoint(&call));
            return Ok(Some((Note { lane: last.lane, ..note }, body)));
        }
        Some((_, conflict)) if paths.iter().all(|path| conflict.paths.contains(path)) => {
            return Ok(None);
        }
        Some((last, conflict)) => {
            (NoteStep::Detected, last.topic.clone().unwrap_or_default(), conflict.since)
        }
    };
    let found_at = Change::newest_in(store, pair[0])?.0.max(Change::newest_in(store, pair[1])?.0);
    let conflict = Conflict { lanes: pair, paths, since, found_at };
    let names = lanes.map(|lane| lane.details.name.as_str());
    let more = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
    let summary =
        format!("Conflict between {} and {} in {}{more}", names[0], names[1], conflict.paths[0]);
    let mut note =
        Note { topic: Some(topic), ..Note::new(EventType::Conflict, step, pair[1], &summary, NOW) };
    let newest = newest_change(store, &conflict, Moment(0))?;
    if let Some(call) = newest.and_then(|change| change.owner.checkpoint()) {
        note = Note { lane: pair[1], ..note.at_checkpoint(&Checkpoint::get(store, call)?) };
    }
    let body = NoteBody::with_facts([
        ("Left", Some(names[0].into())),
        ("Right", Some(names[1].into())),
        ("Files", Some(count.to_string())),
    ]);
    let sections = files.into_iter().flat_map(|file| sections(file, names)).collect();
    Ok(Some((note, NoteBody { sections, state: json!(conflict), ..body })))
}

/// Each names its file, so that `forget` and an export know whose lines it has.
fn sections(file: ConflictingFile, names: [&str; 2]) -> Vec<Section> {
    let [before, after] = file.states.map(State::version);
    let gone = [&before, &after].iter().position(|side| side.is_none());
    let (path, kind) = (file.path.to_string(), ChangeKind::Modified);
    let files = vec![FileChange { path: path.clone(), kind, before, after, added: 0, removed: 0 }];
    if file.clashes.is_empty() {
        let text = gone.map_or("Changed in both.".into(), |side| {
            format!("Deleted in {}, and changed in {}.", names[side], names[1 - side])
        });
        return vec![Section { text: Some(text), files, ..Section::titled(path) }];
    }
    let sections = file.clashes.into_iter().take(MAX_CLASHES).map(|mut clash| {
        clash.rows.truncate(MAX_ROWS);
        let [left, right] =
            [0, 1].map(|side| format!("line {} in {}", clash.lines[side].start + 1, names[side]));
        let title = format!("{path}: {left}, {right}");
        Section { title, files: files.clone(), rows: clash.rows, ..Section::default() }
    });
    sections.collect()
}

fn newest_change(store: &Store, conflict: &Conflict, since: Moment) -> Result<Option<Change>> {
    let mut changes = Vec::new();
    for path in &conflict.paths {
        let mut all = Change::of_path(store, path)?.into_iter();
        changes.extend(all.rfind(|it| conflict.lanes.contains(&it.lane) && it.at > since));
    }
    Ok(changes.into_iter().max_by_key(|change| change.at))
}

/// The words that follow "resolved", and the step that did it.
fn how(store: &Store, conflict: &Conflict) -> Result<(String, Option<Checkpoint>)> {
    let Some(change) = newest_change(store, conflict, conflict.found_at)? else {
        return Ok(("by a merge or rebase in git".into(), None));
    };
    let lane = LaneRecord::get(store, change.lane)?.details.name;
    let call = change.owner.checkpoint().map(|id| Checkpoint::get(store, id)).transpose()?;
    let words = match (&call, &change.owner) {
        (Some(call), _) => format!("by “{}” in {lane}", call.label()),
        (_, Owner::Person) => format!("by your edit in {lane}"),
        (_, Owner::Git(_) | Owner::Switch(_)) => format!("by git in {lane}"),
        _ => format!("by an edit in {lane}"),
    };
    Ok((words, call))
}

fn put_aside(store: &Store, lane: LaneId) -> Result<String> {
    let found = LaneRecord::all(store)?.into_iter().find(|it| it.row.id == lane);
    let Some(lane) = found else { return Ok("as a lane was deleted".into()) };
    let what = if lane.details.state == LaneState::Archived { "archived" } else { "deleted" };
    Ok(format!("as {} was {what}", lane.details.name))
}

fn resolved(store: &Store, last: &Note, conflict: &Conflict, how: &str) -> Result<Draft> {
    let (note, mut body) =
        sequel(store, last, conflict, NoteStep::Resolved, &format!("resolved {how}"))?;
    let lasted =
        words::duration(conflict.since.timestamp(), time::now()).unwrap_or("under a second".into());
    body.facts.extend([("Resolved".into(), how.into()), ("After".into(), lasted)]);
    Ok((note, body))
}

/// It keeps what the conflict looked like.
fn sequel(store: &Store, last: &Note, of: &Conflict, step: NoteStep, news: &str) -> Result<Draft> {
    let summary = format!("Conflict in {} {news}", of.paths.first().cloned().unwrap_or_default());
    let note = Note::new(EventType::Conflict, step, last.lane, &summary, NOW);
    Ok((Note { topic: last.topic.clone(), ..note }, last.body(store)?))
}

/// It stays quiet until another file conflicts.
pub fn dismiss_conflict(worker: &mut Worker, event: &str) -> Result<()> {
    let now = worker.tick();
    let store = worker.store();
    let open = match Event::find(store, event)?.source {
        Source::Note(id) if let Some(note) = Note::find(store, id)? => open_conflict(store, &note)?,
        _ => None,
    };
    let (last, conflict) = open.ok_or_else(|| {
        let hint = "`turnback history --type conflict` lists them.";
        Error::bad_input(format!("{event} is no open conflict"), hint)
    })?;
    let (note, body) = sequel(store, &last, &conflict, NoteStep::Dismissed, "dismissed")?;
    Note { at: now, ..note }.insert(store, &body).map(drop)
}

/// The newest note of the conflict that `note` tells of, if that can be dismissed.
pub fn open_conflict(store: &Store, note: &Note) -> Result<Option<(Note, Conflict)>> {
    let all = if note.kind == EventType::Conflict { unresolved(store)? } else { Vec::new() };
    let newest = all.into_iter().find(|(last, _)| last.topic == note.topic);
    Ok(newest.filter(|(last, _)| last.step != NoteStep::Dismissed))
}
