//! Which changes each form of going back takes out of effect, or puts back.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Hold;
use super::renames::{self, link_renames, note_names};
use super::steps::{PathSteps, Step, Steps};
use crate::store::Moment;
use crate::timeline::{Change, ChangeId, Flips, Original, Owner, Portion, SessionId};
use crate::workspace::{LanePath, Origin, Skip, State};

/// Puts the changes of `lineage` in effect as they were at `moment`.
/// `changes` are all that the lane has made or flipped since, oldest first.
pub fn rollback(
    changes: &[Change],
    flips: &Flips,
    lineage: &HashMap<SessionId, Moment>,
    moment: Moment,
) -> Steps {
    let is_ours = |change: &&Change| {
        change
            .owner
            .sessions()
            .iter()
            .any(|session| lineage.get(session).is_some_and(|until| change.at <= *until))
    };
    let wanted = changes
        .iter()
        .filter(is_ours)
        .map(|change| (change, flips.portion(change, moment).clone()));
    let mut steps = steps(wanted.collect(), changes, flips);
    note_names(&mut steps, changes, moment);
    let is_own_call = |change: &Change| matches!(change.owner, Owner::Call(..)) && is_ours(&change);
    for (path, state) in known_ends(changes, flips, moment, is_own_call) {
        steps.entry(path.clone()).or_default().end = Some(state);
    }
    steps
}

/// What paths held at `moment`, if operations on the session's calls have written them, and
/// nobody else has had a hand in them since. Such writes do not always match the flips: a folder is
/// made because a file needs it, or a call is reverted whose result a later one has made again.
fn known_ends<'a>(
    changes: &'a [Change],
    flips: &Flips,
    moment: Moment,
    is_own_call: impl Fn(&Change) -> bool,
) -> HashMap<&'a LanePath, State> {
    let calls = changes.iter().filter(|change| is_own_call(change));
    let operations: HashSet<_> = calls.flat_map(|change| flips.moments(change)).collect();
    let (mut ends, mut written, mut shared) = (HashMap::new(), HashSet::new(), HashSet::new());
    for change in changes {
        if matches!(change.owner, Owner::Operation(_)) && operations.contains(&change.at) {
            written.insert(&change.path);
        } else if !is_own_call(change)
            && flips.moments(change).chain([change.at]).any(|at| at > moment)
        {
            shared.insert(&change.path);
        }
        if change.at > moment {
            ends.entry(&change.path).or_insert(change.before);
        }
    }
    for change in changes.iter().rev().filter(|change| change.at <= moment) {
        ends.entry(&change.path).or_insert(change.after);
    }
    ends.retain(|path, _| written.contains(path) && !shared.contains(path));
    ends
}

/// Takes `own` out of effect. `later` are the lane's changes since the first of them.
pub fn revert(own: &[Change], later: &[Change], flips: &Flips) -> Steps {
    let mut steps = steps(own.iter().map(|change| (change, Portion::NONE)).collect(), later, flips);
    note_names(&mut steps, later, Moment(0));
    steps
}

/// Reverses what the operation at `moment` wrote, and with it, what it flipped.
pub fn redo(
    written: &[Change],
    flipped: &[Change],
    later: &[Change],
    flips: &Flips,
    moment: Moment,
) -> Steps {
    let mut steps =
        steps(written.iter().map(|change| (change, Portion::NONE)).collect(), later, flips);
    // The person has already agreed to the operation's writes.
    for step in steps.values_mut().flat_map(|path| &mut path.steps) {
        step.hold = step.hold.filter(|&hold| hold == Hold::SwitchedAway);
    }
    steps.values_mut().for_each(|path| path.is_agreed = true);
    // Where a later operation has reversed some of this one, the rest no longer stands by itself.
    let is_back = |change: &&Change| unflipped(change, flips, moment).is_none();
    let reversed: HashSet<_> =
        written.iter().chain(flipped).filter(is_back).map(|it| &it.path).collect();
    for &path in &reversed {
        // Doing it again would be at the cost of a later call.
        let Some(path) = steps.get_mut(path).filter(|it| !it.overlays.is_empty()) else { continue };
        path.steps.iter_mut().for_each(|step| step.hold = step.hold.or(Some(Hold::DoneAgain)));
    }
    for change in flipped {
        let Some(portion) = unflipped(change, flips, moment) else { continue };
        if steps.contains_key(&change.path) || !reversed.contains(&change.path) {
            let rider = (change.id, portion);
            steps.entry(change.path.clone()).or_default().riders.push(rider);
        }
    }
    link_renames(&mut steps, flipped.iter());
    steps
}

