//! A lane in memory, built from a story of one line.
//!
//! A story's parts are set apart by `|` and counted from 0. Each is one snapshot: the first has the
//! files to begin with, and the others have an actor and edits, or a request that is carried out.
//!
//! | Edit | Meaning |
//! | --- | --- |
//! | `f=abc` | The file has the three lines `a`, `b` and `c` |
//! | `f=?large`, `f=?ignored`, `f=?cache` | Something is there that is not captured |
//! | `f=*abc` | It is ignored, and protected |
//! | `f<abc` | It is moved in from a place that is not captured |
//! | `f:755` | It has this mode |
//! | `f@g` | It is a symlink to `g` |
//! | `d/` | It is a folder |
//! | `f>g` | It is renamed, with all in it |
//! | `-f` | It is deleted |
//!
//! A name that begins with `ignored`, `linked` or `open` is ignored, has a hard link, or is open in a program.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use crate::error::Result;
use crate::plan::{self, Choices, MoveRow, PathPlan, Present, Selector, Steps};
use crate::store::{Moment, ObjectId};
use crate::timeline::{Change, ChangeId, CheckpointId, Flips, Owner, SessionId};
use crate::workspace::{LaneId, LanePath, Origin, Skip, State};

const AGENT: SessionId = SessionId(1);
const OTHER: SessionId = SessionId(2);
const FILE_MODE: u32 = 0o644;
const FOLDER_MODE: u32 = 0o755;

#[derive(Default)]
pub struct Story {
    states: BTreeMap<LanePath, State>,
    contents: RefCell<HashMap<ObjectId, Vec<u8>>>,
    changes: Vec<Change>,
    flips: Flips,
    /// The number of the part that is being told.
    part: i64,
}

impl Story {
    pub fn tell(text: &str) -> Self {
        let mut story = Self::default();
        let mut parts = text.split('|');
        story.edit_all("person", parts.next().unwrap());
        story.changes.clear();
        for part in parts.map(str::trim) {
            story.part += 1;
            match part.split_once(' ').unwrap() {
                ("rollback" | "exact" | "revert" | "redo", _) => story.carry_out(part),
                (actor, edits) => story.edit_all(actor, edits),
            }
        }
        story
    }

    /// `request` is a form, the part that it aims at, and choices such as `exclude=f`. A landing has
    /// transitions such as `f=abc>aXc` in place of the part.
    pub fn plan(&self, request: &str) -> Vec<PathPlan> {
        let words: Vec<_> = request.split(' ').collect();
        let chosen = |name| {
            let values = words[2..].iter().filter_map(|word| word.split_once('='));
            Selector::new(values.filter(|(key, _)| *key == name).map(|(_, value)| path(value)))
        };
        let [only, exclude, include, overwrite] =
            ["only", "exclude", "include", "overwrite"].map(chosen);
        let choices = Choices { only, exclude, include, overwrite, ..Choices::default() };
        plan::plan(self, &self.steps(words[0], words[1]), &choices).unwrap()
    }

    /// The verdict and the path, with what is written as an edit, and the row if it leads one.
    pub fn describe(&self, plan: &PathPlan) -> String {
        let text = |content| String::from_utf8(self.read(content).unwrap()).unwrap();
        let path = &plan.path;
        let edit = match plan.wanted {
            _ if !plan.verdict.writes() => path.to_string(),
            State::Unread { .. } => unreachable!("a plan never writes what is unread"),
            State::Absent => format!("-{path}"),
            State::Folder { mode: FOLDER_MODE } => format!("{path}/"),
            State::Folder { mode } => format!("{path}/:{mode:o}"),
            State::File { content, mode: FILE_MODE } => format!("{path}={}", text(content)),
            State::File { content, mode } => format!("{path}={}:{mode:o}", text(content)),
            State::Symlink { target } => format!("{path}@{}", text(target)),
            State::Protected { copy, .. } => format!("{path}=*{}", text(copy)),
            State::Skipped(_) => format!("{path}=?"),
        };
        let row = match &plan.row {
            Some(MoveRow::Leads(name)) => format!(" [{name}]"),
            _ => String::new(),
        };
        format!("{:?} {}{row}", plan.verdict, edit.replace('\n', ""))
    }

