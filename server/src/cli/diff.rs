//! `turnback diff`

use std::path::PathBuf;

use turnback_engine::error::{Error, Result};
use turnback_engine::timeline::Target;
use turnback_engine::workspace::unspell;
use turnback_protocol::{Diff, DiffParams, methods};

use super::style::Style;
use super::text::count;
use super::{Exit, Invocation, draw};

#[derive(clap::Args)]
pub struct Arguments {
    /// A call, a run or a version. Alone, shows what it changed
    #[arg(default_value = Target::LAST)]
    checkpoint: String,
    /// A second one, or `now`: compare the two points
    other: Option<String>,
    /// Only list the files, with their counts of lines
    #[arg(long)]
    stat: bool,
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(
    Arguments { checkpoint, other, stat, paths }: Arguments,
    invocation: &Invocation,
) -> Result<Exit> {
    let (folder, session) =
        (invocation.folder()?, invocation.session_of(other.iter().chain([&checkpoint]))?);
    let paths = invocation.paths(&paths)?;
    let params =
        DiffParams { folder, session, checkpoint, other, patch: !stat, paths: paths.clone() };
    let diff = invocation.request::<methods::Diff>(params)?;
    if diff.files.is_empty() {
        require_existing(&paths)?;
    }
    invocation.page(&diff, draw)
}

fn draw(Diff { title, files, patch, .. }: &Diff) -> String {
    let title = Style::Heading.on(title);
    if files.is_empty() {
        return format!("{title}\nNo file changed.\n");
    }
    if patch.is_some() {
        return format!("{title}\n{}", draw::differences(files, patch.as_deref()));
    }
    let added: u64 = files.iter().map(|file| u64::from(file.added)).sum();
    let removed: u64 = files.iter().map(|file| u64::from(file.removed)).sum();
    format!("{title}\n{}{}, +{added} -{removed}\n", draw::files(files), count(files.len(), "file"))
}

/// For paths that have selected nothing, which may be a slip.
pub fn require_existing(paths: &[String]) -> Result<()> {
    let Some(path) = paths.iter().find(|path| unspell(path).symlink_metadata().is_err()) else {
        return Ok(());
    };
    Err(Error::bad_input(
        format!("{path} does not exist, and is not among the changes"),
        "Check the spelling.",
    ))
}
