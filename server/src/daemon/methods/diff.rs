use turnback_engine::error::Result;
use turnback_engine::plan::Selector;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::holdings::lane_seen_from;
use turnback_engine::timeline::{Change, CheckpointKind, LaneRecord, Target, Version};
use turnback_engine::workspace::{Depth, LaneId, LanePath, LaneRow, State, name_in_lane, unspell};
use turnback_protocol::{Diff, DiffParams, FileChange, methods};

use super::{Handler, Request};
use crate::daemon::views;

const NOW: &str = "now";

impl Handler for methods::Diff {
    fn handle(request: &Request, params: DiffParams) -> Result<Diff> {
        let place = request.engine().recorded_place(&params.folder)?;
        let find = |store: &Store, name: &str| match Version::is_id(name) {
            true => Version::find(store, name).map(|it| Named::Version(it.into())),
            false => Target::find(store, place.lane(store)?, params.session.as_deref(), name)
                .map(|it| Named::Target(it.into())),
        };
        let is_with_now = params.other.as_deref() == Some(NOW);
        let lane = place.project.read(|store| match find(store, &params.checkpoint)? {
            Named::Target(target) if is_with_now => {
                lane_seen_from(store, &target, place.lane(store)?, target.point(false).moment)
            }
            Named::Target(target) => Ok(target.lane()),
            Named::Version(version) => Ok(version.change.lane),
        })?;
        if is_with_now {
            place.project.run(|worker| worker.snapshot(lane, Depth::Watched))?;
        }
        place.project.read(|store| {
            let first = find(store, &params.checkpoint)?;
            let (title, mut files) = match params.other.as_deref() {
                None => (format!("Changes of {}", first.title()), first.changes(store)?),
                Some(NOW) => {
                    let files = between(store, lane, first.moment()?, Moment::END, first.path())?;
                    (format!("From {} to now", first.title()), files)
                }
                Some(other) => {
                    let other = find(store, other)?;
                    let files = between(
                        store,
                        lane,
                        first.moment()?,
                        other.moment()?,
                        first.path().or(other.path()),
                    )?;
                    (format!("From {} to {}", first.title(), other.title()), files)
                }
            };
            let names = params.paths.iter().map(|path| name_in_lane(store, &place.root, path));
            let only = Selector::new(names.collect::<Result<Vec<_>>>()?);
            files.retain(|file| {
                only.is_empty() || only.covers(&LanePath::new(&unspell(&file.path)))
            });
            Ok(Diff {
                title,
                lane: LaneRow::get(store, lane)?.root.display().to_string(),
                patch: params.patch.then(|| views::patch(store, &files)).transpose()?,
                files,
            })
        })
    }
}

enum Named {
    Target(Box<Target>),
    Version(Box<Version>),
}

impl Named {
    fn title(&self) -> String {
        match self {
            Self::Target(target) => target.title(),
            Self::Version(version) => version.title(),
        }
    }

    fn moment(&self) -> Result<Moment> {
        match self {
            Self::Target(target) => snapshot(target),
            Self::Version(version) => Ok(version.moment()),
        }
    }

    fn path(&self) -> Option<&LanePath> {
        if let Self::Version(version) = self { Some(&version.change.path) } else { None }
    }

    fn changes(&self, store: &Store) -> Result<Vec<FileChange>> {
        match self {
            Self::Target(target) => changes_of(store, target),
            Self::Version(version) => {
                let from = if version.is_before { State::Absent } else { version.change.before };
                Ok(vec![views::file(store, &version.change.path, from, version.state())?])
            }
        }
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

fn between(
    store: &Store,
    lane: LaneId,
    from: Moment,
    to: Moment,
    only: Option<&LanePath>,
) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for (lane, until) in LaneRecord::ancestry(store, lane)?.into_iter().rev() {
        changes.extend(Change::between(store, lane, from.min(to), from.max(to).min(until))?);
    }
    changes.retain(|change| only.is_none_or(|path| change.path == *path));
    let net = Change::net(changes.iter().filter(|change| !change.owner.is_rebuilt()));
    let file = |(path, (old, new))| {
        let (before, after) = if from <= to { (old, new) } else { (new, old) };
        views::file(store, &path, before, after)
    };
    net.into_iter().map(file).collect()
}
