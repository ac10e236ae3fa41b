//! A move, a swap or a chain of them goes back whole or not at all. Half of one would leave a file
//! under both names, or under neither.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use turnback_protocol::Verdict;

use super::path_plan::{MoveRow, PathPlan, Plans};
use super::renames::{Link, groups};
use super::{Present, Step, Steps};
use crate::store::ObjectId;
use crate::workspace::{LanePath, Skip, State};

/// The paths of each move, sorted.
pub fn find(present: &dyn Present, steps: &Steps) -> Vec<Vec<LanePath>> {
    let renames =
        steps.iter().flat_map(|(path, own)| own.moved_with.iter().map(move |it| (path, it)));
    let mut links: Vec<_> = renames.chain(handovers(present, steps)).collect();
    links.extend(folder_links(present, steps, &links));
    groups(links)
}

/// Where files have moved with their folder, ties them to it, and with them all else that has the same
/// name in both folders. Empty files and what is not captured have no content to show where they went.
fn folder_links<'a>(present: &dyn Present, steps: &'a Steps, files: &[Link<'a>]) -> Vec<Link<'a>> {
    let comes_or_goes = |path: Option<LanePath>| {
        let (path, own) = steps.get_key_value(&path?)?;
        let is_it = |step: &Step| {
            step.from.unwrap_or_else(|| present.state(path)).is_folder() != step.to.is_folder()
        };
        own.steps.iter().any(is_it).then_some(path)
    };
    let (mut links, mut partners) = (Vec::new(), HashMap::new());
    for &(mut one, mut other) in files {
        while let Some(above) = comes_or_goes(one.parent()).zip(comes_or_goes(other.parent()))
            && one.name() == other.name()
        {
            links.extend([(one, above.0), above]);
            partners.extend([above, (above.1, above.0)]);
            (one, other) = above;
        }
    }
    for (path, own) in steps.iter().filter(|_| !partners.is_empty()) {
        let moved = |folder: LanePath| partners.get_key_value(&folder);
        let Some((&folder, other)) = path.ancestors().find_map(moved) else { continue };
        let twin = other.join(path.below(folder).unwrap_or_default());
        let mut states = own.steps.iter().flat_map(|step| step.from.into_iter().chain([step.to]));
        // What an install or a build makes again, or is gone anyway, need not keep the folder where it is.
        let belongs = states.find_map(State::skip).is_none_or(|skip| {
            skip != Skip::Cache
                && !path.is_made_again()
                && (present.exists(path) || present.exists(&twin))
        });
        if belongs && steps.contains_key(&twin) {
            links.push((path, folder));
        }
    }
    links
}

/// In a swap by copying, no rename says that a name has got another file.
pub fn mark_swaps(present: &dyn Present, steps: &mut Cow<Steps>) {
    let (givers, takers): (HashSet<_>, HashSet<_>) = handovers(present, steps).into_iter().unzip();
    let swapped: Vec<_> = givers.intersection(&takers).map(|&path| path.clone()).collect();
    for path in swapped {
        let own = steps.to_mut().get_mut(&path).into_iter().flat_map(|own| &mut own.steps);
        own.for_each(|step| step.changes_files = true);
    }
}

/// What is not captured has moved with its folder, and only the person can move it back.
pub fn explain_uncaptured(plans: &mut Plans, paths: &[LanePath]) {
    let is_new = |it: &&PathPlan| it.now.skip().is_some() && it.wanted == State::Absent;
    let arrived: Vec<_> = paths.iter().filter_map(|path| plans.get(path)).filter(is_new).collect();
    let arrived: HashMap<_, _> =
        arrived.iter().map(|it| (it.path.name().to_vec(), it.path.clone())).collect();
    for path in paths {
        let Some(plan) = plans.get_mut(path).filter(|it| it.wanted.skip().is_some()) else {
            continue;
        };
        match (plan.now, arrived.get(path.name())) {
            (State::Absent, Some(there)) if plan.verdict == Verdict::Unrestorable => {
                plan.reason = Some(format!(
                    "{there} is not captured, so Turnback cannot move it. Move the folder back yourself, and go back again"
                ));
            }
            (State::Skipped(_), None) => (plan.verdict, plan.wanted) = (Verdict::Restore, plan.now),
            _ => {}
        }
    }
}

/// The pairs in which one path gives a content up and the other gets it. That is a move too, though
/// no snapshot saw a rename: a copy and a later deletion, or the work of another lane.
fn handovers<'a>(present: &dyn Present, steps: &'a Steps) -> Vec<Link<'a>> {
    let mut places: HashMap<ObjectId, [Vec<&LanePath>; 2]> = HashMap::new();
    // What git did to two files is no move, whatever their contents.
    let is_gits = |step: &Step| step.hold.is_some_and(|hold| !hold.keeps_agents_work());
    for (path, own) in steps.iter().filter(|(_, own)| !own.steps.iter().all(is_gits)) {
        let Some((first, last)) = own.steps.first().zip(own.steps.last()) else { continue };
        let ends =
            [first.from.unwrap_or_else(|| present.state(path)), last.to].map(telling_content);
        for (side, id) in ends.into_iter().enumerate().filter(|_| ends[0] != ends[1]) {
            id.inspect(|id| places.entry(*id).or_default()[side].push(path));
        }
    }
    let only_pair = |[givers, takers]: [Vec<_>; 2]| match (&givers[..], &takers[..]) {
        (&[giver], &[taker]) => Some((giver, taker)),
        _ => None,
    };
    places.into_values().filter_map(only_pair).collect()
}

