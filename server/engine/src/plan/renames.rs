//! What the renames in a lane's log mean for the changes that are taken back.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::Steps;
use crate::store::Moment;
use crate::timeline::{Change, Flips, Owner};
use crate::workspace::{LanePath, Origin, State};

pub type Link<'a> = (&'a LanePath, &'a LanePath);

/// The sets of paths that `links` tie together, each sorted.
pub fn groups(links: Vec<Link>) -> Vec<Vec<LanePath>> {
    let mut neighbours: BTreeMap<&LanePath, Vec<&LanePath>> = BTreeMap::new();
    for (one, other) in links {
        neighbours.entry(one).or_default().push(other);
        neighbours.entry(other).or_default().push(one);
    }
    let mut groups = Vec::new();
    while let Some((&first, _)) = neighbours.first_key_value() {
        let (mut pending, mut paths) = (vec![first], BTreeSet::new());
        while let Some(path) = pending.pop() {
            pending.extend(neighbours.remove(path).unwrap_or_default());
            paths.insert(path);
        }
        groups.push(paths.into_iter().cloned().collect());
    }
    groups
}

/// Gives each path its [`PathSteps::names`]. `lane` are all changes since `moment`, and maybe older ones.
///
/// [`PathSteps::names`]: super::steps::PathSteps::names
pub fn note_names(steps: &mut Steps, lane: &[Change], moment: Moment) {
    let (mut links, mut then) = (Vec::new(), HashMap::new());
    for change in lane {
        if let Origin::Renamed(from) = &change.origin {
            links.push((from, &change.path));
        }
        if change.at > moment {
            then.entry(&change.path).or_insert(change.before);
        }
    }
    for (path, own) in steps.iter_mut() {
        own.names = then.get(path).map(|&then| (path.clone(), Some(then))).into_iter().collect();
    }
    for paths in groups(links) {
        let names: Arc<[_]> = paths.iter().map(|it| (it.clone(), then.get(it).copied())).collect();
        for path in paths {
            steps.entry(path).and_modify(|own| own.names = Arc::clone(&names));
        }
    }
}

/// Notes in `steps` which paths `changes` renamed to which.
pub fn link_renames<'a>(steps: &mut Steps, changes: impl Iterator<Item = &'a Change>) {
    for change in changes {
        if let (Origin::Renamed(from), Some(own)) = (&change.origin, steps.get_mut(&change.path)) {
            own.moved_with.insert(from.clone());
        }
    }
}

/// When and where a rename put another file under a name, or took one away.
pub fn exchanges<'a>(
    changes: impl Iterator<Item = &'a Change> + Clone,
) -> HashSet<(Moment, &'a LanePath)> {
    let mut first_states = HashMap::new();
    for change in changes.clone() {
        first_states.entry(&change.path).or_insert(change.before);
    }
    let mut exchanges = HashSet::new();
    for change in changes {
        let Origin::Renamed(from) = &change.origin else { continue };
        exchanges.insert((change.at, from));
        // A temporary file that replaces another is that file's next version.
        if first_states.get(from) != Some(&State::Absent) {
            exchanges.insert((change.at, &change.path));
        }
    }
    exchanges
}

/// A change that is to be flipped, after the renames that stay.
pub struct Followed<'a> {
    /// With the name that the person has given its file.
    pub change: Cow<'a, Change>,
    pub in_effect: bool,
    /// The name that a call has given it since. That rename may yet be undone, and expects the file as it was.
    pub taken_to: Option<LanePath>,
}

/// `wanted` are the changes to be flipped, and `lane` all since the first of them, oldest first.
pub fn follow<'a>(
    wanted: &[(&'a Change, bool)],
    lane: &[Change],
    flips: &Flips,
) -> Vec<Followed<'a>> {
    let flipped: HashSet<_> = wanted.iter().map(|(change, _)| change.id).collect();
    let mut renames: HashMap<&LanePath, Vec<&Change>> = HashMap::new();
    for change in lane.iter().filter(|change| !flipped.contains(&change.id)) {
        if let Origin::Renamed(from) = &change.origin
            && change.owner.is_person_or_call()
            && flips.in_effect(change, Moment::END)
        {
            renames.entry(from).or_default().push(change);
        }
    }
    // When each of those names lost its file, or was given another.
    let mut ends: HashMap<&LanePath, Vec<Moment>> = HashMap::new();
    let mut written_anew = HashMap::new();
    for change in lane.iter().filter(|change| renames.contains_key(&change.path)) {
        if change.after.content().is_none() || matches!(change.origin, Origin::Renamed(_)) {
            ends.entry(&change.path).or_default().push(change.at);
        } else if change.before == State::Absent && change.owner == Owner::Person {
            written_anew.insert(&change.path, change.at);
        }
    }
    let next_rename = |path: &LanePath, since: Moment| {
        let rename = *renames.get(path)?.iter().find(|rename| rename.at > since)?;
        let mut ends = ends.get(path).into_iter().flatten();
        // Where the old name goes on with a new version, the rename has only made a backup.
        let has_left = ends.find(|&&end| end > since) == Some(&rename.at)
            && written_anew.get(path).is_none_or(|&at| at < rename.at);
        has_left.then_some(rename)
    };
    let follow = |&(change, in_effect): &(&'a Change, bool)| {
        let mut followed = Followed { change: Cow::Borrowed(change), in_effect, taken_to: None };
        let (mut path, mut since) = (&change.path, change.at);
        while let Some(rename) =
            next_rename(path, since).filter(|_| change.after.content().is_some())
        {
            (path, since) = (&rename.path, rename.at);
            match (&rename.owner, &followed.taken_to) {
                (Owner::Person, None) => followed.change.to_mut().path = path.clone(),
                _ => followed.taken_to = Some(path.clone()),
            }
        }
        followed
    };
    wanted.iter().map(follow).collect()
}
