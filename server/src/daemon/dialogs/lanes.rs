//! Making, opening, changing and deleting a lane.

use turnback_engine::error::{Error, Result};
use turnback_engine::words::wire_name;
use turnback_protocol::{
    DeleteLaneParams, Dialog, Field, Lane, NewLaneParams, NoticeLevel, SetLaneParams, methods,
};

use super::parts::*;
use super::{Flow, Step};

const COLOURS: [&str; 6] = ["Blue", "Green", "Orange", "Purple", "Red", "Yellow"];

/// The one that the request names, by its name or its root.
pub fn find(flow: &Flow) -> Result<Lane> {
    let name = flow.lane()?;
    let lanes = flow.call::<methods::Lanes>(flow.in_folder())?.lanes;
    let found = lanes.into_iter().find(|lane| lane.name == name || lane.root == name);
    found.ok_or_else(|| {
        Error::not_found(format!("There is no lane named {name} now"), "See the list of lanes.")
    })
}

pub fn name_field() -> Field {
    let prompt = "A name for the new lane: a second folder beside this one, on its own branch. This folder stays as it is.";
    line("name", "Lane and branch", prompt, "Named after its source")
}

/// For a lane of files only, with no conversation.
pub fn ask_name(flow: &Flow, source: Option<String>) -> Dialog {
    let params = NewLaneParams {
        folder: flow.folder(),
        source,
        session: flow.params.session.clone(),
        checkpoint: flow.params.checkpoint.clone(),
        before: flow.params.before.unwrap_or_default(),
        ..NewLaneParams::default()
    };
    form("New Lane", vec![name_field()], "Create", Step::MakeLane(params))
}

pub fn make(flow: &Flow, mut params: NewLaneParams) -> Result<Dialog> {
    params.lane.name = flow.answer("name");
    let made = flow.write::<methods::NewLane>("Making the lane", params)?;
    Ok(Dialog { tab: made.setup.map(running), ..announce(flow, made.lane, made.notes) })
}

pub fn announce(flow: &Flow, lane: Lane, notes: Vec<String>) -> Dialog {
    let place = format!("The lane {} is in {}.", lane.name, flow.short_path(&lane.root));
    let text = joined(" ", [place].into_iter().chain(notes));
    let buttons = vec![button("Open in New Window", show(open(lane)))];
    Dialog { changed: true, ..notify(NoticeLevel::Information, &text, buttons) }
}

pub fn open(lane: Lane) -> Dialog {
    Dialog { open_folder: Some(lane.root), ..Dialog::default() }
}

pub fn archive(flow: &Flow, archived: bool) -> Result<Dialog> {
    set(flow, SetLaneParams { lane: flow.lane()?, archived: Some(archived), ..Default::default() })
}

pub fn ask_colour(flow: &Flow) -> Result<Dialog> {
    let lane = find(flow)?;
    let options = COLOURS.map(|colour| option(&colour.to_lowercase(), colour, "")).into();
    let prompt = format!("A colour for {} and its later forks", lane.name);
    let field =
        Field { value: wire_name(&lane.colour), ..pick("colour", "Colour", &prompt, options) };
    Ok(form("Lane Colour", vec![field], "Change", Step::ColourLane { lane: lane.root }))
}

pub fn colour(flow: &Flow, lane: String) -> Result<Dialog> {
    set(flow, SetLaneParams { lane, colour: Some(flow.picked("colour")?), ..Default::default() })
}

fn set(flow: &Flow, params: SetLaneParams) -> Result<Dialog> {
    flow.call::<methods::SetLane>(SetLaneParams { folder: flow.folder(), ..params })?;
    Ok(Dialog { changed: true, ..Dialog::default() })
}

pub fn ask_delete(flow: &Flow) -> Result<Dialog> {
    let params =
        DeleteLaneParams { folder: flow.folder(), lane: flow.lane()?, ..Default::default() };
    let plan = flow.read::<methods::DeleteLane>("Looking at the lane", params.clone())?;
    let removes = format!(
        "This removes {}. A last snapshot is kept, from which a new lane can be made.",
        flow.short_path(&plan.lane.root)
    );
    let losses = list("Lost for good", plan.losses.clone());
    let detail = paragraphs([removes].into_iter().chain(plan.notes).chain([losses]));
    let confirmed =
        DeleteLaneParams { lane: plan.lane.root, confirmed: Some(plan.losses), ..params };
    let title = format!("Delete the lane {}?", plan.lane.name);
    Ok(confirm(&title, &detail, "Delete", Step::DeleteLane(confirmed)))
}

pub fn delete(flow: &Flow, params: DeleteLaneParams) -> Result<Dialog> {
    let deleted = flow.write::<methods::DeleteLane>("Deleting the lane", params)?;
    let said = format!("The lane {} was deleted.", deleted.lane.name);
    Ok(done(&joined(" ", [said].into_iter().chain(deleted.notes))))
}
