//! Where Codex keeps its rollouts, and how they refer to each other.
//!
//! They lie in `sessions/YYYY/MM/DD/` or `archived_sessions/`, whatever folder they were recorded
//! in, and their names sort by age.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use dashmap::DashMap;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use turnback_engine::agent::{Batch, Cursor, Environment, Header, Subagent, Transcripts};
use turnback_engine::error::Result;
use turnback_engine::workspace::resolve;

use super::line::Kind;
use super::{Codex, reading};
use crate::files::children;
use crate::json::{self, text};
use crate::json_lines::{JsonLines, objects};

const LIVE: &str = "sessions";
const ARCHIVED: &str = "archived_sessions";

/// Names are in local time, and a subagent may start another after its parent has fallen silent.
const SLACK: SignedDuration = SignedDuration::from_hours(48);

impl Transcripts for Codex {
    fn find_transcripts(&self, environment: &Environment, root: &Path) -> Vec<PathBuf> {
        let Ok(home) = self.program.home(environment) else { return Vec::new() };
        let root = resolve(root);
        let mut all = rollouts(&home, |_| true);
        // One whose first line cannot be read is nobody's.
        all.retain(|rollout| {
            Meta::remembered(rollout)
                .is_some_and(|meta| !meta.is_subagent && resolve(&meta.cwd).starts_with(&root))
        });
        all
    }

    fn identify(&self, rollout: &Path) -> Result<Option<Header>> {
        let meta = Meta::read(rollout)?.filter(|meta| !meta.is_subagent);
        let is_spoken =
            |line| matches!(Kind::of(&line), Kind::ShownPrompt | Kind::Reply | Kind::Call);
        let header = meta.map(|meta| Header { session: meta.thread, cwd: meta.cwd });
        Ok(header.filter(|_| objects(rollout, 0).any(is_spoken)))
    }

    fn reaches_back_to(&self, rollout: &Path) -> Option<Timestamp> {
        let first: Vec<_> = objects(rollout, 0).take(2).collect();
        let [meta, next] = &first[..] else { return None };
        // Its own forks get new times, and name their source or repeat its first line.
        let is_fork = Meta::of(meta)?.base.is_some()
            || meta["payload"]["forked_from_id"].is_string()
            || Kind::of(next) == Kind::Meta;
        json::time(meta).min(json::time(next)).filter(|_| !is_fork)
    }

    /// Those that subagents started too, each after its parent.
    fn subagents(&self, rollout: &Path) -> Vec<Subagent> {
        let Some(meta) = Meta::remembered(rollout) else { return Vec::new() };
        let written =
            rollout.metadata().and_then(|file| file.modified()).unwrap_or(SystemTime::now());
        let began = uuid::Uuid::try_parse(&meta.thread).ok().and_then(|id| id.get_timestamp());
        let began = began.and_then(|time| Timestamp::from_second(time.to_unix().0 as i64).ok());
        let day = |time: Option<Timestamp>, shift| {
            Some(time?.checked_add(shift).ok()?.strftime("%Y/%m/%d").to_string())
        };
        let (first, last) = (day(began, -SLACK), day(written.try_into().ok(), SLACK));
        let in_reach = |date: &str| {
            first.as_ref().is_none_or(|first| date >= &first[..date.len().min(first.len())])
                && last.as_deref().is_none_or(|last| date <= last)
        };
        let mut others: Vec<_> = neighbours(rollout, in_reach)
            .into_iter()
            .filter_map(|other| Some((Meta::remembered(&other)?, other)))
            .collect();
        let mut family = HashSet::from([meta.thread]);
        let mut found = Vec::new();
        loop {
            let is_child = |(meta, _): &mut (Meta, PathBuf)| {
                meta.spawned_by.as_ref().is_some_and(|parent| family.contains(parent))
            };
            let generation: Vec<_> = others.extract_if(.., is_child).collect();
            if generation.is_empty() {
                return found;
            }
            for (meta, transcript) in generation {
                if family.insert(meta.thread.clone()) {
                    found.push(Subagent { id: meta.thread, call: None, transcript });
                }
            }
        }
    }

    fn read_transcript(&self, transcript: &Path, cursor: &Cursor) -> Result<Batch> {
        reading::read(transcript, cursor)
    }
}

/// The home that holds a rollout which is in use.
pub fn home_of(rollout: &Path) -> Option<&Path> {
    rollout.ancestors().find(|folder| folder.ends_with(LIVE))?.parent()
}

pub fn new_rollout(home: &Path, thread: &str) -> PathBuf {
    let dated = Timestamp::now().strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
    home.join(LIVE).join(format!("{dated}-{thread}.jsonl"))
}

