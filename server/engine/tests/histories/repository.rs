//! Git's part in a history. Only one folder is tracked, so that git leaves the others alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const TRACKED: &str = "tracked";

/// Without the upkeep that git would start after each commit.
pub const SETTINGS: &str =
    "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n";

/// Two branches that have each changed the file's first line.
pub const LAY_OUT: &str = "
    git init -qb main --template=; mkdir tracked; seq 9 > tracked/f; git add tracked; git commit -qm first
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
    root: PathBuf,
}

impl Repository {
    /// `template` is a folder in which [`LAY_OUT`] has been run.
    pub fn copy(template: &Path, root: &Path) -> Self {
        copy_contents(template, root);
        Self { root: root.into() }
    }

    pub fn run(&self, command: &str) {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(&self.root);
        shell.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    }

    pub fn head(&self) -> String {
        fs::read_to_string(self.root.join(".git/refs/heads/main")).unwrap()
    }
}

fn copy_contents(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.file_type().unwrap().is_dir() {
            fs::create_dir(&copy).unwrap();
            copy_contents(&entry.path(), &copy);
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
}
