use turnback_engine::error::Result;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::holdings::lane_seen_from;
use turnback_engine::timeline::{Change, CheckpointKind, LaneRecord, Target};
use turnback_engine::workspace::{Depth, LaneId, LaneRow};
use turnback_protocol::{Diff, DiffParams, FileChange, methods};

use super::{Handler, Request};
use crate::daemon::views;

const NOW: &str = "now";

impl Handler for methods::Diff {
    fn handle(request: &Request, params: DiffParams) -> Result<Diff> {
        let place = request.engine().recorded_place(&params.folder)?;
        let find = |store: &Store, name: &str| {
            Target::find(store, place.lane(store)?, params.session.as_deref(), name)
        };
        let is_with_now = params.other.as_deref() == Some(NOW);
        let lane = place.project.read(|store| {
            let target = find(store, &params.checkpoint)?;
            if is_with_now {
                lane_seen_from(store, &target, place.lane(store)?, target.point(false).moment)
            } else {
                Ok(target.lane())
            }
        })?;
        if is_with_now {
            place.project.run(|worker| worker.snapshot(lane, Depth::Watched))?;
        }
        place.project.read(|store| {
            let target = find(store, &params.checkpoint)?;
            let (title, files) = match params.other.as_deref() {
                None => (format!("Changes of {}", target.title()), changes_of(store, &target)?),
                Some(NOW) => {
                    let files = between(store, lane, snapshot(&target)?, Moment::END)?;
                    (format!("From {} to now", target.title()), files)
                }
                Some(other) => {
                    let other = find(store, other)?;
                    let files = between(store, lane, snapshot(&target)?, snapshot(&other)?)?;
                    (format!("From {} to {}", target.title(), other.title()), files)
                }
            };
            Ok(Diff {
                title,
                lane: LaneRow::get(store, lane)?.root.display().to_string(),
                patch: params.patch.then(|| views::patch(store, &files)).transpose()?,
                files,
            })
        })
    }
}

fn changes_of(store: &Store, target: &Target) -> Result<Vec<FileChange>> {
    match &target.checkpoint {
        Some(commit) if commit.kind == CheckpointKind::Commit => views::commit_files(store, commit),
        _ => views::changed_by(store, &target.member_ids()),
    }
}

fn snapshot(target: &Target) -> Result<Moment> {
    let point = target.point(false);
    point.has_snapshot.then_some(point.moment).ok_or_else(|| {
        target.no_snapshot("Leave out the second point to see what the transcript records of it.")
    })
}

fn between(store: &Store, lane: LaneId, from: Moment, to: Moment) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for (lane, until) in LaneRecord::ancestry(store, lane)?.into_iter().rev() {
        changes.extend(Change::between(store, lane, from.min(to), from.max(to).min(until))?);
    }
    let net = Change::net(changes.iter().filter(|change| !change.owner.is_rebuilt()));
    let file = |(path, (old, new))| {
        let (before, after) = if from <= to { (old, new) } else { (new, old) };
        views::file(store, &path, before, after)
    };
    net.into_iter().map(file).collect()
}
