//! `turnback timeline`

use std::collections::HashMap;

use serde::Serialize;
use turnback_engine::error::{Error, Result};
use turnback_protocol::{
    Checkpoint, CheckpointKind, CheckpointsParams, Run, RunsParams, Session, methods,
};

use super::sessions::NOTHING_RECORDED;
use super::style::{Style, Styled};
use super::text::{line, short_time, table, time_of_day};
use super::{Exit, Invocation, draw, output};
use crate::client::Client;
use crate::paging::all_pages;

#[derive(clap::Args)]
pub struct Arguments {
    /// Turnback's id of a session, or the agent's own [default: the calling agent's, or the latest]
    #[arg(value_name = "SESSION")]
    id: Option<String>,
    /// One line for each run
    #[arg(long, short)]
    short: bool,
}

/// How much of each run is read.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Runs,
    Steps,
    /// Also where the agent has exited.
    All,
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

pub fn run(Arguments { id, short }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let depth = match (short, invocation.json) {
        (true, _) => Depth::Runs,
        (_, true) => Depth::All,
        _ => Depth::Steps,
    };
    invocation.page(&read(id, usize::MAX, depth, invocation)?, draw)
}

/// Asks which of the newest runs or calls to undo. Returns its session and its id.
pub fn pick(invocation: &Invocation) -> Result<(String, String)> {
    const OFFERED: usize = 40;
    let Timeline { session, runs } = read(None, OFFERED, Depth::Steps, invocation)?;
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
fn read(
    id: Option<String>,
    most: usize,
    depth: Depth,
    invocation: &Invocation,
) -> Result<Timeline> {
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
        Ok(FullRun { checkpoints: descendants(&mut client, &folder, id, &run.id, depth)?, run })
    });
    Ok(Timeline { runs: runs.collect::<Result<_>>()?, session })
}

fn descendants(
    client: &mut Client,
    folder: &str,
    session: &str,
    parent: &str,
    depth: Depth,
) -> Result<Vec<Checkpoint>> {
    if depth == Depth::Runs {
        return Ok(Vec::new());
    }
    let children = all_pages(|page| {
        let (folder, session, parent) = (folder.into(), session.into(), parent.into());
        let params = CheckpointsParams {
            folder,
            session,
            parent,
            skip_session_ends: depth != Depth::All,
            page,
        };
        client.request::<methods::Checkpoints>(params).map(|page| (page.checkpoints, page.total))
    })?;
    let mut all = Vec::new();
    for child in children {
        let container = (child.children > 0).then(|| child.id.clone());
        all.push(child);
        if let Some(container) = container {
            all.extend(descendants(client, folder, session, &container, depth)?);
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
    for FullRun { run, checkpoints } in timeline.runs.iter().rev() {
        let gap = if all().next().is_some() { "\n" } else { "" };
        text +=
            &format!("{gap}{}  {}\n", Style::Faint.on(&short_time(&run.time)), draw::row(&run.row));
        // The run's own row has its prompt.
        let is_said = |it: &Checkpoint| it.kind == CheckpointKind::Prompt && !it.head;
        let first = usize::from(checkpoints.first().is_some_and(is_said));
        text += &draw_checkpoints(&checkpoints[first..], kind_width);
    }

    let legend = [
        all().any(|checkpoint| checkpoint.head).then_some("> the conversation stands here"),
        all().any(|checkpoint| checkpoint.row.dimmed).then_some("~ no longer in the conversation"),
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
        let time = Style::Faint.on(&time_of_day(&checkpoint.time));
        rows.push([id, time, kind, Styled::from(indent.as_str()) + draw::row(&checkpoint.row)]);
        for gap in &checkpoint.gaps {
            // The row above already says which call it is.
            let gap = Style::Warning.on(&format!("{indent}! ")) + line(&gap.to_string());
            rows.push(["".into(), "".into(), "".into(), gap]);
        }
    }
    table("", rows)
}
