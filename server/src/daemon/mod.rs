//! The one daemon of a user: started on demand, reached over a private socket, gone when idle.

mod connection;
mod dialogs;
mod editor_words;
mod frames;
mod methods;
mod progress;
mod service;
mod settings_watch;
mod tenancy;
mod views;

use std::fs::{self, File};
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::JoinSet;
use turnback_agents::setup;
use turnback_engine::error::{Context, Result};
use turnback_engine::home::Home;
use turnback_engine::project::{ClientId, Engine};
use turnback_engine::store::{Lease, Need, Reserve};
use turnback_engine::version::version;
use turnback_platform::socket::Listener;
use turnback_platform::{child, file};

use self::connection::Seat;

const IDLE_TIME: Duration = Duration::from_secs(600);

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
    turnback_engine::store::tune_sqlite();
    turnback_platform::return_memory_early();
    file::keep_new_files_private();
    Reserve::new(home.root().into()).make_room(Need::Opening);
    let Some(lease) = tenancy::claim(&home)? else { return Ok(()) };
    start_log(&home);
    // It only passes messages on, and each hand-over between threads would cost a hook time.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.could_not(|| "start the daemon's threads")?;
    // Holding the lock proves that the socket's last owner is gone.
    let listener = runtime.block_on(async { Listener::bind(&home.daemon_folder()) });
    let listener = listener.could_not(|| format!("listen in {}", home.root().display()))?;
    let engine = Engine::new(home, turnback_feed::Background::for_project);
    setup::refresh_program(&engine.home).unwrap_or_else(|error| engine.problems.report(error));
    let daemon = Arc::new(Daemon { engine, stop: Notify::new() });
    let served = runtime.block_on(accept(&daemon, listener, &lease));
    runtime.shutdown_background();
    daemon.engine.give_up_leases();
    lease.give_up();
    served.could_not(|| "serve")
}

/// The client that starts the daemon sends its standard error to the log.
fn start_log(home: &Home) {
    if fs::metadata(home.log()).is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        let _ = File::create(home.log());
    }
    // Below this level, the LSP library logs whole messages, and prompts can hold secrets.
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::INFO)
        .with_writer(io::stderr)
        // On a full disk, its complaint that it cannot write would panic.
        .log_internal_errors(false)
        .init();
    tracing::info!("Turnback {} is serving as process {}", version(), std::process::id());
}

async fn accept(daemon: &Arc<Daemon>, mut listener: Listener, lease: &Lease) -> io::Result<()> {
    let mut termination = pin!(child::termination()?);
    let mut tenancy = pin!(tenancy::keep(&daemon.engine, lease));
    let (closing, closed) = tokio::sync::watch::channel(false);
    let mut connections = JoinSet::new();
    let mut seats = (0..).map(|client| Seat::new(daemon, ClientId(client)));
    let mut next_seat = None;
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(stream) => {
                    let seat = next_seat.take().or_else(|| seats.next()).expect("they never run out");
                    connections.spawn(connection::serve(seat, stream, closed.clone()));
                }
                Err(error) => {
                    daemon.engine.problems.report(format!("Could not accept a client: {error}"));
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
            Some(_) = connections.join_next() => next_seat = next_seat.or_else(|| seats.next()),
            () = tokio::time::sleep(IDLE_TIME), if connections.is_empty() => {
                if !daemon.engine.is_busy() {
                    break;
                }
            }
            () = daemon.stop.notified() => break,
            () = &mut termination => break,
            () = &mut tenancy => break,
        }
    }
    drop(listener);
    closing.send_replace(true);
    // Requests that have been read reach the queues before those are closed.
    let all_ended = async { while connections.join_next().await.is_some() {} };
    let _ = tokio::time::timeout(FAREWELL_TIME, all_ended).await;
    let finishing = Arc::clone(daemon);
    let _ = tokio::task::spawn_blocking(move || finishing.engine.finish()).await;
    let _ = tokio::time::timeout(FAREWELL_TIME, connections.join_all()).await;
    Ok(())
}
