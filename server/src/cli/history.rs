//! `turnback history` and `turnback search`

use std::path::PathBuf;

use jiff::tz::TimeZone;
use turnback_engine::error::Result;
use turnback_protocol::{History, HistoryEvent, HistoryFilter, HistoryParams, Page, Span, methods};

use super::style::{Style, Styled};
use super::text::{count, line, table};
use super::{Exit, Invocation, draw, output};
use crate::client::Client;
use crate::paging;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    filters: Filters,
    /// Put events together by day, session, lane, issue or worker
    #[arg(long, value_name = "BY")]
    group: Option<String>,
    /// List this many at most; 0 for all [default: 200, or 20 in a search]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<u32>,
}

#[derive(clap::Args)]
pub struct Search {
    /// Words that an event must have. Put a phrase in double quotes
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[arg(value_name = "MORE")]
    more: Vec<String>,
    #[command(flatten)]
    arguments: Arguments,
}

#[derive(clap::Args)]
pub struct Filters {
    /// Only events of this type, such as session, run, command, edit, commit, lane, rollback, worker, check, conflict or pr
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// Only those in this lane
    #[arg(long)]
    lane: Vec<String>,
    /// Only those of this agent
    #[arg(long)]
    agent: Vec<String>,
    /// Only those of a model with this in its name
    #[arg(long)]
    model: Vec<String>,
    /// Only those of this issue, the oldest first
    #[arg(long, value_name = "KEY")]
    issue: Vec<String>,
    /// Only those of this planned work (a run with a plan or subagents), the oldest first
    #[arg(long, value_name = "ID")]
    worker: Vec<String>,
    /// Only those that changed or name this file, or a file in this folder. Its name alone will do
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// From this local time on: today, yesterday, 7d, 12h, 2026-03-01 or "2026-03-01 14:30"
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Up to this local time, or to the end of this day
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// Also replies, reads, quick commands, permissions and your own edits
    #[arg(long)]
    all: bool,
}

impl Filters {
    pub fn into_wire(self, text: Option<String>, invocation: &Invocation) -> Result<HistoryFilter> {
        Ok(HistoryFilter {
            text,
            types: Some(self.types),
            lane: Some(self.lane),
            agent: Some(self.agent),
            model: Some(self.model),
            issue: Some(self.issue),
            worker: Some(self.worker),
            session: Some(invocation.session.iter().cloned().collect()),
            file: Some(invocation.paths(&self.file)?),
            since: self.since,
            until: self.until,
            all: Some(self.all),
        })
    }
}

/// The daemon has none of this process's environment, and so not its `TZ`.
pub fn time_zone() -> Option<String> {
    let (zone, printer) = (TimeZone::system(), jiff::fmt::temporal::DateTimePrinter::new());
    let offset = || TimeZone::fixed(zone.to_offset(jiff::Timestamp::now()));
    printer.time_zone_to_string(&zone).or_else(|_| printer.time_zone_to_string(&offset())).ok()
}

pub fn search(Search { text, more, arguments }: Search, invocation: &Invocation) -> Result<Exit> {
    run(Some([vec![text], more].concat().join(" ")), arguments, invocation)
}

/// `text` is what to search for.
pub fn run(text: Option<String>, arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let limit = arguments.limit.unwrap_or(if text.is_some() { 20 } else { 200 });
    let limit = if limit == 0 { u32::MAX } else { limit };
    let mut params = HistoryParams {
        folder: invocation.folder()?,
        filter: arguments.filters.into_wire(text, invocation)?,
        group: arguments.group,
        page: Page { offset: 0, limit: Some(limit.min(paging::LARGEST)) },
        time_zone: time_zone(),
        skip_count: Some(!invocation.json && limit <= paging::LARGEST),
    };
    let mut client = super::import::connect_and_import(invocation)?;
    let mut history = when_indexed(&mut client, &params)?;
    while let offset = history.events.len() as u32
        && offset < limit.min(history.total)
    {
        params.page = Page { offset, limit: Some(paging::LARGEST.min(limit - offset)) };
        match client.request::<methods::History>(params.clone())?.events {
            page if page.is_empty() => break,
            page => history.events.extend(page),
        }
    }
    invocation.page(&history, draw)
}

/// While an agent works, a few events are always pending. So it waits only as long as they get fewer.
fn when_indexed(client: &mut Client, params: &HistoryParams) -> Result<History> {
    let mut earlier = u32::MAX;
    loop {
        let history = client.request::<methods::History>(params.clone())?;
        if earlier != u32::MAX {
            output::progress("");
        }
        if history.pending == 0 || history.pending >= earlier {
            return Ok(history);
        }
        earlier = history.pending;
        output::progress(&format!("Indexing: {} to go", count(earlier, "event")));
    }
}

fn draw(history: &History) -> String {
    let mut text = history.message.as_deref().map(|it| line(it) + "\n").unwrap_or_default();
    for of_group in history.events.chunk_by(|one, next| one.group == next.group) {
        if let Some(group) = &of_group[0].group {
            let gap = if text.is_empty() { "" } else { "\n" };
            text += &format!("{gap}{} ({})\n", Style::Heading.on(&group.label), group.count);
        }
        text += &rows(of_group);
    }
    if let more @ 1.. = u64::from(history.total).saturating_sub(history.events.len() as u64) {
        let least = if history.is_count_skipped { "at least " } else { "" };
        text += &format!("and {least}{}: pass --limit 0 for all\n", count(more, "more event"));
    }
    text
}

pub fn rows(events: &[HistoryEvent]) -> String {
    let mut rows = Vec::new();
    for event in events {
        let style = if event.failed { Style::Bad } else { Style::Plain };
        let label = match &event.marked_label[..] {
            [] => style.on(&event.label),
            spans => marked(spans, style),
        };
        rows.push([
            style.on(if event.failed { "!" } else { "" }),
            Style::Id.on(&event.id),
            Style::Faint.on(event.checkpoint.as_deref().unwrap_or_default()),
            Style::Faint.on(&event.age),
            Style::Lane(event.lane.colour).on(&event.lane.name),
            style.on(&draw::icon(event.icon)),
            label + draw::described(&event.description),
        ]);
        if !event.excerpt.is_empty() {
            let mut row: [Styled; 7] = Default::default();
            row[6] = marked(&event.excerpt, Style::Faint);
            rows.push(row);
        }
    }
    table("", rows)
}

fn marked(spans: &[Span], otherwise: Style) -> Styled {
    let parts =
        spans.iter().map(|it| if it.matched { Style::Match } else { otherwise }.on(&it.text));
    parts.fold(Styled::default(), |line, part| line + part)
}
