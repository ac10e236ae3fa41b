//! The one daemon of a user: started on demand, reached over a private socket, gone when idle.

mod connection;
mod frames;
mod methods;
mod service;
mod settings_watch;
mod tuning;
mod views;

use std::fs::{self, File, TryLockError};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::task::JoinSet;
use turnback_platform::socket::{self, Listener};
use turnback_platform::{child, file};

use crate::actions::{ClientId, Engine, setup};
use crate::error::{Context, Error, Result};
use crate::home::Home;

const IDLE_TIME: Duration = Duration::from_secs(600);

/// How long a daemon that is finishing its work may keep its successor waiting.
const HANDOVER_TIME: Duration = Duration::from_secs(30);

/// How long the last replies may take to leave.
const FAREWELL_TIME: Duration = Duration::from_secs(2);

const MAX_LOG_BYTES: u64 = 4 << 20;

/// What all connections share.
struct Daemon {
    engine: Engine,
    stop: Notify,
}

/// Returns at once if another daemon is serving.
pub fn serve(home: Home) -> Result<()> {
    tuning::apply();
    file::keep_new_files_private();
    let Some(_lock) = lock(&home)? else { return Ok(()) };
    start_log(&home);
    // It only passes messages on, and each hand-over between threads would cost a hook time.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.could_not(|| "start the daemon's threads")?;
    // Holding the lock proves that the socket's last owner is gone.
    let listener = runtime.block_on(async { Listener::bind(home.root()) });
    let listener = listener.could_not(|| format!("listen in {}", home.root().display()))?;
    let daemon = Arc::new(Daemon { engine: Engine::new(home), stop: Notify::new() });
    setup::refresh_program(&daemon.engine.home)
        .unwrap_or_else(|error| daemon.engine.problems.report(error));
    let served = runtime.block_on(accept(&daemon, listener));
    runtime.shutdown_background();
    served.could_not(|| "serve")
}

fn lock(home: &Home) -> Result<Option<File>> {
    let attempt = || format!("lock {}", home.lock().display());
    let file = file::open_for_locking(&home.lock()).could_not(attempt)?;
    let deadline = Instant::now() + HANDOVER_TIME;
    while Instant::now() < deadline {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(error).could_not(attempt),
            Err(TryLockError::WouldBlock) if socket::connect(home.root()).is_ok() => {
                return Ok(None);
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
        }
    }
    // A client shows only this line.
    Err(Error::failed(format!(
        "Another daemon holds {} and does not answer. End the last process that its log names",
        home.lock().display()
    )))
}

/// The client that starts the daemon sends its standard error to the log.
fn start_log(home: &Home) {
    if fs::metadata(home.log()).is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        let _ = File::create(home.log());
    }
    // Below this level, the LSP library logs whole messages, and prompts can hold secrets.
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::INFO)
        .with_writer(std::io::stderr)
        .init();
    tracing::info!(
        "Turnback {} is serving as process {}",
        crate::version::version(),
        std::process::id()
    );
}

async fn accept(daemon: &Arc<Daemon>, mut listener: Listener) -> std::io::Result<()> {
    let mut termination = pin!(child::termination()?);
    let (closing, closed) = tokio::sync::watch::channel(false);
    let mut connections = JoinSet::new();
    for client in 0.. {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(stream) => {
                    connections.spawn(connection::serve(Arc::clone(daemon), ClientId(client), stream, closed.clone()));
                }
                Err(error) => {
                    daemon.engine.problems.report(format!("Could not accept a client: {error}"));
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
            Some(_) = connections.join_next() => {}
            () = tokio::time::sleep(IDLE_TIME), if connections.is_empty() => {
                if !daemon.engine.is_busy() {
                    break;
                }
            }
            () = daemon.stop.notified() => break,
            () = &mut termination => break,
        }
    }
    drop(listener);
    closing.send_replace(true);
    // Requests that have been read reach the queues before those are closed.
    let _ = tokio::time::timeout(FAREWELL_TIME, async {
        while connections.join_next().await.is_some() {}
    })
    .await;
    let finishing = Arc::clone(daemon);
    let _ = tokio::task::spawn_blocking(move || finishing.engine.finish()).await;
    let _ = tokio::time::timeout(FAREWELL_TIME, connections.join_all()).await;
    Ok(())
}
