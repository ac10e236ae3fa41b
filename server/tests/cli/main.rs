//! Black-box tests: the real program and daemon, on real folders and repositories.

#[expect(dead_code, unused_imports, reason = "most of it needs a daemon to talk to")]
mod support;

mod client;