/// Whether a path that is not written keeps the rest of its move from being written.
pub fn holds_up(plan: &PathPlan) -> bool {
    match plan.verdict {
        Verdict::Restore | Verdict::Merge | Verdict::Overwrite | Verdict::Stay => false,
        // The move replaced something that was never captured. The moved file can still go home.
        Verdict::Unrestorable => {
            let is_lost = |skip: Skip| !skip.is_removal() && skip != Skip::Unrecorded;
            plan.now == State::Absent || !plan.wanted.skip().is_some_and(is_lost)
        }
        Verdict::Keep | Verdict::Conflict => true,
    }
}

/// Leaves all of a move as it is if any of it must be left.
pub fn hold_back(plans: &mut Plans, paths: &[LanePath]) {
    let members = paths.iter().filter_map(|path| plans.get(path));
    let Some(cause) = members.filter(|it| holds_up(it)).max_by_key(|it| it.verdict).cloned() else {
        return;
    };
    let reason = format!("{}: {}", cause.path, cause.reason.as_deref().unwrap_or("it stays"));
    for path in paths {
        let Some(plan) = plans.get_mut(path).filter(|plan| plan.verdict.writes()) else { continue };
        if plan.is_listed() {
            plan.judge(cause.verdict, format!("the move stays whole, because of {reason}"));
            plan.is_leftover = cause.verdict == Verdict::Keep;
        } else {
            plan.flips.clear();
        }
    }
}

/// New plans for the paths that would lose the last copy of a file, though it was there under one of
/// its names at the point that is aimed at. That comes of changes that cancel out being flipped apart,
/// as when a later call has deleted a moved file and the move has been undone.
pub fn last_copies(plans: &Plans, present: &dyn Present, steps: &Steps) -> Vec<PathPlan> {
    let result = |name| plans.get(name).map_or_else(|| present.state(name), PathPlan::result);
    let mut found = Vec::new();
    for (path, own) in steps {
        let Some(plan) = plans.get(path).filter(|plan| plan.verdict.writes()) else { continue };
        let Some(content) = telling_content(plan.now) else { continue };
        let has_it = |state| telling_content(state) == Some(content);
        let home =
            own.names.iter().find(|(name, then)| has_it(then.unwrap_or(present.state(name))));
        if let Some((home, _)) = home
            && !own.names.iter().any(|(name, _)| has_it(result(name)))
        {
            let mut plan = plan.clone();
            if home == path {
                plan.wanted = plan.now;
            } else {
                plan.judge(
                    Verdict::Conflict,
                    format!("it is the only copy of what {home} held then"),
                );
            }
            found.push(plan);
        }
    }
    found
}

/// A content by which a file can be known under another name.
fn telling_content(state: State) -> Option<ObjectId> {
    match state {
        State::File { content, .. } if content != ObjectId::of(b"") => Some(content),
        _ => None,
    }
}

/// Makes one row of the paths of a move that share its fate.
pub fn make_row(plans: &mut Plans, paths: &[LanePath]) {
    let members = paths.iter().filter_map(|path| plans.get(path)).filter(|it| it.is_listed());
    let is_held = members.clone().any(holds_up);
    let members: Vec<_> =
        members.filter(|it| if is_held { holds_up(it) } else { it.verdict.writes() }).collect();
    let is_in_move = |path: LanePath| paths.binary_search(&path).is_ok();
    let tops = paths.iter().filter(|path| !path.parent().is_some_and(is_in_move));
    let tops: Vec<_> =
        tops.filter_map(|path| plans.get(path)).filter(|it| it.is_listed()).collect();
    let leader = members.iter().rev().max_by_key(|it| (it.verdict, it.wanted != State::Absent));
    let Some(leader) = leader.filter(|_| members.len() > 1 && !tops.is_empty()) else { return };
    let (leader, name) = (leader.path.clone(), name(&tops));
    for path in members.iter().map(|plan| plan.path.clone()).collect::<Vec<_>>() {
        let row = match path == leader {
            true => MoveRow::Leads(name.clone()),
            false => MoveRow::Follows(leader.clone()),
        };
        plans.entry(path).and_modify(|plan| plan.row = Some(row));
    }
}

/// Which way the files go.
fn name(tops: &[&PathPlan]) -> String {
    const MAX_NAMES: usize = 4;
    let name = |plan: &PathPlan| {
        let is_folder = plan.now.is_folder() || plan.wanted.is_folder();
        format!("{}{}", plan.path, if is_folder { "/" } else { "" })
    };
    let leaves = |one: &PathPlan, other: &PathPlan| {
        one.wanted == State::Absent || other.now == State::Absent
    };
    match tops {
        [one, other] if leaves(one, other) => format!("{} → {}", name(one), name(other)),
        [one, other] if leaves(other, one) => format!("{} → {}", name(other), name(one)),
        [one, other] => format!("{} ⇄ {}", name(one), name(other)),
        _ => {
            let names: Vec<_> = tops.iter().take(MAX_NAMES).map(|plan| name(plan)).collect();
            names.join(", ") + if tops.len() > MAX_NAMES { ", …" } else { "" }
        }
    }
}
