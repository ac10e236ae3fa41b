//! Black-box tests: the real program and daemon, on real folders and repositories.

mod support;

mod bad_input;
mod blame;
mod bytes_and_names;
mod capture;
mod client;
mod commits;
mod context;
mod continuing;
mod crashes;
mod daemon;
mod demo;
mod editor_wording;
mod export;
mod faults;
mod forget;
mod forms;
mod git;
mod histories;
mod history;
mod imported;
mod lanes;
mod ledger;
mod moves;
mod other_agents;
mod others_work;
mod output;
mod packing;
mod protocol;
mod retention;
mod sequences;
mod setup;
mod terminal;
mod timeline;
mod watching;
