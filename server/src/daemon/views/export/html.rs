//! One page that loads nothing and runs nothing. Every recorded text goes through `line` or `lines`.

use turnback_engine::printable;
use turnback_engine::timeline::patch::{PatchLine, patch_lines};
use turnback_protocol::{EventDetail, EventType, Fact, HistoryEvent, Icon, Section};

use super::{Document, block, extent};
use crate::daemon::views::words;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">"#;

pub fn write(document: &Document) -> String {
    let (title, summary) = (line(&document.title), line(&document.summary));
    let mut page = format!(
        "{HEAD}\n<title>{title}</title>\n<style>\n{}</style>\n<header><h1>{title}</h1><p>{summary}</p></header>\n<main>\n",
        include_str!("page.css")
    );
    let (has_lanes, mut last_day) = (document.has_several_lanes(), "");
    for detail in &document.events {
        let (day, time) = detail.event.age.split_once(' ').unwrap_or_default();
        if std::mem::replace(&mut last_day, day) != day {
            page += &format!("<h2>{day}</h2>\n");
        }
        page += &event(detail, time, has_lanes);
    }
    page + "</main>\n</html>\n"
}

fn event(detail: &EventDetail, time: &str, has_lanes: bool) -> String {
    let EventDetail { event, facts, sections, .. } = detail;
    let HistoryEvent { id, label, description, lane, .. } = event;
    let kind = match event.icon {
        Icon::Prompt | Icon::Reasoning | Icon::Read => words::wire_name(&event.icon),
        _ => words::wire_name(&event.kind),
    };
    let failed = if event.failed { " failed" } else { "" };
    let (colour, name) = (words::wire_name(&lane.colour), line(&lane.name));
    let lane = format!(r#" <span class="lane {colour}">{name}</span>"#);
    let is_speech =
        matches!(event.icon, Icon::Prompt | Icon::Reply) || event.kind == EventType::Reply;
    let speech = sections.iter().find_map(|section| section.text.as_deref()).filter(|_| is_speech);
    let (label, sections) = match speech {
        Some(speech) => (lines(speech.trim()).trim_end().into(), &[][..]),
        None => (line(label), &sections[..]),
    };
    format!(
        r#"<details id="{id}" class="{kind}{failed}"><summary><time>{time}</time><span class="kind">{kind}</span><span class="what"><span class="label">{label}</span>{} <small>{}</small></span></summary>
<div class="detail">{}{}</div></details>
"#,
        if has_lanes { &lane } else { "" },
        line(description),
        sections.iter().map(section).collect::<String>(),
        list(facts),
    )
}

fn section(section: &Section) -> String {
    let shares = section.bar.iter();
    let bar = shares.clone().map(|share| format!(r#"<i style="flex:{}"></i>"#, share.amount));
    let files = section.files.iter().map(|file| {
        format!("<li><code>{}</code> <small>{}</small></li>", line(&file.path), extent(file))
    });
    let rows = section.rows.iter().map(|row| {
        let [left, right] = [(&row.left, "removed"), (&row.right, "added")].map(|(text, class)| {
            let class = if row.changed && text.is_some() { class } else { "" };
            let text = lines(text.as_deref().unwrap_or_default());
            format!(r#"<td class="{class}">{}</td>"#, text.trim_end())
        });
        format!("<tr>{left}{right}</tr>")
    });
    let events = section.events.iter().map(|event| format!("<li>{}</li>", line(&event.label)));
    let parts = [
        list(&section.facts),
        element("div", "bar", bar.collect()),
        element("ul", "shares", shares.map(|it| format!("<li>{}</li>", line(&it.label))).collect()),
        element("pre", "text", lines(section.text.as_deref().unwrap_or_default())),
        element("ul", "files", files.collect()),
        element("pre", "patch", patch(section.patch.as_deref().unwrap_or_default())),
        element("table", "sides", rows.collect()),
        element("ul", "events", events.collect()),
    ];
    format!("<h3>{}</h3>{}", line(&section.title), parts.concat())
}

fn list(facts: &[Fact]) -> String {
    let facts =
        facts.iter().map(|it| format!("<dt>{}</dt><dd>{}</dd>", line(&it.label), line(&it.value)));
    element("dl", "facts", facts.collect())
}

fn patch(patch: &str) -> String {
    let patch = block(patch);
    let drawn = patch_lines(&patch).map(|(kind, text)| {
        let class = match kind {
            PatchLine::Header => "header",
            PatchLine::Place => "place",
            PatchLine::Added => "added",
            PatchLine::Removed => "removed",
            PatchLine::Context => "context",
        };
        format!("<span class=\"{class}\">{}\n</span>", escape(text))
    });
    drawn.collect()
}

/// Nothing if it would be empty.
fn element(tag: &str, class: &str, html: String) -> String {
    if html.is_empty() { html } else { format!("<{tag} class=\"{class}\">{html}</{tag}>\n") }
}

fn line(text: &str) -> String {
    escape(&printable::line(text))
}

fn lines(text: &str) -> String {
    escape(&block(text))
}

/// For an element's content. No recorded text is put in an attribute.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
