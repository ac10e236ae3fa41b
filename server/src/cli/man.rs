//! `turnback man`

use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;
use serde_json::json;
use turnback_engine::error::{Context, Result};

use super::{Exit, Invocation};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the pages go, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn run(Arguments { folder }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let folder = invocation.working_folder()?.join(folder);
    fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(super::Arguments::command(), &folder))
        .could_not(|| format!("write the pages to {}", folder.display()))?;
    invocation.print(&json!({"folder": folder.to_string_lossy()}), |_| {
        format!("Wrote the manual pages to {}\n", folder.display())
    })
}
