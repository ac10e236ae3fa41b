//! The command line: one file per command, each a thin caller of the protocol.

mod bisect;
mod blame;
mod checkpoint;
mod compact;
mod completions;
mod context;
mod continue_;
mod daemon;
mod demo;
mod diff;
mod dismiss;
mod draw;
mod event;
mod export;
mod forget;
mod gc;
mod going_back;
mod help;
mod history;
mod hook;
mod import;
mod invocation;
mod lane;
mod launch;
mod link;
mod lsp;
mod man;
mod mcp;
mod mergetool;
mod output;
mod pager;
mod patch;
mod record;
mod redo;
mod replay;
mod restore;
mod revert;
mod review;
mod rollback;
mod run;
mod sessions;
mod setup;
mod show;
mod status;
mod steps;
mod style;
mod tab;
mod text;
mod timeline;
mod type_;
mod verify;
mod versions;
mod waiting;

use std::collections::HashSet;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use serde_json::json;
use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_protocol::{Form, GoBack, SessionParams, methods};

use self::invocation::Invocation;
use self::style::Style;

/// Records what coding agents do, tool call by tool call, and undoes it.
#[derive(Parser)]
#[command(name = "turnback", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Global options")]
    invocation: Invocation,
}

const AFTER_HELP: &str = "\
A CHECKPOINT is an id from `turnback timeline` or its first four digits, a name that you gave one,
the agent's own id of a tool call, run:N, last for the newest run that changed files, or green for
the last one at which the tests passed.
Exit codes: 0 done, 1 refused or failed with nothing changed, 2 usage, 3 partial.";

#[derive(Subcommand)]
enum Command {
    /// Watch a scripted session being recorded and rolled back, in a scratch project
    Demo,
    /// Start recording the agents that you have, or with --remove stop
    Setup(setup::Arguments),
    /// Show whether agents are recorded, what is protected, and any problem
    Status,
    /// List this project's sessions
    Sessions,
    /// List what the agent has done, the newest run first
    Timeline(timeline::Arguments),
    /// Show a checkpoint or a run in full, or a file as it was then
    Show(show::Arguments),
    /// Show what a call or run changed, or compare two points
    Diff(diff::Arguments),
    /// Show which call, or who else, wrote each line of a file
    Blame(blame::Arguments),
    /// List every recorded version of a file
    Versions(versions::Arguments),
    /// Keep or undo what agents have changed, piece by piece
    Review(review::Arguments),
    /// Undo the last run, or all since a checkpoint or a time, and keep your own edits
    Rollback(rollback::Arguments),
    /// Undo one call or one run, and keep what came after it
    Revert(revert::Arguments),
    /// Put a file back to one of its versions
    Restore(restore::Arguments),
    /// Take back your last rollback, revert, restore or landing
    Redo(redo::Arguments),
    /// Continue the conversation from a checkpoint in a new session
    Continue(continue_::Arguments),
    /// Choose what the agent remembers of a conversation
    Context(context::Arguments),
    /// Have the agent compact a session's conversation
    Compact(compact::Arguments),
    /// Run a command, and record it as a step that can be undone
    Run(run::Arguments),
    /// Work in a second folder of the project, and bring its changes back
    #[command(subcommand)]
    Lane(lane::Command),
    /// List the calls that have changed files since the last commit
    Steps,
    /// Revert the last git commit, whoever made it. For an agent's edits, use rollback
    Undo(going_back::Options),
    /// Find the step that broke a command, such as your tests
    Bisect(bisect::Arguments),
    #[command(hide = true)]
    Replay(replay::Arguments),
    /// List what has happened in this project, across sessions and lanes
    History(history::Arguments),
    /// Find events by their prompts, replies, commands, output, messages and paths
    Search(history::Search),
    /// Show one event in full
    Event(event::Arguments),
    /// Stop reporting a conflict between two lanes
    Dismiss(dismiss::Arguments),
    /// Write a session or a filtered history as Markdown, JSON or one HTML page
    Export(export::Arguments),
    /// Link a session or a lane to an issue
    Link(link::Arguments),
    /// Add events to the history, from JSON lines on standard input
    Record,
    /// Check that the history is whole and unaltered
    Verify(verify::Arguments),
    /// Show what takes space in the store, and free what can go
    Gc(gc::Arguments),
    /// Remove a secret, a file's stored versions or a session, for good
    Forget(forget::Arguments),
    /// Make a checkpoint by hand
    Checkpoint(checkpoint::Arguments),
    /// Read sessions from agents' transcripts
    Import(import::Arguments),
    /// Print the script that makes a shell complete these commands
    Completions(completions::Arguments),
    /// Write the manual pages to a folder
    Man(man::Arguments),
    /// Record one event from standard input (agents run this)
    Hook(hook::Arguments),
    /// Speak the protocol on standard input and output (editors run this)
    Lsp(lsp::Arguments),
    /// Offer the history to a model, as an MCP server (agents run this)
    Mcp(mcp::Arguments),
    #[command(hide = true)]
    Tab(tab::Arguments),
    #[command(hide = true)]
    Type(type_::Arguments),
    /// Control the background process
    #[command(subcommand)]
    Daemon(daemon::Command),
}

/// How a command ended. The discriminant is the exit code.
#[derive(Clone, Copy)]
enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Partial = 3,
}

pub fn parser() -> clap::Command {
    help::in_groups(Arguments::command())
}

