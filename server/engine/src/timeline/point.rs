//! Turns what a person typed or clicked into a moment for the files and a position for the conversation.

use std::collections::{HashMap, HashSet};

use jiff::fmt::temporal::Pieces;
use rusqlite::params;

use super::last_run::last_run;
use super::{
    Change, Checkpoint, CheckpointId, CheckpointKind, LaneRecord, Position, Run, RunContents,
    RunId, Session, SessionId, Timeline, Version,
};
use crate::error::{Error, ErrorCode, Result};
use crate::store::{Moment, Store};
use crate::workspace::{LaneId, LaneRow};

/// A checkpoint or a whole run, as seen from one session.
pub struct Target {
    pub timeline: Timeline,
    pub contents: RunContents,
    /// `None` for the whole run.
    pub checkpoint: Option<Checkpoint>,
    /// It stands for a time, and its run is only the one that had begun by then.
    pub time: Option<Time>,
    /// Going back undoes this session's work alone, even to a checkpoint made by hand.
    pub spares_other_sessions: bool,
}

pub struct Time {
    lane: LaneId,
    point: Point,
    /// As the person's clock showed it.
    title: String,
}

#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub moment: Moment,
    pub position: Option<Position>,
    /// There is a snapshot of that moment.
    pub has_snapshot: bool,
}

impl Target {
    /// The newest run whose changes to files are still there.
    pub const LAST: &str = "last";

    /// `name` is a checkpoint's id or the start of it, the name that the person gave it, the agent's
    /// own id of a call, `run:N`, [`Self::LAST`], or `green` for the last one at which the tests passed.
    pub fn find(
        store: &Store,
        lane: Option<LaneId>,
        session: Option<&str>,
        name: &str,
    ) -> Result<Self> {
        let place = session.map_or("this project".into(), |session| format!("session {session}"));
        let is_like_a_time = name.len() <= 5 && name.starts_with(|it: char| it.is_ascii_digit());
        let hint = match is_like_a_time {
            true => "`turnback timeline` lists them. To go back to a time, put --to before it.",
            false => "`turnback timeline` lists them.",
        };
        let missing =
            || Error::not_found(format!("There is no checkpoint {name:?} in {place}"), hint);
        if let Some(number) = name.strip_prefix("run:") {
            let timeline = Timeline::load(store, Session::find(store, session, lane)?)?;
            let run = timeline.runs.iter().rfind(|run| number.parse() == Ok(run.number));
            let contents = timeline.contents(store, run.ok_or_else(missing)?)?;
            return Ok(Self::new(timeline, contents, None));
        }
        if name == Self::LAST {
            return Self::last(store, lane, session, None);
        }
        if Version::is_id(name) {
            let hint = format!("`turnback restore {name}` puts its file back to it.");
            return Err(Error::bad_input(format!("{name} is a version of one file"), hint));
        }
        if name == "green" {
            let timeline = Timeline::load(store, Session::find(store, session, lane)?)?;
            let Some(green) = timeline.last_green(store)? else {
                let name = &timeline.session.name;
                return Err(Error::not_found(
                    format!("Session {name} has no checkpoint at which the tests passed"),
                    "`turnback history --type check` lists the tests that were run.",
                ));
            };
            return Self::of(store, timeline.session, &green)?.ok_or_else(missing);
        }
        let session = session.map(|name| Session::find(store, Some(name), lane)).transpose()?;
        for found in candidates(store, name)? {
            // In a fork, an inherited checkpoint means the fork's own copy of it.
            if let Some(lane) = lane.filter(|lane| session.is_none() && *lane != found.lane)
                && let Some(forked) = Session::latest_in(store, lane)?
                && let Some(target) = Self::of(store, forked, &found)?
            {
                return Ok(target);
            }
            let session = session.clone().map_or_else(|| Session::get(store, found.session), Ok)?;
            if let Some(target) = Self::of(store, session, &found)? {
                return Ok(target);
            }
        }
        Err(missing())
    }

    /// The same, but `name` may also be a time in RFC 3339. The conversation has no place there.
    pub fn find_or_time(
        store: &Store,
        lane: Option<LaneId>,
        session: Option<&str>,
        name: &str,
    ) -> Result<Self> {
        let (Ok(time), Ok(shown)) = (name.parse(), Pieces::parse(name)) else {
            return Self::find(store, lane, session, name);
        };
        let title = format!("{} {}", shown.date(), shown.time().unwrap_or_default().strftime("%T"));
        if time > crate::time::now() {
            return Err(Error::bad_input(
                format!("{title} is in the future"),
                "Give an earlier time.",
            ));
        }
        let timeline = Timeline::load(store, Session::find(store, session, lane)?)?;
        let (moment, lane) = (Moment::shown_as(time), lane.unwrap_or(timeline.session.lane));
        let run = timeline.runs.iter().rfind(|run| run.started <= moment).or(timeline.runs.first());
        let contents = timeline.contents(store, run.ok_or_else(Session::none_recorded)?)?;
        let has_snapshot = LaneRow::get(store, lane)?.since.is_some_and(|since| since <= moment);
        let point = Point { moment, position: timeline.session.head, has_snapshot };
        Ok(Self { time: Some(Time { lane, point, title }), ..Self::new(timeline, contents, None) })
    }

