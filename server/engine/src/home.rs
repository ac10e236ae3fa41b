//! Turnback's own folder: stores, configuration, log and socket, all private to the user.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use turnback_platform::{file, host, path};

use crate::error::{Context, Error, Result};

pub const HOME_VARIABLE: &str = "TURNBACK_HOME";

const HOSTS: &str = "hosts";
const LOCK: &str = "daemon.lock";

/// Writes one of Turnback's own files, so that a reader sees the old content or the new.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    fs::write(&new, content)?;
    Ok(new.persist(path).map(drop)?)
}

#[derive(Debug, Clone)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    /// `$TURNBACK_HOME`, or `~/.turnback`.
    pub fn from_environment() -> Result<Self> {
        let chosen = env::var_os(HOME_VARIABLE).filter(|path| !path.is_empty());
        let usual = || Some(env::home_dir()?.join(".turnback"));
        match chosen.map(PathBuf::from).or_else(root_of_hook_program).or_else(usual) {
            Some(root) => Self::create(&root),
            None => Err(Error::bad_input("There is no home folder", "Set HOME or TURNBACK_HOME.")),
        }
    }

    pub fn create(root: &Path) -> Result<Self> {
        let create = || {
            file::create_private_folders(root)?;
            file::make_private(root)?;
            path::canonical(root)
        };
        Ok(Self { root: create().could_not(|| format!("create {}", root.display()))? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// For what this computer cannot share with others that have the same home.
    pub fn host_folder(&self) -> PathBuf {
        self.root.join(HOSTS).join(host_name())
    }

    pub fn add_host_folder(&self) -> Result<()> {
        let folder = self.host_folder();
        fs::create_dir_all(&folder).could_not(|| format!("create {}", folder.display()))
    }

    /// Has the socket, locks and log of this computer's daemon. Most homes have only one daemon.
    pub fn daemon_folder(&self) -> PathBuf {
        let own = self.root.join(HOSTS).exists().then(|| self.host_folder());
        own.filter(|folder| folder.exists()).unwrap_or_else(|| self.root.clone())
    }

    /// Has a file for each terminal tab that an editor has opened.
    pub fn tabs(&self) -> PathBuf {
        self.daemon_folder().join("tabs")
    }

    pub fn unknown_shapes(&self) -> PathBuf {
        self.root.join("unknown")
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("config.toml")
    }

    pub fn log(&self) -> PathBuf {
        self.daemon_folder().join("daemon.log")
    }

    /// Signs the ledgers of all projects.
    pub fn signing_key(&self) -> PathBuf {
        self.root.join("ledger.key")
    }

    /// The daemon holds a lock on this file for as long as it lives.
    pub fn lock(&self) -> PathBuf {
        self.daemon_folder().join(LOCK)
    }

    /// The copy of the program that hooks run. It stays put when an editor extension updates.
    pub fn hook_program(&self) -> PathBuf {
        self.root.join("bin").join("turnback").with_extension(env::consts::EXE_EXTENSION)
    }

    /// Holds that copy's version.
    pub fn hook_version(&self) -> PathBuf {
        self.root.join("bin").join("version")
    }

    /// Notes that `copy` is a lane of the plain folder `project`. Git knows that of a worktree.
    pub fn link_copy(&self, copy: &Path, project: &Path) -> Result<()> {
        let link = self.copy_link(copy);
        fs::create_dir_all(self.root.join("copies"))
            .and_then(|()| fs::write(&link, path::to_bytes(project)))
            .could_not(|| format!("create {}", link.display()))
    }

    pub fn unlink_copy(&self, copy: &Path) {
        let _ = fs::remove_file(self.copy_link(copy));
    }

    pub fn project_of_copy(&self, copy: &Path) -> Option<PathBuf> {
        Some(path::from_bytes(&fs::read(self.copy_link(copy)).ok()?).into_owned())
            .filter(|it| it.is_absolute())
    }

    fn copy_link(&self, copy: &Path) -> PathBuf {
        let hash = blake3::hash(copy.as_os_str().as_encoded_bytes());
        self.root.join("copies").join(&hash.to_hex()[..32])
    }
}

/// This computer's name, fit for a folder. The hash tells computers of one name apart.
pub fn host_name() -> String {
    let name = host::name();
    let hash = blake3::hash(format!("turnback {name} {}", host::id()).as_bytes());
    let plain = name.chars().take_while(|it| it.is_ascii_alphanumeric() || *it == '-').take(16);
    format!("{}-{}", String::from_iter(plain), &hash.to_hex()[..8])
}

/// An agent need not have `TURNBACK_HOME` set, so the program that hooks run knows where it lies.
fn root_of_hook_program() -> Option<PathBuf> {
    let program = env::current_exe().ok()?;
    let home = Home { root: program.parent().filter(|it| it.ends_with("bin"))?.parent()?.into() };
    let is_used = [LOCK, HOSTS].iter().any(|name| home.root.join(name).exists());
    (is_used && home.hook_version().exists()).then_some(home.root)
}
