//! What a call is about to put at stake. Where that lies outside the lane, the next snapshot takes it in.

use std::path::Path;

use turnback_platform::stat::Stat;

use super::witness::uncaptured::{CallTimes, elsewhere, is_persons_own};
use crate::error::Result;
use crate::project::Worker;
use crate::protect::Stakes;
use crate::shell::{Action, GitPart, Reach, Target};
use crate::timeline::Checkpoint;
use crate::workspace::{Lane, LanePath, is_cache};

/// How many paths outside the lane are kept for one command. It waits while they are listed.
const MAX_PATHS: usize = 100_000;

/// A wildcard that matches more in a build's folder is cleaning it.
const MAX_OUTPUTS: usize = 20;

/// With the targets outside the lane that are followed whole.
pub fn of(
    worker: &mut Worker,
    call: &Checkpoint,
    reach: Option<&Reach>,
) -> Result<(Stakes, Vec<Target>)> {
    let is_open_ended = call.may_write_anywhere() && reach.is_none_or(Reach::builds);
    if is_open_ended || reach.is_some_and(|reach| !reach.targets.is_empty()) {
        worker.hold_home_files();
    }
    let project = worker.project.clone();
    let (lane, store) = worker.lane_and_store(call.lane)?;
    let runs_git =
        reach.is_some_and(|it| it.git.parts.iter().any(|part| *part != GitPart::Settings));
    let overwritten = call.named_paths().map(|path| path.on_disk(lane.root())).collect();
    let mut stakes =
        Stakes { overwritten, removed: Vec::new(), is_open_ended, runs_git, unread: None };

    let mut targets = reach.map(|reach| reach.targets.clone()).unwrap_or_default();
    // As in `find ../notes | xargs rm`.
    for reach in reach.iter().filter(|reach| reach.pipes_paths_to_a_writer) {
        let folders = elsewhere(&reach.mentions, lane).map(|path| path.on_disk(lane.root()));
        let action = Action::Prune;
        targets.extend(folders.map(|folder| Target {
            folder,
            path: ".".into(),
            is_glob: false,
            action,
        }));
    }
    let moves = targets.iter().any(|target| target.action == Action::Remove);
    let (mut followed, mut room, mut calls) = (Vec::new(), MAX_PATHS, None);
    for target in targets.iter().filter(|target| target.action != Action::MakeFolder) {
        let Some(paths) = target.paths(MAX_PATHS) else {
            stakes.is_open_ended = true;
            continue;
        };
        let mut is_whole = true;
        for path in
            paths.into_iter().filter(|path| target.action != Action::Write || !path.is_dir())
        {
            let is_other_lane = || {
                !path.is_symlink()
                    && lane.name(&path.join("any")).is_outside()
                    && path != lane.root()
            };
            if lane.is_loose(&lane.name(&path)) || is_other_lane() {
                let calls = match &mut calls {
                    Some(calls) => calls,
                    none => none.insert(CallTimes::of(store, &project.clock, call.session)?),
                };
                match Stat::at(&path) {
                    Ok(stat) if is_persons_own(&path, stat, calls) => {
                        is_whole &= follow_tree(lane, &path, &mut room)
                    }
                    Err(_) if moves && target.action == Action::WriteTree => {
                        lane.follow(lane.name(&path))
                    }
                    _ => is_whole = false,
                }
            } else {
                is_whole = false;
            }
            match target.action {
                Action::Remove | Action::Prune => stakes.removed.push(path),
                _ => stakes.overwritten.push(path),
            }
        }
        followed.extend(is_whole.then(|| target.clone()));
    }
    Ok((stakes, followed))
}

/// The single files in a build's folder that a command overwrites or deletes, unless it is a build.
/// Such folders are not protected, so these are captured like the files that a file tool names.
pub fn outputs_named(lane: &Lane, reach: &Reach) -> Vec<LanePath> {
    if reach.builds() && !reach.is_open_ended() {
        return Vec::new();
    }
    let harms =
        |it: &&Target| matches!(it.action, Action::Write | Action::WriteTree | Action::Remove);
    let paths = reach.targets.iter().filter(harms).flat_map(|it| it.paths(MAX_OUTPUTS)).flatten();
    let files = paths.filter(|path| path.is_file()).map(|path| lane.name(&path));
    files.filter(|file| !file.is_by_product() && lane.is_in_ignored_output(file)).collect()
}

/// For a command's end: what it has moved to a place outside the lane.
pub fn follow_arrivals(lane: &mut Lane) {
    if lane.moved_to().is_some() {
        return;
    }
    let mut room = MAX_PATHS;
    for top in lane.followed_and_absent() {
        follow_tree(lane, &top.on_disk(lane.root()), &mut room);
    }
}

/// Returns whether that was all of it, apart from caches.
fn follow_tree(lane: &mut Lane, top: &Path, room: &mut usize) -> bool {
    let (root, is_named_only) = (lane.root().to_owned(), lane.is_named_only());
    let top_name =
        Some(lane.name(top)).filter(|it| lane.is_loose(it)).unwrap_or_else(|| LanePath::new(top));
    let (mut pending, mut is_whole) = (vec![(top.to_owned(), top_name)], true);
    while let Some((path, name)) = pending.pop() {
        if (path == root && !is_named_only) || name.is_by_product() {
            continue;
        }
        let is_folder = !path.is_symlink() && path.is_dir();
        if *room == 0 || !lane.may_follow(&name) {
            is_whole = false;
        } else if !(is_folder && path != top && is_cache(&path)) {
            let entries = (is_folder && !name.is_in_git()).then(|| std::fs::read_dir(&path));
            let entries = entries.into_iter().flatten().flatten().flatten();
            pending.extend(
                entries.map(|it| (it.path(), name.join(it.file_name().as_encoded_bytes()))),
            );
            *room -= 1;
            if !name.is_root() {
                lane.follow(name);
            }
        }
    }
    is_whole
}
