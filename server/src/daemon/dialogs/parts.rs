//! The pieces that dialogs are made of.

use turnback_protocol::{
    Answers, Button, Dialog, Field, FieldKind, FieldOption, Launch, Notice, NoticeLevel, Question,
    TerminalTab,
};

use super::Step;

const LINES_PER_LIST: usize = 10;

pub fn asking(question: Question) -> Dialog {
    Dialog { question: Some(question), ..Dialog::default() }
}

pub fn question(title: &str, detail: &str, accept: &str, next: Step) -> Question {
    let buttons = vec![button(accept, next)];
    Question { title: title.into(), detail: detail.into(), buttons, ..Question::default() }
}

pub fn confirm(title: &str, detail: &str, accept: &str, next: Step) -> Dialog {
    asking(question(title, detail, accept, next))
}

pub fn form(title: &str, fields: Vec<Field>, accept: &str, next: Step) -> Dialog {
    asking(Question { fields, ..question(title, "", accept, next) })
}

pub fn button(label: &str, next: Step) -> Button {
    Button { label: label.into(), disabled: None, save: Vec::new(), next: next.into() }
}

pub fn show(dialog: Dialog) -> Step {
    Step::Show(Box::new(dialog))
}

pub fn notify(level: NoticeLevel, text: &str, buttons: Vec<Button>) -> Dialog {
    Dialog { notice: Some(Notice { level, text: text.into(), buttons }), ..Dialog::default() }
}

pub fn inform(text: &str) -> Dialog {
    notify(NoticeLevel::Information, text, Vec::new())
}

/// Says what was done, and has the views read again.
pub fn done(text: &str) -> Dialog {
    Dialog { changed: true, ..inform(text) }
}

pub fn mention(text: &str) -> Dialog {
    notify(NoticeLevel::Passing, text, Vec::new())
}

/// A tab that only resumes a conversation.
pub fn resuming(session: &str, launch: Launch) -> TerminalTab {
    TerminalTab { session: Some(session.into()), once: false, ..running(launch) }
}

/// A tab for a program that belongs to no session.
pub fn running(launch: Launch) -> TerminalTab {
    TerminalTab { launch, own_program: false, session: None, once: true, stay: false }
}

pub fn line(name: &str, label: &str, prompt: &str, hint: &str) -> Field {
    let [name, label, prompt, hint] = [name, label, prompt, hint].map(String::from);
    Field { name, label, prompt, hint, ..Field::default() }
}

/// The first option is picked at first.
pub fn pick(name: &str, label: &str, prompt: &str, options: Vec<FieldOption>) -> Field {
    let value = options.first().map(|first| first.value.clone()).unwrap_or_default();
    Field { kind: FieldKind::Pick, value, options, ..line(name, label, prompt, "") }
}

pub fn option(value: &str, label: &str, description: &str) -> FieldOption {
    let [value, label, description] = [value, label, description].map(String::from);
    FieldOption { value, label, description, detail: String::new() }
}

pub fn after(field: &str, values: &[&str]) -> Option<Answers> {
    Some(Answers { field: field.into(), values: values.iter().map(|&it| it.into()).collect() })
}

/// Ends `text` with a full stop unless it has one, so that another sentence can follow.
pub fn sentence(text: &str) -> String {
    if text.ends_with(['.', '?', '!']) { text.into() } else { format!("{text}.") }
}

/// Joins the parts that are not empty.
pub fn joined(separator: &str, parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    joined("\n\n", parts)
}

pub fn bullets(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<_> = items.into_iter().collect();
    if items.len() > LINES_PER_LIST {
        let more = format!("and {} more", items.len() - LINES_PER_LIST);
        items.splice(LINES_PER_LIST.., [more]);
    }
    joined("\n", items.iter().map(|item| format!("• {item}")))
}

/// Empty if there are no items.
pub fn list(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    let bullets = bullets(items);
    if bullets.is_empty() { bullets } else { format!("{heading}:\n{bullets}") }
}