    fn steps(&self, form: &str, aim: &str) -> Steps {
        if form == "land" {
            let (name, texts) = aim.split_once('=').unwrap();
            let (from, to) = texts.split_once('>').unwrap();
            let state = |text: &str| if text.is_empty() { State::Absent } else { self.file(text) };
            return plan::transitions(&[(path(name), (state(from), state(to)))].into());
        }
        let (at, all, flips) = (Moment(aim.parse().unwrap()), &self.changes, &self.flips);
        let those = |is_it: &dyn Fn(&Change) -> bool| -> Vec<_> {
            all.iter().filter(|change| is_it(change)).cloned().collect()
        };
        let own = those(&|change| change.at == at);
        match form {
            "rollback" => plan::rollback(all, flips, &[(AGENT, Moment::END)].into(), at),
            "exact" => plan::exact(all, flips, at),
            "revert" => plan::revert(&own, &those(&|change| change.at >= at), flips),
            "redo" => {
                let before = at.previous();
                let flipped = those(&|it| {
                    it.at < at && flips.in_effect(it, before) != flips.in_effect(it, at)
                });
                plan::redo(&own, &flipped, &those(&|change| change.at > at), flips, at)
            }
            _ => panic!("{form} is no form of going back"),
        }
    }

    fn carry_out(&mut self, request: &str) {
        for plan in self.plan(request).into_iter().filter(|plan| plan.verdict.writes()) {
            for (change, in_effect) in plan.flips {
                self.flips.add(change, Moment(self.part), in_effect);
            }
            self.set("turnback", plan.path, plan.wanted, Origin::Written);
        }
    }

    fn edit_all(&mut self, actor: &str, edits: &str) {
        for edit in edits.split_whitespace() {
            self.edit(actor, edit);
        }
    }

    fn edit(&mut self, actor: &str, edit: &str) {
        if let Some(name) = edit.strip_prefix('-') {
            return self.set(actor, path(name), State::Absent, Origin::Written);
        }
        if let Some(name) = edit.strip_suffix('/') {
            return self.set(
                actor,
                path(name),
                State::Folder { mode: FOLDER_MODE },
                Origin::Written,
            );
        }
        let (name, rest) = edit.split_at(edit.find(['=', '<', ':', '@', '>']).unwrap());
        let (path, (sign, value)) = (path(name), rest.split_at(1));
        let state = match (sign, value) {
            (">", _) => return self.rename(actor, &path, value),
            (_, "?large") => State::Skipped(Skip::TooLarge),
            (_, "?ignored") => State::Skipped(Skip::Ignored),
            (_, "?cache") => State::Skipped(Skip::Cache),
            ("=", _) if let Some(letters) = value.strip_prefix('*') => State::Protected {
                copy: self.lines(letters),
                mode: FILE_MODE,
                modified: 0,
                why: Skip::Ignored,
            },
            ("@", _) => State::Symlink { target: self.keep(value.as_bytes()).unwrap() },
            (":", _) => {
                let mode = u32::from_str_radix(value, 8).unwrap();
                match self.state(&path) {
                    State::File { content, .. } => State::File { content, mode },
                    _ => State::Folder { mode },
                }
            }
            _ => match self.state(&path) {
                State::File { mode, .. } => State::File { content: self.lines(value), mode },
                _ => self.file(value),
            },
        };
        self.set(actor, path, state, if sign == "<" { Origin::MovedIn } else { Origin::Written });
    }

    fn rename(&mut self, actor: &str, from: &LanePath, to: &str) {
        for (old, state) in self.states.clone() {
            let Some(below) = old.below(from) else { continue };
            let new = if below.is_empty() { path(to) } else { path(to).join(below) };
            let origin = match state {
                State::Folder { .. } => Origin::Written,
                _ => Origin::Renamed(old.clone()),
            };
            self.set(actor, new, state, origin);
            self.set(actor, old, State::Absent, Origin::Written);
        }
    }

