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
    git checkout -q main; sed -i 1s/.*/main/ tracked/f; git commit -qam main
    echo idea >> tracked/f; git stash -q";

/// Each is the commands of some calls in a row. Any may fail, and is then no move.
pub const AGENTS_MOVES: [&[&str]; 13] = [
    &["git merge side", "sed -i '/^[<=>]/d' tracked/f", "git commit -qam merged"],
    &["git merge side", "git merge --abort"],
    &["git merge side; sed -i '/^[<=>]/d' tracked/f; git commit -qam merged"],
    &["git reset -q --hard HEAD~1"],
    &["echo more >> tracked/f", "git add tracked", "git commit -qm more"],
    &["echo staged >> tracked/f; git add tracked"],
    &["echo better >> tracked/f; git commit -qam better --amend"],
    &["echo stashed >> tracked/f", "git stash -q"],
    &["git stash pop -q"],
    &["git stash drop -q", "git tag -f mark"],
    &["git switch -q side", "git rebase main", "git rebase --abort", "git switch -q main"],
    &["git switch -qc topic || git switch -q main"],
    &["git branch -D side; git reflog expire --expire=now HEAD; git gc -q --prune=now"],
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

    /// HEAD, references, stashes and the index. Each must have its objects.
    pub fn state(&self) -> String {
        let script = "cat .git/HEAD; git show-ref; git ls-files -s; cut -d' ' -f2 .git/logs/refs/stash 2>&- || :
            ls .git | grep -E '^(MERGE_HEAD|rebase-)' || :";
        let shown =
            Command::new("sh").args(["-ec", script]).current_dir(&self.root).output().unwrap();
        assert!(shown.status.success(), "{shown:?}");
        String::from_utf8(shown.stdout).unwrap()
    }

    pub fn assert_is_whole(&self) {
        let checked = Command::new("git").arg("fsck").current_dir(&self.root).output().unwrap();
        assert!(checked.status.success(), "{checked:?}");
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
