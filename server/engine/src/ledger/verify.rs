//! Checks the ledger entry by entry, every event against its entry, and all content against its hash.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use ed25519_dalek::VerifyingKey;
use rayon::prelude::*;

use super::chain::{Entry, Link};
use super::damage::unreadable_rows;
use super::digest::digest;
use super::sources::Derived;
use super::{Event, EventId, Source};
use crate::error::{Error, Result};
use crate::store::{ObjectId, Store};
use crate::timeline::{Checkpoint, References};

const BATCH: usize = 4096;

#[derive(Debug, Default)]
pub struct Verified {
    pub entries: u64,
    pub contents: u64,
    pub fault: Option<String>,
    pub seal: Option<String>,
    /// How many events from before the given seal have been amended or removed since.
    pub amended: usize,
}

/// The noted end of the ledger is read first, since it must not be newer than the view of the store.
pub fn verify(store_file: &Path, key: &VerifyingKey, seal: Option<&str>) -> Result<Verified> {
    let sealed_at = seal.map(number_of).transpose()?;
    let (noted, store) = match store_file.exists() {
        true => (Link::noted(&Store::read(store_file)?)?, Store::read(store_file)?),
        false => (None, Store::empty()?),
    };
    let mut check = Check { store: &store, verified: Verified::default(), newest: BTreeMap::new() };
    let outcome = (|| {
        store.check_pages()?;
        check.chain(key, sealed_at)?;
        check.leads_through(noted, seal.zip(sealed_at))?;
        check.events()?;
        check.content()?;
        let unreadable = unreadable_rows(&store)?.pop();
        unreadable
            .map_or(Ok(()), |it| fault(format!("One of the store's {} makes no sense", it.table)))
    })();
    // A row that cannot even be read has been altered too.
    Ok(Verified { fault: outcome.err().map(|error| error.message), ..check.verified })
}

fn number_of(seal: &str) -> Result<i64> {
    let number = seal.split_once('-').and_then(|(number, _)| number.parse().ok());
    let hint = "Give one that `turnback verify` printed.";
    number.ok_or_else(|| Error::bad_input(format!("{seal:?} is not a seal"), hint))
}

fn fault<T>(message: String) -> Result<T> {
    Err(Error::failed(message))
}

struct Check<'a> {
    store: &'a Store,
    verified: Verified,
    /// The number and the digest of each event's newest entry.
    newest: BTreeMap<EventId, (i64, Option<Vec<u8>>)>,
}

impl Check<'_> {
    fn chain(&mut self, key: &VerifyingKey, sealed_at: Option<i64>) -> Result<()> {
        let (mut end, mut from) = (Link::default(), i64::MIN);
        loop {
            let entries = Entry::after(self.store, from, BATCH)?;
            let Some(last) = entries.last().map(|entry| entry.link.clone()) else { break };
            let previous = |index: usize| index.checked_sub(1).map_or(&end, |it| &entries[it].link);
            let is_broken = |index: &usize| !entries[*index].follows(previous(*index), key);
            if let Some(index) = (0..entries.len()).into_par_iter().find_first(is_broken) {
                let (number, expected) = (entries[index].link.number, previous(index).number + 1);
                self.verified.entries += index as u64;
                return fault(match number {
                    _ if number > expected => format!("Entry {expected} of the ledger is missing"),
                    1 => "Entry 1 of the ledger has been altered or moved, or was signed with another key".into(),
                    _ => format!("Entry {number} of the ledger has been altered or moved: its signature does not fit"),
                });
            }
            self.verified.entries += entries.len() as u64;
            for Entry { link, event, digest } in entries {
                let earlier = self.newest.insert(event, (link.number, digest));
                let spans_seal =
                    |at| earlier.is_some_and(|(number, _)| number <= at) && at < link.number;
                self.verified.amended += usize::from(sealed_at.is_some_and(spans_seal));
            }
            (from, end) = (last.number, last);
        }
        self.verified.seal = (end.number > 0).then(|| end.seal());
        Ok(())
    }

    fn leads_through(&self, noted: Option<Link>, seal: Option<(&str, i64)>) -> Result<()> {
        let link = |number| Link::at(self.store, number);
        if let Some(noted) = noted.filter(|noted| noted.number > 0)
            && link(noted.number)?.as_ref() != Some(&noted)
        {
            let (has, had) = (self.verified.entries, noted.number);
            if has >= had as u64 {
                return fault(format!("Entry {had} of the ledger is not the one that was written"));
            }
            let missing = format!("Entry {} of the ledger is missing", has + 1);
            return fault(format!("{missing}: it ends early, and had {had} entries"));
        }
        match seal {
            Some((seal, number)) if link(number)?.is_none_or(|link| link.seal() != seal) => {
                fault(format!("The ledger does not lead through the seal {seal}"))
            }
            _ => Ok(()),
        }
    }

    fn events(&mut self) -> Result<()> {
        let store = self.store;
        let sql = "SELECT source, key FROM unsealed";
        let unsealed: HashSet<_> =
            store.rows(sql, [], |row| Ok(Source::read(row)?.stored()))?.into_iter().collect();
        let mut signed = BTreeMap::new();
        for (&id, (number, digest)) in &self.newest {
            signed.extend(digest.as_ref().map(|digest| (number, (id, digest))));
        }
        let mut unsigned = BTreeSet::from_iter(store.column("SELECT id FROM events", [])?);
        for (number, (id, signed)) in signed {
            let entry = || format!("(entry {number} of the ledger)");
            let Some(Event { source, summary, .. }) = Event::select(store, "id = ?", [id])?.pop()
            else {
                return fault(format!("Event e{} has been removed {}", id.0, entry()));
            };
            if !unsealed.contains(&source.stored())
                && digest(store, id, source).ok().as_ref() != Some(signed)
            {
                let event = format!("Event e{}, “{summary}”,", id.0);
                return fault(format!("{event} has been altered or removed {}", entry()));
            }
            unsigned.remove(&id);
        }
        if let Some(EventId(id)) = unsigned.first() {
            return fault(format!("Event e{id} has no entry in the ledger"));
        }
        for source in store.rows(include_str!("unlisted.sql"), [], Source::read)? {
            if let Some(derived) = Derived::of(store, source)? {
                return fault(format!("“{}” has no entry in the ledger", derived.event.summary));
            }
        }
        Ok(())
    }

    fn content(&mut self) -> Result<()> {
        let store = self.store;
        let stored: Vec<ObjectId> = store.column("SELECT id FROM objects ORDER BY rowid", [])?;
        for &id in &stored {
            if store.get(id).is_err() {
                return fault(format!("The stored content of {} is damaged", self.describe(id)?));
            }
            self.verified.contents += 1;
        }
        let stored: HashSet<_> = stored.into_iter().collect();
        for &id in References::find(store, &[])?.all().filter(|id| !stored.contains(id)) {
            if store.removal(id)?.is_none() {
                return fault(format!("The stored content of {} is missing", self.describe(id)?));
            }
        }
        Ok(())
    }

    fn describe(&self, id: ObjectId) -> Result<String> {
        let holder = Checkpoint::select(self.store, "?1 IN (input, output) LIMIT 1", [id])?.pop();
        if let Some(checkpoint) = holder {
            return Ok(format!("checkpoint {}", checkpoint.name));
        }
        let paths = References::holders(self.store, |other| other == id)?;
        Ok(paths.first().map_or(id.to_string(), |path| format!("a version of {path}")))
    }
}