    /// What [`Self::LAST`] means, if one run does not count.
    pub fn last(
        store: &Store,
        lane: Option<LaneId>,
        session: Option<&str>,
        except: Option<RunId>,
    ) -> Result<Self> {
        let (timeline, run) = last_run(store, lane, session, except)?;
        let contents = timeline.contents(store, &run)?;
        Ok(Self::new(timeline, contents, None))
    }

    fn new(timeline: Timeline, contents: RunContents, checkpoint: Option<Checkpoint>) -> Self {
        Self { timeline, contents, checkpoint, time: None, spares_other_sessions: false }
    }

    /// Whether each session has its own checkpoint of that name.
    pub fn depends_on_session(name: &str) -> bool {
        name.starts_with("run:") || ["green", Self::LAST].contains(&name)
    }

    /// `None` if the session does not show that checkpoint.
    pub fn of(store: &Store, session: Session, checkpoint: &Checkpoint) -> Result<Option<Self>> {
        let timeline = Timeline::load(store, session)?;
        let contents = timeline.contents(store, &Run::get(store, checkpoint.run)?)?;
        let checkpoint = contents.get(checkpoint.id).cloned();
        Ok(checkpoint.is_some().then_some(Self::new(timeline, contents, checkpoint)))
    }

    /// Where it was recorded.
    pub fn lane(&self) -> LaneId {
        if let Some(time) = &self.time {
            return time.lane;
        }
        let first = self.checkpoint.as_ref().or(self.contents.checkpoints.first());
        first.map_or(self.timeline.session.lane, |checkpoint| checkpoint.lane)
    }

    /// A time and a checkpoint made by hand are the folder's, whichever session shows them.
    pub fn is_for_all_sessions(&self) -> bool {
        let is_by_hand = self.checkpoint.as_ref().is_some_and(Checkpoint::is_named);
        self.time.is_some() || (is_by_hand && !self.spares_other_sessions)
    }

    /// The sessions whose work going back here undoes, each up to a moment.
    pub fn sessions_undone(&self, store: &Store) -> Result<HashMap<SessionId, Moment>> {
        let mut sessions = self.timeline.lineage(store)?;
        if self.is_for_all_sessions() {
            let lane = self.timeline.lane_for(store, self.lane())?;
            let changes = Change::touched_since(store, lane, self.after().moment)?;
            let authors = changes.into_iter().flat_map(|change| change.owner.sessions().to_vec());
            let callers = self.later_calls_in_lane(store)?.into_iter().map(|call| call.session);
            sessions.extend(authors.chain(callers).map(|session| (session, Moment::END)));
        }
        Ok(sessions)
    }

    /// Every session's calls and rollbacks since, in this lane or before a fork in its source.
    pub fn later_calls_in_lane(&self, store: &Store) -> Result<Vec<Checkpoint>> {
        let later = "session IN (SELECT id FROM sessions) AND after > ? AND after <= ?
                     AND lane = ? AND kind IN ('tool', 'rollback')";
        let (since, mut calls) = (self.after().moment, Vec::new());
        let lane = self.timeline.lane_for(store, self.lane())?;
        for (lane, until) in LaneRecord::ancestry(store, lane)? {
            calls.extend(Checkpoint::select(store, later, params![since, until, lane])?);
        }
        calls.sort_by_key(|call| call.after);
        Ok(calls)
    }

    pub fn title(&self) -> String {
        if let Some(time) = &self.time {
            return time.title.clone();
        }
        let run = &self.contents.run;
        let Some(checkpoint) = &self.checkpoint else { return format!("Run {}", run.number) };
        match (checkpoint.kind, &checkpoint.call) {
            (_, Some(_)) => checkpoint.label(),
            (CheckpointKind::Prompt, _) => format!("the prompt of Run {}", run.number),
            _ => format!("“{}”", checkpoint.summary),
        }
    }

    pub fn no_snapshot(&self, hint: &str) -> Error {
        let message = format!("There is no snapshot of {}", self.title());
        Error::new(ErrorCode::NotRecorded, message, hint)
    }

    /// The checkpoints whose changes are this target's: with nested calls, and those that ran together.
    pub fn members(&self) -> Vec<&Checkpoint> {
        let all = self.contents.checkpoints.iter();
        let Some(checkpoint) = &self.checkpoint else {
            return all.filter(|member| member.thread.is_some()).collect();
        };
        let ids =
            self.contents.with_nested(self.group(checkpoint).map(|member| member.id).collect());
        all.filter(|member| ids.contains(&member.id)).collect()
    }

    pub fn member_ids(&self) -> Vec<CheckpointId> {
        self.members().iter().map(|member| member.id).collect()
    }

    pub fn point(&self, before: bool) -> Point {
        if before && self.time.is_none() { self.before() } else { self.after() }
    }

