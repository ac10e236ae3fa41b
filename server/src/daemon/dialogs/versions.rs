//! Putting a file back to one of its versions.

use turnback_engine::error::{Error, Result};
use turnback_protocol::{Dialog, Form, GoBack, Page, Version, VersionsParams, methods};

use super::parts::*;
use super::{Flow, Step, given, going_back};

/// As many as a list of options can hold.
const OFFERED: u32 = 15;

/// With a `path` in place of a version, it offers the newest ones.
pub fn begin(flow: &Flow) -> Result<Dialog> {
    if flow.params.checkpoint.is_some() {
        return going_back::begin(flow, Form::Restore);
    }
    let (path, page) =
        (given("path", flow.params.path.clone())?, Page { offset: 0, limit: Some(OFFERED) });
    let versions =
        flow.call::<methods::Versions>(VersionsParams { folder: flow.folder(), path, page })?;
    let as_option = |Version { id, author, change }| {
        let extent = format!("+{} −{}", change.added, change.removed);
        id.map(|id| {
            option(&id, &author.label, &joined(" · ", [extent, author.description, id.clone()]))
        })
    };
    let options = Vec::from_iter(versions.versions.into_iter().filter_map(as_option));
    if options.is_empty() {
        return Err(Error::not_found(
            "No change to this file has been recorded",
            "Pick another file.",
        ));
    }
    let field = pick("version", "Version", "Which version? The newest come first.", options);
    Ok(form("Restore a Version", vec![field], "Preview", Step::RestoreVersion))
}

pub fn restore_picked(flow: &Flow) -> Result<Dialog> {
    let (folder, checkpoint) = (flow.folder(), Some(flow.required("version")?));
    going_back::preview(
        flow,
        GoBack { folder, form: Form::Restore, checkpoint, ..GoBack::default() },
        &[],
    )
}