/// How much of a change is in effect once the operation at `moment` is reversed. `None` if later
/// ones have already reversed what it did to that change.
fn unflipped(change: &Change, flips: &Flips, moment: Moment) -> Option<Portion> {
    let all = [moment.previous(), moment, Moment::END].map(|at| flips.portion(change, at));
    let [_, then, now] = all;
    if !all.iter().any(|portion| portion.is_partial()) {
        return (now == then).then(|| Portion::whole(!then.has_any()));
    }
    let reversed =
        Portion::combine(all, |[before, then, now]| if before == then { now } else { before });
    (reversed != *now).then_some(reversed)
}

/// Puts every path back as it was at `moment`, whoever changed it.
pub fn exact(changes: &[Change], flips: &Flips, moment: Moment) -> Steps {
    let mut steps = Steps::new();
    let mut then: BTreeMap<&LanePath, (State, bool)> = BTreeMap::new();
    let mut since: HashMap<_, Vec<_>> = HashMap::new();
    for change in changes {
        let wanted = flips.portion(change, moment);
        if change.owner != Owner::Nobody && flips.portion(change, Moment::END) != wanted {
            steps.entry(change.path.clone()).or_default().riders.push((change.id, wanted.clone()));
        }
        if change.at > moment && !change.owner.is_rebuilt() {
            // What began to be captured later is taken to have been as it was first seen.
            let began = change.owner == Owner::Nobody && change.before.skip().is_some();
            let state = if began { change.after } else { change.before };
            since.entry(&change.path).or_default().push(change);
            let (_, moved_in) = then.entry(&change.path).or_insert((state, false));
            *moved_in |= change.origin == Origin::MovedIn && !change.owner.sessions().is_empty();
        }
    }
    let changed = Change::net(
        changes.iter().filter(|change| change.at > moment && !change.owner.is_rebuilt()),
    );
    for (path, (to, moved_in)) in then.into_iter().filter(|(path, _)| changed.contains_key(path)) {
        let own = &since[path];
        let is_persons = own.iter().all(|it| matches!(it.owner, Owner::Person | Owner::Nobody));
        let hold = match changed[path] {
            (_, now) if to.is_data() && now != State::Absent && is_persons => {
                Some(Hold::PersonsData)
            }
            _ if path.is_outside() && !to.is_protected() && !to.is_folder() => Some(Hold::Outside),
            _ => moved_in.then_some(Hold::MovedIn),
        };
        let is_under_all_names = own.iter().all(|it| it.origin == Origin::WrittenUnderAllNames);
        let step = Step { hold, is_under_all_names, ..Step::new(None, to) };
        steps.entry(path.clone()).or_default().steps.push(step);
    }
    link_renames(&mut steps, changes.iter().filter(|change| change.at > moment));
    steps
}

/// Merges in changes that were made elsewhere.
pub fn transitions(paths: &BTreeMap<LanePath, (State, State)>) -> Steps {
    let steps = paths.iter().map(|(path, &(from, to))| {
        (path.clone(), PathSteps { steps: vec![Step::new(Some(from), to)], ..PathSteps::default() })
    });
    steps.collect()
}

