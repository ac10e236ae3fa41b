//! Makes this the one daemon of its computer, and notices when it no longer is.

use std::time::{Duration, Instant};

use turnback_engine::error::{Context, Error, Result};
use turnback_engine::home::Home;
use turnback_engine::project::Engine;
use turnback_engine::store::{Claim, Lease};
use turnback_platform::{host, socket};

/// How long a daemon that is finishing its work may keep its successor waiting.
const HANDOVER_TIME: Duration = Duration::from_secs(30);

/// Each check wakes a daemon that is otherwise idle.
const CHECKING_PERIOD: Duration = Duration::from_secs(4);

/// `None` if another daemon is serving, or this computer has only now got a folder of its own.
/// The client then tries again.
pub fn claim(home: &Home) -> Result<Option<Lease>> {
    let (folder, lock) = (home.daemon_folder(), home.lock());
    let is_common = folder == home.root();
    let move_out = || home.add_host_folder().map(|()| None);
    if is_common && host::is_on_network(&folder) {
        return move_out();
    }
    let deadline = Instant::now() + HANDOVER_TIME;
    while Instant::now() < deadline {
        match Lease::claim(&lock).could_not(|| format!("lock {}", lock.display()))? {
            Claim::Granted(lease) => return Ok(Some(lease)),
            _ if socket::connect(&folder).is_ok() => return Ok(None),
            Claim::HeldElsewhere if is_common => return move_out(),
            _ => std::thread::sleep(Duration::from_millis(5)),
        }
    }
    // A client shows only this line.
    Err(Error::failed(format!(
        "Another daemon holds {} and does not answer. End the last process that its log names",
        lock.display()
    )))
}

/// Renews the leases, and returns once one is lost, as when the home has been removed.
/// No client can find this daemon then, and the next starts another.
pub async fn keep(engine: &Engine, lease: &Lease) {
    let (home, folder) = (&engine.home, engine.home.daemon_folder());
    let mut renewed = Instant::now();
    while lease.is_held() && engine.holds_its_stores() && home.daemon_folder() == folder {
        if renewed.elapsed() >= Lease::RENEWAL {
            lease.renew();
            engine.renew_leases();
            renewed = Instant::now();
        }
        tokio::time::sleep(CHECKING_PERIOD).await;
    }
}
