//! A scratch project with its own home folder, environment and daemon.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use super::{PATIENCE, Picture, Ran};

const PROGRAM: &str = env!("CARGO_BIN_EXE_turnback");
const NOBODY: u32 = 65534;

/// Stands first on `PATH`, so that a real agent is never started. It shows how it was called.
const STUB_AGENT: &str = r#"#!/bin/sh
if [ "$1" = --version ]; then echo '2.1.358 (Claude Code)'; else printf '%s\n' "$PWD" "$@"; fi
"#;

/// Clones share everything. The daemon is stopped and the folder removed when the last one goes.
#[derive(Clone)]
pub struct Sandbox(Arc<Place>);

struct Place {
    root: PathBuf,
    environment: Mutex<BTreeMap<String, OsString>>,
    /// Where processes start.
    folder: Mutex<PathBuf>,
    /// Whom processes run as, if not as the tests do.
    user: Option<u32>,
    _folder: TempDir,
}

impl Sandbox {
    /// The project is an empty plain folder.
    pub fn new() -> Self {
        Self::for_user(None)
    }

    /// Permissions bite here, even when the tests run as root.
    pub fn unprivileged() -> Self {
        Self::for_user(geteuid().is_root().then_some(NOBODY))
    }

    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        files.iter().for_each(|(path, content)| sandbox.write(path, content));
        sandbox
    }

    fn for_user(user: Option<u32>) -> Self {
        // Paths are recorded, so random letters could spell what a test searches for.
        let name = format!("turnback-test-1{:012}", fastrand::u64(..1_000_000_000_000));
        let folder = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempdir().unwrap();
        let root = turnback_platform::path::canonical(folder.path()).unwrap();
        for name in ["project", "home", "bin", "tmp"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        let environment = [
            ("HOME", root.join("home").into()),
            ("TMPDIR", root.join("tmp").into()),
            ("TURNBACK_HOME", root.join("turnback").into()),
            ("TURNBACK_TEST_CLOCK", root.join("clock").into()),
            ("TURNBACK_TEST_BUSY", root.join("busy").into()),
            ("PATH", format!("{}/bin:/usr/bin:/bin", root.display()).into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let environment = Mutex::new(environment.map(|(name, value)| (name.into(), value)).into());
        let (_folder, folder) = (folder, root.join("project").into());
        let sandbox = Self(Arc::new(Place { root, environment, folder, user, _folder }));

        let program = sandbox.outside("bin/turnback");
        if user.is_none() {
            symlink(PROGRAM, program).unwrap();
        } else {
            // Another user may be unable to reach the build folder. The copy is made by a child,
            // since a program cannot start while any fork of ours has it open for writing.
            let copied = Command::new("/bin/cp").env_clear().arg(PROGRAM).arg(program).status();
            assert!(copied.unwrap().success());
        }
        sandbox.add_program("claude", STUB_AGENT);
        if let Some(git) = std::env::var_os("TURNBACK_TEST_GIT") {
            symlink(git, sandbox.outside("bin/git")).unwrap();
        }
        sandbox.set_clock(0);
        if let Some(watcher) = std::env::var_os("TURNBACK_TEST_WATCHER") {
            sandbox.set_variable("TURNBACK_TEST_WATCHER", watcher);
        }
        let identity = "[user]\nname = Test\nemail = test@example.invalid\n";
        sandbox.write(sandbox.outside("home/.gitconfig"), identity);
        sandbox
    }

    /// The project's root, as the protocol takes it.
    pub fn folder(&self) -> String {
        self.outside("project").to_str().unwrap().into()
    }

    /// A path in the project. An absolute one stays as it is.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.outside("project").join(path)
    }

    /// A path beside the project. `home` is `HOME`, and `turnback` is `TURNBACK_HOME`.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.0.root.join(path)
    }

    /// Writes as the person, making folders as needed.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Edits as the person.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        super::assert_contains(&text, old);
        self.write(path, text.replacen(old, new, 1));
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn picture(&self) -> Picture {
        Picture::of(&self.path(""))
    }

    #[track_caller]
    pub fn assert_looks_like(&self, expected: &Picture) {
        self.picture().assert_same_as(expected);
    }

    /// Runs shell commands as the person, in the project. Each must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Ran::from(self.run(self.command("sh").args(["-ec", script]), b"")).exits(0).stdout
    }

    /// Makes the project a repository if need be, and commits everything on `main`.
    pub fn commit(&self) {
        self.sh("test -e .git || git init -qb main; git add -A; git commit -qm work --allow-empty");
    }

    /// Ignored data and large files are then left out, as they are past the budget.
    pub fn switch_protection_off(&self) {
        self.write(self.outside("turnback/config.toml"), "[capture]\nmax-protected-bytes = 0\n");
    }

    /// Puts a script on `PATH`.
    pub fn add_program(&self, name: &str, script: &str) {
        let path = self.outside("bin").join(name);
        fs::write(&path, script).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }

    /// For every later process. A daemon that is running keeps the environment that it has.
    pub fn set_variable(&self, name: &str, value: impl AsRef<OsStr>) {
        self.0.environment.lock().insert(name.into(), value.as_ref().into());
    }

    /// Later processes start there, and not in the project.
    pub fn set_folder(&self, folder: &str) {
        *self.0.folder.lock() = turnback_platform::path::canonical(&self.path(folder)).unwrap();
    }

    /// Puts the daemon's clock this many seconds ahead.
    pub fn set_clock(&self, seconds: u64) {
        fs::write(self.outside("clock.new"), seconds.to_string()).unwrap();
        fs::rename(self.outside("clock.new"), self.outside("clock")).unwrap();
    }

    /// Keeps the daemon from taking in what agents and editors report, as a long job does.
    pub fn while_busy(&self, meanwhile: impl FnOnce()) {
        fs::write(self.outside("busy"), "").unwrap();
        meanwhile();
        fs::remove_file(self.outside("busy")).unwrap();
    }

    /// Returns once a file's last write lies further back than timestamps and reports may lag.
    /// Moving the daemon's clock would not do, since that moves the times of files too.
    pub fn let_age(&self, path: &str) {
        let written = fs::metadata(self.path(path)).unwrap().modified().unwrap();
        while written.elapsed().unwrap_or_default().as_millis() < 200 {
            thread::yield_now();
        }
    }

    /// A process in the project, with piped streams. `turnback` is on its `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.0.command(program.as_ref())
    }

    /// Runs a process from [`Self::command`] to its end.
    pub fn run(&self, command: &mut Command, input: &[u8]) -> Output {
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            self.wait(child)
        })
    }

    /// Waits until a process has ended and its output is closed.
    pub fn wait(&self, child: Child) -> Output {
        wait(child).expect("a process hung")
    }
}

