//! The right to use something in a home that several computers may share.
//!
//! A lock says that a daemon has it, and a note beside the lock says on which computer. A network
//! disk may be mounted so that locks hold on one computer only. There the note counts by itself,
//! for as long as its daemon keeps renewing it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use turnback_platform::stat::Stat;
use turnback_platform::{file, host};

use crate::home::host_name;

/// Far longer than [`Lease::RENEWAL`], since the computers' clocks may differ.
const LIFETIME: Duration = Duration::from_secs(300);

pub struct Lease {
    path: PathBuf,
    /// `None` if the disk had no room for it.
    note: Option<File>,
    identities: [Option<(u64, i64)>; 2],
    lock: File,
}

pub enum Claim {
    Granted(Lease),
    /// By another process of this computer, or one that has left no note.
    HeldHere,
    HeldElsewhere,
}

#[derive(Serialize, Deserialize)]
struct Note {
    host: String,
    is_on_network: bool,
}

impl Lease {
    pub const RENEWAL: Duration = Duration::from_secs(10);

    /// `path` is the lock's. It never waits.
    pub fn claim(path: &Path) -> io::Result<Claim> {
        let (lock, note_path) = (file::open_for_locking(path)?, note_of(path));
        let is_locked = match lock.try_lock() {
            Ok(()) => false,
            Err(TryLockError::WouldBlock) => true,
            Err(TryLockError::Error(error)) => return Err(error),
        };
        let own = Note::new(path);
        let found = fs::read(&note_path).ok();
        let noted = found.as_ref().and_then(|json| serde_json::from_slice::<Note>(json).ok());
        let is_anothers = match &noted {
            Some(noted) => noted.host != own.host,
            // It may be just being written.
            None => found.is_some() && own.is_on_network,
        };
        let locks_may_fail = own.is_on_network || noted.is_some_and(|it| it.is_on_network);
        if is_anothers && (is_locked || (locks_may_fail && is_recent(&note_path))) {
            return Ok(Claim::HeldElsewhere);
        }
        if is_locked {
            return Ok(Claim::HeldHere);
        }

        if found.is_some() {
            let _ = fs::remove_file(&note_path);
        }
        let note = match file::private_options().write(true).create_new(true).open(&note_path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Ok(Claim::HeldElsewhere);
            }
            Err(error) if locks_may_fail => return Err(error),
            note => note.ok(),
        };
        let lease = Self { path: path.into(), note, identities: identities(path), lock };
        lease.renew();
        Ok(Claim::Granted(lease))
    }

    /// False once its files have been removed, or another computer has found it lapsed.
    pub fn is_held(&self) -> bool {
        identities(&self.path) == self.identities
    }

    /// The note is written anew, since a laptop's name changes with its network.
    pub fn renew(&self) {
        let Some(mut note) = self.note.as_ref() else { return };
        let mut write = || -> io::Result<()> {
            let json = serde_json::to_vec(&Note::new(&self.path))?;
            note.rewind()?;
            note.write_all(&json)?;
            note.set_len(json.len() as u64)
        };
        let _ = write();
    }

    /// Lets other computers have it as soon as the lock goes, which is with this process.
    pub fn give_up(&self) {
        if self.is_held() {
            let _ = fs::remove_file(note_of(&self.path));
        }
    }

    /// The same for a process that goes on.
    pub fn give_up_now(&self) {
        self.give_up();
        let _ = self.lock.unlock();
    }
}

impl Note {
    fn new(lock: &Path) -> Self {
        Self { host: host_name(), is_on_network: host::is_on_network(lock) }
    }
}

fn note_of(lock: &Path) -> PathBuf {
    lock.with_extension("host")
}

fn is_recent(note: &Path) -> bool {
    let renewed = fs::metadata(note).and_then(|note| note.modified());
    renewed.is_ok_and(|time| time.elapsed().unwrap_or_default() < LIFETIME)
}

fn identities(lock: &Path) -> [Option<(u64, i64)>; 2] {
    [lock, &note_of(lock)].map(|file| Stat::at(file).ok().map(|stat| stat.identity()))
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    fn leave_note(lock: &Path, is_on_network: bool, age: Duration) {
        let file = File::create(note_of(lock)).unwrap();
        serde_json::to_writer(&file, &Note { host: "another".into(), is_on_network }).unwrap();
        file.set_modified(SystemTime::now() - age).unwrap();
    }

    #[test]
    fn a_note_without_a_lock_counts_only_on_a_network_disk_and_until_it_lapses() {
        let folder = tempfile::tempdir().unwrap();
        for (name, is_on_network, age, is_granted) in [
            ("local", false, Duration::ZERO, true),
            ("renewed", true, Duration::ZERO, false),
            ("lapsed", true, LIFETIME, true),
        ] {
            let lock = folder.path().join(name);
            leave_note(&lock, is_on_network, age);
            let claim = Lease::claim(&lock).unwrap();
            assert_eq!(matches!(claim, Claim::Granted(_)), is_granted, "{name}");
        }
    }

    #[test]
    fn a_lease_is_lost_with_its_note() {
        let folder = tempfile::tempdir().unwrap();
        let lock = folder.path().join("a.lock");
        let Claim::Granted(lease) = Lease::claim(&lock).unwrap() else { panic!("it was free") };
        assert!(lease.is_held() && matches!(Lease::claim(&lock).unwrap(), Claim::HeldHere));

        fs::remove_file(note_of(&lock)).unwrap();
        leave_note(&lock, true, Duration::ZERO);
        lease.give_up();

        assert!(!lease.is_held() && matches!(Lease::claim(&lock).unwrap(), Claim::HeldElsewhere));
    }
}
