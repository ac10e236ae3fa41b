//! Undoes the calling session's own work. What conflicts, or may be somebody else's, stays.

use turnback_engine::error::{Error, Result};
use turnback_engine::timeline::{CheckpointKind, Target};
use turnback_protocol::{ApplyParams, Form, GoBack, Outcome, Scope, methods};

use super::{ToolCall, unknown_caller};

const MAX_ROWS: usize = 100;

pub fn run(call: &ToolCall) -> Result<String> {
    let session = call.session.as_ref().ok_or_else(unknown_caller)?;
    let name = call.required("checkpoint")?;
    let (form, before) = form_for(call, session, &name)?;
    let request = GoBack {
        folder: call.folder(),
        form,
        before,
        checkpoint: Some(name),
        session: Some(session.clone()),
        caller: Some(session.clone()),
        scope: Scope::FilesOnly,
        ..GoBack::default()
    };
    let preview = call.ask::<methods::Preview>(request.clone())?.id;
    call.masked_lines(report(call.ask::<methods::Apply>(ApplyParams { request, preview })?))
}

/// And whether it goes to just before the target.
fn form_for(call: &ToolCall, session: &str, name: &str) -> Result<(Form, bool)> {
    if name == Target::LAST {
        return Ok((Form::Rollback, true));
    }
    let target = call
        .place
        .project
        .read_stored(|store| Target::find(store, call.place.lane(store)?, Some(session), name))?;
    match &target.checkpoint {
        Some(mark) if mark.is_named() => Ok((Form::Rollback, false)),
        Some(step) if step.kind != CheckpointKind::Tool => {
            let message = format!("{} is not one of your calls", target.title());
            Err(Error::bad_input(
                message,
                "The user can take a rollback back with `turnback redo`.",
            ))
        }
        _ => Ok((Form::Revert, false)),
    }
}

fn report(Outcome { plan, message, .. }: Outcome) -> Vec<String> {
    let files = plan.files.into_iter().filter(|file| file.part_of.is_none()).map(|file| {
        let effect = if file.verdict.writes() {
            file.effect.unwrap_or("is restored".into())
        } else {
            "stays".into()
        };
        (file.label.unwrap_or(file.change.path), effect, file.reason)
    });
    let in_git = plan.git.into_iter().map(|row| {
        (row.label, if row.verdict.writes() { "done" } else { "not done" }.into(), row.reason)
    });
    let rows = files.chain(in_git).map(|(name, effect, reason): (_, String, _)| match reason {
        Some(reason) => format!("- {name}: {effect} ({reason})"),
        None => format!("- {name}: {effect}"),
    });
    let gaps = plan.gaps.into_iter().map(|gap| match gap.path {
        Some(path) => format!("- {path}: {}", gap.reason),
        None => format!("- {}", gap.reason),
    });
    let mut lines = Vec::from_iter(gaps.chain(rows));
    if let more @ 1.. = lines.len().saturating_sub(MAX_ROWS) {
        lines.splice(MAX_ROWS.., [format!("- and {more} more")]);
    }
    lines.splice(..0, [plan.title, message]);
    if plan.partial {
        lines.push("Not all was undone. Tell the user what stays. It is theirs to decide.".into());
    }
    lines
}