/// What a rollout says of itself in its first line.
#[derive(Clone)]
pub struct Meta {
    pub thread: String,
    pub cwd: PathBuf,
    /// Also true of Codex's own helpers, which have no `spawned_by`.
    pub is_subagent: bool,
    spawned_by: Option<String>,
    /// The rollout that holds its earlier history, and the ordinal at which that ends.
    base: Option<(String, u64)>,
}

impl Meta {
    pub fn read(rollout: &Path) -> Result<Option<Self>> {
        Ok(JsonLines::from_start(rollout)?.objects().next().and_then(|line| Self::of(&line)))
    }

    fn of(line: &Value) -> Option<Self> {
        let meta = (Kind::of(line) == Kind::Meta).then(|| &line["payload"])?;
        let (subagent, base) = (&meta["source"]["subagent"], &meta["history_base"]);
        Some(Self {
            thread: text(meta, "id")?.into(),
            cwd: text(meta, "cwd")?.into(),
            is_subagent: !subagent.is_null() || !meta["source"]["internal"].is_null(),
            spawned_by: text(&subagent["thread_spawn"], "parent_thread_id").map(String::from),
            base: text(base, "thread_id")
                .map(String::from)
                .zip(base["end_ordinal_exclusive"].as_u64()),
        })
    }

    /// A first line never changes, and a running session asks for its neighbours' all the time.
    fn remembered(rollout: &Path) -> Option<Self> {
        static KNOWN: LazyLock<DashMap<PathBuf, Meta>> = LazyLock::new(DashMap::new);
        let entry = KNOWN.entry(rollout.into());
        let meta = entry.or_try_insert_with(|| Self::read(rollout).ok().flatten().ok_or(()));
        meta.ok().map(|meta| meta.clone())
    }
}

/// Where a fork, or a thread whose turns were taken back, has its earlier history.
#[derive(Default)]
pub struct Ancestry {
    /// Oldest first, each with the ordinal at which its share ends.
    pub bases: Vec<(PathBuf, u64)>,
    /// The id of a still older one that is gone.
    pub missing: Option<String>,
}

pub fn ancestry(rollout: &Path) -> Ancestry {
    let base_of = |rollout: &Path| Meta::read(rollout).ok()??.base;
    let mut ancestry = Ancestry::default();
    let mut next = base_of(rollout);
    let mut others = if next.is_some() { neighbours(rollout, |_| true) } else { Vec::new() };
    while let Some((id, end)) = next {
        let is_named = |other: &mut PathBuf| name(other).ends_with(&format!("{id}.jsonl"));
        let Some(base) = others.extract_if(.., is_named).next() else {
            return Ancestry { missing: Some(id), ..ancestry };
        };
        next = base_of(&base).map(|(id, older_end)| (id, older_end.min(end)));
        ancestry.bases.insert(0, (base, end));
    }
    ancestry
}

/// The same before and after Codex has compressed it.
pub fn name(rollout: &Path) -> &str {
    let name = rollout.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.strip_suffix(".zst").unwrap_or(name)
}

pub fn is_rollout(path: &Path) -> bool {
    name(path).starts_with("rollout-")
}

/// The other rollouts of its home, or those beside it if it was copied out.
fn neighbours(rollout: &Path, in_reach: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let above = |levels: usize, name: &str| {
        rollout.ancestors().nth(levels).filter(|folder| folder.ends_with(name))?.parent()
    };
    let mut all = match above(4, LIVE).or(above(1, ARCHIVED)) {
        Some(home) => rollouts(home, in_reach),
        None => rollouts_in(rollout.parent().map(Path::to_owned)),
    };
    all.retain(|other| other != rollout);
    all
}

/// `in_reach` is asked about `YYYY`, then `YYYY/MM`, then `YYYY/MM/DD`.
fn rollouts(home: &Path, in_reach: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let live = home.join(LIVE);
    let mut folders = vec![live.clone()];
    for _ in 0..3 {
        folders = folders.iter().flat_map(|folder| children(folder)).collect();
        folders
            .retain(|it| it.strip_prefix(&live).ok().and_then(Path::to_str).is_some_and(&in_reach));
    }
    rollouts_in(folders.into_iter().chain([home.join(ARCHIVED)]))
}

fn rollouts_in(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let files = folders.into_iter().flat_map(|folder| children(&folder));
    let mut all: Vec<_> =
        files.filter(|file| is_rollout(file) && name(file).ends_with(".jsonl")).collect();
    all.sort_by(|one, other| (name(one), one).cmp(&(name(other), other)));
    // While it is being compressed or unpacked, there are both.
    all.dedup_by(|one, other| name(one) == name(other) && one.parent() == other.parent());
    all
}
