//! Git's part in a history. Only one folder is tracked, so that git leaves the others alone.

use std::path::{Path, PathBuf};

use crate::support::Sandbox;

pub const TRACKED: &str = "tracked";

/// Two branches that have each changed the file's first line.
const LAY_OUT: &str = "
    git init -qb main; mkdir tracked; seq 9 > tracked/f; git add tracked; git commit -qm first
    git checkout -qb side; sed -i 1s/.*/side/ tracked/f; git commit -qam side
    git checkout -q main; sed -i 1s/.*/main/ tracked/f; git commit -qam main";

/// Each is the commands of some calls in a row. Any may fail, and is then no move.
pub const AGENTS_MOVES: [&[&str]; 5] = [
    &["git merge side", "sed -i '/^[<=>]/d' tracked/f", "git commit -qam merged"],
    &["git merge side", "git merge --abort"],
    &["git merge side; sed -i '/^[<=>]/d' tracked/f; git commit -qam merged"],
    &["git reset -q --hard HEAD~1"],
    &["echo more >> tracked/f", "git add tracked", "git commit -qm more"],
];

pub const PERSONS_MOVE: &str = "git commit -q --allow-empty -am mine";

pub struct Repository {
    sandbox: Sandbox,
    root: PathBuf,
}

impl Repository {
    pub fn lay_out(sandbox: &Sandbox, root: &Path) -> Self {
        let repository = Self { sandbox: sandbox.clone(), root: root.into() };
        repository.run(LAY_OUT);
        repository
    }

    pub fn run(&self, command: &str) -> String {
        let mut shell = self.sandbox.command("sh");
        let output = self.sandbox.run(shell.args(["-c", command]).current_dir(&self.root), b"");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn head(&self) -> String {
        std::fs::read_to_string(self.root.join(".git/refs/heads/main")).unwrap()
    }
}
