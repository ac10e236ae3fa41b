//! The request that an event's action comes with: its question, and then the call.

use serde_json::Value;
use turnback_engine::error::Result;
use turnback_protocol::methods::{self, Method};
use turnback_protocol::{Dialog, Field, ForgetParams, PreparedRequest, Question};

use super::parts::*;
use super::{Flow, Step, given, upkeep};
use crate::daemon::methods::call_by_name;

pub fn ask(flow: &Flow) -> Result<Dialog> {
    let request = given("request", flow.params.request.clone())?;
    // Only a look in the store tells what would remain.
    if request.method == methods::Forget::NAME {
        let session = request.params["session"].as_str().map(String::from);
        let params = ForgetParams { session, ..ForgetParams::default() };
        return upkeep::ask_forget(flow, upkeep::FORGET_SESSION, params);
    }
    let label = given("label", flow.params.label.as_deref())?.trim_end_matches('…');
    let PreparedRequest { confirm, input, .. } = request.clone();
    if confirm.is_none() && input.is_none() {
        return send(flow, label, request);
    }
    let title = if input.is_some() { label.into() } else { format!("{label}?") };
    let field = input.map(|it| Field { value: it.value, ..line(&it.field, "", &it.prompt, "") });
    let next = Step::Send { title: label.into(), request };
    let question = question(&title, &confirm.unwrap_or_default(), label, next);
    Ok(asking(Question { fields: field.into_iter().collect(), ..question }))
}

pub fn send(flow: &Flow, title: &str, request: PreparedRequest) -> Result<Dialog> {
    let mut params = request.params.as_object().cloned().unwrap_or_default();
    params.insert("folder".into(), flow.folder().into());
    if let Some(input) = request.input {
        let answer = flow.text(&input.field).unwrap_or_default();
        params.insert(input.field, answer.into());
    }
    let call = || call_by_name(flow.request, &request.method, params.into());
    match &flow.request.with_progress(title, false, call)?["message"] {
        Value::String(message) => Ok(done(message)),
        _ => Ok(Dialog { changed: true, ..Dialog::default() }),
    }
}
