//! Shows long output in the person's pager, by git's rules.

use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};

use turnback_engine::process;
use turnback_platform::child::outlive_interrupts;

/// What a shell exits with when it cannot start a program.
const NOT_STARTED: [i32; 2] = [126, 127];

/// Returns once the pager has ended. `false` if there is none, so that `text` has yet to be printed.
pub fn show(text: &str) -> bool {
    let chosen = env::var_os("TURNBACK_PAGER").or_else(|| env::var_os("PAGER"));
    let mut command = match chosen {
        None => Command::new("less"),
        Some(chosen) if chosen.is_empty() || chosen == "cat" => return false,
        Some(chosen) => by_shell(chosen),
    };
    for (name, default) in [("LESS", "FRX"), ("LV", "-c")] {
        command.envs(env::var_os(name).is_none().then_some((name, default)));
    }
    // `less` outlives Ctrl-C. If this process did not, the person's shell would fight it for the terminal.
    let _ = outlive_interrupts();
    let Ok(mut pager) = command.stdin(Stdio::piped()).spawn() else { return false };
    // The person may quit before the end.
    let _ = pager.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
    let code = pager.wait().ok().and_then(|status| status.code());
    !code.is_some_and(|code| NOT_STARTED.contains(&code))
}

fn by_shell(line: OsString) -> Command {
    // A shell that Ctrl-C ends would leave the pager behind too.
    let mut script = OsString::from("trap : INT; ");
    script.push(line);
    let mut shell = Command::new(process::shell());
    shell.arg("-c").arg(script);
    shell
}
