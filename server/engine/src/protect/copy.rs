//! Reads protected files into the store. A copy counts only if the file stayed as the snapshot saw it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use fastcdc::v2020::StreamCDC;
use rayon::prelude::*;
use turnback_platform::stat::Stat;
use turnback_platform::{disk, file};

use crate::error::Result;
use crate::project::Project;
use crate::project::uncopied::Waiting;
use crate::store::{Object, ObjectId, Parts, Store};
use crate::workspace::database::{self, OPENING};

/// The least, the usual and the largest size of a chunk. Changing a byte costs about one.
const CHUNK_BYTES: [u32; 3] = [16 << 10, 64 << 10, 256 << 10];

/// How much is read before it is handed to the writer.
const BATCH_BYTES: u64 = 4 << 20;
const BATCH_FILES: usize = 512;

/// The disk's last tenth is left alone, up to this.
const MAX_FLOOR_BYTES: u64 = 10 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Ahead of any need, within the budget.
    Behind,
    /// The same, while a command waits that may write anything.
    Precaution,
    /// A command waits that names the file. It may have as much again as the budget.
    BeforeCall,
    GoingBack,
}

pub struct Copier<'a> {
    pub project: &'a Arc<Project>,
    pub need: Need,
    /// What has not been begun by then is left.
    pub until: Option<Instant>,
}

enum Outcome {
    Copied(Parts, Vec<Object>),
    /// That version is no longer to be had.
    Lost,
    PutOff,
    OutOfTime,
}

/// What the disk can take without losing its last tenth.
pub fn spare_room(project: &Project) -> u64 {
    let space = disk::space(project.home.root());
    space.map_or(u64::MAX, |space| {
        space.free.saturating_sub((space.total / 10).min(MAX_FLOOR_BYTES))
    })
}

/// The same, but a disk that is in its last tenth still takes what is small: a hundredth of what is
/// free, less what has been `spent` on such copies.
pub(super) fn room_for_copies(project: &Project, spent: u64) -> u64 {
    let free = disk::space(project.home.root()).map_or(0, |space| space.free);
    spare_room(project).max((free / 100).saturating_sub(spent))
}

pub fn is_database(waiting: &Waiting) -> bool {
    let _alone = OPENING.lock();
    database::is_database(&waiting.file.on_disk)
}

