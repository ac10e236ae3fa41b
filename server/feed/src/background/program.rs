//! Starts `gh` and the commands of automations, which do not outlive the daemon.

use std::path::Path;
use std::time::Duration;

use turnback_engine::error::{Context, Result};
use turnback_platform::child::guarded;
use turnback_platform::running::{Errors, Limits, Running};

pub const MAX_OUTPUT_BYTES: usize = 64 << 20;

pub fn start(
    argv: &[&str],
    folder: &Path,
    variables: &[(&str, &str)],
    time: Duration,
    errors: Errors,
) -> Result<Running> {
    let started = guarded(argv, folder).and_then(|mut command| {
        command.envs(variables.iter().copied());
        Running::start(command, Limits { time, output_bytes: MAX_OUTPUT_BYTES }, errors)
    });
    started.could_not(|| format!("run a command in {}", folder.display()))
}

/// Of a longer output, its start and its end.
pub fn excerpt(output: &[u8], max_bytes: usize) -> String {
    let (text, half) = (String::from_utf8_lossy, max_bytes / 2);
    if output.len() <= 2 * half {
        return text(output).into();
    }
    let (start, gap, end) =
        (&output[..half], output.len() - 2 * half, &output[output.len() - half..]);
    format!("{}\n[{gap} bytes left out]\n{}", text(start), text(end))
}