impl Place {
    fn command(&self, program: &OsStr) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&*self.environment.lock()).current_dir(&*self.folder.lock());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(user) = self.user {
            hand_over(&self.root, user);
            command.uid(user).gid(user);
        }
        command
    }

    fn run_quietly(&self, program: impl AsRef<OsStr>, arguments: &[&str]) {
        let mut command = self.command(program.as_ref());
        let _ = command.args(arguments).current_dir(&self.root).spawn().map(wait);
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.run_quietly(self.root.join("bin/turnback"), &["daemon", "stop"]);
        if thread::panicking() {
            let log = fs::read_to_string(self.root.join("turnback/daemon.log"));
            eprintln!("The daemon's log:\n{}", last_lines(&log.unwrap_or_default()));
        }
        // A read-only folder could not be emptied.
        self.run_quietly("/bin/chmod", &["-R", "u+rwX", "project"]);
    }
}

fn last_lines(text: &str) -> &str {
    text.rmatch_indices('\n').nth(20).map_or(text, |(at, _)| &text[at..])
}

fn wait(child: Child) -> Option<Output> {
    let pid = Pid::from_child(&child);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait_with_output()));
    let Ok(output) = receiver.recv_timeout(PATIENCE) else {
        let _ = kill_process(pid, Signal::KILL);
        return None;
    };
    output.ok()
}

/// Gives `user` whatever the test itself has written since the last process.
fn hand_over(path: &Path, user: u32) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    if metadata.uid() != user {
        lchown(path, Some(user), Some(user)).unwrap();
    }
    if metadata.is_dir() {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        entries.for_each(|entry| hand_over(&entry.path(), user));
    }
}