impl Copier<'_> {
    pub fn copy(&self, files: Vec<Waiting>) -> Result<()> {
        let is_small = |it: &Waiting| {
            it.file.stat.size <= u64::from(CHUNK_BYTES[2])
                && !it.file.path.is_named_like_a_database()
        };
        let (mut files, mut spent) = (files.into_iter().peekable(), 0);
        while let Some(first) = files.next().filter(|_| !self.is_late(0)) {
            let (mut bytes, mut batch) = (first.file.stat.size, vec![first]);
            while is_small(&batch[0])
                && bytes < BATCH_BYTES
                && batch.len() < BATCH_FILES
                && let Some(next) = files.next_if(is_small)
            {
                bytes += next.file.stat.size;
                batch.push(next);
            }
            let _alone = (batch.len() > 1).then(|| self.project.small_copies_lock.lock());
            let fitting = self.which_fit(&mut batch, &mut spent);
            let copy = |(waiting, fits): (&Waiting, &bool)| self.read(waiting, *fits);
            // A large file waits for the writer, which a thread of the pool must never do.
            let outcomes: Vec<_> = match batch.iter().all(is_small) && batch.len() > 1 {
                true => batch.par_iter().zip(&fitting).map(copy).collect::<Result<_>>()?,
                false => batch.iter().zip(&fitting).map(copy).collect::<Result<_>>()?,
            };
            self.record(batch.iter().map(|it| it.file.copy).zip(outcomes).collect())?;
        }
        Ok(())
    }

    /// Drops those that another thread has copied meanwhile. `spent` is what this copier has used.
    fn which_fit(&self, batch: &mut Vec<Waiting>, spent: &mut u64) -> Vec<bool> {
        let list = self.project.uncopied.lock();
        batch.retain(|it| list.get(it.file.copy).is_some());
        let used = if self.need == Need::BeforeCall { *spent } else { list.spent_bytes() };
        let budget = list.rules.max_protected_bytes.saturating_sub(used);
        drop(list);
        let mut room = budget.min(room_for_copies(self.project, used));
        let mut fits = |waiting: &Waiting| {
            let size = waiting.file.stat.size;
            // The blocks of a deleted file come free as soon as it has been copied.
            if self.need == Need::GoingBack || waiting.held.as_deref().is_some_and(file::is_deleted)
            {
                return disk::space(self.project.home.root())
                    .is_ok_and(|it| it.free > size + 4 * BATCH_BYTES.min(size));
            }
            let fits = size <= room;
            if fits {
                (room, *spent) = (room - size, *spent + size);
            }
            fits
        };
        batch.iter().map(&mut fits).collect()
    }

    fn is_late(&self, bytes_to_go: u64) -> bool {
        /// What is copied in a second, at best.
        const BYTES_PER_SECOND: f64 = 4e8;
        let needed = Duration::from_secs_f64(bytes_to_go as f64 / BYTES_PER_SECOND);
        self.until.is_some_and(|until| Instant::now() + needed > until)
    }

    fn read(&self, waiting: &Waiting, fits: bool) -> Result<Outcome> {
        let (path, seen) = (&waiting.file.on_disk, waiting.file.stat);
        let_timestamps_settle(seen);
        let is_in_place = || Stat::at(path).is_ok_and(|now| now == seen);
        // Deleting or moving a file changes nothing of it but its ctime and its names.
        let is_intact = |file: &File| {
            let facts = |stat: Stat| (stat.size, stat.modified, stat.identity());
            let has_left = || !Stat::at(path).is_ok_and(|now| now.identity() == seen.identity());
            file::stat_of_open(file)
                .is_ok_and(|now| now == seen || (facts(now) == facts(seen) && has_left()))
        };
        let opened = is_in_place().then(|| file::open(path).map(Arc::new));
        let source = match opened.or(waiting.held.clone().filter(|it| is_intact(it)).map(Ok)) {
            Some(Ok(source)) => source,
            Some(Err(_)) => return Ok(Outcome::PutOff),
            None if waiting.is_gone => return Ok(Outcome::Lost),
            None if fits => return self.read_database(waiting),
            None => return Ok(Outcome::PutOff),
        };
        let is_large = seen.size > u64::from(CHUNK_BYTES[2]);
        let reflink =
            is_large.then(|| Parts::reflink(&self.project.store, waiting.file.copy, &source));
        let outcome = match reflink {
            Some(Ok(parts)) => Outcome::Copied(parts, Vec::new()),
            _ if fits => self.read_content(Shared { file: &source, at: 0 }, seen.size)?,
            _ => Outcome::PutOff,
        };
        let is_true = is_intact(&source);
        let _alone = database::has_whole_pages(seen).then(|| OPENING.lock());
        drop(source);
        Ok(if is_true { outcome } else { Outcome::Lost })
    }

    /// One with rows in its log. While a call waits, all that has been written since the snapshot is
    /// the person's too, and so belongs in the copy.
    fn read_database(&self, Waiting { file, .. }: &Waiting) -> Result<Outcome> {
        if self.is_late(file.stat.size) {
            return Ok(Outcome::OutOfTime);
        }
        let expected =
            (!matches!(self.need, Need::Precaution | Need::BeforeCall)).then_some(file.stat);
        let image = {
            let _alone = OPENING.lock();
            let may_match =
                expected.is_none_or(|it| database::stat(&file.on_disk).ok() == Some(it));
            if !may_match || !database::is_database(&file.on_disk) {
                return Ok(Outcome::Lost);
            }
            database::read(&file.on_disk, expected, &self.project.store)
        };
        match image {
            Ok(Some(mut image)) => {
                let size = image.seek(io::SeekFrom::End(0)).unwrap_or(u64::MAX);
                let whole = Copier { until: None, ..*self };
                whole.read_content(Shared { file: image.as_file(), at: 0 }, size)
            }
            Ok(None) => Ok(Outcome::Lost),
            Err(_) => Ok(Outcome::PutOff),
        }
    }

    fn read_content(&self, mut source: Shared, size: u64) -> Result<Outcome> {
        let [least, usual, largest] = CHUNK_BYTES;
        if size <= u64::from(largest) {
            let mut content = Vec::with_capacity(size as usize + 1);
            if source.read_to_end(&mut content).is_err() {
                return Ok(Outcome::PutOff);
            }
            let whole = ObjectId::of(&content);
            return Ok(Outcome::Copied(
                Parts::Chunks { whole, ids: vec![whole] },
                vec![Object::new(whole, &content)?],
            ));
        }
        let (mut whole, mut ids, mut done) = (blake3::Hasher::new(), Vec::new(), 0);
        let mut chunks = StreamCDC::new(source.take(size), least, usual, largest).peekable();
        while chunks.peek().is_some() {
            if self.is_late(size - done) {
                return Ok(Outcome::OutOfTime);
            }
            let batch = chunks.by_ref().take((BATCH_BYTES / u64::from(usual)) as usize);
            let Ok(batch) = batch.map(|it| it.map(|it| it.data)).collect::<Result<Vec<_>, _>>()
            else {
                return Ok(Outcome::PutOff);
            };
            for chunk in &batch {
                whole.update(chunk);
                done += chunk.len() as u64;
            }
            ids.extend(self.store_chunks(&batch)?);
        }
        Ok(Outcome::Copied(Parts::Chunks { whole: whole.finalize().into(), ids }, Vec::new()))
    }

    fn store_chunks(&self, chunks: &[Vec<u8>]) -> Result<Vec<ObjectId>> {
        let ids: Vec<_> = chunks.iter().map(|chunk| ObjectId::of(chunk)).collect();
        let known = |store: &Store| ids.iter().map(|id| store.has(*id)).collect::<Result<Vec<_>>>();
        let known = self.project.read_stored(known)?;
        let new = ids.iter().zip(chunks).zip(known).filter(|(_, is_known)| !is_known);
        let objects =
            new.map(|((id, chunk), _)| Object::new(*id, chunk)).collect::<Result<Vec<_>>>()?;
        self.project.in_steps(objects, |worker, object| worker.store().put_object(&object))?;
        Ok(ids)
    }

    fn record(&self, outcomes: Vec<(ObjectId, Outcome)>) -> Result<()> {
        let (list, mut copied) = (&self.project.uncopied, Vec::new());
        for (copy, outcome) in outcomes {
            match outcome {
                Outcome::Copied(parts, objects) => copied.push((copy, parts, objects)),
                Outcome::Lost => drop(list.lock().remove(copy)),
                Outcome::PutOff => list.lock().put_off(copy),
                Outcome::OutOfTime => {}
            }
        }
        self.project.in_steps(copied, |worker, (copy, parts, objects)| {
            // It may have been forgotten or excluded since it was read.
            if list.lock().get(copy).is_some() {
                objects.iter().try_for_each(|object| worker.store().put_object(object))?;
                if worker.store().put_copy(copy, &parts)? {
                    list.lock().note_copy(copy, &parts);
                }
            }
            Ok(())
        })
    }
}

/// Until then, a write could leave the file's stat as it is.
fn let_timestamps_settle(stat: Stat) {
    let until = Instant::now() + Duration::from_secs(2);
    // A time that lies ahead, as on a disk with a clock of its own, would never settle.
    let is_ahead = stat.is_fresh_at(SystemTime::now() + Duration::from_secs(3));
    while !is_ahead && stat.is_fresh_at(SystemTime::now()) && Instant::now() < until {
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Reads a file that other threads may be reading too.
struct Shared<'a> {
    file: &'a File,
    at: u64,
}

impl Read for Shared<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        file::read_at(self.file, buffer, self.at).inspect(|read| self.at += *read as u64)
    }
}
