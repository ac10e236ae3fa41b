//! What a command may write, in its lane's own names.

use std::cmp::Ordering;
use std::path::{Component, Path};

use glob::Pattern;
use serde::{Deserialize, Serialize};

use super::owner::Reason;
use crate::shell::{AS_IN_A_SHELL, Action, Command, Line, Reach, Target, plain_words};
use crate::workspace::{Lane, LanePath, State, resolve};

/// A command that names more paths is taken to write anywhere.
const MAX_NAMED: usize = 200;

/// How many of a line's commands are kept for finding its processes.
const MAX_COMMANDS: usize = 10;

/// Stored as JSON.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Footprint {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    named: Vec<Named>,
    /// It may change sources that it does not name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_open_ended: bool,
    /// It runs tests, compilers or servers.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub builds: bool,
    /// It starts something that it does not wait for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub detaches: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deletes_unknown_paths: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_reads: bool,
    /// The lane's root, if it deletes or moves that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_root: Option<LanePath>,
    /// The first words of its commands, which its processes show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    commands: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Named {
    action: Action,
    /// Globs for the lane's names of the path.
    globs: Vec<String>,
    /// The same for a relative path as it was written. Not every agent tells where a command starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tail: Option<String>,
}

impl Footprint {
    pub fn new(line: &Line, reach: &Reach, lane: &Lane) -> Self {
        let named: Vec<_> =
            reach.targets.iter().take(MAX_NAMED).map(|target| Named::new(target, lane)).collect();
        let holds_lane = |target: &Target| lane.root().starts_with(resolve(&target.fixed_part().0));
        let is_open_ended = reach.is_open_ended()
            || reach.targets.len() > MAX_NAMED
            || reach.targets.iter().any(|target| !target.is_glob && holds_lane(target));
        let commands =
            line.commands.iter().filter_map(Command::opening).take(MAX_COMMANDS).collect();
        let detaches = line.commands.iter().any(|command| command.is_detached);
        let (builds, deletes_unknown_paths) = (reach.builds(), reach.deletes_unknown_paths);
        let mut removals =
            reach.targets.iter().filter(|it| it.action == Action::Remove && !it.is_glob);
        let removed_root = removals.any(holds_lane).then(|| LanePath::new(lane.root()));
        Self {
            named,
            is_open_ended,
            builds,
            detaches,
            deletes_unknown_paths,
            only_reads: reach.only_reads(),
            removed_root,
            commands,
        }
    }

    /// Whether a process with this command line may be one of its commands.
    pub fn is_shown_by(&self, words: &[String]) -> bool {
        let shown = format!(" {} ", plain_words(words.iter().map(String::as_str)));
        self.commands.iter().any(|opening| shown.contains(&format!(" {opening} ")))
    }

    /// Whether it may write anything but a build's output and logs.
    pub fn may_write_sources(&self) -> bool {
        self.is_open_ended || self.named.iter().any(|named| named.action != Action::Write)
    }

    /// For a call that is no command, or whose command is not known.
    pub fn anywhere() -> Self {
        Self { is_open_ended: true, ..Self::default() }
    }
}

