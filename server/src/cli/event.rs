//! `turnback event`

use turnback_engine::error::Result;
use turnback_protocol::{EventDetail, EventParams, Fact, Section, SideBySide, methods};

use super::style::Style;
use super::text::{block, table};
use super::{Exit, Invocation, draw, history};

#[derive(clap::Args)]
pub struct Arguments {
    /// An id from `turnback history`, such as e12
    event: String,
}

pub fn run(Arguments { event }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let params =
        EventParams { folder: invocation.folder()?, event, time_zone: history::time_zone() };
    invocation.page(&invocation.request::<methods::Event>(params)?, draw)
}

fn draw(detail: &EventDetail) -> String {
    let style = if detail.event.failed { Style::Bad } else { Style::Heading };
    let mut text = format!("{}\n\n{}", style.on(&detail.event.label), facts(&detail.facts));
    for it in &detail.sections {
        text += &format!("\n{}\n{}", Style::Heading.on(&format!("{}:", it.title)), section(it));
    }
    text
}

fn facts(facts: &[Fact]) -> String {
    table("", facts.iter().map(|fact| [Style::Faint.on(&fact.label), fact.value.as_str().into()]))
}

fn section(section: &Section) -> String {
    let shares: Vec<_> = section.bar.iter().map(|share| share.label.as_str()).collect();
    let sides = section.rows.iter().map(|SideBySide { left, right, changed }| {
        let [old, new] = if *changed { [Style::Bad, Style::Good] } else { [Style::Plain; 2] };
        let side = |style: Style, line: &Option<String>| {
            style.on(&line.as_deref().unwrap_or_default().replace('\t', "    "))
        };
        [side(old, left), if *changed { "|" } else { " " }.into(), side(new, right)]
    });
    [
        facts(&section.facts),
        block(&shares.join(", ")),
        block(section.text.as_deref().unwrap_or_default()),
        draw::files(&section.files),
        draw::patch(section.patch.as_deref().unwrap_or_default()),
        table("", sides),
        history::rows(&section.events),
    ]
    .concat()
}
