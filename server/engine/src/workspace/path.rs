//! Paths as a lane knows them. They stay bytes until they are shown.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize};
use turnback_platform::path::{IS_UNICODE, from_bytes, root_length, to_bytes};

/// Relative to the lane's root, which is the empty path, or absolute for a path outside the lane.
/// Its parts are joined by `/` on every system. A folder sorts before everything in it.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LanePath(Vec<u8>);

impl LanePath {
    pub const ROOT: Self = Self(Vec::new());

    /// `path` has no `.` or `..` in it.
    pub fn new(path: &Path) -> Self {
        Self(to_bytes(path).into())
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn as_path(&self) -> Cow<'_, Path> {
        from_bytes(&self.0)
    }

    pub fn on_disk(&self, root: &Path) -> PathBuf {
        if self.is_root() { root.to_owned() } else { root.join(self.as_path()) }
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_outside(&self) -> bool {
        root_length(&self.0) > 0
    }

    pub fn name(&self) -> &[u8] {
        self.0.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }

    pub fn join(&self, name: &[u8]) -> Self {
        Self(if self.is_root() { name.to_vec() } else { [&self.0, &b"/"[..], name].concat() })
    }

    /// Another entry of the same folder.
    pub fn beside(&self, name: &[u8]) -> Self {
        Self([&self.0[..self.0.len() - self.name().len()], name].concat())
    }

    /// `None` directly below the lane's root or the file system's.
    pub fn parent(&self) -> Option<Self> {
        let end = self.0.rfind_byte(b'/').filter(|&end| end >= root_length(&self.0))?;
        Some(Self(self.0[..end].to_vec()))
    }

    /// The folders above it, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// What follows `folder`, if this is that folder or lies in it.
    pub fn below(&self, folder: &Self) -> Option<&[u8]> {
        if folder.is_root() {
            return (!self.is_outside()).then_some(&self.0);
        }
        match self.0.strip_prefix(folder.0.as_slice())? {
            [] => Some(&[]),
            rest => rest.strip_prefix(b"/"),
        }
    }

    /// The range of a sorted collection that holds everything in this folder, which is not the root.
    pub fn contents(&self) -> Range<Self> {
        let bound = |last: u8| Self([self.0.as_slice(), &[last]].concat());
        bound(b'/')..bound(b'/' + 1)
    }

    /// The entry of `folder` that this lies in, unless it is an entry itself. It is below `folder`.
    pub fn deeper_in(&self, folder: &Self) -> Option<Self> {
        let start = folder.0.len() + usize::from(!folder.is_root());
        self.0[start..].find_byte(b'/').map(|length| Self(self.0[..start + length].to_vec()))
    }

    /// Whether any part is `.git`, in any case.
    pub fn is_in_git(&self) -> bool {
        self.0.split(|&byte| byte == b'/').any(|name| name.eq_ignore_ascii_case(b".git"))
    }
}

/// The protocol's spelling: a byte that is not UTF-8 becomes `\xNN`.
impl fmt::Display for LanePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in <[u8]>::utf8_chunks(&self.0) {
            formatter.write_str(chunk.valid())?;
            chunk.invalid().iter().try_for_each(|byte| write!(formatter, "\\x{byte:02X}"))?;
        }
        Ok(())
    }
}

/// Reads the protocol's spelling of an absolute path. A name that really holds `\xNN` means itself.
pub fn unspell(spelled: &str) -> PathBuf {
    if IS_UNICODE {
        return from_bytes(spelled.as_bytes()).into();
    }
    let mut parts = spelled.split("\\x");
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let escape = part.split_at_checked(2);
        match escape.and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest))) {
            Some((byte @ 0x80.., rest)) => bytes.extend([&[byte], rest.as_bytes()].concat()),
            _ => bytes.extend(["\\x", part].concat().into_bytes()),
        }
    }
    let literal = Path::new(spelled);
    if literal.exists() { literal.into() } else { from_bytes(&bytes).into() }
}

impl fmt::Debug for LanePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_bstr().fmt(formatter)
    }
}

impl ToSql for LanePath {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(column)
    }
}

impl FromSql for LanePath {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}
