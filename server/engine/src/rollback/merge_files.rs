//! The sides of a conflict as files beside the store, for a merge tool to work on.
//!
//! The tool never sees the real file. Its result is only planned, and is written like any other.

use std::fs;
use std::path::{Path, PathBuf};

use turnback_platform::file::create_private_folders;
use turnback_protocol::{Form, GoBack, MergeFiles, MergedFile};
use uuid::Uuid;

use super::preview::conflicts::{has_markers, marked};
use super::preview::preview;
use crate::error::{Context, Error, Result};
use crate::project::{Place, Shared};

const BASE: &str = "base";
const RESULT: &str = "result";

pub fn begin_merge(place: &Place, request: &GoBack, path: &str) -> Result<MergeFiles> {
    let prepared = preview(place, request)?;
    let plan = prepared.paths.iter().find(|plan| plan.path.to_string() == path);
    let Some((plan, sides)) = plan.and_then(|plan| Some((plan, plan.sides.as_ref()?))) else {
        return Err(Error::not_found(
            format!("No lines of {path} conflict now"),
            "Make the preview again.",
        ));
    };
    let id = Uuid::new_v4();
    let write = |side: &str, text: Vec<u8>| {
        let (folder, file) = place_of(&place.project, id, side, path);
        let written = create_private_folders(&folder).and_then(|()| fs::write(&file, text));
        written
            .could_not(|| format!("write {}", file.display()))
            .map(|()| file.display().to_string())
    };
    place.project.read_stored(|store| {
        let side = |name, state: crate::workspace::State| write(name, state.bytes(store)?);
        let other = if request.form == Form::Land { "Incoming" } else { "Restored" };
        Ok(MergeFiles {
            id: id.to_string(),
            path: path.into(),
            over: plan.now.content().map(|id| id.to_string()).unwrap_or_default(),
            title: format!("Merge {path}"),
            base: side(BASE, sides.base)?,
            current: side("current", sides.current)?,
            current_title: "Current".into(),
            other: side("other", plan.wanted)?,
            other_title: other.into(),
            result: write(RESULT, marked(store, plan, sides)?)?,
        })
    })
}

/// The request with the result, if the conflicts have been settled. The files are removed either way.
pub fn end_merge(place: &Place, mut request: GoBack, files: MergeFiles) -> Result<GoBack> {
    let MergeFiles { id, path, over, .. } = files;
    let id = Uuid::parse_str(&id).map_err(|_| {
        Error::bad_input(
            format!("{id:?} is no id of a merge"),
            "Pass on what `turnback/beginMerge` gave.",
        )
    })?;
    let read = |side| {
        let (_, file) = place_of(&place.project, id, side, &path);
        fs::read(&file).could_not(|| format!("read {}", file.display()))
    };
    let text = read(RESULT)?;
    // VS Code begins by putting the base in place of the markers, and may save that by itself.
    if !has_markers(&text) && text != read(BASE)? {
        let content = place.project.run_recorded(|worker| worker.store().put(&text))?.to_string();
        request.merged.retain(|earlier| earlier.path != path);
        request.merged.push(MergedFile { path, over, content });
    }
    let _ = fs::remove_dir_all(top(&place.project).join(id.to_string()));
    Ok(request)
}

/// Those of merges that were never ended too.
pub fn remove_merge_files(project: &Shared) {
    let _ = fs::remove_dir_all(top(project));
}

fn top(project: &Shared) -> PathBuf {
    project.store.with_file_name("merges")
}

/// A side's folder, and its file, which has the real one's name so that an editor knows its language.
fn place_of(project: &Shared, id: Uuid, side: &str, path: &str) -> (PathBuf, PathBuf) {
    let folder = top(project).join(id.to_string()).join(side);
    (folder.clone(), folder.join(Path::new(path).file_name().unwrap_or(side.as_ref())))
}
