//! `turnback export`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use turnback_engine::error::{Context, Result};
use turnback_engine::timeline::Session;
use turnback_engine::workspace::{resolve, unspell};
use turnback_platform::file::private_options;
use turnback_protocol::{ExportFormat, ExportParams, HistoryFilter, Page, RunsParams, methods};

use super::history::{Filters, time_zone};
use super::text::line;
use super::{Exit, Invocation, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Export this whole session [default: the calling agent's or the latest, if there is no filter]
    #[arg(value_name = "SESSION")]
    id: Option<String>,
    /// [default: by the file's extension, or markdown]
    #[arg(long, value_parser = formats())]
    format: Option<ExportFormat>,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Do not ask before replacing that file
    #[arg(short, long)]
    yes: bool,
    /// Leave likely secrets as they are
    #[arg(long)]
    keep_secrets: bool,
    /// Also give the content of ignored files
    #[arg(long)]
    keep_ignored: bool,
    /// Only events that have these words
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

fn formats() -> impl TypedValueParser<Value = ExportFormat> {
    let names = PossibleValuesParser::new(["markdown", "json", "html"]);
    names.try_map(|name| serde_json::from_value::<ExportFormat>(name.into()))
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let Arguments { id, format, output, yes, keep_secrets, keep_ignored, search, filters } =
        arguments;
    let folder = invocation.folder()?;
    let mut client = super::import::connect_and_import(invocation)?;
    let mut filter = filters.into_wire(search, invocation)?;
    let mut session = id.or(invocation.session.clone());
    if session.is_none() && is_empty(&filter) {
        let page = Page { offset: 0, limit: Some(0) };
        let calling = invocation.chosen_session(None)?;
        let params = RunsParams { folder: folder.clone(), session: calling, page };
        let shown = client.request::<methods::Runs>(params)?.session;
        session = Some(shown.ok_or_else(Session::none_recorded)?.id);
    }
    if let Some(session) = session {
        (filter.session, filter.all) = (Some(vec![session]), Some(true));
    }
    let export = client.request::<methods::Export>(ExportParams {
        format: format.unwrap_or_else(|| format_of(output.as_deref())),
        filter,
        time_zone: time_zone(),
        keep_secrets: Some(keep_secrets),
        keep_ignored: Some(keep_ignored),
        folder: folder.clone(),
    })?;
    let Some(file) = output.map(|file| unspell(&folder).join(file)) else {
        invocation.page(&export, |export| export.text.clone())?;
        output::aside(&format!("{}\n", line(&export.message)));
        return Ok(Exit::Done);
    };
    let (is_private, attempt) =
        (keep_secrets || keep_ignored, || format!("write {}", file.display()));
    if file.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) {
        if !yes {
            output::require_yes(&line(&format!("Replace {}?", file.display())))?;
        }
        // Only a new file gets the mode.
        if is_private {
            fs::remove_file(resolve(&file)).could_not(attempt)?;
        }
    }
    let mut options = if is_private { private_options() } else { fs::File::options() };
    let created = options.write(true).create(true).truncate(true).open(&file);
    created.and_then(|mut file| file.write_all(export.text.as_bytes())).could_not(attempt)?;
    invocation.print(&export, |export| format!("{}\n", line(&export.message)))
}

/// Goes by the wire's form, so that it holds for any field.
fn is_empty(filter: &HistoryFilter) -> bool {
    let fields = serde_json::json!(filter);
    fields.as_object().into_iter().flat_map(|fields| fields.values()).all(|value| {
        value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty)
    })
}

fn format_of(file: Option<&Path>) -> ExportFormat {
    let extension = file.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("html" | "htm") => ExportFormat::Html,
        Some("json") => ExportFormat::Json,
        _ => ExportFormat::Markdown,
    }
}
