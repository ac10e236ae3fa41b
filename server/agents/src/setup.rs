//! Installs and removes the agents' hooks, the `/turnback` command and the MCP server's entry.

mod command;
mod originals;
mod registration;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use turnback_engine::agent::{self, Agent, Environment, Extras};
use turnback_engine::error::{Context, Result};
use turnback_engine::home::Home;
use turnback_engine::store::ObjectId;
use turnback_engine::version::{is_older, version};
use turnback_engine::workspace::LanePath;
use turnback_platform::file::{open_this_program, replace_program};
use turnback_protocol::{AgentSetup, AgentStatus, HookState, SetupParams};

use self::originals::Originals;
use crate::files;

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
    // Two set-ups at once would each write over the other's notes.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let mut originals = Originals::load(home);
    let set_up = |agent: &Agent| {
        let status = || agent.status(environment, &command(home, agent));
        let mut work = Work {
            home,
            environment,
            agent,
            originals: &mut originals,
            changed: false,
            notes: Vec::new(),
        };
        if params.remove {
            work.remove(params.mcp)?;
        } else if params.agent.is_some() || status().hooks != HookState::NoAgent {
            work.install(params.mcp)?;
        }
        let mcp = extras(home, environment, agent).is_registered;
        Ok(AgentSetup { changed: work.changed, notes: work.notes, mcp, agent: status() })
    };
    let agents = chosen.iter().map(set_up).collect();
    originals.save(home)?;
    agents
}

/// The files beside the hooks' that set-up writes for an agent, and what they hold now.
pub struct ExtraFiles {
    pub command: Option<PathBuf>,
    pub has_command: bool,
    pub mcp: Option<PathBuf>,
    pub is_registered: bool,
}

pub fn extras(home: &Home, environment: &Environment, agent: &Agent) -> ExtraFiles {
    let Extras { command, mcp } = agent.hooks.extras(environment).unwrap_or_default();
    ExtraFiles {
        has_command: command.as_ref().and_then(command::installed).is_some(),
        is_registered: mcp.as_ref().is_some_and(|file| registration::is_in(file, &program(home))),
        command: command.map(|file| file.path),
        mcp: mcp.map(|file| file.path),
    }
}

/// Setting one agent up, or undoing that.
struct Work<'a> {
    home: &'a Home,
    environment: &'a Environment,
    agent: &'a Agent,
    originals: &'a mut Originals,
    changed: bool,
    notes: Vec<String>,
}

impl Work<'_> {
    /// Only the hooks are needed for recording, so any other failure becomes a note.
    fn install(&mut self, with_mcp: bool) -> Result<()> {
        let Self { home, environment, agent, .. } = *self;
        copy_program(home)?;
        let settings = agent.hooks.installer(environment)?.path().to_owned();
        self.originals.note(&settings);
        let before = settings.is_file().then(|| fs::read_to_string(&settings).ok()).flatten();
        self.changed |= agent.hooks.install(environment, &command(home, agent))?;
        if let Some(before) = before.filter(|text| self.changed && !text.contains(" hook ")) {
            self.originals.note_addition(&settings, before.as_bytes());
        }

        let Extras { command, mcp } = agent.hooks.extras(environment)?;
        if let Some(file) = command {
            self.originals.note(&file.path);
            self.count("/turnback", command::install(&file, &program(home)));
        }
        if let Some(file) = mcp.filter(|_| with_mcp) {
            self.originals.note(&file.path);
            let added = registration::add(&file, &program(home), self.originals);
            self.count("The MCP server", added);
        }
        Ok(())
    }

    fn count(&mut self, what: &str, added: Result<bool>) {
        match added {
            Ok(changed) => self.changed |= changed,
            Err(error) => {
                let (title, hint) = (self.agent.title, &error.hint);
                self.notes.push(format!("{what} was not added to {title}: {error}. {hint}"));
            }
        }
    }

    fn remove(&mut self, only_mcp: bool) -> Result<()> {
        let Self { home, environment, agent, .. } = *self;
        let Extras { command, mcp } = agent.hooks.extras(environment)?;
        if let Some(file) = mcp {
            let removed = registration::remove(&file, &program(home), self.originals)?;
            self.tidy(&file.path, removed)?;
        }
        if only_mcp {
            return Ok(());
        }
        if let Some(file) = command.filter(|file| !self.is_still_shared(&file.path)) {
            self.tidy(&file.path, command::uninstall(&file)?)?;
        }
        let settings = agent.hooks.installer(environment)?.path().to_owned();
        let original = self.originals.without_addition(&settings);
        let was_changed = agent.hooks.uninstall(environment)?;
        if let Some(original) = original.filter(|_| was_changed) {
            files::write_through_links(&settings, &original)?;
        }
        self.tidy(&settings, was_changed)
    }

    /// Whether another agent that is set up reads the same command.
    fn is_still_shared(&self, file: &Path) -> bool {
        let Self { home, environment, .. } = *self;
        agent::all().iter().filter(|other| other.name != self.agent.name).any(|other| {
            extras(home, environment, other).command.as_deref() == Some(file)
                && other.hooks.installer(environment).is_ok_and(|hooks| hooks.path().exists())
        })
    }

    fn tidy(&mut self, file: &Path, was_changed: bool) -> Result<()> {
        self.changed |= was_changed;
        if was_changed { self.originals.restore(file) } else { Ok(()) }
    }
}

fn command(home: &Home, agent: &Agent) -> Vec<String> {
    vec![program(home), "hook".into(), agent.name.into()]
}

fn program(home: &Home) -> String {
    // With backslashes, git's shell on Windows would not take it for a path.
    LanePath::new(&home.hook_program()).to_string()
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