pub fn main() -> ExitCode {
    if let Some(arguments) = hook::Arguments::if_plain() {
        return ExitCode::from(hook::run(arguments) as u8);
    }
    let exit = match parser().try_get_matches().and_then(|it| Arguments::from_arg_matches(&it)) {
        Ok(Arguments { command, invocation }) => {
            output::choose_colour(invocation.colour());
            run_past_stopped_agents(command, &invocation)
                .unwrap_or_else(|error| report(&error, invocation.json))
        }
        Err(error) => report_usage(&error),
    };
    ExitCode::from(exit as u8)
}

/// A command that meets an active run has changed nothing, so it can start over.
fn run_past_stopped_agents(mut command: Command, invocation: &Invocation) -> Result<Exit> {
    let mut ended = HashSet::new();
    loop {
        match run(command, invocation) {
            Err(Error { code: ErrorCode::RunActive, session, .. })
                if invocation.agent_stopped && !ended.contains(&session) =>
            {
                ended.insert(session.clone());
                let params = SessionParams { folder: invocation.folder()?, session };
                invocation.request::<methods::EndRun>(params)?;
            }
            result => return result,
        }
        command = Arguments::parse().command;
    }
}

fn run(command: Command, invocation: &Invocation) -> Result<Exit> {
    match command {
        Command::Demo => demo::run(invocation),
        Command::Setup(arguments) => setup::run(arguments, invocation),
        Command::Status => status::run(invocation),
        Command::Sessions => sessions::run(invocation),
        Command::Timeline(arguments) => timeline::run(arguments, invocation),
        Command::Show(arguments) => show::run(arguments, invocation),
        Command::Diff(arguments) => diff::run(arguments, invocation),
        Command::Blame(arguments) => blame::run(arguments, invocation),
        Command::Versions(arguments) => versions::run(arguments, invocation),
        Command::Rollback(arguments) => rollback::run(arguments, invocation),
        Command::Revert(arguments) => revert::run(arguments, invocation),
        Command::Restore(arguments) => restore::run(arguments, invocation),
        Command::Review(arguments) => review::run(arguments, invocation),
        Command::Redo(arguments) => redo::run(arguments, invocation),
        Command::Continue(arguments) => continue_::run(arguments, invocation),
        Command::Context(arguments) => context::run(arguments, invocation),
        Command::Compact(arguments) => compact::run(arguments, invocation),
        Command::Run(arguments) => run::run(arguments, invocation),
        Command::Lane(command) => lane::run(command, invocation),
        Command::Steps => steps::run(invocation),
        Command::Undo(options) => {
            going_back::run(GoBack { form: Form::Undo, ..GoBack::default() }, &options, invocation)
        }
        Command::Bisect(arguments) => bisect::run(arguments, invocation),
        Command::Replay(arguments) => replay::run(arguments, invocation),
        Command::History(arguments) => history::run(None, arguments, invocation),
        Command::Search(arguments) => history::search(arguments, invocation),
        Command::Event(arguments) => event::run(arguments, invocation),
        Command::Dismiss(arguments) => dismiss::run(arguments, invocation),
        Command::Export(arguments) => export::run(arguments, invocation),
        Command::Link(arguments) => link::run(arguments, invocation),
        Command::Record => record::run(invocation),
        Command::Verify(arguments) => verify::run(arguments, invocation),
        Command::Gc(arguments) => gc::run(arguments, invocation),
        Command::Forget(arguments) => forget::run(arguments, invocation),
        Command::Checkpoint(arguments) => checkpoint::run(arguments, invocation),
        Command::Import(arguments) => import::run(arguments, invocation),
        Command::Completions(arguments) => completions::run(arguments, invocation),
        Command::Man(arguments) => man::run(arguments, invocation),
        Command::Hook(arguments) => Ok(hook::run(arguments)),
        Command::Lsp(_) => Ok(lsp::run()),
        Command::Mcp(arguments) => mcp::run(arguments, invocation),
        Command::Tab(arguments) => Ok(tab::run(arguments)),
        Command::Type(arguments) => type_::run(arguments),
        Command::Daemon(command) => daemon::run(command, invocation),
    }
}

fn report(error: &Error, as_json: bool) -> Exit {
    if as_json {
        let mut fields = json!({"code": error.code, "message": error.message, "hint": error.hint});
        if let Some(preview) = &error.preview {
            fields["preview"] = json!(preview);
        }
        if let Some(session) = &error.session {
            fields["session"] = json!(session);
        }
        let _ = output::json(&json!({"error": fields}));
    } else {
        let (message, hint) = (text::block(&error.message), text::block(&error.hint));
        let (error, next) = (Style::Bad.on("error:"), Style::Id.on("hint:"));
        output::aside(&format!("{error} {message}{next} {hint}"));
    }
    Exit::Failed
}

fn report_usage(error: &clap::Error) -> Exit {
    if !error.use_stderr() {
        let _ = error.print();
        return Exit::Done;
    }
    let words: Vec<_> = std::env::args_os().skip(1).take_while(|word| word != "--").collect();
    let commands = Arguments::command();
    let command = words.iter().find_map(|word| commands.find_subcommand(word));
    // An agent takes exit code 2 from a hook as an order to block the call.
    if command.is_some_and(|command| command.get_name() == "hook") {
        return Exit::Done;
    }
    if words.iter().any(|word| word == "--json") {
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        report(&Error::bad_input(cause, "See `turnback --help`."), true);
    } else {
        let _ = error.print();
    }
    Exit::Usage
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arguments_are_consistent() {
        Arguments::command().debug_assert();
    }
}
