use base64::prelude::{BASE64_STANDARD, Engine};
use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_engine::plan::merge::is_binary;
use turnback_engine::timeline::{Target, Version, state_at};
use turnback_engine::workspace::{State, name_in_lane};
use turnback_protocol::{FileAt, FileAtParams, methods};

use super::{Handler, Request};

const SEE_VERSIONS: &str = "`turnback versions FILE` lists the versions that are stored.";

impl Handler for methods::FileAt {
    fn handle(request: &Request, params: FileAtParams) -> Result<FileAt> {
        let FileAtParams { folder, session, checkpoint, path } = params;
        let place = request.engine().recorded_place(&folder)?;
        turnback_engine::protect::read_the_rest(&place.project)?;
        place.project.read(|store| {
            let path = path.map(|path| name_in_lane(store, &place.root, &path)).transpose()?;
            let (path, state, title) = if Version::is_id(&checkpoint) {
                let version = Version::find(store, &checkpoint)?;
                let path = path.unwrap_or(version.change.path.clone());
                let state = match path == version.change.path {
                    true => version.state(),
                    false => state_at(store, version.change.lane, &path, version.moment())?,
                };
                (path, state, version.title())
            } else {
                let target =
                    Target::find(store, place.lane(store)?, session.as_deref(), &checkpoint)?;
                let path =
                    path.ok_or_else(|| Error::bad_input("No path was given", "Name a file."))?;
                let point = target.point(false);
                if !point.has_snapshot {
                    return Err(target
                        .no_snapshot("`turnback diff` shows what the transcript records of it."));
                }
                let state = state_at(store, target.lane(), &path, point.moment)?;
                (path, state, target.title())
            };
            let content = match state.without_protection().in_store(store)? {
                State::File { content, .. } | State::Symlink { target: content } => {
                    store.get(content)?
                }
                State::Absent => {
                    return Err(Error::not_found(
                        format!("There was no file {path} at {title}"),
                        SEE_VERSIONS,
                    ));
                }
                State::Skipped(skip) => {
                    let message =
                        format!("{path} cannot be shown at {title}: it was {}", skip.describe());
                    return Err(Error::new(ErrorCode::NotRecorded, message, SEE_VERSIONS));
                }
                _ => {
                    return Err(Error::bad_input(
                        format!("{path} was a folder at {title}"),
                        "Name a file.",
                    ));
                }
            };
            Ok(FileAt {
                path: path.to_string(),
                binary: is_binary(&content),
                base64: BASE64_STANDARD.encode(content),
            })
        })
    }
}
