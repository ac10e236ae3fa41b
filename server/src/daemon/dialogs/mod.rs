//! Every flow that asks the person something, as steps that any editor can show.
//!
//! A flow is built on the other methods, and has one file. To add one, name its first step in
//! `begin`, and give each later step a variant of [`Step`].

mod checklist;
mod context;
mod continuing;
mod export;
mod going_back;
mod hunks;
mod lanes;
mod looking;
mod merging;
mod panels;
mod parts;
mod prepared;
mod programs;
mod recording;

mod sessions;
mod upkeep;
mod versions;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_engine::progress;
use turnback_protocol::{
    ApplyParams, ContextParams, ContinueParams, DeleteLaneParams, Dialog, DialogParams,
    EndMergeParams, FolderParams, ForgetParams, Form, GoBack, HistoryFilter, NewLaneParams,
    PreparedRequest, methods,
};

use super::editor_words;
use super::methods::{Handler, Request, answer};

/// What a `next` holds: the step that follows, with all that it needs but the person's answers.
///
/// `Show` is an answer that was known when its button was made. `WithSession` begins a flow again,
/// for the session that was picked, and `Begin` one that had to wait for the editor.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Step {
    Show(Box<Dialog>),
    Begin(Box<DialogParams>),
    Preview(GoBack),
    PreviewSaved { request: GoBack, saved: Vec<String> },
    Amend { request: GoBack, groups: checklist::Groups },
    Apply(ApplyParams),
    Merge(GoBack),
    Merged(Box<EndMergeParams>),
    GoToTime,
    RestoreVersion,
    EndRun { session: Option<String>, then: Option<GoBack> },
    Select(ContextParams),
    ConfirmSelection(ContextParams),
    UseSelection(ContextParams),
    Fork(ContinueParams),
    Replay(ContinueParams),
    HandOver(ContinueParams),
    Bisect { session: String, from: Option<String> },
    MakeLane(NewLaneParams),
    ColourLane { lane: String },
    DeleteLane(DeleteLaneParams),
    Mark,
    SetUp { agents: Vec<String>, remove: bool, mcp: bool },
    AskMcp { agents: Vec<String> },
    Export { title: String, filter: HistoryFilter },
    Exported { message: String },
    Verify,
    FreeSpace,
    FindText,
    Forget(ForgetParams),
    Send { title: String, request: PreparedRequest },
    WithSession { flow: String },
}

impl From<Step> for Value {
    fn from(step: Step) -> Self {
        json!(step)
    }
}

impl Handler for methods::Dialog {
    fn handle(request: &Request, mut params: DialogParams) -> Result<Dialog> {
        let next = params.next.take();
        let flow = Flow { request, params };
        let step = next.map(serde_json::from_value).transpose().map_err(|cause| {
            Error::bad_input(format!("This dialog cannot go on: {cause}"), "Begin it again.")
        })?;
        let dialog = match step {
            Some(step) => go_on(&flow, step),
            None => panels::save_first(&flow).map_or_else(|| begin(&flow), Ok),
        };
        let dialog = match dialog {
            Err(error) if error.code == ErrorCode::Cancelled => {
                parts::inform(&parts::sentence(&error.message))
            }
            dialog => dialog?,
        };
        Ok(editor_words::dialog(panels::prefer_panel(flow.params.window.as_ref(), dialog)))
    }
}

fn begin(flow: &Flow) -> Result<Dialog> {
    let name = &*given("flow", flow.params.flow.clone())?;
    match name {
        "rollback" => going_back::begin(flow, Form::Rollback),
        "rollbackBefore" => going_back::begin_before(flow),
        "restoreFile" => {
            given("path", flow.params.path.clone()).and_then(|_| going_back::begin_before(flow))
        }
        "undoLastRun" => going_back::undo_last_run(flow),
        "goBackToTime" => Ok(going_back::ask_time()),
        "restoreVersion" => versions::begin(flow),
        "keepHunks" => hunks::keep(flow, false),
        "keepAll" => hunks::keep(flow, true),
        "undoHunks" => going_back::begin(flow, Form::Hunks),
        "revert" => going_back::begin(flow, Form::Revert),
        "restoreExact" => going_back::begin(flow, Form::Exact),
        "redo" => going_back::begin(flow, Form::Redo),
        "landLane" => going_back::begin(flow, Form::Land),
        "undoCommit" => going_back::begin(flow, Form::Undo),
        "endRun" => Ok(going_back::ask_whether_stopped("", flow.params.session.clone(), None)),
        "continue" => continuing::start(flow, continuing::point(flow)?),
        "continueWith" => continuing::ask_handover(flow),
        "fork" => continuing::ask_fork(flow),
        "replay" => continuing::ask_replay(flow),
        "editContext" => context::begin(flow),
        "openInChat" => panels::open_session(flow),
        "compact" => programs::compact(flow),
        "bisect" => programs::ask_bisect(flow),
        "copyOutput" => looking::copy_output(flow),
        "showChanges" => looking::changes(flow, None),
        "compareWithNow" => looking::changes(flow, Some("now")),
        "compareLane" => looking::compare_lane(flow),
        "newLane" | "createLane" => Ok(lanes::ask_name(flow, None)),
        "forkLane" => Ok(lanes::ask_name(flow, Some(flow.lane()?))),
        "openLane" => Ok(lanes::open(lanes::find(flow)?)),
        "archiveLane" => lanes::archive(flow, true),
        "unarchiveLane" => lanes::archive(flow, false),
        "colourLane" => lanes::ask_colour(flow),
        "deleteLane" => lanes::ask_delete(flow),
        "createCheckpoint" => Ok(recording::ask_mark()),
        "startRecording" => recording::ask_set_up(flow, false),
        "stopRecording" => recording::ask_set_up(flow, true),
        "export" => export::ask_session(flow),
        "exportHistory" => Ok(export::ask_history(flow)),
        "verify" => upkeep::verify(flow),
        "freeSpace" => upkeep::ask_free_space(flow),
        "forgetSession" => upkeep::ask_forget_session(flow),
        "forgetFile" => upkeep::ask_forget_file(flow),
        "forgetText" => Ok(upkeep::ask_text()),
        "request" => prepared::ask(flow),
        _ => {
            let label = flow.params.label.as_deref().unwrap_or(name);
            let message = format!("This version of Turnback cannot do “{label}”");
            Err(Error::bad_input(message, "Update Turnback and its extension."))
        }
    }
}

