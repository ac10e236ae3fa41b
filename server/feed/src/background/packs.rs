//! Keeps a pack for each lane, for each conflict and for the project.

use std::collections::HashMap;
use std::sync::Arc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use serde_json::json;
use turnback_engine::conversation::notice::tell;
use turnback_engine::error::Result;
use turnback_engine::project::Project;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{
    Checkpoint, CheckpointKind, LaneRecord, Native, Note, NoteBody, NoteId, NoteStep, Run, Session,
};
use turnback_engine::workspace::LaneId;
use turnback_engine::{time, words};
use turnback_protocol::{EventType, Section};

use super::conflicts::unresolved;
use super::{Draft, NOW, record, state_of, text_section};
use crate::Pack;
use crate::side_by_side::side_by_side;

const PROJECT: &str = "project";

#[derive(Default)]
pub struct Packs {
    /// The newest cause that each lane's pack has been made for, also where that changed nothing.
    covered: HashMap<LaneId, Moment>,
    /// The newest note of a conflict, and the active lanes, at the last round.
    seen: Option<(NoteId, Vec<LaneId>)>,
}

/// Stored in a pack's note.
#[derive(Clone, Serialize, Deserialize)]
struct Kept {
    /// Follows "Work summary of".
    subject: String,
    #[serde(flatten)]
    pack: Pack,
    /// It tells of nothing later.
    covers: Moment,
}

/// Why a pack is made anew.
struct Cause {
    at: Moment,
    words: String,
    checkpoint: Option<Checkpoint>,
}

/// The packs that hold, and the notes that one round adds.
struct Shelf {
    valid: HashMap<String, (LaneId, Kept)>,
    drafts: Vec<Draft>,
}

fn topic(lane: LaneId) -> String {
    format!("lane {}", lane.0)
}

impl Packs {
    pub fn keep_up(&mut self, project: &Arc<Project>) -> Result<()> {
        let news = |store: &Store| Ok((self.news(store)?, Note::count_removals(store)?));
        let (drafts, seen) = project.read_stored(news)?;
        if !record(project, drafts, Some(seen)).inspect_err(|_| *self = Self::default())? {
            *self = Self::default();
        }
        Ok(())
    }

    fn news(&mut self, store: &Store) -> Result<Vec<Draft>> {
        let mut lanes = LaneRecord::all(store)?;
        lanes.retain(LaneRecord::is_active);
        let mut due = Vec::new();
        for lane in &lanes {
            let covered = self.covered.get(&lane.row.id).copied().unwrap_or_default();
            due.extend(cause(store, lane.row.id, covered)?.map(|cause| (lane, cause)));
        }
        let conflict = Note::newest_id(store, EventType::Conflict)?;
        let seen = Some((conflict, lanes.iter().map(|lane| lane.row.id).collect()));
        if std::mem::replace(&mut self.seen, seen.clone()) == seen && due.is_empty() {
            return Ok(Vec::new());
        }
        let mut shelf = Shelf::load(store)?;
        let mut latest = Cause::now("a change among the lanes");
        for (lane, cause) in due {
            let (id, subject) = (lane.row.id, format!("lane {}", lane.details.name));
            self.covered.insert(id, cause.at);
            if shelf.valid.get(&topic(id)).is_some_and(|(_, kept)| kept.covers >= cause.at) {
                continue;
            }
            let pack = Pack::of_lane(store, id)?;
            let is_undone =
                cause.checkpoint.as_ref().is_some_and(|it| it.kind == CheckpointKind::Rollback);
            if is_undone && shelf.pack(id).is_some_and(|old| old.text() != pack.text()) {
                shelf.invalidate(&topic(id), &cause);
            }
            shelf.put(&topic(id), id, subject, pack, &cause);
            latest = Cause { checkpoint: None, ..cause };
        }
        shelf.combine(store, &lanes, &latest)?;
        Ok(shelf.drafts)
    }
}

impl Cause {
    fn now(words: &str) -> Self {
        Self { at: Moment::shown_as(time::now()), words: words.into(), checkpoint: None }
    }
}

/// The newest end of a run, or going back, after `since`. None while an agent is at work.
fn cause(store: &Store, lane: LaneId, since: Moment) -> Result<Option<Cause>> {
    let ended = match Run::latest_after(store, lane, since)? {
        Some(run) if run.active => return Ok(None),
        Some(Run { id, number, ended: Some(at), .. }) => {
            let checkpoint = Checkpoint::by_agent_in(store, id)?.pop();
            Some(Cause { at, words: format!("the end of Run {number}"), checkpoint })
        }
        _ => None,
    };
    let undone = Checkpoint::last_undoing(store, lane, since)?.map(|checkpoint| Cause {
        at: checkpoint.after,
        words: format!("“{}”", checkpoint.summary),
        checkpoint: Some(checkpoint),
    });
    Ok(ended.into_iter().chain(undone).max_by_key(|cause| cause.at))
}

impl Shelf {
    fn load(store: &Store) -> Result<Self> {
        let notes = Note::newest_by_topic(store, EventType::Pack)?.into_iter();
        let notes = notes.filter(|note| note.step != NoteStep::Invalidated);
        let valid = notes
            .filter_map(|note| Some((note.topic.clone()?, (note.lane, state_of(store, &note)?))));
        Ok(Self { valid: valid.collect(), drafts: Vec::new() })
    }

    fn pack(&self, lane: LaneId) -> Option<&Pack> {
        self.valid.get(&topic(lane)).map(|(_, kept)| &kept.pack)
    }

