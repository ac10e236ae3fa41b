//! Repositories in either of git's formats for references.

use std::os::unix::fs::symlink;
use std::path::Path;

use super::Sandbox;

impl Sandbox {
    /// `format` is `files` or `reftable`. The latter takes git 2.45 or newer: the one that
    /// `tests/run` installs, or else the one on the tests' own `PATH`.
    pub fn init_repository(&self, format: &str) {
        if format == "reftable" {
            let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.tools/new-git/bin");
            let path = std::env::var_os("PATH").unwrap_or_default();
            let folders = std::iter::once(pinned).chain(std::env::split_paths(&path));
            let git = folders.map(|folder| folder.join("git")).find(|git| git.exists());
            let _ = std::fs::remove_file(self.outside("bin/git"));
            symlink(git.unwrap(), self.outside("bin/git")).unwrap();
        }
        self.sh(&format!("GIT_DEFAULT_REF_FORMAT={format} git init -qb main"));
        assert_eq!(self.exists(".git/reftable"), format == "reftable", "git is too old");
    }
}
