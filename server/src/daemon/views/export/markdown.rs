//! Markdown in which recorded text is escaped or fenced, and so never becomes markup or a link.

use turnback_engine::printable;
use turnback_protocol::{EventDetail, Fact, Section};

use super::{Document, block, extent};
use crate::daemon::views::words;

pub fn write(document: &Document) -> String {
    let mut text = format!("# {}\n\n{}\n", inline(&document.title), document.summary);
    let has_lanes = document.has_several_lanes();
    for EventDetail { event, facts, sections, .. } in &document.events {
        let about = words::join([
            Some(event.age.clone()),
            Some(words::wire_name(&event.kind)),
            event.failed.then(|| "**failed**".into()),
            has_lanes.then(|| format!("in {}", inline(&event.lane.name))),
            (!event.description.is_empty()).then(|| inline(&event.description)),
        ]);
        text += &format!("\n## {}\n\n{about}\n{}", inline(&event.label), paragraph(list(facts)));
        text.extend(sections.iter().map(section));
    }
    text
}

fn section(section: &Section) -> String {
    let shares = section.bar.iter().map(|share| item(&share.label));
    let files = section.files.iter().map(|file| item(&format!("{}: {}", file.path, extent(file))));
    let sides = section.rows.iter().flat_map(|row| {
        let signs = if row.changed { [Some('-'), Some('+')] } else { [None, Some(' ')] };
        let sides = signs.into_iter().zip([&row.left, &row.right]);
        sides.filter_map(|(sign, line)| Some(format!("{}{}\n", sign?, line.as_ref()?)))
    });
    let parts = [
        list(&section.facts) + &shares.collect::<String>(),
        fenced("text", section.text.as_deref().unwrap_or_default()),
        files.collect(),
        fenced("diff", section.patch.as_deref().unwrap_or_default()),
        fenced("diff", &sides.collect::<String>()),
        section.events.iter().map(|event| item(&event.label)).collect(),
    ];
    format!("\n### {}\n{}", inline(&section.title), parts.map(paragraph).concat())
}

fn list(facts: &[Fact]) -> String {
    facts.iter().map(|fact| item(&format!("{}: {}", fact.label, fact.value))).collect()
}

/// At the start of an item, a sign or a number could begin a list of its own.
fn item(text: &str) -> String {
    let mut text = inline(text.trim_start());
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if text[digits..].starts_with(['-', '+', '.', ')']) {
        text.insert(digits, '\\');
    }
    format!("- {text}\n")
}

fn paragraph(text: String) -> String {
    if text.is_empty() { text } else { format!("\n{text}") }
}

fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable::line(text).chars() {
        let starts_link = (character == '.' && escaped.ends_with("www"))
            || (character == '/' && escaped.ends_with(':'));
        if starts_link || "\\`*_[]<>#|~&$@".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// The fence is longer than any in the text.
fn fenced(language: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}{fence}\n", block(text))
}
