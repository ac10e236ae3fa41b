//! Finds an agent's program and asks for its version.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::{Environment, json};

/// Major, minor and patch.
pub type Version = [u32; 3];

const DEADLINE: Duration = Duration::from_secs(5);

/// Looks on the `PATH`, then in `usual_folders` under the home folder.
pub fn find(environment: &Environment, name: &str, usual_folders: &[&str]) -> Option<PathBuf> {
    let on_path = environment.get("PATH").into_iter().flat_map(std::env::split_paths);
    let home = environment.get("HOME").map(Path::new);
    let usual = usual_folders.iter().filter_map(|folder| Some(home?.join(folder)));
    // A relative folder would mean a different program for every working directory.
    let folders = on_path.chain(usual).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(name)).find(|program| is_executable(program))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The first version number that `program --version` prints within the deadline.
pub fn version(environment: &Environment, program: &Path) -> Option<Version> {
    let mut child = Command::new(program)
        .arg("--version")
        .env_clear()
        .envs(&environment.0)
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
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
    let program = program.canonicalize().ok()?;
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
