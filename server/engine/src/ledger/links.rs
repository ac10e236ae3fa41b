//! The issue and the worker run that an event belongs to.
//!
//! They are worked out when asked for, so a link that is made late also covers what came before it.

use std::collections::{BTreeSet, HashMap};

use turnback_protocol::EventType;

use super::{Event, Source};
use crate::error::Result;
use crate::store::{ByName, Moment, Store};
use crate::timeline::{LaneRecord, Note, RunId, Session, SessionId};
use crate::workspace::LaneId;

/// Looks each lane and session up once.
pub struct Links<'a> {
    store: &'a Store,
    lanes: HashMap<LaneId, LaneIssues>,
    sessions: HashMap<SessionId, SessionIssues>,
    /// For a lane with no session of its own, the one whose subagent works there.
    guests: Option<HashMap<LaneId, SessionId>>,
    workers: HashMap<RunId, Option<String>>,
}

struct LaneIssues {
    by_hand: Option<String>,
    /// From each moment on, in order.
    by_branch: Vec<(Moment, Option<String>)>,
}

#[derive(Clone, Default)]
struct SessionIssues {
    by_hand: Option<String>,
    /// The first that it came across: planning often comes before the branch.
    by_lane: Option<String>,
}

impl<'a> Links<'a> {
    pub fn new(store: &'a Store) -> Self {
        let (lanes, sessions, guests, workers) = Default::default();
        Self { store, lanes, sessions, guests, workers }
    }

    pub fn worker(&mut self, event: &Event) -> Result<Option<String>> {
        if let Source::Note(id) = event.source
            && let own @ Some(_) =
                self.store.value("SELECT worker FROM notes WHERE id = ?", [id])?
        {
            return Ok(own);
        }
        // A session's start and end are filed under a run, and are no part of it.
        let run = event.run.filter(|_| event.kind != EventType::Session);
        let Some(run) = run else { return Ok(None) };
        if !self.workers.contains_key(&run) {
            let sql =
                "SELECT worker FROM notes WHERE run = ? AND worker IS NOT NULL AND +kind = 'worker'
                       ORDER BY topic = worker, id LIMIT 1";
            self.workers.insert(run, self.store.column(sql, [run])?.pop());
        }
        Ok(self.workers[&run].clone())
    }

    pub fn issue(&mut self, event: &Event) -> Result<Option<String>> {
        let Source::Note(id) = event.source else {
            return self.issue_at(event.session, event.lane, event.at);
        };
        let note = Note::find(self.store, id)?.unwrap_or_default();
        if note.issue.is_some() {
            return Ok(note.issue);
        }
        let first_of_topic = |condition: &str| {
            let condition = format!("kind = ? AND topic = ? AND {condition} ORDER BY id LIMIT 1");
            Note::select(self.store, &condition, (ByName(note.kind), &note.topic))
        };
        if note.topic.as_ref().is_some_and(|topic| topic.starts_with(Note::OUTSIDE))
            && let Some(naming) = first_of_topic("issue IS NOT NULL")?.pop()
        {
            return Ok(naming.issue);
        }
        // A pull request is merged after its branch has been left.
        if note.kind == EventType::Pr
            && let Some(first) = first_of_topic("1")?.pop()
            && let Some(issue) = self.issue_at(first.session, first.lane, first.at)?
        {
            return Ok(Some(issue));
        }
        self.issue_at(event.session, event.lane, event.at)
    }

    /// A link by hand comes before a branch, and a session's before its lane's.
    pub fn issue_at(
        &mut self,
        session: Option<SessionId>,
        lane: LaneId,
        at: Moment,
    ) -> Result<Option<String>> {
        let SessionIssues { by_hand, by_lane } = self.session(session)?;
        if let found @ Some(_) = by_hand.or(self.lane(lane)?.during(at, at)).or(by_lane) {
            return Ok(found.filter(|issue| !issue.is_empty()));
        }
        let guest = self.guest(lane)?;
        let SessionIssues { by_hand, by_lane } = self.session(guest)?;
        Ok(by_hand.or(by_lane).filter(|issue| !issue.is_empty()))
    }