    fn after(&self) -> Point {
        if let Some(time) = &self.time {
            return time.point;
        }
        let run = &self.contents.run;
        let Some(checkpoint) = &self.checkpoint else { return self.end_of_run() };
        let position = match &checkpoint.operation {
            Some(operation) => operation.head_after,
            None if checkpoint.is_conversation() => Some(Position::at(run.id, Some(checkpoint.id))),
            None => self.end_of_container(checkpoint).or_else(|| self.position_before(checkpoint)),
        };
        let group = self.group(checkpoint).map(|member| member.after);
        let moment = group.fold(checkpoint.after, Moment::max);
        Point { moment, position, has_snapshot: checkpoint.has_snapshot }
    }

    fn end_of_run(&self) -> Point {
        let RunContents { run, checkpoints } = &self.contents;
        // A subagent may work on beside later runs, none of whose work is to stay.
        let next = self.timeline.runs.iter().find(|next| next.number > run.number);
        let next = next.map_or(Moment::END, |next| next.started);
        let own_work = self.members().into_iter().filter(|member| member.before < next);
        let last = own_work.map(|member| member.after).chain(run.ended).max();
        let is_inherited = run.session != self.timeline.session.id;
        let through = self.contents.conversation().next_back().filter(|_| is_inherited);
        let counts = |it: &&Checkpoint| it.thread.is_some() || run.native.is_none();
        Point {
            moment: last.map_or(run.started, |last| last.min(next)),
            position: Some(Position::at(run.id, through.map(|last| last.id))),
            has_snapshot: checkpoints.iter().filter(counts).any(|it| it.has_snapshot),
        }
    }

    fn before(&self) -> Point {
        let run = &self.contents.run;
        let Some(checkpoint) = self.checkpoint.as_ref().or(self.contents.checkpoints.first())
        else {
            return Point { moment: run.started, position: run.parent, has_snapshot: false };
        };
        let position = match &checkpoint.operation {
            Some(operation) => operation.head_before,
            None => self.position_before(checkpoint),
        };
        let group = self.group(checkpoint).map(|member| member.before);
        let moment = group.fold(checkpoint.before, Moment::min);
        Point { moment, position, has_snapshot: checkpoint.has_snapshot }
    }

    /// After the last call of a script, as in code mode, comes the script's own result.
    fn end_of_container(&self, checkpoint: &Checkpoint) -> Option<Position> {
        let container = checkpoint.container.filter(|_| !checkpoint.by_subagent)?;
        let calls = self.contents.checkpoints.iter().filter(|it| it.container == Some(container));
        let last = calls.max_by_key(|call| call.after)?;
        (last.id == checkpoint.id).then_some(Position::at(checkpoint.run, Some(container)))
    }

    /// A conversation cannot be cut inside a subagent, so there it is cut before the call that started it.
    fn position_before(&self, checkpoint: &Checkpoint) -> Option<Position> {
        let mut seen = HashSet::new();
        let containers = std::iter::successors(Some(checkpoint), |inner| {
            self.contents.get(inner.container.filter(|id| seen.insert(*id))?)
        });
        let outermost = containers.last().map(|outermost| outermost.id);
        let earlier =
            self.contents.checkpoints.iter().take_while(|other| Some(other.id) != outermost);
        let run = &self.contents.run;
        let last = earlier.filter(|other| other.is_conversation()).last();
        last.map(|last| Position::at(run.id, Some(last.id))).or(run.parent)
    }

    /// Calls that changed files at the same time have one "before" and one "after".
    fn group<'a>(&'a self, checkpoint: &'a Checkpoint) -> impl Iterator<Item = &'a Checkpoint> {
        let group_of =
            |checkpoint: &Checkpoint| checkpoint.call.as_ref().and_then(|call| call.group);
        let group = group_of(checkpoint);
        let all = self.contents.checkpoints.iter();
        all.filter(move |other| {
            other.id == checkpoint.id || (group.is_some() && group_of(other) == group)
        })
    }
}

/// The newest first. The start of an id counts only if it is the start of no other.
fn candidates(store: &Store, name: &str) -> Result<Vec<Checkpoint>> {
    let exact = "name = ?1 OR (native_id = ?1 AND kind IN ('tool', 'commit')) ORDER BY id DESC";
    let mut found = Checkpoint::select(store, exact, [name])?;
    if found.is_empty() {
        let marks = "operation != 'null' AND kind = 'mark' ORDER BY id DESC";
        let wanted = super::headline(name).to_lowercase();
        found = Checkpoint::select(store, marks, [])?;
        found.retain(|mark| mark.is_named() && mark.summary.to_lowercase() == wanted);
    }
    if !found.is_empty() || name.len() < Store::SHORTEST_NAME {
        return Ok(found);
    }
    let range = params![name, format!("{name}g")];
    let found = Checkpoint::select(store, "name > ? AND name < ? LIMIT 2", range)?;
    if found.len() > 1 {
        let message = format!("Several checkpoints begin with {name:?}");
        return Err(Error::bad_input(message, "Give more of the id."));
    }
    Ok(found)
}
