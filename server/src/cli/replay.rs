//! `turnback replay`, which the daemon names in a launch that takes several steps.

use turnback_engine::error::Result;
use turnback_protocol::{Launch, LaunchParams, methods};

use super::launch::{FirstPrompt, become_agent, run_to_end};
use super::{Exit, Invocation, output, text};

#[derive(clap::Args)]
pub struct Arguments {
    id: String,
    /// A shell command to run first
    #[arg(long, allow_hyphen_values = true)]
    setup: Option<String>,
    #[command(flatten)]
    first: FirstPrompt,
    /// A later prompt
    #[arg(long, allow_hyphen_values = true)]
    then: Vec<String>,
}

/// All prompts but the last are answered without the agent's own interface, which then opens.
pub fn run(arguments: Arguments, invocation: &Invocation) -> Result<Exit> {
    let Arguments { id, setup, first, then } = arguments;
    let folder = invocation.folder()?;
    if let Some(command) = setup {
        let argv = vec![turnback_engine::process::shell(), "-c".into(), command];
        let title = "The lane's set-up".into();
        run_to_end(&Launch { title, argv, cwd: folder.clone(), ..Launch::default() })?;
    }
    let (prompt, attach) = (first.prompt, invocation.paths(&first.attach)?);
    let mut params = LaunchParams { folder, session: id, prompt, attach, headless: true };
    for next in then {
        output::aside(&format!("> {}", text::block(params.prompt.as_deref().unwrap_or_default())));
        run_to_end(&invocation.request::<methods::Launch>(params.clone())?)?;
        (params.prompt, params.attach) = (Some(next), Vec::new());
    }
    params.headless = false;
    become_agent(&invocation.request::<methods::Launch>(params)?)
}