    /// All that an event may have.
    pub fn issues(store: &Store) -> Result<BTreeSet<String>> {
        let named = "SELECT issue FROM sessions WHERE issue != ''
                     UNION SELECT issue FROM notes WHERE issue IS NOT NULL
                     UNION SELECT details ->> 'issue' AS issue FROM lane_details WHERE issue IS NOT NULL";
        let mut issues = BTreeSet::from_iter(store.column(named, [])?);
        let branches = "SELECT DISTINCT lane, branch FROM heads WHERE branch IS NOT NULL";
        let branches: Vec<(LaneId, String)> = store.rows(branches, [], |row| row.try_into())?;
        for (lane, branch) in branches {
            issues.extend(LaneRecord::get(store, lane)?.issue_in(&branch));
        }
        Ok(issues)
    }

    /// The newest worker runs, each with the summary of its first note.
    pub fn workers(store: &Store, limit: usize) -> Result<Vec<(String, String)>> {
        let sql = "SELECT worker, summary, min(at) FROM notes INDEXED BY notes_of_workers
                   WHERE worker IS NOT NULL GROUP BY worker ORDER BY 3 DESC LIMIT ?";
        store.rows(sql, [limit], |row| row.try_into())
    }

    fn lane(&mut self, id: LaneId) -> Result<&LaneIssues> {
        if !self.lanes.contains_key(&id) {
            let lane = LaneRecord::get(self.store, id)?;
            // A lane that was made on a branch has been on it from its start.
            let mut branches =
                Vec::from_iter(lane.details.branch.clone().map(|it| (Moment(0), it)));
            let sql =
                "SELECT at, branch FROM heads WHERE lane = ? AND branch IS NOT NULL ORDER BY at";
            branches.extend(self.store.rows::<(Moment, String)>(sql, [id], |row| row.try_into())?);
            let by_branch = branches.iter().map(|(at, it)| (*at, lane.issue_in(it))).collect();
            self.lanes.insert(id, LaneIssues { by_hand: lane.details.issue, by_branch });
        }
        Ok(&self.lanes[&id])
    }

    fn session(&mut self, id: Option<SessionId>) -> Result<SessionIssues> {
        let Some(id) = id else { return Ok(SessionIssues::default()) };
        if let Some(known) = self.sessions.get(&id) {
            return Ok(known.clone());
        }
        let base = Session::get(self.store, id)?.base.map(|base| base.session);
        let inherited = self.session(base.filter(|base| *base < id))?;
        let sql = "SELECT lane, min(before), max(after) FROM checkpoints WHERE session = ? AND thread IS NOT NULL
                   GROUP BY lane ORDER BY 2";
        let mut by_lane = None;
        for (lane, from, to) in self.store.rows(sql, [id], |row| row.try_into())? {
            by_lane = by_lane.or(self.lane(lane)?.during(from, to));
        }
        let inherited_by_hand = inherited.by_hand.filter(|_| by_lane.is_none());
        let by_hand = Session::issue(self.store, id)?.or(inherited_by_hand);
        let issues = SessionIssues { by_hand, by_lane: by_lane.or(inherited.by_lane) };
        self.sessions.insert(id, issues.clone());
        Ok(issues)
    }

    fn guest(&mut self, lane: LaneId) -> Result<Option<SessionId>> {
        if self.guests.is_none() {
            let sql = "SELECT checkpoints.lane, min(session) FROM checkpoints JOIN sessions ON sessions.id = session
                       WHERE checkpoints.lane > sessions.lane AND thread IS NOT NULL
                       AND checkpoints.lane NOT IN (SELECT lane FROM sessions WHERE agent != '') GROUP BY 1";
            let rows = self.store.rows(sql, [], |row| row.try_into())?;
            self.guests = Some(rows.into_iter().collect());
        }
        Ok(self.guests.as_ref().and_then(|guests| guests.get(&lane).copied()))
    }
}

impl LaneIssues {
    fn during(&self, from: Moment, to: Moment) -> Option<String> {
        let reached = |moment| self.by_branch.partition_point(|(at, _)| *at <= moment);
        let branches =
            self.by_branch.get(reached(from).saturating_sub(1)..reached(to)).unwrap_or_default();
        self.by_hand.clone().or_else(|| branches.iter().find_map(|(_, issue)| issue.clone()))
    }
}