    fn set(&mut self, actor: &str, path: LanePath, after: State, origin: Origin) {
        let (at, call) = (Moment(self.part), CheckpointId(self.part));
        let owner = match actor {
            "agent" => Owner::Call(call, AGENT),
            "other" => Owner::Call(call, OTHER),
            "person" => Owner::Person,
            "unsure" => Owner::Uncertain(vec![AGENT]),
            "git" => Owner::Git(vec![AGENT]),
            "switch" => Owner::Switch(vec![]),
            "turnback" => Owner::Operation(call),
            _ => panic!("{actor} is no actor"),
        };
        let before = self.state(&path);
        match after {
            State::Absent => self.states.remove(&path),
            _ => self.states.insert(path.clone(), after),
        };
        // A snapshot sees one change to a path, however many edits it took.
        if let Some(first) = self.changes.iter_mut().find(|it| it.at == at && it.path == path) {
            (first.after, first.origin) = (after, origin);
        } else if before != after || before.skip().is_some() {
            self.changes.push(Change {
                id: ChangeId(self.changes.len() as i64),
                lane: LaneId(1),
                linked: false,
                edit: None,
                at,
                path,
                before,
                after,
                origin,
                owner,
            });
        }
    }

    fn file(&self, letters: &str) -> State {
        State::File { content: self.lines(letters), mode: FILE_MODE }
    }

    fn lines(&self, letters: &str) -> ObjectId {
        let text: String = letters.chars().flat_map(|letter| [letter, '\n']).collect();
        self.keep(text.as_bytes()).unwrap()
    }
}

fn path(name: &str) -> LanePath {
    LanePath::new(Path::new(name))
}

impl Present for Story {
    fn state(&self, path: &LanePath) -> State {
        self.states.get(path).copied().unwrap_or(State::Absent)
    }

    fn is_linked(&self, path: &LanePath) -> bool {
        path.name().starts_with(b"linked")
    }

    fn list(&self, folder: &LanePath) -> Option<Vec<LanePath>> {
        let inside = self.states.keys().filter(|path| path.parent().as_ref() == Some(folder));
        Some(inside.cloned().collect())
    }

    fn exists(&self, path: &LanePath) -> bool {
        self.states.contains_key(path)
    }

    fn is_committed(&self, path: &LanePath) -> Result<bool> {
        Ok(path.name().starts_with(b"committed"))
    }

    fn is_stashed(&self, path: &LanePath) -> bool {
        path.name().starts_with(b"stashed")
    }

    fn is_ignored(&self, path: &LanePath) -> bool {
        path.name().starts_with(b"ignored")
    }

    fn is_made_again(&self, path: &LanePath) -> bool {
        path.is_made_again()
    }

    fn is_database(&self, _: &LanePath) -> bool {
        false
    }

    fn may_be_open(&self, path: &LanePath) -> bool {
        path.name().starts_with(b"open")
    }

    fn is_data(&self, path: &LanePath) -> bool {
        self.state(path).is_data()
    }

    fn writer_of(&self, path: &LanePath) -> Option<String> {
        self.may_be_open(path).then(|| "a server".into())
    }

    fn writer_of_deleted(&self, _: &LanePath) -> Option<String> {
        None
    }

    fn are_alike(&self, _: &LanePath, _: State, _: State) -> Result<bool> {
        Ok(false)
    }

    fn holds_database(&self, _: State) -> bool {
        false
    }

    fn in_store(&self, state: State) -> Result<State> {
        Ok(state)
    }

    fn read(&self, content: ObjectId) -> Result<Vec<u8>> {
        Ok(self.contents.borrow()[&content].clone())
    }

    fn keep(&self, content: &[u8]) -> Result<ObjectId> {
        let id = ObjectId::of(content);
        self.contents.borrow_mut().insert(id, content.into());
        Ok(id)
    }
}
