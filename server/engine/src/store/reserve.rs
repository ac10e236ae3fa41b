//! Room that is set aside on the stores' disk, so that going back still works once it is full.
//!
//! It is given up a piece at a time, since whatever filled the disk may still be writing.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use turnback_platform::disk;

use super::Store;
use crate::error::Result;

const PIECE_BYTES: u64 = 4 << 20;
const MAX_PIECES: u64 = 16;

/// A quota does not show as a full disk, so there is no telling when the next try would succeed.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// May use half of the reserve.
    Recording,
    /// Starting the daemon or opening a store. It takes little, and nothing works without it.
    Opening,
    /// What the person asks for to put things right, such as a rollback. May use all of it.
    Repair,
}

pub struct Reserve {
    /// Turnback's own folder.
    home: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// While there are any, the room is theirs.
    repairs: usize,
    /// How many pieces they have been given.
    lent: u64,
    failed: Option<Instant>,
}

/// A repair has its room for as long as it keeps this, and then gives back what it has not used.
pub struct Room<'a>(&'a Reserve, Need);

impl Reserve {
    pub fn new(home: PathBuf) -> Self {
        Self { home, state: Mutex::default() }
    }

    /// Gives up as much as `need` lacks, and may have.
    pub fn make_room(&self, need: Need) -> Room<'_> {
        let mut state = self.state.lock();
        state.repairs += usize::from(need == Need::Repair);
        let wanted = if need == Need::Repair { MAX_PIECES * PIECE_BYTES } else { PIECE_BYTES };
        let free = match disk::space(&self.home) {
            _ if need != Need::Recording && !self.can_write() => 0,
            space => space.map_or(u64::MAX, |space| space.free),
        };
        if free < wanted {
            let kept = if need == Need::Recording { self.whole().div_ceil(2) } else { 0 };
            let lacking = (wanted - free).div_ceil(PIECE_BYTES);
            for number in (kept..self.pieces()).rev().take(lacking as usize) {
                self.remove(number);
                state.lent += u64::from(need == Need::Repair);
            }
        }
        Room(self, need)
    }

    /// Takes back what is missing, as far as that leaves room for recording.
    pub fn fill(&self) {
        let mut state = self.state.lock();
        let is_paused = state.failed.is_some_and(|time| time.elapsed() < PAUSE_AFTER_FAILURE);
        if state.repairs > 0 || is_paused || self.piece(MAX_PIECES - 1).exists() {
            return;
        }
        for number in self.pieces()..self.whole() {
            if !disk::space(&self.home).is_ok_and(|space| space.free >= 3 * PIECE_BYTES) {
                return;
            }
            match self.add(number) {
                Ok(false) => {}
                // A hook may be waiting, so the next piece comes after the next job.
                Ok(true) => return,
                Err(_) => {
                    (number.saturating_sub(1)..=number).for_each(|it| self.remove(it));
                    state.failed = Some(Instant::now());
                    return;
                }
            }
        }
    }

    /// Returns whether it had to be written, which is slow.
    fn add(&self, number: u64) -> io::Result<bool> {
        // Not its parents: a home that has been removed must not come back for this.
        let _ = fs::create_dir(self.home.join("reserve"));
        let mut file = File::create(self.piece(number))?;
        if disk::allocate(&file, PIECE_BYTES).is_ok() {
            return Ok(false);
        }
        // Zeros would take no room on a disk that compresses.
        let noise = blake3::Hasher::new().update(&number.to_le_bytes()).finalize_xof();
        io::copy(&mut noise.take(PIECE_BYTES), &mut file)?;
        Ok(true)
    }

    fn remove(&self, number: u64) {
        let _ = fs::remove_file(self.piece(number));
    }

    fn can_write(&self) -> bool {
        tempfile::tempfile_in(&self.home).and_then(|mut file| file.write_all(&[1; 8192])).is_ok()
    }

    /// How many pieces there should be: never over a tenth of the disk.
    fn whole(&self) -> u64 {
        disk::space(&self.home).map_or(0, |it| (it.total / 10 / PIECE_BYTES).min(MAX_PIECES))
    }

    fn pieces(&self) -> u64 {
        (0..MAX_PIECES).find(|&number| !self.piece(number).exists()).unwrap_or(MAX_PIECES)
    }

    fn piece(&self, number: u64) -> PathBuf {
        self.home.join("reserve").join(number.to_string())
    }
}

impl Store {
    /// For a second file as large as this one, and for recording meanwhile.
    pub fn has_room_for_copy(&self) -> Result<bool> {
        Ok(self.room_for_content().saturating_mul(2) >= self.used_bytes()? + PIECE_BYTES)
    }

    /// Content passes through the write-ahead log, so it needs room twice. Rows need some too.
    pub fn room_for_content(&self) -> u64 {
        let space = disk::space(self.path.parent().unwrap_or(&self.path));
        space.map_or(u64::MAX, |space| space.free.saturating_sub(PIECE_BYTES / 2) / 2)
    }
}

impl Drop for Room<'_> {
    fn drop(&mut self) {
        let Self(reserve, Need::Repair) = *self else { return };
        let mut state = reserve.state.lock();
        state.repairs -= 1;
        if state.repairs > 0 || state.lent == 0 {
            return;
        }
        // At once and to the last piece, or whatever filled the disk would get it before the redo.
        for number in (reserve.pieces()..MAX_PIECES).take(std::mem::take(&mut state.lent) as usize)
        {
            if reserve.add(number).is_err() {
                return reserve.remove(number);
            }
        }
    }
}
