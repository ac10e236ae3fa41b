//! Turnback's own folder: stores, configuration, log and socket, all private to the user.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};

pub const HOME_VARIABLE: &str = "TURNBACK_HOME";

/// Socket addresses hold 104 bytes on some systems.
const MAX_SOCKET_PATH: usize = 100;

#[derive(Debug, Clone)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    /// `$TURNBACK_HOME`, or `~/.turnback`.
    pub fn from_environment() -> Result<Self> {
        let chosen = std::env::var_os(HOME_VARIABLE).filter(|path| !path.is_empty());
        let root = chosen.map(PathBuf::from).or_else(default_root).ok_or_else(|| {
            Error::bad_input("There is no home folder", "Set HOME or TURNBACK_HOME.")
        })?;
        Self::create(&root)
    }

    pub fn create(root: &Path) -> Result<Self> {
        let create = || -> io::Result<PathBuf> {
            DirBuilder::new().recursive(true).mode(0o700).create(root)?;
            if fs::metadata(root)?.permissions().mode() & 0o077 != 0 {
                fs::set_permissions(root, Permissions::from_mode(0o700))?;
            }
            root.canonicalize()
        };
        Ok(Self { root: create().could_not(|| format!("create {}", root.display()))? })
    }

    /// Whether a process without `TURNBACK_HOME` would find it.
    pub fn is_default(&self) -> bool {
        default_root()
            .and_then(|root| root.canonicalize().ok())
            .is_some_and(|root| root == self.root)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn projects(&self) -> PathBuf {
        self.root.join("projects")
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("config.toml")
    }

    pub fn log(&self) -> PathBuf {
        self.root.join("daemon.log")
    }

    /// Signs the ledgers of all projects.
    pub fn signing_key(&self) -> PathBuf {
        self.root.join("ledger.key")
    }

    /// The daemon holds a lock on this file for as long as it lives.
    pub fn lock(&self) -> PathBuf {
        self.root.join("daemon.lock")
    }

    /// The copy of the program that hooks run. It stays put when an editor extension updates.
    pub fn hook_program(&self) -> PathBuf {
        self.root.join("bin/turnback")
    }

    /// Notes that `copy` is a lane of the plain folder `project`. Git knows that of a worktree.
    pub fn link_copy(&self, copy: &Path, project: &Path) -> Result<()> {
        let link = self.copy_link(copy);
        let create = || {
            fs::create_dir_all(self.root.join("copies"))
                .and_then(|()| std::os::unix::fs::symlink(project, &link))
        };
        self.unlink_copy(copy);
        create().could_not(|| format!("create {}", link.display()))
    }

    pub fn unlink_copy(&self, copy: &Path) {
        let _ = fs::remove_file(self.copy_link(copy));
    }

    pub fn project_of_copy(&self, copy: &Path) -> Option<PathBuf> {
        fs::read_link(self.copy_link(copy)).ok()
    }

    fn copy_link(&self, copy: &Path) -> PathBuf {
        self.root
            .join("copies")
            .join(&blake3::hash(copy.as_os_str().as_encoded_bytes()).to_hex()[..32])
    }

    /// Calls `open` with a path of the daemon's socket that is short enough to bind or connect to.
    pub fn with_socket<T>(&self, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let path = self.root.join("daemon.sock");
        if path.as_os_str().len() <= MAX_SOCKET_PATH || !cfg!(target_os = "linux") {
            return open(&path);
        }
        let folder = File::open(&self.root)?;
        open(Path::new(&format!("/proc/self/fd/{}/daemon.sock", folder.as_raw_fd())))
    }
}

fn default_root() -> Option<PathBuf> {
    std::env::home_dir().map(|home| home.join(".turnback"))
}
