//! The chain of signed entries, and the user's key.
//!
//! Each signature covers the one before it. The newest is also noted beside the store, since a chain
//! cannot show that its own end has been cut off.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use turnback_platform::folder::Folder;

use super::EventId;
use crate::error::{Context, Error, Result};
use crate::home::{Home, replace_file};
use crate::store::Store;

/// Keeps these signatures from meaning anything elsewhere.
const PURPOSE: &[u8] = b"turnback ledger 1\0";

pub struct Ledger {
    key: SigningKey,
    end_file: PathBuf,
    end: Link,
}

/// An entry, as the next one refers to it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Link {
    pub number: i64,
    pub signature: Vec<u8>,
}

pub struct Entry {
    pub link: Link,
    pub event: EventId,
    /// `None` says that the event has gone.
    pub digest: Option<Vec<u8>>,
}

impl Ledger {
    /// For one job. It goes on from the noted end, so that entries which were cut off stay missed.
    pub fn open(store: &Store, home: &Home) -> Result<Self> {
        let stored = Link::at(store, Link::newest_number(store)?)?.unwrap_or_default();
        let noted = Link::noted(store)?.filter(|noted| noted.number > stored.number);
        Ok(Self { key: key(home)?, end_file: end_file(store), end: noted.unwrap_or(stored) })
    }

    pub fn next_number(&self) -> i64 {
        self.end.number + 1
    }

    pub fn append(&mut self, store: &Store, event: EventId, digest: Option<&[u8]>) -> Result<()> {
        let number = self.next_number();
        let signature =
            self.key.sign(&message(&self.end, number, event, digest)).to_bytes().to_vec();
        let sql = "INSERT INTO ledger (number, event, digest, signature) VALUES (?, ?, ?, ?)";
        store.execute(sql, (number, event, digest, &signature))?;
        self.end = Link { number, signature };
        Ok(())
    }

    /// Call it only after the commit: the noted end may lag behind the store, but never lead.
    pub fn note_end(&self) -> Result<()> {
        let bytes = [&self.end.number.to_be_bytes()[..], &self.end.signature].concat();
        let file = &self.end_file;
        replace_file(file, &bytes).could_not(|| format!("write {}", file.display()))
    }
}

impl Link {
    /// Up to `limit` of the entries after this one, each with the event that it adds, changes or removes.
    /// This is how the feed follows the store. `None` if the ledger does not lead through this entry.
    pub fn following(&self, store: &Store, limit: usize) -> Result<Option<Vec<(Self, EventId)>>> {
        if Self::at(store, self.number)?.unwrap_or_default() != *self {
            return Ok(None);
        }
        let later = Entry::after(store, self.number, limit)?;
        Ok(Some(later.into_iter().map(|entry| (entry.link, entry.event)).collect()))
    }

    pub(super) fn at(store: &Store, number: i64) -> Result<Option<Self>> {
        let next = Entry::after(store, number.saturating_sub(1), 1)?.pop();
        Ok(next.map(|entry| entry.link).filter(|link| link.number == number))
    }

    pub fn newest_number(store: &Store) -> Result<i64> {
        store.value("SELECT coalesce(max(number), 0) FROM ledger", [])
    }

    /// A store that has never had an event is a new one, in the place of the one that was noted.
    pub fn noted(store: &Store) -> Result<Option<Self>> {
        let sql = "SELECT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'events')";
        if !store.value::<bool>(sql, [])? {
            return Ok(None);
        }
        let bytes = fs::read(end_file(store)).unwrap_or_default();
        Ok(bytes.split_first_chunk().map(|(number, signature)| Self {
            number: i64::from_be_bytes(*number),
            signature: signature.into(),
        }))
    }

    /// Short enough to write down.
    pub fn seal(&self) -> String {
        format!("{}-{:.32}", self.number, blake3::hash(&self.signature).to_hex())
    }
}

impl Entry {
    pub(super) fn after(store: &Store, number: i64, limit: usize) -> Result<Vec<Self>> {
        let sql = "SELECT number, signature, event, digest FROM ledger WHERE number > ? ORDER BY number LIMIT ?";
        store.rows(sql, (number, limit), |row| {
            let bytes = |index| {
                Ok::<_, rusqlite::Error>(row.get_ref(index)?.as_bytes_or_null()?.map(Vec::from))
            };
            let link = Link { number: row.get(0)?, signature: bytes(1)?.unwrap_or_default() };
            Ok(Self { link, event: row.get(2)?, digest: bytes(3)? })
        })
    }

    pub fn follows(&self, previous: &Link, key: &VerifyingKey) -> bool {
        let message = message(previous, self.link.number, self.event, self.digest.as_deref());
        Signature::from_slice(&self.link.signature)
            .is_ok_and(|signature| key.verify_strict(&message, &signature).is_ok())
    }
}

fn message(previous: &Link, number: i64, event: EventId, digest: Option<&[u8]>) -> Vec<u8> {
    let (number, event) = (number.to_be_bytes(), event.0.to_be_bytes());
    [PURPOSE, &previous.signature, &number, &event, digest.unwrap_or_default()].concat()
}

pub fn public_key(home: &Home) -> Result<VerifyingKey> {
    Ok(key(home)?.verifying_key())
}

/// Made on first use, readable by the user alone.
fn key(home: &Home) -> Result<SigningKey> {
    let path = home.signing_key();
    if !path.exists() {
        let create = || -> std::io::Result<()> {
            let mut secret = [0; 32];
            getrandom::fill(&mut secret).map_err(std::io::Error::other)?;
            let mut file = tempfile::NamedTempFile::new_in(home.root())?;
            file.write_all(&secret)?;
            turnback_platform::file::sync(file.as_file())?;
            match file.persist_noclobber(&path) {
                Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => {
                    Err(failure.error)
                }
                _ => Folder::open(home.root().into())?.sync(),
            }
        };
        create().could_not(|| format!("create {}", path.display()))?;
    }
    let secret = fs::read(&path).could_not(|| format!("read {}", path.display()))?;
    let hint = "Restore it from a backup. If you delete it, new entries get a new key and old ones can no longer be verified.";
    let refusal = |_| Error::bad_input(format!("{} is not a key", path.display()), hint);
    secret.as_slice().try_into().map_err(refusal)
}

fn end_file(store: &Store) -> PathBuf {
    store.path().with_file_name("ledger.end")
}