    /// Makes the packs that are made of others, and retires those whose subject has gone.
    fn combine(&mut self, store: &Store, lanes: &[LaneRecord], latest: &Cause) -> Result<()> {
        let joined = |shelf: &Self, is_wanted: &dyn Fn(LaneId) -> bool| {
            let mut pack = Pack::default();
            for lane in lanes.iter().filter(|lane| is_wanted(lane.row.id)) {
                if let Some(own) = shelf.pack(lane.row.id) {
                    pack.join(&lane.details.name, own);
                }
            }
            pack
        };
        let mut wanted: Vec<_> =
            lanes.iter().map(|lane| topic(lane.row.id)).chain([PROJECT.into()]).collect();
        let mut project = Pack { files: Vec::new(), ..joined(self, &|_| true) };
        let conflicts = unresolved(store)?.into_iter();
        for (note, conflict) in conflicts.filter(|(note, _)| note.step != NoteStep::Dismissed) {
            let mut pack = joined(self, &|lane| conflict.lanes.contains(&lane));
            let paths = conflict.paths.iter().map(|path| path.to_string());
            pack.files = paths.map(|path| format!("{} (conflicts)", path.escape_debug())).collect();
            let topic = format!("conflict {}", note.topic.unwrap_or_default());
            let subject =
                format!("the conflict in {}", conflict.paths.first().cloned().unwrap_or_default());
            let is_known = self.valid.contains_key(&topic);
            let cause = if is_known { latest } else { &Cause::now("the conflict") };
            self.put(&topic, note.lane, subject, pack, cause);
            project.summary.push(note.summary);
            wanted.push(topic);
        }
        let mut gone: Vec<_> =
            self.valid.keys().filter(|topic| !wanted.contains(topic)).cloned().collect();
        gone.sort();
        for topic in gone {
            let is_lane = topic.starts_with("lane");
            let words = if is_lane { "the lane was put aside" } else { "the conflict ended" };
            self.invalidate(&topic, &Cause::now(words));
        }
        if let Some(main) = lanes.iter().min_by_key(|it| (it.details.source.is_some(), it.row.id)) {
            self.put(PROJECT, main.row.id, "the project".into(), project, latest);
        }
        Ok(())
    }

    fn put(&mut self, topic: &str, lane: LaneId, subject: String, pack: Pack, cause: &Cause) {
        let (old, text) = (self.valid.get(topic).map(|(_, old)| old.pack.clone()), pack.text());
        if text.is_empty() {
            return self.invalidate(topic, cause);
        }
        if old.as_ref().is_some_and(|old| old.text() == text) {
            return;
        }
        let kept = Kept { subject, pack, covers: cause.at };
        let step = if old.is_some() { NoteStep::Refreshed } else { NoteStep::Generated };
        let (note, mut body) = draft(step, topic, lane, &kept, cause);
        if let Some(old) = old {
            let texts = [old.text(), text];
            let [left, right] =
                texts.each_ref().map(|text| text.as_bytes().lines().collect::<Vec<_>>());
            let rows = side_by_side(&left, &right);
            body.sections.insert(0, Section { rows, ..Section::titled("Before and after") });
            body.sections[1].collapsed = true;
            body.state["sessions"] = json!(&old.sessions | &kept.pack.sessions);
        }
        self.drafts.push((note, body));
        self.valid.insert(topic.into(), (lane, kept));
    }

    fn invalidate(&mut self, topic: &str, cause: &Cause) {
        if let Some((lane, kept)) = self.valid.remove(topic) {
            let kept = Kept { covers: cause.at, ..kept };
            self.drafts.push(draft(NoteStep::Invalidated, topic, lane, &kept, cause));
        }
    }
}

fn draft(step: NoteStep, topic: &str, lane: LaneId, kept: &Kept, cause: &Cause) -> Draft {
    let ending = if step == NoteStep::Given { " to a replay" } else { "" };
    let summary = format!("Work summary of {} {}{ending}", kept.subject, words::wire_name(&step));
    let mut note =
        Note { topic: Some(topic.into()), ..Note::new(EventType::Pack, step, lane, &summary, NOW) };
    if let Some(checkpoint) = &cause.checkpoint {
        note = Note { lane, ..note.at_checkpoint(checkpoint) };
    }
    let size = format!("about {}", words::tokens(kept.pack.tokens()));
    let body = NoteBody::with_facts([("Trigger", Some(cause.words.clone())), ("Size", Some(size))]);
    let sections = vec![text_section("Summary", &kept.pack.text())];
    (note, NoteBody { sections, state: json!(kept), ..body })
}

/// Gives a replay, with its first prompt, the pack that `source` had at `moment`.
pub fn give_pack(
    store: &Store,
    native: &mut Native,
    source: LaneId,
    moment: Moment,
    now: Moment,
) -> Result<()> {
    let notes = Note::about(store, EventType::Pack, &topic(source))?;
    let kept = notes.iter().rev().filter_map(|note| Some((note, state_of::<Kept>(store, note)?)));
    let then = kept.into_iter().find(|(_, kept)| kept.covers <= moment);
    let Some((_, kept)) = then.filter(|(note, _)| note.step != NoteStep::Invalidated) else {
        return Ok(());
    };
    // As a JSON string it is one line, and plainly a quotation.
    let quoted = json!(kept.pack.text());
    tell(store, native, &format!("Turnback's brief of the work up to this point: {quoted}"))?;
    let session = Session::get(store, native.session)?;
    let (note, body) = draft(NoteStep::Given, "", session.lane, &kept, &Cause::now("a replay"));
    let note = Note { topic: None, session: Some(session.id), at: now, ..note };
    note.insert(store, &body).map(drop)
}
