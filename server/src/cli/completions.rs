//! `turnback completions`

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use serde_json::json;
use turnback_engine::error::Result;
use turnback_engine::version::version;

use super::{Exit, Invocation};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will load the script
    shell: Shell,
}

pub fn run(Arguments { shell }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let mut command = without_hidden(&super::Arguments::command()).version(version());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "turnback", &mut script);
    let script = String::from_utf8_lossy(&script);
    invocation.print(&json!({"script": script}), |_| script.to_string())
}

/// The generators would also offer hidden commands, such as `daemon serve`.
fn without_hidden(command: &Command) -> Command {
    let name: &str = command.get_name().to_owned().leak();
    let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    Command::new(name)
        .about(command.get_about().cloned().unwrap_or_default())
        .args(command.get_arguments())
        .groups(command.get_groups())
        .subcommands(shown.map(without_hidden))
}
