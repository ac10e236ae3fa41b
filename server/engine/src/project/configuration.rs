//! Reads the configuration, which cannot know the agents' names itself.

use crate::agent;
use crate::config::Config;
use crate::home::Home;

/// As the file is now.
pub fn configuration(home: &Home) -> Config {
    let names: Vec<_> = agent::all().iter().map(|agent| agent.name).collect();
    Config::load(home, &names)
}
