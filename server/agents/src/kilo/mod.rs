//! Kilo, which has OpenCode's plugins, database and tools under names of its own.

use crate::opencode::{OPENCODE, OpenCode};
use crate::program::Program;

pub const KILO: OpenCode = OpenCode {
    program: Program {
        name: "kilo",
        title: "Kilo",
        folder: ".config/kilo",
        variables: &["XDG_CONFIG_HOME", "XDG_DATA_HOME", "KILO_DB", "KILO_PURE"],
        session_variables: &["TURNBACK_KILO_SESSION"],
        installed_in: &[".kilo/bin", ".local/bin", ".npm-global/bin", ".bun/bin"],
        ..OPENCODE.program
    },
};
