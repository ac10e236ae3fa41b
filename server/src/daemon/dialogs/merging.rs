//! Settling a preview's conflicts in the editor's own merge, one file after another.

use turnback_engine::error::Result;
use turnback_protocol::{
    BeginMergeParams, Dialog, EndMergeParams, GoBack, MergeToSettle, PlannedFile, Verdict, methods,
};

use super::checklist::{self, Groups};
use super::{Flow, Step, going_back};

/// The preview, once no such file is left.
pub fn next_file(flow: &Flow, request: GoBack) -> Result<Dialog> {
    let preview = flow.read::<methods::Preview>("Making the preview", request.clone())?;
    let Some(file) = preview.files.into_iter().find(can_be_merged) else {
        return going_back::preview(flow, request, &[]);
    };
    let params = BeginMergeParams { request: request.clone(), path: file.change.path };
    let files = flow.call::<methods::BeginMerge>(params)?;
    let next = Step::Merged(Box::new(EndMergeParams { request, files: files.clone() })).into();
    Ok(Dialog { merge: Some(MergeToSettle { files, next }), ..Dialog::default() })
}

pub fn conclude(flow: &Flow, params: EndMergeParams) -> Result<Dialog> {
    let (earlier, path) = (params.request.merged.clone(), params.files.path.clone());
    let request = flow.call::<methods::EndMerge>(params)?;
    if request.merged != earlier {
        return next_file(flow, request);
    }
    let preview = flow.call::<methods::Preview>(request.clone())?;
    let warning = format!("The merge of {path} was not completed, so it still conflicts.");
    Ok(checklist::ask(request, &preview, &warning, Groups::new()))
}

pub fn can_be_merged(file: &PlannedFile) -> bool {
    file.verdict == Verdict::Conflict && !file.conflicts.is_empty()
}
