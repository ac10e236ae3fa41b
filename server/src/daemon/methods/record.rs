//! The `turnback/record*` methods, which are one agent's hooks in all but name.

use std::path::PathBuf;

use turnback_engine::agent::OTHER;
use turnback_engine::error::{Error, Result};
use turnback_engine::record;
use turnback_engine::timeline::{
    Call, CallResult, CallStatus, Cost, Effect, HookEvent, HookKind, Limits, Outcome,
};
use turnback_engine::workspace::unspell;
use turnback_protocol::{self as wire, Empty, Process, RunOutcome, methods};

use super::{Handler, Request};

impl Handler for methods::RecordPrompt {
    fn handle(request: &Request, params: wire::RecordText) -> Result<Empty> {
        let kind = HookKind::Prompted { id: None, text: params.text };
        record(request, params.folder, params.session, kind, params.process)
    }
}

impl Handler for methods::RecordReply {
    fn handle(request: &Request, params: wire::RecordText) -> Result<Empty> {
        let kind = HookKind::Replied(params.text);
        record(request, params.folder, params.session, kind, params.process)
    }
}

impl Handler for methods::RecordCall {
    fn handle(request: &Request, params: wire::RecordCall) -> Result<Empty> {
        let wire::RecordCall { folder, session, id, tool, subject, input, writes } = params;
        let effect = match writes {
            None => Effect::Unknown,
            Some(paths) if paths.is_empty() => Effect::Reads,
            Some(paths) => Effect::Writes(paths.into_iter().map(PathBuf::from).collect()),
        };
        let is_command = effect == Effect::Unknown;
        let call = Call { id, tool, input, subject, effect, is_command, inside: None };
        record(request, folder, session, HookKind::CallStarted(call), None)
    }
}

impl Handler for methods::RecordResult {
    fn handle(request: &Request, params: wire::RecordResult) -> Result<Empty> {
        let wire::RecordResult { folder, session, id, output, failed } = params;
        // What the call is matters only if its start was not recorded.
        let call = Call {
            tool: "Call".into(),
            input: Default::default(),
            subject: id.clone(),
            id,
            effect: Effect::Unknown,
            is_command: false,
            inside: None,
        };
        let status = if failed { CallStatus::Failed } else { CallStatus::Done };
        let result = CallResult { status, output, subagent: None };
        record(request, folder, session, HookKind::BatchEnded(vec![(call, result)]), None)
    }
}

impl Handler for methods::RecordStop {
    fn handle(request: &Request, params: wire::RecordStop) -> Result<Empty> {
        let wire::RecordStop { folder, session, outcome, failure, cost } = params;
        if let Some(dollars) = cost {
            if dollars < 0.0 {
                let hint = "Give US dollars, or leave it out.";
                return Err(Error::bad_input(format!("`cost` is negative: {dollars}"), hint));
            }
            let cost = Cost::Request { message: String::new(), dollars };
            record(request, folder.clone(), session.clone(), HookKind::Spent(cost), None)?;
        }
        let usual = if failure.is_some() { RunOutcome::Error } else { RunOutcome::Completed };
        let outcome = Outcome::new(outcome.unwrap_or(usual), failure.as_deref());
        record(request, folder, session, HookKind::Stopped { background: None, outcome }, None)
    }
}

fn record(
    request: &Request,
    folder: String,
    session: String,
    kind: HookKind,
    process: Option<Process>,
) -> Result<Empty> {
    if session.is_empty() {
        return Err(Error::bad_input("The session has no name", "Give any name, and keep to it."));
    }
    let place = request.engine().place(&folder)?;
    let event = HookEvent {
        session,
        cwd: unspell(&folder),
        transcript: None,
        subagent: None,
        model: None,
        limits: Limits::default(),
        kind,
    };
    record::record_event(&place, OTHER, event, process, request.caller.disconnected.clone())?;
    Ok(Empty {})
}