/// Changes are taken back newest first, and then put back oldest first.
fn steps(portions: Vec<(&Change, Portion)>, lane: &[Change], flips: &Flips) -> Steps {
    let (mut wanted, mut partial) = (Vec::new(), HashMap::new());
    for (change, portion) in portions {
        let now = flips.portion(change, Moment::END);
        if *now != portion {
            wanted.push((change, portion.without(now).has_any()));
            if now.is_partial() || portion.is_partial() {
                partial.insert(change.id, [now.clone(), portion]);
            }
        }
    }
    let followed = renames::follow(&wanted, lane, flips);
    let wanted: Vec<_> = followed.iter().map(|it| (&*it.change, it.in_effect)).collect();
    let exchanges = renames::exchanges(wanted.iter().map(|(change, _)| *change));
    let mut by_git: HashMap<&LanePath, Vec<&Change>> = HashMap::new();
    for change in lane.iter().filter(|it| it.owner.is_git() && flips.in_effect(it, Moment::END)) {
        by_git.entry(&change.path).or_default().push(change);
    }
    // Switching back brings the change back, and so does merging its branch.
    let switched_away = |change: &Change| {
        let all = by_git.get(&change.path).into_iter().flatten().copied();
        // One snapshot may see both, as of `git stash && git switch other`.
        let is_later = |it: &Change| (it.at, it.id.0) > (change.at, change.id.0);
        let since = all.skip_while(|it| !is_later(it) || !it.owner.is_switch());
        let switches = since.clone().filter(|it| it.owner.is_switch());
        !Change::net(switches).is_empty() && !Change::net(since).is_empty()
    };
    let only_copies = only_copies(wanted.iter().map(|(change, _)| *change));
    // As `gzip` does, or `tar` followed by `rm`.
    let losing = wanted.iter().filter(|(change, _)| loses_content(change));
    let losing: HashSet<_> = losing.filter_map(|(change, _)| change.owner.checkpoint()).collect();
    let is_made_from_lost = |change: &Change| {
        matches!((change.before, change.after), (State::Absent, State::File { .. }))
            && change.origin == Origin::Written
            && change.owner.checkpoint().is_some_and(|call| losing.contains(&call))
    };
    let unproven = may_have_replaced(wanted.iter().map(|(change, _)| *change));
    let backwards = wanted.iter().rev().filter(|(_, in_effect)| !in_effect);
    let forwards = wanted.iter().filter(|(_, in_effect)| *in_effect);
    let mut steps = Steps::new();
    for &(change, forward) in backwards.chain(forwards) {
        let hold = match change.owner {
            _ if change.path.is_outside() => Some(Hold::Outside),
            Owner::Git(_) | Owner::Switch(_) => Some(Hold::ByGit),
            Owner::Uncertain(_) | Owner::Unclaimed(_) => Some(Hold::Uncertain),
            _ if switched_away(change) => Some(Hold::SwitchedAway),
            _ if only_copies.contains(&change.id) && !forward => Some(Hold::MovedIn),
            _ if is_made_from_lost(change) && !forward => Some(Hold::MadeFromLost),
            _ if unproven.contains(&change.id) => Some(Hold::MayHaveReplaced),
            _ => None,
        };
        let after = stored_late(change, lane).unwrap_or(change.after);
        let (from, to) = if forward { (change.before, after) } else { (after, change.before) };
        steps.entry(change.path.clone()).or_default().steps.push(Step {
            flip: Some((change.id, forward)),
            portions: partial.remove(&change.id),
            call: change.owner.checkpoint(),
            from: Some(from),
            to,
            edit: change.edit.clone(),
            partner: if let Origin::Renamed(path) = &change.origin {
                Some(path.clone())
            } else {
                None
            },
            changes_files: exchanges.contains(&(change.at, &change.path)),
            is_under_all_names: change.origin == Origin::WrittenUnderAllNames,
            hold,
        });
    }
    for followed in followed.iter().filter(|it| it.taken_to.is_some() && !it.in_effect) {
        steps.entry(followed.change.path.clone()).or_default().taken_to = followed.taken_to.clone();
    }
    let mut taken_back = HashMap::new();
    for (change, _) in wanted.iter().filter(|(_, in_effect)| !in_effect) {
        taken_back.entry(&change.path).or_insert(change.at);
    }
    let flipped: HashSet<_> = wanted.iter().map(|(change, _)| change.id).collect();
    let is_on_top =
        |change: &&Change| taken_back.get(&change.path).is_some_and(|at| *at < change.at);
    for change in lane.iter().filter(is_on_top).filter(|it| flips.in_effect(it, Moment::END)) {
        let path = steps.entry(change.path.clone()).or_default();
        if change.owner.is_call() && !flipped.contains(&change.id) {
            path.overlays.push(change.id);
        }
        path.is_covered |= change.owner.is_uncertain() || !path.overlays.is_empty();
    }
    link_renames(&mut steps, wanted.iter().map(|(change, _)| *change));
    steps
}

/// What a change left, if there was no room for it then and it has been stored untouched since.
fn stored_late(change: &Change, lane: &[Change]) -> Option<State> {
    if change.after != State::Skipped(Skip::NoRoom) {
        return None;
    }
    let next = lane.iter().find(|next| next.path == change.path && next.at > change.at)?;
    (next.owner == Owner::Nobody && next.after.is_captured()).then_some(next.after)
}

fn loses_content(change: &Change) -> bool {
    use Skip::{Ignored, NoRoom, OverBudget, TooLarge, Unreadable};
    matches!(
        (change.before, change.after),
        (State::Skipped(Ignored | TooLarge | OverBudget | NoRoom | Unreadable), State::Absent)
    )
}

/// The files that were moved in, apart from those that only came back to where they had been.
fn only_copies<'a>(changes: impl Iterator<Item = &'a Change>) -> HashSet<ChangeId> {
    let mut earlier = HashMap::new();
    let moved_in = changes.filter(|change| {
        let returned = earlier.insert(&change.path, change.before) == Some(change.after);
        change.origin == Origin::MovedIn && !returned
    });
    moved_in.map(|change| change.id).collect()
}

/// The writes that may have replaced a file, which is all but those that follow its deletion.
fn may_have_replaced<'a>(changes: impl Iterator<Item = &'a Change>) -> HashSet<ChangeId> {
    let mut deleted = HashSet::new();
    let mut unproven = HashSet::new();
    for change in changes {
        let was_deleted = deleted.remove(&change.path);
        match &change.edit {
            Some(edit) if edit.deleted => drop(deleted.insert(&change.path)),
            Some(edit) if edit.original == Original::Unchecked && !was_deleted => {
                unproven.insert(change.id);
            }
            _ => {}
        }
    }
    unproven
}
