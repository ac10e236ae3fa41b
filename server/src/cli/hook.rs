//! `turnback hook`: whatever happens, it exits 0 in time and prints only what its caller needs.

use std::io::{self, Read, Write};
use std::time::Duration;
use std::{env, panic};

use turnback_engine::error::{ErrorCode, Result};
use turnback_engine::home::Home;
use turnback_engine::{agent, process};
use turnback_platform::deadline::succeed_after;
use turnback_protocol::{HookParams, HookResult, MAX_HOOK_PAYLOAD_BYTES, methods};

use super::{Exit, output, text};
use crate::client::{self, start};

/// Just over the 30 s for which the daemon may hold a call back for the first snapshot.
const DEADLINE: Duration = Duration::from_secs(32);

#[derive(clap::Args)]
pub struct Arguments {
    /// The agent whose event it is
    agent: String,
}

impl Arguments {
    /// The form that agents run. Setting the whole parser up would be a tenth of a hook's time.
    pub fn if_plain() -> Option<Self> {
        let words: Vec<_> = env::args_os().skip(1).collect();
        let [command, agent] = &words[..] else { return None };
        let agent = agent.to_str().filter(|agent| command == "hook" && !agent.starts_with('-'))?;
        Some(Self { agent: agent.into() })
    }
}

pub fn run(Arguments { agent }: Arguments) -> Exit {
    panic::set_hook(Box::new(|panic| log(&panic.to_string())));
    // Any read or write may block for good.
    if succeed_after(deadline()).is_ok() {
        let _ = panic::catch_unwind(|| deliver(agent));
    }
    Exit::Done
}

fn deadline() -> Duration {
    let shortened = env::var("TURNBACK_TEST_HOOK_MS").ok().filter(|_| cfg!(debug_assertions));
    shortened.and_then(|time| time.parse().ok()).map_or(DEADLINE, Duration::from_millis)
}

fn deliver(agent: String) {
    let process = process::agent();
    let (payload, refusal) = match read_payload() {
        Ok(payload) => (payload, None),
        Err(refusal) => (String::new(), Some(refusal)),
    };
    // The daemon is not asked, so that no fault of its own can block that program.
    let known = agent::named(&agent).ok();
    if let Some(answer) = known.and_then(|it| it.hooks.answer_for_another(&payload)) {
        return drop(output::print(answer));
    }
    let refused = refusal.is_some();
    let usual = known.map_or("", |it| it.hooks.usual_answer(&payload));
    let result = send(HookParams { agent, payload, process, refusal });
    let answer = result.inspect_err(|error| log(&error.message)).ok().and_then(|it| it.output);
    let _ = output::print(answer.as_deref().unwrap_or(usual));
    if refused {
        // The agent is still writing, and must not meet a closed pipe.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
    }
}

fn read_payload() -> Result<String, String> {
    let mut bytes = Vec::new();
    match io::stdin().take(MAX_HOOK_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut bytes) {
        Ok(..=MAX_HOOK_PAYLOAD_BYTES) => Ok(String::from_utf8_lossy(&bytes).into()),
        Ok(_) => {
            Err(format!("The payload is over the limit of {} MiB", MAX_HOOK_PAYLOAD_BYTES >> 20))
        }
        Err(cause) => Err(format!("The payload could not be read: {cause}")),
    }
}

fn send(params: HookParams) -> Result<HookResult> {
    let home = Home::from_environment()?;
    match client::connect(&home)?.request::<methods::Hook>(params.clone()) {
        // The daemon records no event twice, which makes this the one write that is safe to resend.
        Err(error) if error.code == ErrorCode::Unreachable => {
            client::connect(&home)?.request::<methods::Hook>(params)
        }
        result => result,
    }
}

/// The log is the only place left for an event that the daemon never got.
fn log(message: &str) {
    let Ok(home) = Home::from_environment() else { return };
    let entry = format!("{} hook: {}\n", jiff::Timestamp::now(), text::line(message));
    let _ = start::open_log(&home).and_then(|mut log| log.write_all(entry.as_bytes()));
}
