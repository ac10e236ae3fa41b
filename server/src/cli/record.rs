//! `turnback record`

use std::io::{self, IsTerminal, Read};

use turnback_engine::error::{Context, Error, ErrorCode, Result};
use turnback_protocol::{RecordParams, methods};

use super::{Exit, Invocation, output, text};

const MAX_BYTES: u64 = 32 << 20;

pub fn run(invocation: &Invocation) -> Result<Exit> {
    let folder = invocation.folder()?;
    if io::stdin().is_terminal() {
        output::aside("Type one JSON object a line, and then Ctrl-D.\n");
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_BYTES + 1).read_to_end(&mut bytes).could_not(|| "read standard input")?;
    if bytes.len() as u64 > MAX_BYTES {
        let cause = format!("The input is over the limit of {} MiB", MAX_BYTES >> 20);
        return Err(Error::new(ErrorCode::OverLimit, cause, "Send it in several parts."));
    }
    let lines = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let number = valid.split(|byte| *byte == b'\n').count();
        Error::bad_input(format!("Line {number}: it is not UTF-8"), "Give one JSON object a line.")
    })?;
    let recorded = invocation.request::<methods::Record>(RecordParams { folder, lines })?;
    invocation.print(&recorded, |it| format!("Recorded {}\n", text::count(it.events, "event")))
}
