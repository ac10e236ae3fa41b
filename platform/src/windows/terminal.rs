//! Turnback cannot type into another program's terminal here.

use std::fs::File;
use std::io;
use std::process::{Child, Command};

pub struct InnerTerminal {
    pub device: File,
    pub program: Child,
}

impl InnerTerminal {
    pub fn start(_: Command) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn follow_size(&self) {}
}
