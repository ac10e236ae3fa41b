//! Content, stored once under its hash and checked against it on every read.

use std::fmt;
use std::str::FromStr;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{ToSql, params};
use serde::{Deserialize, Serialize};

use super::borrowed::{BlobId, data_of_loan, loan};
use super::compression::{MAX_CHAIN, apply_deltas, compress, compress_listing, decompress};
use super::{Listing, Store};
use crate::error::{Error, Result};
use crate::testing::crash_point;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId([u8; 32]);

impl ObjectId {
    pub fn of(content: &[u8]) -> Self {
        Self(blake3::hash(content).into())
    }

    pub fn of_stream(content: impl std::io::Read) -> std::io::Result<Self> {
        Ok(Self(blake3::Hasher::new().update_reader(content)?.finalize().into()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl From<blake3::Hash> for ObjectId {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }
}

/// Content that is ready to be stored. Making one needs no connection, so threads can share the work.
pub struct Object {
    pub id: ObjectId,
    data: Vec<u8>,
}

impl Object {
    pub fn new(id: ObjectId, content: &[u8]) -> Result<Self> {
        Ok(Self { id, data: compress(content)? })
    }

    /// The caller has read this very content from a linked pack.
    pub fn borrowed(id: ObjectId, blob: BlobId, bytes: usize) -> Self {
        Self { id, data: data_of_loan(blob, bytes) }
    }

    pub fn of_listing(id: ObjectId, listing: &Listing) -> Result<Self> {
        Ok(Self { id, data: compress_listing(listing)? })
    }

    pub fn stored_bytes(&self) -> usize {
        self.data.len()
    }
}

impl Store {
    pub fn put(&self, content: &[u8]) -> Result<ObjectId> {
        let object = Object::new(ObjectId::of(content), content)?;
        self.put_object(&object)?;
        Ok(object.id)
    }

    /// A stored copy that differs is replaced, which mends a damaged one and makes a delta whole again.
    /// Borrowed content replaces nothing.
    pub fn put_object(&self, object: &Object) -> Result<()> {
        if let Some(spared) = &mut *self.spared.borrow_mut() {
            spared.insert(object.id);
        }
        if loan(&object.data).is_some() && self.has(object.id)? {
            return Ok(());
        }
        self.put_whole(object)
    }

    pub(super) fn put_whole(&self, object: &Object) -> Result<()> {
        self.execute(
            "INSERT INTO objects (id, data) VALUES (?1, ?2)
             ON CONFLICT (id) DO UPDATE SET base = NULL, data = ?2 WHERE base IS NOT NULL OR data != ?2",
            params![object.id, object.data],
        )?;
        crash_point();
        Ok(())
    }

    pub fn has(&self, id: ObjectId) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM objects WHERE id = ?)", [id])
    }

    pub fn get(&self, id: ObjectId) -> Result<Vec<u8>> {
        if let Some(content) = self.intact(id)? {
            return Ok(content);
        }
        if self.has(id)? {
            let message = format!("The stored content {id} is damaged: it does not match its hash");
            let hint =
                "Run `turnback verify`, which names it and takes it out, and then try again.";
            return Err(Error::failed(message).with_hint(hint));
        }
        if let Some(removal) = self.removal(id)? {
            let message = format!("The content {id} was {}", removal.cause());
            return Err(Error::not_found(message, "Choose a later version."));
        }
        let hint = "Use an id from a diff or a preview of this project.";
        Err(Error::not_found(format!("The store has no content {id}"), hint))
    }

    /// `None` if it is missing or damaged, or one of its bases is.
    pub(super) fn intact(&self, id: ObjectId) -> Result<Option<Vec<u8>>> {
        let (mut deltas, mut next) = (Vec::new(), id);
        let whole = loop {
            let sql = "SELECT base, data FROM objects WHERE id = ?";
            match self.row::<(_, Vec<u8>)>(sql, [next], |row| row.try_into())? {
                Some((None, data)) => break data,
                Some((Some(base), delta)) if deltas.len() < MAX_CHAIN => {
                    deltas.push(delta);
                    next = base;
                }
                _ => return Ok(None),
            }
        };
        deltas.reverse();
        let base = match loan(&whole) {
            Some((blob, _)) => self.read_blob(blob),
            None => decompress(&whole).ok(),
        };
        let content = base.and_then(|base| apply_deltas(base, &deltas).ok());
        Ok(content.filter(|content| ObjectId::of(content) == id))
    }

    pub fn all_borrowed(&self) -> Result<Vec<(ObjectId, BlobId)>> {
        let sql =
            "SELECT id, data FROM objects WHERE base IS NULL AND length(data) < 64 ORDER BY rowid";
        let read = |row: &rusqlite::Row| {
            let id: ObjectId = row.get(0)?;
            Ok(loan(row.get_ref(1)?.as_blob()?).map(|(blob, _)| (id, blob)))
        };
        Ok(self.rows(sql, [], read)?.into_iter().flatten().collect())
    }

    pub fn get_text(&self, id: ObjectId) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.get(id)?).into_owned())
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        blake3::Hash::from(self.0).fmt(formatter)
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl FromStr for ObjectId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let hint = "Use an id from a diff or a preview.";
        let refusal = |_| Error::bad_input(format!("{text:?} is not a content id"), hint);
        Ok(Self(blake3::Hash::from_hex(text).map_err(refusal)?.into()))
    }
}

impl ToSql for ObjectId {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(column)
    }
}

impl FromSql for ObjectId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}
