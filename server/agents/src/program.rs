//! Finds an agent's program and asks for its version.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use bstr::ByteSlice;
use turnback_engine::agent::Environment;
use turnback_platform::path;
use turnback_platform::program::{behind_batch_file, find_in, is_batch_file, system_variables};

use super::json;
pub use turnback_platform::program::is_executable;

/// Major, minor and patch.
pub type Version = [u32; 3];

const DEADLINE: Duration = Duration::from_secs(5);

/// Looks on the `PATH`, then in `usual_folders` under the home folder.
pub fn find(environment: &Environment, name: &str, usual_folders: &[&str]) -> Option<PathBuf> {
    let on_path = environment.get("PATH").into_iter().flat_map(std::env::split_paths);
    let home = environment.get("HOME").map(Path::new);
    let usual = usual_folders.iter().filter_map(|folder| Some(home?.join(folder)));
    // A relative folder would mean a different program for every working directory.
    let mut folders = on_path.chain(usual).filter(|folder| folder.is_absolute());
    folders.find_map(|folder| find_in(&folder, name))
}

/// The program's path, or else its name, for a script of ours to run.
pub fn for_script(program: Option<PathBuf>, name: &str) -> String {
    // Beside each batch file, npm installs a shell script that does the same.
    let script = |it: PathBuf| if is_batch_file(&it) { it.with_extension("") } else { it };
    program.map_or(name.into(), |program| path::to_bytes(&script(program)).to_str_lossy().into())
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

/// The first version number that `program --version` prints within the deadline.
pub fn version(environment: &Environment, program: &Path) -> Option<Version> {
    let mut child = command(environment, program).arg("--version").spawn().ok()?;
    let output = BufReader::new(child.stdout.take()?.take(64 << 10));
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut lines = output.lines().map_while(Result::ok);
        sender.send(lines.find_map(|line| line.split_whitespace().take(2).find_map(parse_version)))
    });
    let version = receiver.recv_timeout(DEADLINE).ok().flatten();
    // It has usually ended by now, which is no failure.
    let _ = child.kill();
    let _ = child.wait();
    version
}

/// The version of the npm package that holds `program`. Starting Node to ask takes seconds.
pub fn package_version(program: &Path) -> Option<Version> {
    let program = behind_batch_file(program).or_else(|| path::canonical(program).ok())?;
    let mut manifests = program.ancestors().skip(1).take(3).map(|it| it.join("package.json"));
    let manifest = manifests.find(|manifest| manifest.is_file())?;
    // Any other package that lies above it is not the program's own.
    manifest.ancestors().find(|folder| folder.ends_with("node_modules"))?;
    parse_version(json::parse(&std::fs::read(manifest).ok()?).ok()?["version"].as_str()?)
}

fn parse_version(word: &str) -> Option<Version> {
    let mut numbers = word.split(['.', '-', '+']).map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}
