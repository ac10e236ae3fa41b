//! Checking the store, freeing space and forgetting. Whatever removes something first says what would go.

use std::path::Path;

use turnback_engine::error::Result;
use turnback_engine::words::bytes;
use turnback_protocol::{
    Dialog, Field, ForgetParams, GcParams, NoticeLevel, SpaceUse, VerifyParams, methods,
};

use super::parts::*;
use super::{Flow, Step, given, sessions};

pub const FORGET_SESSION: &str = "Forget this session?";

pub fn verify(flow: &Flow) -> Result<Dialog> {
    let params = VerifyParams { folder: flow.folder(), seal: flow.answer("seal") };
    let found = flow.read::<methods::Verify>("Verifying the history", params)?;
    let mut message = found.message;
    if let Some(fault) = found.fault {
        if !message.contains(&fault) {
            message = format!("{message} {fault}");
        }
        return Ok(notify(NoticeLevel::Error, &message, Vec::new()));
    }
    if found.seal.is_none() {
        return Ok(inform(&message));
    }
    let prompt = "A seal that you copied earlier. The history must still lead through it.";
    let seal = Field { required: Some("Paste a seal.".into()), ..line("seal", "Seal", prompt, "") };
    let check = form("Verify History", vec![seal], "Verify", Step::Verify);
    let copy = Dialog { copy: found.seal, ..mention("Copied the seal") };
    let buttons =
        vec![button("Copy Seal", show(copy)), button("Check an Earlier Seal", show(check))];
    Ok(notify(NoticeLevel::Information, &message, buttons))
}

pub fn ask_free_space(flow: &Flow) -> Result<Dialog> {
    let params = GcParams { folder: flow.folder(), dry_run: true };
    let space = flow.read::<methods::Gc>("Measuring the store", params)?;
    let sizes = |heading, uses: &[SpaceUse]| {
        list(heading, uses.iter().map(|it| format!("{}: {}", it.label, bytes(it.bytes))))
    };
    let detail = [space.message, sizes("In use", &space.uses), sizes("Will go", &space.freed)];
    Ok(confirm("Free space?", &paragraphs(detail), "Free Space", Step::FreeSpace))
}

pub fn free_space(flow: &Flow) -> Result<Dialog> {
    let params = GcParams { folder: flow.folder(), dry_run: false };
    Ok(done(&flow.write::<methods::Gc>("Freeing space", params)?.message))
}

pub fn ask_forget_session(flow: &Flow) -> Result<Dialog> {
    let session @ Some(_) = flow.params.session.clone() else {
        return sessions::ask_which(flow, "Forget Session");
    };
    ask_forget(flow, FORGET_SESSION, ForgetParams { session, ..Default::default() })
}

pub fn ask_text() -> Dialog {
    let prompt = "A secret to remove from every conversation and every stored version of a file.";
    let text =
        Field { required: Some("Paste the text.".into()), ..line("text", "Text", prompt, "") };
    form("Forget a Piece of Text", vec![text], "Look for It", Step::FindText)
}

pub fn ask_forget_text(flow: &Flow) -> Result<Dialog> {
    let text = Some(flow.required("text")?);
    ask_forget(flow, "Forget this text everywhere?", ForgetParams { text, ..Default::default() })
}

pub fn ask_forget_file(flow: &Flow) -> Result<Dialog> {
    let path = given("path", flow.params.path.clone())?;
    let name = Path::new(&path).file_name().unwrap_or_default().display();
    let title = format!("Forget the stored versions of {name}?");
    ask_forget(flow, &title, ForgetParams { path: Some(path), ..Default::default() })
}

pub fn ask_forget(flow: &Flow, title: &str, what: ForgetParams) -> Result<Dialog> {
    let params = ForgetParams { folder: flow.folder(), ..what };
    let plan = flow.read::<methods::Forget>("Looking in the store", params.clone())?;
    let detail = paragraphs([plan.message].into_iter().chain(plan.notes));
    let next = Step::Forget(ForgetParams { confirmed: true, ..params });
    Ok(confirm(title, &detail, "Forget for Good", next))
}

pub fn forget(flow: &Flow, params: ForgetParams) -> Result<Dialog> {
    Ok(done(&flow.write::<methods::Forget>("Forgetting", params)?.message))
}
