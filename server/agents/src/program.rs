//! An agent's names and paths, and how to find and start its program.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use turnback_engine::agent::{Agent, Environment, Hooks, Resume};
use turnback_engine::error::{Error, Result};
use turnback_platform::path;
use turnback_platform::program::{behind_batch_file, find_in, is_batch_file, system_variables};
use turnback_protocol::Launch;

use crate::files;

/// Major, minor and patch.
pub type Version = [u32; 3];

/// All that sets an agent apart from a relative with the same formats.
#[derive(Clone, Copy)]
pub struct Program {
    /// Its command, and its name in Turnback.
    pub name: &'static str,
    pub title: &'static str,
    /// Where its settings are, below the home folder.
    pub folder: &'static str,
    /// See [`Agent::variables`]. The first one moves `folder`.
    pub variables: &'static [&'static str],
    /// That variable names the folder above `folder`.
    pub variable_names_parent: bool,
    /// See [`Agent::session_variables`].
    pub session_variables: &'static [&'static str],
    /// Where to look after the `PATH`, below the home folder.
    pub installed_in: &'static [&'static str],
    /// The oldest version that can be recorded.
    pub oldest: Version,
    /// The version is read from its npm package, since starting Node to ask takes seconds.
    pub version_in_package: bool,
}

impl Program {
    pub const USUAL: Self = Self {
        name: "",
        title: "",
        folder: "",
        variables: &[],
        variable_names_parent: false,
        session_variables: &[],
        installed_in: &[".local/bin", ".npm-global/bin", ".bun/bin"],
        oldest: [0, 0, 0],
        version_in_package: false,
    };

    /// An agent with hooks alone, and the usual value of every fact.
    pub const fn agent(&self, hooks: &'static dyn Hooks) -> Agent {
        Agent {
            name: self.name,
            title: self.title,
            hooks,
            transcripts: None,
            resume: None,
            prompt_link: None,
            variables: self.variables,
            session_variables: self.session_variables,
            always_names_its_session: !self.session_variables.is_empty(),
            reports_prompts: true,
            reports_prompts_as_typed: false,
            reports_every_failure: true,
            asks_without_event: false,
            subagents_outlive_replies: true,
            tries_before_asking: false,
            is_part_of_editor: false,
            placeholders: &[],
            purposes: &[],
            mcp_prefix: "mcp__",
            cache_lifetime: None,
        }
    }

    /// The same with transcripts and resuming.
    pub const fn whole_agent(&self, parts: &'static (impl Hooks + Resume)) -> Agent {
        Agent { transcripts: Some(parts), resume: Some(parts), ..self.agent(parts) }
    }

    /// Empty if it has none.
    pub fn home_variable(&self) -> &'static str {
        self.variables.first().copied().unwrap_or_default()
    }

    /// Its variable whose name ends so. Empty if it has none.
    pub fn variable(&self, ending: &str) -> &'static str {
        self.variables.iter().copied().find(|name| name.ends_with(ending)).unwrap_or_default()
    }

    pub fn home(&self, environment: &Environment) -> Result<PathBuf> {
        let (title, variable) = (self.title, self.home_variable());
        if !self.variable_names_parent {
            return files::home(environment, title, variable, self.folder);
        }
        let (parent, name) = self.folder.rsplit_once('/').unwrap_or(("", self.folder));
        Ok(files::home(environment, title, variable, parent)?.join(name))
    }

    /// Where a project's own settings for it are.
    pub fn folder_in(&self, project: &Path) -> PathBuf {
        project.join(format!(".{}", self.name))
    }

    pub fn find(&self, environment: &Environment) -> Option<PathBuf> {
        find(environment, self.name, self.installed_in)
    }

    /// Its path, or else its name.
    pub fn word(&self, environment: &Environment) -> String {
        self.find(environment).map_or(self.name.into(), |path| path.to_string_lossy().into())
    }

    pub fn version(&self, environment: &Environment) -> Option<Version> {
        let path = self.find(environment)?;
        if self.version_in_package { package_version(&path) } else { version(environment, &path) }
    }

    /// With those of its variables that the client has set.
    pub fn launch(&self, environment: &Environment, argv: Vec<String>, cwd: &Path) -> Launch {
        let if_set = |&name: &&str| Some((name.into(), environment.get(name)?.into()));
        let env = self.variables.iter().filter_map(if_set).collect();
        Launch {
            title: self.title.into(),
            argv,
            cwd: cwd.to_string_lossy().into(),
            env,
            in_editor: None,
        }
    }
}

/// Looks on the `PATH`, then in `usual_folders` under the home folder.
pub fn find(environment: &Environment, name: &str, usual_folders: &[&str]) -> Option<PathBuf> {
    let on_path = environment.get("PATH").into_iter().flat_map(std::env::split_paths);
    let home = environment.get("HOME").map(Path::new);
    let usual = usual_folders.iter().filter_map(|folder| Some(home?.join(folder)));
    // A relative folder would mean a different program for every working directory.
    let mut folders = on_path.chain(usual).filter(|folder| folder.is_absolute());
    folders.find_map(|folder| find_in(&folder, name))
}

/// A program's path, for a script of ours to run.
pub fn for_script(program: impl AsRef<Path>) -> String {
    let program = program.as_ref();
    // Beside each batch file, npm installs a shell script that does the same.
    let script = if is_batch_file(program) { &program.with_extension("") } else { program };
    path::to_bytes(script).to_str_lossy().into()
}

/// A launch that hands `argv` to a script which holds the agent's input open while it compacts.
pub fn through_fifo(script: &str, mut launch: Launch) -> Result<Launch> {
    if !turnback_platform::program::HAS_FIFOS {
        return Err(Error::bad_input(
            format!("On this system, {} compacts only in its own terminal", launch.title),
            "Continue the session, and type /compact there.",
        ));
    }
    launch.argv.splice(..0, ["/bin/sh", "-c", script, "compact"].map(String::from));
    Ok(launch)
}

/// An agent's program, with the client's variables and with its output piped.
pub fn command(environment: &Environment, program: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(system_variables())
        .envs(environment.get("HOME").map(|home| (turnback_platform::program::HOME_VARIABLE, home)))
        .envs(&environment.0)
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    command
}

/// The first version number that `program --version` prints in time.
fn version(environment: &Environment, program: &Path) -> Option<Version> {
    let mut command = command(environment, program);
    command.arg("--version");
    let answer = turnback_platform::running::quick_answer(command).ok()?;
    let answer = String::from_utf8_lossy(&answer);
    answer.lines().find_map(|line| line.split_whitespace().take(2).find_map(parse_version))
}

/// The version of the npm package that holds `program`.
fn package_version(program: &Path) -> Option<Version> {
    let program = behind_batch_file(program).or_else(|| path::canonical(program).ok())?;
    let mut manifests = program.ancestors().skip(1).take(3).map(|it| it.join("package.json"));
    let manifest = manifests.find(|manifest| manifest.is_file())?;
    // Any other package that lies above it is not the program's own.
    manifest.ancestors().find(|folder| folder.ends_with("node_modules"))?;
    parse_version(files::settings(&manifest)["version"].as_str()?)
}

fn parse_version(word: &str) -> Option<Version> {
    let mut numbers = word.split(['.', '-', '+']).map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}
