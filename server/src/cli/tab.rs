//! `turnback tab`: what an editor runs in a terminal tab.
//!
//! A tab closes when its process ends, which would take a program's last words along. It ends its
//! program when the conversation has moved or its lane is deleted, whichever client did that.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use turnback_engine::conversation::tabs::{Order, Tab};
use turnback_engine::error::{Error, ErrorCode};
use turnback_engine::home::Home;
use turnback_platform::child;

use super::{Exit, launch, output, report};

/// How often a tab looks for an order.
const CHECK: Duration = Duration::from_millis(100);

/// How long a program may take to end by itself, before it is killed.
const FAREWELL: Duration = Duration::from_secs(3);

/// An agent that has been hung up on may have left the terminal raw, or in modes of its own.
const MOVED: &str =
    "\r\n\r\nThis conversation has changed. Press Enter to resume it as it is now. ";
const RESET_TERMINAL: &str = "\x1bc";

#[derive(clap::Args)]
pub struct Arguments {
    /// Wait for Enter after a success too
    #[arg(long)]
    stay: bool,
    /// Remove this file first. If it is gone, the tab was restored, and nothing is run again
    #[arg(long, value_name = "TICKET")]
    once: Option<PathBuf>,
    /// Any text that is this tab's alone. A restored tab finds by it what it has missed
    #[arg(long, value_name = "TEXT")]
    id: Option<String>,
    /// The session whose agent this is. Its other tabs close
    #[arg(long, value_name = "SESSION", requires = "id")]
    of: Option<String>,
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// Exits with 0 whatever the program does, since an editor would report a failure a second time.
pub fn run(Arguments { stay, once, id, of, command }: Arguments) -> Exit {
    if once.is_some_and(|ticket| std::fs::remove_file(ticket).is_err()) {
        return Exit::Done;
    }
    let opened = id.map(|id| Tab::open(&Home::from_environment()?, &id, of));
    // The program is of use even if Turnback's home is not.
    let tab = opened.and_then(|tab| tab.inspect_err(|error| _ = report(error, false)).ok());
    let mut first = Command::new(&command[0]);
    first.args(&command[1..]);
    follow_orders(first, stay, &|| tab.as_ref()?.order());
    tab.iter().for_each(Tab::remove);
    Exit::Done
}

fn follow_orders(mut command: Command, stay: bool, order: &dyn Fn() -> Option<Order>) {
    let is_closed = || order() == Some(Order::Close);
    let mut followed = order();
    loop {
        match &followed {
            Some(Order::Close) => return,
            Some(Order::Resume(resume)) => command = launch::command(resume),
            None => {}
        }
        match run_until(&mut command, || order() != followed) {
            Ok(None) if is_closed() => return,
            Ok(None) => output::aside(MOVED),
            Ok(Some(status)) if status.success() && !stay || child::was_interrupted(status) => {
                return;
            }
            ended => {
                if let Err(cause) = ended {
                    let program = command.get_program().display();
                    let message = format!("Could not start {program}: {cause}");
                    let hint = "Check that it is installed, and on the editor's PATH.";
                    report(&Error::new(ErrorCode::Failed, message, hint), false);
                }
                output::aside("\nPress Enter to close this tab. ");
            }
        }
        if !await_enter(is_closed) || order() == followed {
            return;
        }
        let _ = io::Write::write_all(&mut io::stderr(), RESET_TERMINAL.as_bytes());
        followed = order();
    }
}

/// Returns `None` if the program had to be ended.
fn run_until(command: &mut Command, must_end: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    child::outlive_interrupts()?;
    let mut program = command.spawn()?;
    if let Some(status) = wait(&mut program, must_end)? {
        return Ok(Some(status));
    }
    child::hang_up(&program);
    let deadline = Instant::now() + FAREWELL;
    if wait(&mut program, || Instant::now() >= deadline)?.is_none() {
        program.kill()?;
        program.wait()?;
    }
    Ok(None)
}

fn wait(program: &mut Child, gives_up: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    loop {
        let status = program.try_wait()?;
        if status.is_some() || gives_up() {
            return Ok(status);
        }
        thread::sleep(CHECK);
    }
}

/// Returns whether Enter was pressed.
fn await_enter(gives_up: impl Fn() -> bool) -> bool {
    let reader = thread::spawn(|| {
        // In a terminal that is raw, Enter is a carriage return.
        io::stdin().lock().bytes().map_while(Result::ok).any(|byte| b"\r\n".contains(&byte))
    });
    while !reader.is_finished() {
        if gives_up() {
            return false;
        }
        thread::sleep(CHECK);
    }
    reader.join().unwrap_or(false)
}
