//! Installs and removes the agents' hooks.

use std::fs::{self, File};
use std::io;

use turnback_engine::agent::{self, Agent, Environment};
use turnback_engine::error::{Context, Result};
use turnback_engine::home::Home;
use turnback_engine::store::ObjectId;
use turnback_engine::version::{is_older, version};
use turnback_engine::workspace::LanePath;
use turnback_platform::file::{open_this_program, replace_program};
use turnback_protocol::{AgentSetup, AgentStatus, HookState, SetupParams};

pub fn status(home: &Home, environment: &Environment) -> Vec<AgentStatus> {
    agent::all().iter().map(|agent| agent.status(environment, &command(home, agent))).collect()
}

/// Installs or removes. Unless an agent is named, it installs for every one that is found.
pub fn change(
    home: &Home,
    environment: &Environment,
    params: &SetupParams,
) -> Result<Vec<AgentSetup>> {
    let chosen = match &params.agent {
        Some(name) => std::slice::from_ref(agent::named(name)?),
        None => agent::all(),
    };
    let set_up = |agent: &Agent| {
        let hook = command(home, agent);
        let status = || agent.status(environment, &hook);
        let changed = if params.remove {
            agent.hooks.uninstall(environment)?
        } else if params.agent.is_none() && status().hooks == HookState::NoAgent {
            false
        } else {
            copy_program(home)?;
            agent.hooks.install(environment, &hook)?
        };
        Ok(AgentSetup { changed, agent: status() })
    };
    chosen.iter().map(set_up).collect()
}

fn command(home: &Home, agent: &Agent) -> Vec<String> {
    // With backslashes, git's shell on Windows would not take it for a path.
    let program = LanePath::new(&home.hook_program()).to_string();
    vec![program, "hook".into(), agent.name.into()]
}

/// Lets installed hooks run this version, which is the newest that has been started.
pub fn refresh_program(home: &Home) -> Result<()> {
    if installed_version(home).is_some_and(|installed| is_older(&installed, version())) {
        return copy_program(home);
    }
    Ok(())
}

fn installed_version(home: &Home) -> Option<String> {
    let noted = fs::read_to_string(home.hook_version()).ok();
    noted.filter(|_| home.hook_program().exists())
}

fn copy_program(home: &Home) -> Result<()> {
    if installed_version(home).is_some_and(|installed| is_older(version(), &installed)) {
        return Ok(());
    }
    let target = home.hook_program();
    let copy = || -> io::Result<()> {
        if File::open(&target).and_then(ObjectId::of_stream).ok()
            == Some(ObjectId::of_stream(open_this_program()?)?)
        {
            return Ok(());
        }
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut copy = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut open_this_program()?, copy.as_file_mut())?;
        replace_program(copy, &target)
    };
    copy()
        .and_then(|()| fs::write(home.hook_version(), version()))
        .could_not(|| format!("copy the program to {}", target.display()))
}
