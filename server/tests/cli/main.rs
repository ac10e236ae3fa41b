//! Black-box tests: the real program and daemon, on real folders and repositories.

mod support;

mod bad_input;
mod bytes_and_names;
mod capture;
mod client;
mod continuing;
mod daemon;
mod demo;
mod faults;
mod forms;
mod git;
mod imported;
mod others_work;
mod output;
mod protocol;
mod sequences;
mod setup;
mod timeline;
