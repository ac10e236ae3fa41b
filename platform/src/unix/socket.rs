//! How clients reach the daemon of a private folder: a Unix socket in it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::stat::Stat;

/// A client's end. It blocks, so that a hook needs no runtime.
pub type Stream = std::os::unix::net::UnixStream;

/// The daemon's end.
pub type Connection = tokio::net::UnixStream;

const NAME: &str = "daemon.sock";

/// Socket addresses hold 104 bytes on macOS.
const MAX_ADDRESS_BYTES: usize = 100;

pub fn connect(folder: &Path) -> io::Result<Stream> {
    with_address(folder, |address| Stream::connect(address))
}

/// Once it is dropped, no client can connect.
pub struct Listener {
    listener: tokio::net::UnixListener,
    path: PathBuf,
    identity: (u64, i64),
}

impl Listener {
    /// Needs a tokio runtime. The caller makes sure that no other daemon listens there.
    pub fn bind(folder: &Path) -> io::Result<Self> {
        let path = folder.join(NAME);
        let _ = fs::remove_file(&path);
        let listener = with_address(folder, |address| tokio::net::UnixListener::bind(address))?;
        Ok(Self { listener, identity: Stat::at(&path)?.identity(), path })
    }

    /// Nothing is lost if it is cancelled.
    pub async fn accept(&mut self) -> io::Result<Connection> {
        Ok(self.listener.accept().await?.0)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // If the folder was deleted and made again, the socket there is another daemon's.
        if Stat::at(&self.path).is_ok_and(|stat| stat.identity() == self.identity) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// A folder whose path is too long is reached through a symlink that lasts for the call.
fn with_address<T>(folder: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let path = folder.join(NAME);
    if path.as_os_str().len() <= MAX_ADDRESS_BYTES {
        return open(&path);
    }
    // Not `$TMPDIR`, which is itself long on macOS.
    let link = tempfile::Builder::new()
        .prefix("turnback-")
        .make_in("/tmp", |link| std::os::unix::fs::symlink(folder, link))?;
    open(&link.path().join(NAME))
}
