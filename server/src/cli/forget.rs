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
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
}

pub fn run(Arguments { path, yes, dry_run }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let params = ForgetParams {
        folder: invocation.folder()?,
        session: invocation.session.clone(),
        path: invocation.paths(path.as_slice())?.pop(),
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
