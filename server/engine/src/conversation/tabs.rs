//! The terminal tabs that editors have opened, and how to make one end its program.
//!
//! A tab outlives the window that opened it, and the daemon too. So each has a file in Turnback's
//! home, and obeys an order that is left beside it. The order waits for a tab that is not running,
//! since an editor runs a tab's command again when it restores it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use turnback_protocol::{Launch, Process};

use crate::error::{Context, Error, Result};
use crate::home::{Home, replace_file};
use crate::process;
use crate::workspace::{LanePath, resolve};

pub const RESTART_WARNING: &str = "The agent in this session's tab is restarted, and text that you have typed there but not sent is lost. Copy it first if you want to keep it.";

/// How long a tab that is not running may still be restored.
const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

/// Far more than a tab gives its program to end.
const CLOSING_TIME: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize)]
pub struct Tab {
    pub process: Process,
    pub session: Option<String>,
    /// Where its program started.
    folder: String,
    #[serde(skip)]
    file: PathBuf,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Order {
    Close,
    /// The conversation has moved, and this continues it.
    Resume(Launch),
}

impl Tab {
    /// Makes this process a tab. It takes the place of the session's other tabs.
    pub fn open(home: &Home, id: &str, session: Option<String>) -> Result<Self> {
        let process =
            process::this().ok_or_else(|| Error::failed("Could not find this process"))?;
        let folder = std::env::current_dir().could_not(|| "find the tab's folder")?;
        let folder = LanePath::new(&resolve(&folder)).to_string();
        let name = format!("{}.tab", &blake3::hash(id.as_bytes()).to_hex()[..32]);
        let tab = Self { process, session, folder, file: home.tabs().join(name) };
        write(&tab.file, &tab)?;
        let replaces = tab.session.is_some() && tab.order() != Some(Order::Close);
        for other in all(home).into_iter().filter(|other| other.file != tab.file) {
            if other.is_abandoned() {
                other.remove();
            } else if replaces && other.session == tab.session {
                other.give(&Order::Close)?;
            }
        }
        Ok(tab)
    }

    /// The last one that it was given.
    pub fn order(&self) -> Option<Order> {
        read(&self.order_file())
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.file);
        let _ = fs::remove_file(self.order_file());
    }

    fn give(&self, order: &Order) -> Result<()> {
        if self.order() == Some(Order::Close) { Ok(()) } else { write(&self.order_file(), order) }
    }

    fn order_file(&self) -> PathBuf {
        self.file.with_extension("order")
    }

    fn is_abandoned(&self) -> bool {
        let opened = fs::metadata(&self.file).and_then(|file| file.modified());
        let age = opened.ok().and_then(|opened| opened.elapsed().ok());
        age > Some(KEPT_FOR) && !process::lives(self.process)
    }

    fn is_in(&self, root: &Path) -> bool {
        Path::new(&self.folder).starts_with(LanePath::new(root).to_string())
    }
}

/// Those that are running, and have not been told to close.
pub fn open_tabs(home: &Home) -> Vec<Tab> {
    let mut tabs = all(home);
    tabs.retain(|tab| process::lives(tab.process) && tab.order() != Some(Order::Close));
    tabs
}

pub fn has_tab(home: &Home, session: &str) -> bool {
    open_tabs(home).iter().any(|tab| tab.session.as_deref() == Some(session))
}

pub fn open_in(home: &Home, root: &Path) -> Vec<Tab> {
    open_tabs(home).into_iter().filter(|tab| tab.is_in(root)).collect()
}

/// Ends the agent that still has the session's old conversation, where a prompt would revive it.
pub fn restart(home: &Home, session: &str, launch: Option<&Launch>) -> Result<()> {
    let order = launch.cloned().map_or(Order::Close, Order::Resume);
    let mut tabs = all(home).into_iter().filter(|tab| tab.session.as_deref() == Some(session));
    tabs.try_for_each(|tab| tab.give(&order))
}

/// Returns once the tabs in that folder have ended their programs.
pub fn close_in(home: &Home, root: &Path) -> Result<()> {
    let tabs: Vec<_> = all(home).into_iter().filter(|tab| tab.is_in(root)).collect();
    tabs.iter().try_for_each(|tab| tab.give(&Order::Close))?;
    let deadline = Instant::now() + CLOSING_TIME;
    while let Some(tab) = tabs.iter().find(|tab| process::lives(tab.process)) {
        if Instant::now() >= deadline {
            let message =
                format!("A tab in {} (process {}) has not closed", tab.folder, tab.process.pid);
            return Err(Error::bad_input(message, "Close it in the editor, and try again."));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

fn all(home: &Home) -> Vec<Tab> {
    let files = fs::read_dir(home.tabs()).into_iter().flatten().flatten().map(|it| it.path());
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "tab"));
    files.filter_map(|file| read(&file).map(|tab| Tab { file, ..tab })).collect()
}

fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

fn write(file: &Path, value: &impl Serialize) -> Result<()> {
    let content = serde_json::to_vec(value).could_not(|| "describe a tab")?;
    let attempt = || format!("write {}", file.display());
    fs::create_dir_all(file.parent().unwrap_or(file)).could_not(attempt)?;
    replace_file(file, &content).could_not(attempt)
}
