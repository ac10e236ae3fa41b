//! Edit Context: a session's conversation, with a tick for each run and checkpoint.
//!
//! The boxes show the selection, which may differ from the ticks so that it stays coherent.

use turnback_engine::error::Result;
use turnback_protocol::{
    Button, Checklist, ChecklistKind, ChecklistRow, ContextAction, ContextParams, ContextRun,
    Dialog, FileChoice, Icon, NoticeLevel, Question, methods,
};

use super::parts::*;
use super::{Flow, Step, going_back, sessions};

pub fn begin(flow: &Flow) -> Result<Dialog> {
    let session = Some(sessions::chosen(flow)?.id);
    select(flow, ContextParams { folder: flow.folder(), session, ..ContextParams::default() })
}

/// Counts the selection, after the tick that came with the request, if one did.
pub fn select(flow: &Flow, mut params: ContextParams) -> Result<Dialog> {
    params.action = ContextAction::Preview;
    if let Some(id) = flow.answer("row") {
        tick(flow, &mut params, id)?;
    }
    let selection = flow.call::<methods::Context>(params.clone())?;
    let disabled = selection.disabled.as_deref().map(sentence);
    let reasons = selection.adjustments.iter().map(|it| sentence(&it.reason));
    let said = [sentence(&selection.label)].into_iter().chain(reasons).chain(disabled.clone());
    let advice = "Untick what the agent is to forget. No file changes.";
    let said = said.chain((!selection.changed).then(|| advice.into()));
    let with = |action| ContextParams { action, ..params.clone() };
    let unchanged =
        (!selection.changed).then(|| "Nothing has changed. Tick or untick a row first.".into());
    let apply = button("Apply", Step::ConfirmSelection(with(ContextAction::Apply)));
    let new = button("New Session", Step::UseSelection(with(ContextAction::NewSession)));
    let buttons = vec![
        Button { disabled: disabled.clone().or(unchanged), ..apply },
        Button { disabled, ..new },
    ];
    let checklist = Checklist {
        kind: ChecklistKind::Context,
        message: joined("\n", said),
        rows: selection.runs.into_iter().map(run_row).collect(),
        root: None,
        next: Step::Select(params).into(),
        live: true,
    };
    Ok(asking(Question {
        title: "Edit Context".into(),
        checklist: Some(checklist),
        buttons,
        ..Question::default()
    }))
}

/// A run's tick replaces those of its checkpoints.
fn tick(flow: &Flow, params: &mut ContextParams, id: String) -> Result<()> {
    let runs = flow.call::<methods::Context>(params.clone())?.runs;
    let items = runs.into_iter().filter(|run| run.id == id).flat_map(|run| run.items);
    let replaced: Vec<_> = items.map(|item| item.id).chain([id.clone()]).collect();
    params.keep.retain(|it| !replaced.contains(it));
    params.drop.retain(|it| !replaced.contains(it));
    match flow.picked("choice")? {
        FileChoice::Untick => params.drop.push(id),
        _ => params.keep.push(id),
    }
    Ok(())
}

pub fn ask_to_apply(flow: &Flow, params: ContextParams) -> Result<Dialog> {
    let session = params.session.as_deref().unwrap_or_default();
    match sessions::ask_to_restart(flow, session, Step::UseSelection(params.clone()))? {
        Some(ask) => Ok(asking(Question { cancel: Some(Step::Select(params).into()), ..ask })),
        None => use_selection(flow, params),
    }
}

pub fn use_selection(flow: &Flow, params: ContextParams) -> Result<Dialog> {
    let used = match flow.write::<methods::Context>("Writing the session", params.clone()) {
        Ok(used) => used,
        // The list comes back, so that the ticks are not lost.
        Err(error) => {
            let text = format!("{} {}", sentence(&error.message), error.hint);
            let question = select(flow, params).map_err(|_| error)?.question;
            return Ok(Dialog { question, ..notify(NoticeLevel::Error, &text, Vec::new()) });
        }
    };
    let tab = used.launch.map(|launch| resuming(&used.session, launch));
    if used.checkpoint.is_none() {
        return Ok(Dialog { tab, ..Dialog::default() });
    }
    let redo = going_back::redo_button(flow, &used.session, used.checkpoint);
    let text = format!("The context is now {}.", used.label);
    Ok(Dialog { tab, ..notify(NoticeLevel::Information, &text, vec![redo]) })
}

fn run_row(run: ContextRun) -> ChecklistRow {
    let row = |id, label, description, icon, kept: bool| ChecklistRow {
        id,
        label: Some(label),
        description,
        icon: Some(icon),
        dimmed: !kept,
        ticked: Some(kept),
        ..ChecklistRow::default()
    };
    let items =
        run.items.into_iter().map(|it| row(it.id, it.label, it.description, it.icon, it.kept));
    let children = items.collect();
    ChecklistRow { children, ..row(run.id, run.label, run.description, Icon::Run, run.kept) }
}
