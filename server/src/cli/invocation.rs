//! The options that every command takes, and the folder, daemon and output that follow from them.

use std::path::{Component, Path, PathBuf};

use clap::ColorChoice;
use serde::Serialize;
use turnback_engine::error::{Error, Result};
use turnback_engine::home::Home;
use turnback_engine::timeline::Target;
use turnback_engine::workspace::LanePath;
use turnback_engine::{agent, process};
use turnback_platform::path::canonical;
use turnback_protocol::CallerParams;
use turnback_protocol::methods::{self, Method};

use super::{Exit, output, waiting};
use crate::client::{self, Client};

#[derive(clap::Args)]
pub struct Invocation {
    /// Print one JSON value
    #[arg(long, global = true)]
    pub json: bool,
    /// Act as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Turnback's id of a session, or the agent's own [default: the calling agent's, or the latest]
    #[arg(long, global = true)]
    pub session: Option<String>,
    /// If a run that only looks active is in the way, end it and go on
    #[arg(long, global = true)]
    pub agent_stopped: bool,
    /// When to use colour [default: on a terminal, unless NO_COLOR is set]
    #[arg(long, global = true, value_name = "WHEN", num_args = 0..=1, require_equals = true,
          default_missing_value = "always", overrides_with_all = ["color", "no_color"])]
    color: Option<ColorChoice>,
    /// The same as --color=never
    #[arg(long, global = true)]
    no_color: bool,
    /// Do not use a pager
    #[arg(long, short = 'P', global = true)]
    no_pager: bool,
}

impl Invocation {
    pub fn connect(&self) -> Result<Client> {
        Ok(client::connect(&Home::from_environment()?)?.waiting_with(waiting::waiter))
    }

    /// One request, on a connection of its own.
    pub fn request<M: Method>(&self, params: M::Params) -> Result<M::Result> {
        self.connect()?.request::<M>(params)
    }

    /// The session that is named, or else the one that this command runs inside. With neither,
    /// the daemon takes the latest.
    pub fn chosen_session(&self, named: Option<String>) -> Result<Option<String>> {
        if let Some(named) = named.or(self.session.clone()) {
            return Ok(Some(named));
        }
        self.calling_session()
    }

    /// The session that this command runs inside.
    pub fn calling_session(&self) -> Result<Option<String>> {
        let variables = agent::all().iter().flat_map(|agent| agent.session_variables);
        let values = variables.filter_map(|&name| Some((name.into(), std::env::var(name).ok()?)));
        let (environment, ancestors) = (values.collect(), process::ancestors());
        let params = CallerParams { folder: self.folder()?, environment, ancestors };
        Ok(self.request::<methods::Caller>(params)?.session)
    }

    /// The session in which to look these checkpoints up. An id is found in whichever has it.
    pub fn session_of<'a>(
        &self,
        checkpoints: impl IntoIterator<Item = &'a String>,
    ) -> Result<Option<String>> {
        if checkpoints.into_iter().any(|name| Target::depends_on_session(name)) {
            self.chosen_session(None)
        } else {
            Ok(self.session.clone())
        }
    }

    /// The working folder, as the protocol spells it.
    pub fn folder(&self) -> Result<String> {
        Ok(spell(&self.working_folder()?))
    }

    /// Paths that the person typed, made absolute, as the protocol spells them.
    pub fn paths(&self, typed: &[PathBuf]) -> Result<Vec<String>> {
        let folder = self.working_folder()?;
        Ok(typed.iter().map(|path| spell(&resolve(&folder, path))).collect())
    }

    /// Prints a command's result. Unless the command knows better, it is then done.
    pub fn print<T: Serialize>(&self, value: &T, draw: impl FnOnce(&T) -> String) -> Result<Exit> {
        if self.json {
            output::json(value)?;
        } else {
            output::print(&draw(value))?;
        }
        Ok(Exit::Done)
    }

    /// The same for a list or a diff, which may be longer than the screen.
    pub fn page<T: Serialize>(&self, value: &T, draw: impl FnOnce(&T) -> String) -> Result<Exit> {
        if self.json || self.no_pager {
            return self.print(value, draw);
        }
        output::page(&draw(value))?;
        Ok(Exit::Done)
    }

    pub fn colour(&self) -> ColorChoice {
        if self.no_color { ColorChoice::Never } else { self.color.unwrap_or_default() }
    }

    pub fn working_folder(&self) -> Result<PathBuf> {
        let folder = self.directory.as_deref().unwrap_or(Path::new("."));
        // Listing is not needed, only proof that it is a folder.
        canonical(&folder.join("")).or_else(|cause| {
            // The daemon knows whether a folder that has been removed has a history.
            if cause.kind() == std::io::ErrorKind::NotFound
                && let Ok(removed) = std::path::absolute(folder)
            {
                return Ok(turnback_platform::path::resolve(&removed));
            }
            let message = format!("Could not open the folder {}: {cause}", folder.display());
            Err(Error::bad_input(message, "Name a folder of the project with -C."))
        })
    }
}

/// The path need not exist, and a symlink inside `folder` means the link and not its target.
fn resolve(folder: &Path, typed: &Path) -> PathBuf {
    let mut path = folder.to_owned();
    for component in typed.components() {
        if !path.starts_with(folder) || component == Component::ParentDir {
            path = canonical(&path).unwrap_or(path);
        }
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            _ => path.push(component),
        }
    }
    path
}

fn spell(path: &Path) -> String {
    LanePath::new(path).to_string()
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn typed_paths_become_absolute() {
        let scratch = tempfile::tempdir().unwrap();
        let root = canonical(scratch.path()).unwrap();
        let folder = root.join("project");
        std::fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink(&folder, root.join("alias")).unwrap();
        std::os::unix::fs::symlink(&root, folder.join("link")).unwrap();

        assert_eq!(resolve(&folder, Path::new("./gone/../a")), folder.join("a"));
        assert_eq!(resolve(&folder, Path::new("../b")), root.join("b"));
        assert_eq!(resolve(&folder, &root.join("alias/link")), folder.join("link"));
    }

    #[test]
    fn bytes_that_are_not_utf8_are_spelled_out() {
        assert_eq!(spell(Path::new(OsStr::from_bytes(b"caf\xe9 \xc3\xa9"))), "caf\\xE9 é");
    }
}
