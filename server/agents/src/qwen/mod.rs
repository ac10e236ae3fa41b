//! Qwen Code. Its hooks are much like Claude Code's, and its tools and messages like Gemini CLI's.

mod hooks;
mod reading;
mod resume;
mod settings;
mod tools;
mod transcripts;
mod writing;

#[cfg(test)]
mod tests;

use turnback_engine::agent::Agent;
use turnback_engine::timeline::Limits;

use crate::program::Program;

pub struct Qwen {
    pub program: Program,
}

pub const QWEN: Qwen = Qwen {
    program: Program {
        name: "qwen",
        title: "Qwen Code",
        folder: ".qwen",
        variables: &["QWEN_HOME", "QWEN_RUNTIME_DIR", "QWEN_CODE_SAFE_MODE"],
        session_variables: &["QWEN_CODE_SESSION_ID"],
        version_in_package: true,
        ..Program::USUAL
    },
};

impl Qwen {
    pub const fn agent(&'static self) -> Agent {
        Agent {
            reports_every_failure: false,
            purposes: tools::TOOLS.purposes,
            ..self.program.whole_agent(self)
        }
    }
}

/// Unless it is configured, Qwen Code compacts at 85% of the window, or sooner to keep room free.
fn limits(window: Option<u64>) -> Limits {
    const KEPT_FREE: u64 = 33_000;
    let threshold = |window: u64| {
        let share = window.saturating_mul(85) / 100;
        if window > KEPT_FREE { share.min(window - KEPT_FREE) } else { share }
    };
    Limits { window, compacts_at: window.map(threshold) }
}
