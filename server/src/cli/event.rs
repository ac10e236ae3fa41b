//! `turnback event`

use turnback_protocol::{EventDetail, EventParams, Fact, Section, SideBySide, methods};

use super::text::{block, line, table};
use super::{Exit, Invocation, draw, history};
use crate::error::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// An id from `turnback history`, such as e12
    event: String,
}

pub fn run(Arguments { event }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let params =
        EventParams { folder: invocation.folder()?, event, time_zone: history::time_zone() };
    invocation.print(&invocation.connect()?.request::<methods::Event>(params)?, draw)?;
    Ok(Exit::Done)
}

fn draw(detail: &EventDetail) -> String {
    let mut text = format!("{}\n\n{}", line(&detail.event.label), facts(&detail.facts));
    text.extend(
        detail.sections.iter().map(|it| format!("\n{}:\n{}", line(&it.title), section(it))),
    );
    text
}

fn facts(facts: &[Fact]) -> String {
    table("", facts.iter().map(|fact| [fact.label.clone(), fact.value.clone()]))
}

fn section(section: &Section) -> String {
    let shares: Vec<_> = section.bar.iter().map(|share| share.label.as_str()).collect();
    let sides = section.rows.iter().map(|SideBySide { left, right, changed }| {
        let mark = if *changed { "|" } else { " " };
        [left.clone().unwrap_or_default(), mark.into(), right.clone().unwrap_or_default()]
    });
    [
        facts(&section.facts),
        block(&shares.join(", ")),
        block(section.text.as_deref().unwrap_or_default()),
        draw::files(&section.files),
        block(section.patch.as_deref().unwrap_or_default()),
        table("", sides),
        history::rows(&section.events),
    ]
    .concat()
}
