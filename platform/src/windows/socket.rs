//! How clients reach the daemon of a private folder: a pipe that is named after it.
//!
//! Any user can take a pipe's name, so a client sends nothing until it has seen who owns the pipe.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::io::Interest;
use tokio::net::windows::named_pipe::{
    ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions,
};
use tokio::runtime::{self, Runtime};
use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;

use crate::access::{Private, is_users_own};

/// A pipe is busy from one client's arrival until the daemon has opened it for the next.
const BUSY_PATIENCE: Duration = Duration::from_secs(10);

pub type Connection = NamedPipeServer;

/// It brings a runtime, since a blocking pipe has no timeout and cannot be written while it is read.
pub struct Stream(Arc<Shared>);

struct Shared {
    pipe: NamedPipeClient,
    runtime: Runtime,
    read_timeout: Mutex<Option<Duration>>,
}

pub fn connect(folder: &Path) -> io::Result<Stream> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let (name, deadline) = (name(folder), Instant::now() + BUSY_PATIENCE);
    let pipe = loop {
        let _inside = runtime.enter();
        match ClientOptions::new().open(&name) {
            Err(error)
                if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32)
                    && Instant::now() < deadline =>
            {
                thread::sleep(Duration::from_millis(1));
            }
            opened => break opened?,
        }
    };
    if !is_users_own(&pipe)? {
        return Err(io::Error::other(format!("another user holds the pipe {name}")));
    }
    Ok(Stream(Arc::new(Shared { pipe, runtime, read_timeout: Mutex::new(None) })))
}

impl Stream {
    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self(Arc::clone(&self.0)))
    }

    pub fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        *self.0.read_timeout.lock() = timeout;
        Ok(())
    }

    /// A pipe cannot be half closed. The daemon sees its end when this process exits.
    pub fn shutdown(&self, _how: Shutdown) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Shared { pipe, runtime, read_timeout } = &*self.0;
        let timeout = read_timeout.lock().unwrap_or(Duration::MAX);
        let reading = once_ready(pipe, Interest::READABLE, || pipe.try_read(buffer));
        let read = runtime.block_on(async { tokio::time::timeout(timeout, reading).await });
        read.unwrap_or_else(|_| Err(ErrorKind::WouldBlock.into()))
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Shared { pipe, runtime, .. } = &*self.0;
        runtime.block_on(once_ready(pipe, Interest::WRITABLE, || pipe.try_write(bytes)))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

async fn once_ready(
    pipe: &NamedPipeClient,
    interest: Interest,
    mut act: impl FnMut() -> io::Result<usize>,
) -> io::Result<usize> {
    loop {
        pipe.ready(interest).await?;
        match act() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            acted => return acted,
        }
    }
}

pub struct Listener {
    name: String,
    waiting: NamedPipeServer,
}

impl Listener {
    /// The last daemon's clients may still hold the name, so it need not be the first to take it.
    pub fn bind(folder: &Path) -> io::Result<Self> {
        let name = name(folder);
        Ok(Self { waiting: create(&name)?, name })
    }

    pub async fn accept(&mut self) -> io::Result<Connection> {
        let connected = self.waiting.connect().await;
        let pipe = std::mem::replace(&mut self.waiting, create(&self.name)?);
        connected.map(|()| pipe)
    }
}

#[expect(unsafe_code, reason = "tokio takes a pipe's access only as a pointer")]
fn create(name: &str) -> io::Result<NamedPipeServer> {
    let private = Private::new()?;
    let mut attributes = private.attributes();
    // SAFETY: the attributes and their descriptor outlive the call.
    let pipe = unsafe {
        ServerOptions::new().create_with_security_attributes_raw(name, (&raw mut attributes).cast())
    }?;
    // Whoever took the name first decides who may connect.
    if !is_users_own(&pipe)? {
        return Err(io::Error::other(format!("another user holds the pipe {name}")));
    }
    Ok(pipe)
}

fn name(folder: &Path) -> String {
    let hash = blake3::hash(folder.as_os_str().as_encoded_bytes());
    format!(r"\\.\pipe\turnback-{}", &hash.to_hex()[..32])
}
