//! `turnback forget`

use std::path::PathBuf;

use turnback_engine::error::Result;
use turnback_protocol::{ForgetParams, Forgetting, methods};

use super::style::Style;
use super::text::block;
use super::{Exit, Invocation, draw, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file or folder whose stored versions are to go. For a session, give --session
    path: Option<PathBuf>,
    /// A secret to remove wherever it stands. Leave TEXT out to be asked, which keeps it out of your shell's history
    #[arg(long, num_args = 0..=1, conflicts_with = "path")]
    text: Option<Option<String>>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let Arguments { path, text, yes, dry_run } = arguments;
    let ask = || output::ask_as_typed("The text to forget:").unwrap_or_default();
    let params = ForgetParams {
        folder: invocation.folder()?,
        session: invocation.session.clone(),
        path: invocation.paths(path.as_slice())?.pop(),
        text: text.map(|given| given.unwrap_or_else(ask)),
        confirmed: false,
    };
    // A session that is read later would bring a file's text back.
    let mut client = super::import::connect_and_import(invocation)?;
    let asks = !yes && !dry_run;
    if asks {
        output::aside(&draw(&client.request::<methods::Forget>(params.clone())?));
        output::require_yes("Forget it for good?")?;
    }
    let result =
        client.request::<methods::Forget>(ForgetParams { confirmed: !dry_run, ..params })?;
    invocation.print(&result, |it| if asks { block(&it.message) } else { draw(it) })
}

fn draw(forgetting: &Forgetting) -> String {
    Style::Warning.lines(&forgetting.message) + &draw::notes(&forgetting.notes)
}
