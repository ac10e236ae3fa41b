//! Saving a session, or a filtered list of events, as a file.

use std::path::PathBuf;

use turnback_engine::error::Result;
use turnback_protocol::{Dialog, ExportParams, FileToWrite, HistoryFilter, NoticeLevel, methods};

use super::parts::*;
use super::{Flow, Step, sessions};

pub fn ask_session(flow: &Flow) -> Result<Dialog> {
    let title = "Export Session";
    let Some(session) = flow.params.session.clone() else {
        return sessions::ask_which(flow, title);
    };
    let filter =
        HistoryFilter { session: Some(vec![session]), all: Some(true), ..Default::default() };
    Ok(ask(title, filter))
}

pub fn ask_history(flow: &Flow) -> Dialog {
    ask("Export History", flow.params.filter.clone().unwrap_or_default())
}

fn ask(title: &str, filter: HistoryFilter) -> Dialog {
    let formats = vec![
        option("markdown", "Markdown", ""),
        option("html", "HTML", "one page that needs nothing else"),
        option("json", "JSON", ""),
    ];
    let kept = vec![
        option("neither", "Mask Likely Secrets", "and leave out ignored files' content"),
        option("secrets", "Keep Secrets", "and leave out ignored files' content"),
        option("ignored", "Keep Ignored Files", "and mask likely secrets"),
        option("both", "Keep Everything", ""),
    ];
    let fields = vec![
        pick("format", "Format", "In which format?", formats),
        pick("kept", "Contents", "What may the file hold?", kept),
    ];
    form(title, fields, "Export", Step::Export { title: title.into(), filter })
}

pub fn export(flow: &Flow, title: String, filter: HistoryFilter) -> Result<Dialog> {
    let kept = flow.required("kept")?;
    let params = ExportParams {
        folder: flow.folder(),
        format: flow.picked("format")?,
        filter,
        time_zone: flow.params.time_zone.clone(),
        keep_secrets: Some(kept == "secrets" || kept == "both"),
        keep_ignored: Some(kept == "ignored" || kept == "both"),
    };
    let export = flow.read::<methods::Export>("Exporting", params)?;
    let next = Step::Exported { message: export.message }.into();
    // In the project, it would end up in a commit.
    let home =
        flow.request.environment().get("HOME").map(PathBuf::from).or_else(std::env::home_dir);
    let home = home.unwrap_or_else(std::env::temp_dir);
    let folder = Some(home.join("Downloads")).filter(|it| it.is_dir()).unwrap_or(home);
    let write = FileToWrite {
        title,
        folder: folder.display().to_string(),
        name: export.name,
        text: export.text,
        next,
    };
    Ok(Dialog { write: Some(write), ..Dialog::default() })
}

pub fn conclude(flow: &Flow, message: &str) -> Result<Dialog> {
    let path = flow.required("path")?;
    let text = format!("{} Saved as {}", sentence(message), flow.short_path(&path));
    let open = show(Dialog { open_file: Some(path), ..Dialog::default() });
    Ok(notify(NoticeLevel::Information, &text, vec![button("Open", open)]))
}
