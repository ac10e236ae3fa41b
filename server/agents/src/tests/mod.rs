//! What it takes to add an agent, shown with two that are made up.

mod hooks_only;
mod relative;
