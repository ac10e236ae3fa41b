//! Actions that only show or copy what is recorded.

use turnback_engine::error::Result;
use turnback_protocol::{
    CheckpointParams, CompareParams, Dialog, DiffParams, DiffSide, Diffs, LaneWork, methods,
};

use super::parts::*;
use super::{Flow, sessions};

pub fn copy_output(flow: &Flow) -> Result<Dialog> {
    let output = flow.call::<methods::Show>(sessions::checkpoint(flow)?)?.output;
    Ok(Dialog { copy: Some(output), ..mention("Copied the output") })
}

/// `other` is what `turnback/diff` takes.
pub fn changes(flow: &Flow, other: Option<&str>) -> Result<Dialog> {
    let CheckpointParams { folder, session, checkpoint } = sessions::checkpoint(flow)?;
    let other = other.map(String::from);
    let params = DiffParams { folder, session, checkpoint, other, ..DiffParams::default() };
    let diff = flow.read::<methods::Diff>("Comparing", params)?;
    if diff.files.iter().all(|file| file.is_folder()) {
        let what = if diff.files.is_empty() { "no files" } else { "only folders" };
        return Ok(inform(&format!("{}: {what} differ.", diff.title)));
    }
    let diffs = Diffs { title: diff.title, files: diff.files, sides: Vec::new() };
    Ok(Dialog { diffs: Some(diffs), ..Dialog::default() })
}

pub fn compare_lane(flow: &Flow) -> Result<Dialog> {
    let (folder, right) = (flow.folder(), flow.lane()?);
    let params = CompareParams { folder, left: None, right, landing: true, patch: false };
    let compared = flow.read::<methods::Compare>("Comparing", params)?;
    if compared.files.is_empty() {
        let name = compared.right.lane.name;
        return Ok(inform(&format!("Nothing would land: this folder has all the work of {name}.")));
    }
    let side = |LaneWork { lane, summary, .. }| {
        let facts = summary.split(" · ").map(|fact| format!("{}: {fact}", lane.name));
        DiffSide { summary: joined("\n", facts), name: lane.name }
    };
    let sides = vec![side(compared.left), side(compared.right)];
    let title = format!("What {} would change in {}", sides[1].name, sides[0].name);
    Ok(Dialog { diffs: Some(Diffs { title, files: compared.files, sides }), ..Dialog::default() })
}
