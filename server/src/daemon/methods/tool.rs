//! The tools of `turnback mcp`. They stay in one project, and mask all that they say as an export does.

mod blame;
mod revert;
mod search;
mod show;

use std::collections::BTreeMap;

use turnback_engine::error::{Error, Result};
use turnback_engine::project::Place;
use turnback_engine::record;
use turnback_engine::timeline::Session;
use turnback_engine::workspace::{LanePath, LaneRow, name_in_lane};
use turnback_feed::masking::{Ignored, Masker, Origin};
use turnback_protocol::{MarkParams, ToolParams, ToolResult, methods};

use super::{Handler, Request, answer};

impl Handler for methods::Tool {
    fn handle(request: &Request, params: ToolParams) -> Result<ToolResult> {
        let call = ToolCall::of(request, &params)?;
        let text = match params.name.as_str() {
            "search" => search::run(&call),
            "blame" => blame::run(&call),
            "show" => show::run(&call),
            "checkpoint" => checkpoint(&call),
            "revert" => revert::run(&call),
            name => Err(Error::bad_input(format!("There is no tool {name:?}"), "List the tools.")),
        };
        text.map(|text| ToolResult { text }).or_else(|mut error| {
            // It may quote a command, and a preview would hold lines of files.
            let mut masker = call.masker()?;
            masker.mask_headline(&mut error.message);
            masker.mask(&mut error.hint, Origin::Anywhere);
            Err(Error { preview: None, ..error })
        })
    }
}

struct ToolCall<'a> {
    request: &'a Request,
    arguments: &'a BTreeMap<String, String>,
    /// The lane in which the agent works now, which need not be where it started the server.
    place: Place,
    /// `None` if no hook has reported the call.
    session: Option<String>,
}

impl<'a> ToolCall<'a> {
    fn of(request: &'a Request, params: &'a ToolParams) -> Result<Self> {
        let engine = request.engine();
        let given = params.folder.as_ref().map(|it| engine.recorded_place(it)).transpose()?;
        let projects = match &given {
            Some(place) => vec![place.project.clone()],
            None => engine.open_projects(),
        };
        let mut callers = Vec::new();
        for project in projects.iter().filter(|project| project.has_history()) {
            callers.extend(project.read_stored(|store| {
                let Some(call) = record::calling_tool(store, params)? else { return Ok(None) };
                let place =
                    Place { root: LaneRow::get(store, call.lane)?.root, project: project.clone() };
                Ok(Some((place, Session::get(store, call.session)?.name)))
            })?);
        }
        let (place, session) = match (callers.pop(), given) {
            (Some((place, session)), _) if callers.is_empty() => (place, Some(session)),
            (_, Some(place)) if place.project.has_history() => (place, None),
            (_, Some(_)) => return Err(Session::none_recorded()),
            (_, None) => return Err(unknown_caller()),
        };
        Ok(Self { request, arguments: &params.arguments, place, session })
    }

    fn ask<M: Handler>(&self, params: M::Params) -> Result<M::Result> {
        answer::<M>(self.request, params)
    }

    fn folder(&self) -> String {
        LanePath::new(&self.place.root).to_string()
    }

    fn argument(&self, name: &str) -> Option<String> {
        self.arguments.get(name).filter(|value| !value.trim().is_empty()).cloned()
    }

    fn required(&self, name: &str) -> Result<String> {
        let missing = || Error::bad_input(format!("No {name} was given"), "Give one.");
        self.argument(name).ok_or_else(missing)
    }

    /// Refuses the files whose content an export leaves out.
    fn require_shown(&self, path: &str) -> Result<()> {
        let Place { project, root, .. } = &self.place;
        let is_hidden = project.read_stored(|store| {
            let (ignored, path) =
                (Ignored::new(store, &project.root)?, name_in_lane(store, root, path)?);
            Ok(path.is_outside() || self.place.lane(store)?.is_none_or(|it| ignored.has(it, &path)))
        })?;
        if is_hidden {
            let message = format!("{path} is ignored or outside the project, so it is not shown");
            return Err(Error::bad_input(
                message,
                "Name a file of the project that git does not ignore.",
            ));
        }
        Ok(())
    }

    fn masker(&self) -> Result<Masker> {
        let project = &self.place.project;
        turnback_engine::protect::read_the_rest(project)?;
        let ignored =
            project.read_stored(|store| Ignored::new(store, &project.root)?.contents(store))?;
        Ok(Masker::new(true, Some(ignored)))
    }

    /// For lines that hold labels, which may be cut short.
    fn masked_lines(&self, lines: impl IntoIterator<Item = String>) -> Result<String> {
        let (mut masker, mut text) = (self.masker()?, String::new());
        for mut line in lines {
            masker.mask_headline(&mut line);
            text.extend([&line, "\n"]);
        }
        Ok(text)
    }
}

fn unknown_caller() -> Error {
    let message = "Turnback cannot tell which session has called, so it has done nothing";
    Error::bad_input(message, "The user can check the hooks with `turnback status`.")
}

fn checkpoint(call: &ToolCall) -> Result<String> {
    let (folder, session) = (call.folder(), call.session.clone());
    let mark = call.ask::<methods::Mark>(MarkParams {
        folder,
        session,
        message: call.argument("message"),
    })?;
    Ok(format!(
        "Made checkpoint {}. Give that id to `revert` to undo all that you do from here on.\n",
        mark.id
    ))
}