impl Named {
    fn new(target: &Target, lane: &Lane) -> Self {
        let (fixed, rest) = target.fixed_part();
        let names = match target.action {
            _ if target.is_glob && resolve(&fixed) == lane.root() => vec![LanePath::ROOT],
            _ if target.is_glob => vec![lane.name(&resolve(&fixed))],
            Action::Remove if !target.path.ends_with('/') => vec![lane.name(&fixed)],
            _ => lane.names_written(&fixed),
        };
        let globs = names.iter().map(|name| {
            let parts = [Pattern::escape(&name.to_string()), rest.clone()];
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
        });
        let written = Path::new(&target.path);
        let parts = written.components().filter_map(|part| match part {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        let tail = parts.collect::<Vec<_>>().join("/");
        let tail = if target.is_glob { tail } else { Pattern::escape(&tail) };
        Self {
            action: target.action,
            globs: globs.filter(|glob| !glob.is_empty()).collect(),
            tail: (written.is_relative() && !tail.is_empty()).then_some(tail),
        }
    }
}

/// A footprint that is ready to be held against many changes.
pub struct Matcher {
    named: Vec<(Action, Glob)>,
    tails: Vec<(Action, Glob)>,
    is_open_ended: bool,
    builds: bool,
}

impl Matcher {
    pub fn new(footprint: &Footprint) -> Self {
        let (mut named, mut tails) = (Vec::new(), Vec::new());
        let mut is_open_ended = footprint.is_open_ended;
        for Named { action, globs, tail } in &footprint.named {
            let compiled: Option<Vec<_>> = globs.iter().map(|glob| Glob::new(glob)).collect();
            is_open_ended |= compiled.is_none();
            named.extend(compiled.into_iter().flatten().map(|glob| (*action, glob)));
            tails.extend(tail.as_deref().and_then(Glob::new).map(|glob| (*action, glob)));
        }
        Self { named, tails, is_open_ended, builds: footprint.builds }
    }

    /// Why the command may have made this change, if it may.
    pub fn reason(&self, path: &LanePath, before: State, after: State) -> Option<Reason> {
        let spelled = path.to_string();
        let parts: Vec<_> = spelled.split('/').collect();
        let explains = |(action, glob): &(Action, Glob), parts: &[&str]| {
            glob.place_of(parts).is_some_and(|place| explains(*action, place, before, after))
        };
        if self.named.iter().any(|named| explains(named, &parts)) {
            return Some(Reason::Names);
        }
        let is_output = path.is_by_product()
            || path.is_kept_by_builds()
            || (path.is_in_output_folder() && before == State::Absent);
        let has_tail = |tail| (1..parts.len()).any(|start| explains(tail, &parts[start..]));
        (self.is_open_ended || (self.builds && is_output) || self.tails.iter().any(has_tail))
            .then_some(Reason::MayWrite)
    }

    pub fn builds(&self) -> bool {
        self.builds
    }

    pub fn is_open_ended(&self) -> bool {
        self.is_open_ended
    }

    /// Whether it names any path. A write there also changes the file under its other names.
    pub fn names_any(&self) -> bool {
        !self.named.is_empty()
    }
}

fn explains(action: Action, place: Place, before: State, after: State) -> bool {
    let makes_folder = before == State::Absent && after.is_folder();
    match (action, place) {
        (Action::MakeFolder, Place::Inside) => false,
        (Action::MakeFolder, _) | (Action::WriteTree, Place::Above) => makes_folder,
        (_, Place::Above) | (Action::Write, Place::Inside) => false,
        (Action::Write | Action::WriteTree, _) => true,
        (Action::Remove, _) => before != State::Absent,
        (Action::Prune, _) => after == State::Absent,
        (Action::SetMode, _) => {
            before.content() == after.content() && ![before, after].contains(&State::Absent)
        }
    }
}

/// One pattern for each part of a path.
struct Glob(Vec<Pattern>);

/// Where a path lies, seen from what a glob names.
#[derive(Clone, Copy)]
enum Place {
    Above,
    Same,
    Inside,
}

impl Glob {
    /// What `**` reaches depends on the shell.
    fn new(glob: &str) -> Option<Self> {
        let part = |part| Pattern::new(part).ok().filter(|_| part != "**");
        glob.split('/').map(part).collect::<Option<_>>().map(Self)
    }

    fn place_of(&self, parts: &[&str]) -> Option<Place> {
        let is_match = |(glob, part): (&Pattern, &&str)| glob.matches_with(part, AS_IN_A_SHELL);
        let place = match parts.len().cmp(&self.0.len()) {
            Ordering::Less => Place::Above,
            Ordering::Equal => Place::Same,
            Ordering::Greater => Place::Inside,
        };
        self.0.iter().zip(parts).all(is_match).then_some(place)
    }
}
