//! `turnback timeline`

use std::collections::HashMap;

use serde::Serialize;
use turnback_engine::error::{Error, Result};
use turnback_protocol::{Checkpoint, CheckpointsParams, Run, RunsParams, Session, methods};

use super::sessions::NOTHING_RECORDED;
use super::style::{Style, Styled};
use super::text::{line, table};
use super::{Exit, Invocation, draw, output};
use crate::client::Client;
use crate::paging::all_pages;

#[derive(clap::Args)]
pub struct Arguments {
    /// Turnback's id of a session, or the agent's own [default: the calling agent's, or the latest]
    #[arg(value_name = "SESSION")]
    id: Option<String>,
}

#[derive(Serialize)]
struct Timeline {
    session: Option<Session>,
    runs: Vec<FullRun>,
}

#[derive(Serialize)]
struct FullRun {
    #[serde(flatten)]
    run: Run,
    /// Nested checkpoints follow their container.
    checkpoints: Vec<Checkpoint>,
}

pub fn run(Arguments { id }: Arguments, invocation: &Invocation) -> Result<Exit> {
    invocation.page(&read(id, usize::MAX, invocation)?, draw)
}

/// Asks which of the newest runs or calls to undo. Returns its session and its id.
pub fn pick(invocation: &Invocation) -> Result<(String, String)> {
    const OFFERED: usize = 40;
    let Timeline { session, runs } = read(None, OFFERED, invocation)?;
    let mut offered = Vec::new();
    for FullRun { run, checkpoints } in runs.iter().filter(|it| !it.run.row.dimmed) {
        offered.push((&run.id, draw::row(&run.row)));
        let calls = checkpoints.iter().filter(|it| it.tool.is_some() && !it.row.dimmed);
        let writing = calls.filter(|call| call.diff.files > 0 || !call.git.is_empty());
        offered.extend(writing.map(|call| (&call.id, Styled::from("  ") + draw::row(&call.row))));
    }
    let Some(session) = session.filter(|_| !offered.is_empty()) else {
        return Err(Error::not_found(
            "There is no run to undo",
            "`turnback sessions` lists what is recorded.",
        ));
    };
    let offered = &offered[offered.len().saturating_sub(OFFERED)..];
    output::aside(&format!("Session {}. For another, pass --session.\n", session.id));
    // The newest is number 1, and nearest to the question.
    let rows = offered.iter().zip((1..=offered.len()).rev());
    output::aside(&table(
        "",
        rows.map(|((_, row), number)| [Style::Id.on(&format!("{number:>2}")), row.clone()]),
    ));
    let answer = output::ask("Undo which one, with all after it? [number]").unwrap_or_default();
    let number = answer.parse::<usize>().ok().filter(|number| (1..=offered.len()).contains(number));
    let number = number.ok_or_else(|| {
        let hint = format!("Answer with a number from 1 to {}.", offered.len());
        Error::bad_input("No point was picked; nothing was changed", hint)
    })?;
    Ok((session.id, offered[offered.len() - number].0.clone()))
}

/// It goes back over `most` runs that are still in the conversation.
fn read(id: Option<String>, most: usize, invocation: &Invocation) -> Result<Timeline> {
    let (folder, asked) = (invocation.folder()?, invocation.chosen_session(id)?);
    let mut client = super::import::connect_and_import(invocation)?;
    let mut session: Option<Session> = None;
    let runs = all_pages(|page| {
        // Another session may become the latest between two pages.
        let id = session.as_ref().map(|session| session.id.clone()).or(asked.clone());
        let params = RunsParams { folder: folder.clone(), session: id, page };
        let page = client.request::<methods::Runs>(params)?;
        session = page.session;
        Ok((page.runs, page.total))
    })?;
    let id = session.as_ref().map_or("", |session| &session.id);
    let mut present = runs.iter().enumerate().rev().filter(|(_, run)| !run.row.dimmed);
    let first = present.nth(most).map_or(0, |(index, _)| index);
    let runs = runs.into_iter().skip(first).map(|run| {
        Ok(FullRun { checkpoints: descendants(&mut client, &folder, id, &run.id)?, run })
    });
    Ok(Timeline { runs: runs.collect::<Result<_>>()?, session })
}

fn descendants(
    client: &mut Client,
    folder: &str,
    session: &str,
    parent: &str,
) -> Result<Vec<Checkpoint>> {
    let children = all_pages(|page| {
        let (folder, session, parent) = (folder.into(), session.into(), parent.into());
        let params = CheckpointsParams { folder, session, parent, page };
        client.request::<methods::Checkpoints>(params).map(|page| (page.checkpoints, page.total))
    })?;
    let mut all = Vec::new();
    for child in children {
        let container = (child.children > 0).then(|| child.id.clone());
        all.push(child);
        if let Some(container) = container {
            all.extend(descendants(client, folder, session, &container)?);
        }
    }
    Ok(all)
}

fn draw(timeline: &Timeline) -> String {
    let Some(session) = &timeline.session else { return NOTHING_RECORDED.into() };
    let mut text = format!("Session {}  {}\n", Style::Id.on(&session.id), draw::row(&session.row));
    let all = || timeline.runs.iter().flat_map(|run| &run.checkpoints);
    let kind_width =
        all().map(|checkpoint| draw::icon(checkpoint.row.icon).len()).max().unwrap_or(0);
    for FullRun { run, checkpoints } in &timeline.runs {
        text += &format!("\n{}{}\n", if run.row.dimmed { "~ " } else { "" }, draw::row(&run.row));
        text += &draw_checkpoints(checkpoints, kind_width);
    }

    let legend = [
        all().any(|checkpoint| checkpoint.head).then_some("> the conversation stands here"),
        all().any(|checkpoint| checkpoint.row.dimmed).then_some("~ not in that conversation"),
        all().any(|checkpoint| !checkpoint.gaps.is_empty()).then_some("! cannot be undone"),
    ];
    let legend: Vec<_> = legend.into_iter().flatten().collect();
    if !legend.is_empty() {
        text += &format!("\n({})\n", legend.join(", "));
    }
    text
}

fn draw_checkpoints(checkpoints: &[Checkpoint], kind_width: usize) -> String {
    let mut depths = HashMap::new();
    let mut rows = Vec::new();
    for checkpoint in checkpoints {
        let container = checkpoint.container.as_ref().and_then(|id| depths.get(id));
        let depth = container.map_or(0, |depth| depth + 1);
        depths.insert(&checkpoint.id, depth);
        let indent = "  ".repeat(depth);

        let mark = match (checkpoint.head, checkpoint.row.dimmed) {
            (true, _) => '>',
            (_, true) => '~',
            _ => ' ',
        };
        let id = Style::Heading.on(&format!("{mark} ")) + Style::Id.on(&checkpoint.id);
        let kind = Style::Faint.on(&format!("{:kind_width$}", draw::icon(checkpoint.row.icon)));
        rows.push([id, kind, Styled::from(indent.as_str()) + draw::row(&checkpoint.row)]);
        for gap in &checkpoint.gaps {
            // The row above already says which call it is.
            let gap = Style::Warning.on(&format!("{indent}! ")) + line(&gap.to_string());
            rows.push(["".into(), "".into(), gap]);
        }
    }
    table("", rows)
}
