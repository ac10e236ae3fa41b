//! A file that zstd has compressed, read as if it were plain. It is unpacked only as far as it is read.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use tempfile::SpooledTempFile;

/// A small file could otherwise fill the disk.
const MAX_BYTES: u64 = 4 << 30;

/// Beyond this, what is unpacked goes to a file that has no name.
const IN_MEMORY: usize = 1 << 20;

/// A reader opens its transcript again for every batch, and to look back.
const REMEMBERED: usize = 4;

type Version = (PathBuf, SystemTime);

static RECENT: Mutex<Vec<(Version, Arc<Mutex<Unpacked>>)>> = Mutex::new(Vec::new());

pub fn is_packed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

pub struct PackedFile {
    unpacked: Arc<Mutex<Unpacked>>,
    position: u64,
}

struct Unpacked {
    rest: zstd::Decoder<'static, BufReader<File>>,
    bytes: SpooledTempFile,
    length: u64,
}

impl PackedFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let version = (path.to_owned(), path.metadata()?.modified()?);
        let mut recent = RECENT.lock();
        let unpacked = match recent.iter().position(|(known, _)| *known == version) {
            Some(index) => recent.remove(index).1,
            None => {
                let (rest, bytes) =
                    (zstd::Decoder::new(File::open(path)?)?, SpooledTempFile::new(IN_MEMORY));
                Arc::new(Mutex::new(Unpacked { rest, bytes, length: 0 }))
            }
        };
        recent.truncate(REMEMBERED - 1);
        recent.insert(0, (version, Arc::clone(&unpacked)));
        Ok(Self { unpacked, position: 0 })
    }
}

impl Read for PackedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Unpacked { rest, bytes, length } = &mut *self.unpacked.lock();
        let end = self.position + buffer.len() as u64;
        if end > MAX_BYTES {
            return Err(io::Error::other(format!("it unpacks to over {} GiB", MAX_BYTES >> 30)));
        }
        if end > *length {
            bytes.seek(SeekFrom::End(0))?;
            let copied = io::copy(&mut rest.take(end - *length), bytes);
            *length = bytes.stream_position()?;
            // What came before the damage is still read.
            if self.position >= *length {
                copied?;
            }
        }
        bytes.seek(SeekFrom::Start(self.position))?;
        let count = bytes.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for PackedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(position) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        self.position = position;
        Ok(position)
    }
}
