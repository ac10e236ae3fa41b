//! The demo's own folder, home and daemon. Nothing of the person's is read or written.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use tempfile::TempDir;
use turnback_agents::script::{AGENT, Stage};
use turnback_engine::error::{Context, Error, Result};
use turnback_engine::home::HOME_VARIABLE;
use turnback_platform::{path, program};

pub struct Scratch {
    pub home: PathBuf,
    pub project: PathBuf,
    program: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub fn create() -> Result<Self> {
        let attempt = || "make a scratch folder";
        let folder = TempDir::with_prefix("turnback-demo-").could_not(attempt)?;
        let root = path::canonical(folder.path()).could_not(attempt)?;
        let (home, project) = (root.join("home"), root.join("shop"));
        fs::create_dir(&home).could_not(attempt)?;
        // Without a repository of its own, it would belong to any repository above it.
        gix::create::into(&project, gix::create::Kind::WithWorktree, Default::default())
            .could_not(attempt)?;
        let program = env::current_exe().could_not(|| "find this program")?;
        Ok(Self { home, project, program, _folder: folder })
    }

    /// Runs a command of this program in the project, and returns what it printed.
    pub fn turnback(&self, arguments: &[&str]) -> Result<String> {
        let attempt = || format!("run `turnback {}`", arguments.join(" "));
        let output = self.command(&self.program).args(arguments).output().could_not(attempt)?;
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
        if !output.status.success() {
            let message = format!("Could not {}:\n{printed}", attempt());
            return Err(Error::failed(message).with_hint(super::REPORT));
        }
        Ok(printed)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(program::system_variables());
        command
            .env(program::HOME_VARIABLE, &self.home)
            .env(HOME_VARIABLE, self.home.join(".turnback"));
        command.current_dir(&self.project).stdin(Stdio::null());
        command
    }
}

impl Stage for Scratch {
    fn hook(&self, payload: &str) -> io::Result<String> {
        let mut command = self.command(&self.program);
        let mut hook =
            command.args(["hook", AGENT]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        hook.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(payload.as_bytes()))?;
        Ok(String::from_utf8_lossy(&hook.wait_with_output()?.stdout).into())
    }

    fn shell(&self, command: &str, cwd: &Path) -> io::Result<Output> {
        let path = env::var_os("PATH").map(|path| ("PATH", path));
        self.command(Path::new(&turnback_engine::process::shell()))
            .args(["-c", command])
            .envs(path)
            .current_dir(cwd)
            .output()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // If this fails, the daemon still ends once it is idle.
        let _ = self.turnback(&["daemon", "stop"]);
    }
}