fn go_on(flow: &Flow, step: Step) -> Result<Dialog> {
    match step {
        Step::Show(dialog) => Ok(*dialog),
        Step::Begin(params) => begin(&Flow { request: flow.request, params: *params }),
        Step::Preview(request) => going_back::preview(flow, request, &[]),
        Step::PreviewSaved { request, saved } => going_back::preview(flow, request, &saved),
        Step::Amend { request, groups } => checklist::amend(flow, request, groups),
        Step::Apply(params) => going_back::apply(flow, params),
        Step::Merge(request) => merging::next_file(flow, request),
        Step::Merged(params) => merging::conclude(flow, *params),
        Step::GoToTime => going_back::go_to_time(flow),
        Step::RestoreVersion => versions::restore_picked(flow),
        Step::EndRun { session, then } => going_back::end_run(flow, session, then),
        Step::Select(params) => context::select(flow, params),
        Step::ConfirmSelection(params) => context::ask_to_apply(flow, params),
        Step::UseSelection(params) => context::use_selection(flow, params),
        Step::Fork(point) => continuing::fork(flow, point),
        Step::Replay(point) => continuing::replay(flow, point),
        Step::HandOver(point) => continuing::hand_over(flow, point),
        Step::Bisect { session, from } => programs::bisect(flow, &session, from.as_deref()),
        Step::MakeLane(params) => lanes::make(flow, params),
        Step::ColourLane { lane } => lanes::colour(flow, lane),
        Step::DeleteLane(params) => lanes::delete(flow, params),
        Step::Mark => recording::mark(flow),
        Step::SetUp { agents, remove, mcp } => recording::set_up(flow, &agents, remove, mcp),
        Step::AskMcp { agents } => recording::ask_mcp(flow, agents),
        Step::Export { title, filter } => export::export(flow, title, filter),
        Step::Exported { message } => export::conclude(flow, &message),
        Step::Verify => upkeep::verify(flow),
        Step::FreeSpace => upkeep::free_space(flow),
        Step::FindText => upkeep::ask_forget_text(flow),
        Step::Forget(params) => upkeep::forget(flow, params),
        Step::Send { title, request } => prepared::send(flow, &title, request),
        Step::WithSession { flow: name } => {
            let session = Some(flow.required("session")?);
            let params = DialogParams { flow: Some(name), session, ..flow.params.clone() };
            begin(&Flow { request: flow.request, params })
        }
    }
}

/// One request of a flow: what it acts on, what was answered, and the way to the other methods.
struct Flow<'a> {
    request: &'a Request,
    params: DialogParams,
}

impl Flow<'_> {
    fn call<M: Handler>(&self, params: M::Params) -> Result<M::Result> {
        answer::<M>(self.request, params)
    }

    /// A call that may take a while, and that the person may stop waiting for.
    fn read<M: Handler>(&self, title: &str, params: M::Params) -> Result<M::Result> {
        let result = self.request.with_progress(title, true, || self.call::<M>(params));
        progress::check().and(result)
    }

    /// A call that may take a while, and that is either carried out or leaves nothing half done.
    fn write<M: Handler>(&self, title: &str, params: M::Params) -> Result<M::Result> {
        let cancellable = methods::CANCELLABLE_WRITES.contains(&M::NAME);
        self.request.with_progress(title, cancellable, || self.call::<M>(params))
    }

    fn folder(&self) -> String {
        self.params.folder.clone()
    }

    fn in_folder(&self) -> FolderParams {
        FolderParams { folder: self.folder() }
    }

    fn lane(&self) -> Result<String> {
        given("lane", self.params.lane.clone())
    }

    /// As it was typed. A blank answer is none.
    fn text(&self, field: &str) -> Option<String> {
        self.params.answers.as_ref()?.get(field).filter(|text| !text.trim().is_empty()).cloned()
    }

    /// Without the space around it.
    fn answer(&self, field: &str) -> Option<String> {
        self.text(field).map(|text| text.trim().into())
    }

    fn required(&self, field: &str) -> Result<String> {
        given(field, self.text(field))
    }

    /// An answer that spells a variant of one of the protocol's enums.
    fn picked<T: serde::de::DeserializeOwned>(&self, field: &str) -> Result<T> {
        serde_json::from_value(self.required(field)?.into()).map_err(|cause| {
            Error::bad_input(format!("The {field} is wrong: {cause}"), "Pick one that is offered.")
        })
    }

    /// With `~` for the person's home folder.
    fn short_path(&self, path: &str) -> String {
        let environment = self.request.environment();
        match environment.get("HOME").and_then(|home| Path::new(path).strip_prefix(home).ok()) {
            Some(below) => Path::new("~").join(below).display().to_string(),
            None => path.into(),
        }
    }
}

fn given<T>(name: &str, value: Option<T>) -> Result<T> {
    value
        .ok_or_else(|| Error::bad_input(format!("No {name} was given"), "Give one, and try again."))
}
