//! Plans undoing hunks and restoring a version, which aim at no checkpoint and write only files.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use turnback_protocol::{Form, GoBack, Verdict};

use super::{Prepared, choices, digest, snapshot_planned};
use crate::error::{Error, Result};
use crate::plan::merge::{Merged, merge};
use crate::plan::{self, Step, Steps};
use crate::project::Worker;
use crate::record::{fresh_timeline, session_for};
use crate::review::{FileReview, Hunk, Reviewer, lines_in_words};
use crate::store::{Moment, Store};
use crate::timeline::{Change, Flips, Session, SessionId, Target, Version};
use crate::words::count;
use crate::workspace::{Commits, LaneId, LanePath, LaneRow};

/// What there is to know beside the steps.
#[derive(Default)]
struct Found {
    title: String,
    /// Those whose work is undone, each with the moment of its newest.
    sessions: HashMap<SessionId, Moment>,
    /// The files in which a hunk has been edited by somebody else.
    edited: BTreeSet<LanePath>,
}

pub fn plan(worker: &mut Worker, root: &Path, request: &GoBack) -> Result<Prepared> {
    worker.catch_up()?;
    let lane = LaneRow::find(worker.store(), root)?.ok_or_else(Session::none_recorded)?.id;
    let found = RefCell::default();
    let (now, steps) = snapshot_planned(worker, lane, request.form, |store| {
        let select = if request.form == Form::Hunks { hunks } else { version };
        select(store, lane, request).map(|(steps, own)| (steps, found.replace(own)).0)
    })?;
    let Found { title, sessions, edited } = found.take();
    for &session in sessions.keys() {
        fresh_timeline(worker, session)?.require_rest()?;
    }
    let session = match sessions.into_iter().max_by_key(|(_, newest)| *newest) {
        Some((session, _)) => session,
        None => session_for(worker.store(), lane, now)?.id,
    };
    let timeline = fresh_timeline(worker, session)?;
    timeline.require_rest()?;

    let choices = choices(worker.lane(lane)?, &steps, request)?;
    let plan = Prepared::new(worker, lane, timeline, now, request, |disk| {
        let mut paths = plan::plan(disk, &steps, &choices)?;
        for path in paths.iter_mut().filter(|path| path.verdict.writes()) {
            path.is_in_part =
                request.form == Form::Hunks && path.now.is_file() && path.wanted.is_file();
            if edited.contains(&path.path) {
                let is_forced = choices.overwrite.covers(&path.path);
                let verdict = if is_forced { Verdict::Overwrite } else { Verdict::Conflict };
                path.judge(
                    verdict,
                    "a hunk has been edited since, and those edits would go with it",
                );
            }
        }
        Ok((paths, Default::default()))
    })?;
    let notes = Vec::from_iter(staged(worker.store(), &plan)?);
    let plan = Prepared { title, notes, ..plan };
    Ok(Prepared { id: digest(&plan), ..plan })
}

fn hunks(store: &Store, lane: LaneId, request: &GoBack) -> Result<(Steps, Found)> {
    let (reviewer, mut steps, mut found) =
        (Reviewer::new(store, lane)?, Steps::new(), Found::default());
    let mut add = |file: &FileReview, hunks: &[&Hunk]| -> Result<()> {
        if let Some(binary) = hunks.iter().find(|hunk| hunk.is_binary) {
            return Err(not_text(file, binary));
        }
        if hunks.iter().any(|hunk| file.is_from_before_move(hunk)) {
            let message = format!("{} has been moved there since that hunk was written", file.path);
            return Err(Error::bad_input(
                message,
                "Revert the step that moved it, and then undo the hunk. Or roll back both.",
            ));
        }
        for change in
            hunks.iter().flat_map(|hunk| file.trace.parts(hunk)).map(|it| file.trace.change(it))
        {
            for &session in change.owner.sessions() {
                let newest = found.sessions.entry(session).or_default();
                *newest = change.at.max(*newest);
            }
        }
        found.edited.extend(hunks.iter().any(|hunk| hunk.is_edited).then(|| file.path.clone()));
        steps.insert(file.path.clone(), file.steps_to_undo(store, hunks)?);
        Ok(())
    };
    let title = if let Some(name) = &request.checkpoint {
        let target = Target::find(store, Some(lane), request.session.as_deref(), name)?;
        for file in reviewer.only_of(target.member_ids()).files()? {
            let hunks = Vec::from_iter(file.trace.hunks().filter(|hunk| !hunk.is_binary));
            if !hunks.is_empty() {
                add(&file, &hunks)?;
            }
        }
        format!("Undo the hunks of {} that are left to review", target.title())
    } else {
        let (files, mut title) = (reviewer.files_of(&request.hunks)?, String::new());
        for (file, ids) in &files {
            let hunks = file.find(ids, |id| id)?;
            add(file, &hunks)?;
            title = match hunks[..] {
                _ if files.len() > 1 => {
                    format!("Undo {} in {} files", count(request.hunks.len(), "hunk"), files.len())
                }
                [only] => format!("Undo {} of {}", lines_in_words(&only.trimmed().new), file.path),
                _ => format!("Undo {} hunks of {}", hunks.len(), file.path),
            };
        }
        title
    };
    if title.is_empty() {
        return Err(Error::bad_input("No hunk was given", "`turnback review` walks through them."));
    }
    Ok((steps, Found { title, ..found }))
}

/// The index is the person's, also where it holds what is undone.
fn staged(store: &Store, plan: &Prepared) -> Result<Option<String>> {
    let Some(git) = Commits::open(&plan.lane.root) else { return Ok(None) };
    let head = git.head().commit;
    for file in plan.writes() {
        let entry = git.staged_entry(&file.path);
        let is_staged = entry != head.as_ref().and_then(|head| git.entry(head, &file.path));
        let Some(staged) = git.content(entry).filter(|_| is_staged) else { continue };
        let [now, wanted] = [file.now, file.wanted].map(|it| it.bytes_or_empty(store));
        if matches!(merge(&now, &staged, &wanted), Merged::Clean(it) | Merged::LineForLine(it) if it != staged)
        {
            return Ok(Some(format!(
                "The change to {} is staged too, so the next commit would have it. Stage the file again.",
                file.path
            )));
        }
    }
    Ok(None)
}

fn not_text(file: &FileReview, hunk: &Hunk) -> Error {
    let first =
        file.trace.parts(hunk).next().map(|part| Version::id(file.trace.change(part), true));
    Error::bad_input(
        format!("{} is not text, so it has no hunk to undo", file.path),
        format!(
            "To put all of it back, restore an earlier version: `turnback restore {}`.",
            first.unwrap_or_default()
        ),
    )
}

fn version(store: &Store, lane: LaneId, request: &GoBack) -> Result<(Steps, Found)> {
    let version = Version::find(store, request.checkpoint.as_deref().unwrap_or_default())?;
    let path = &version.change.path;
    let mut changes = Change::touched_since(store, lane, version.moment())?;
    changes.retain(|change| change.path == *path && version.change.lane == lane);
    let exact = plan::exact(&changes, &Flips::of(store, lane, &changes)?, version.moment());
    let riders = exact.into_values().flat_map(|own| own.riders).collect();
    let own = plan::PathSteps {
        steps: vec![Step::new(None, version.state())],
        riders,
        ..Default::default()
    };
    let title = format!("Restore {path} to {}", version.title());
    Ok(([(path.clone(), own)].into(), Found { title, ..Found::default() }))
}
