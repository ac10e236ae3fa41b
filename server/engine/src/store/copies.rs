//! The copies of protected files: chunks that the versions of a file share, or else a reflink.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use turnback_platform::file;
use turnback_platform::folder::Folder;

use super::{ObjectId, Store, checksum};
use crate::error::{Context, Error, Result};

const REFLINKS: &str = "reflinks";

/// What a copy consists of. Stored packed.
#[derive(Serialize, Deserialize)]
pub enum Parts {
    Chunks {
        /// The hash of them all, which is no object's id unless there is just one.
        whole: ObjectId,
        ids: Vec<ObjectId>,
    },
    /// A file beside the store, which shares its blocks with the original for as long as they are alike.
    Reflink { bytes: u64 },
}

impl Parts {
    pub fn chunks(&self) -> &[ObjectId] {
        if let Self::Chunks { ids, .. } = self { ids } else { &[] }
    }

    /// Beside the queue, for a row that follows. It fails where the disk has no reflinks.
    pub fn reflink(store: &Path, id: ObjectId, original: &File) -> io::Result<Self> {
        let (folder, path) = (store.with_file_name(REFLINKS), reflink_path(store, id));
        // Not its parents: a store that has been removed must not come back for this.
        let _ = fs::create_dir(&folder);
        let _ = fs::remove_file(&path);
        file::reflink(original, &path)?;
        let copy = File::open(&path)?;
        file::sync(&copy).and_then(|()| Folder::open(folder)?.sync())?;
        Ok(Self::Reflink { bytes: copy.metadata()?.len() })
    }
}

impl Store {
    /// Stores nothing if a clean-up has removed one of its parts meanwhile, and then returns `false`.
    pub fn put_copy(&self, id: ObjectId, parts: &Parts) -> Result<bool> {
        if let Some(spared) = &mut *self.spared.borrow_mut() {
            spared.extend(parts.chunks().iter().chain([&id]));
        }
        if !self.has_all(id, parts)? {
            return Ok(false);
        }
        let sql = "INSERT OR REPLACE INTO copies (id, parts) VALUES (?, ?)";
        self.execute(sql, (id, checksum::pack(parts, id.as_bytes())?)).map(|()| true)
    }

    pub fn has_copy(&self, id: ObjectId) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM copies WHERE id = ?)", [id])
    }

    /// `None` also if damage has taken one of them.
    pub fn parts(&self, copy: ObjectId) -> Result<Option<Parts>> {
        match self.row("SELECT id, parts FROM copies WHERE id = ?", [copy], read)?.flatten() {
            Some((_, parts)) if self.has_all(copy, &parts)? => Ok(Some(parts)),
            _ => Ok(None),
        }
    }

    pub fn copies(&self) -> Result<HashMap<ObjectId, Parts>> {
        Ok(self.rows("SELECT id, parts FROM copies", [], read)?.into_iter().flatten().collect())
    }

    /// The id that its content would have. A reflink is read for that.
    pub fn hash_of_copy(&self, id: ObjectId) -> Result<Option<ObjectId>> {
        Ok(match self.parts(id)? {
            Some(Parts::Chunks { whole, .. }) => Some(whole),
            Some(Parts::Reflink { .. }) => self.open_reflink(id).and_then(ObjectId::of_stream).ok(),
            None => None,
        })
    }

    /// One chunk at a time, each checked against its hash.
    pub fn write_copy(&self, id: ObjectId, to: &mut dyn Write) -> Result<()> {
        let attempt = || "write a copy out";
        match self.parts(id)? {
            Some(Parts::Chunks { ids, .. }) => {
                ids.into_iter().try_for_each(|id| to.write_all(&self.get(id)?).could_not(attempt))
            }
            Some(Parts::Reflink { .. }) => {
                let mut copy = self.open_reflink(id).could_not(attempt)?;
                io::copy(&mut copy, to).map(drop).could_not(attempt)
            }
            None => Err(Error::failed(format!("The store has no whole copy {id}"))),
        }
    }

    /// Those that a crash has left without a row, and those whose row has gone.
    pub fn remove_unused_reflinks(&self) -> Result<()> {
        for file in fs::read_dir(self.path.with_file_name(REFLINKS)).into_iter().flatten().flatten()
        {
            let id = file.file_name().to_string_lossy().parse();
            if !id.map_or(Ok(false), |id| self.has_copy(id))? {
                let _ = fs::remove_file(file.path());
            }
        }
        Ok(())
    }

    fn open_reflink(&self, id: ObjectId) -> io::Result<File> {
        File::open(reflink_path(&self.path, id))
    }

    fn has_all(&self, id: ObjectId, parts: &Parts) -> Result<bool> {
        if let Parts::Reflink { bytes } = parts {
            return Ok(reflink_path(&self.path, id).metadata().is_ok_and(|it| it.len() == *bytes));
        }
        parts.chunks().iter().try_fold(true, |has_all, &id| Ok(has_all && self.has(id)?))
    }
}

fn reflink_path(store: &Path, id: ObjectId) -> PathBuf {
    store.with_file_name(REFLINKS).join(id.to_string())
}

/// A garbled row is a copy that is lost, and no reason to give up the store.
fn read(row: &rusqlite::Row) -> rusqlite::Result<Option<(ObjectId, Parts)>> {
    let Ok(id) = row.get::<_, ObjectId>(0) else { return Ok(None) };
    Ok(checksum::unpack(row.get_ref(1)?, id.as_bytes()).ok().map(|parts| (id, parts)))
}
