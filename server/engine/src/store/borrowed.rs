//! Content that git has already: its row names a blob, in a pack that is hard-linked beside the store.
//!
//! A pack never changes, and the link keeps it through `git gc` and `rm -rf .git`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use gix::hash::Kind;
use gix::odb::pack::data::decode::header::ResolvedBase;
use gix::odb::pack::{Bundle, cache};
use gix::zlib::Inflate;
use serde::{Deserialize, Serialize};
use turnback_platform::file;
use turnback_platform::folder::Folder;
use turnback_platform::stat::Stat;

use super::Store;

/// Begins the data of a borrowed object, as it does no zstd frame.
const MARK: &[u8] = b"git";

/// Each read maps up to 2 MiB of a pack, which count as the daemon's memory until it is closed.
const MAX_READS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BlobId {
    Sha1([u8; 20]),
    Sha256([u8; 32]),
}

impl BlobId {
    pub fn of(id: &gix::oid) -> Option<Self> {
        let bytes = id.as_bytes();
        bytes.try_into().map(Self::Sha1).or_else(|_| bytes.try_into().map(Self::Sha256)).ok()
    }

    fn as_oid(&self) -> &gix::oid {
        match self {
            Self::Sha1(bytes) => gix::oid::from_bytes_unchecked(bytes),
            Self::Sha256(bytes) => gix::oid::from_bytes_unchecked(bytes),
        }
    }
}

/// Some of git's packs, which stay readable for as long as they are open.
#[derive(Default)]
pub struct Packs {
    open: Vec<Bundle>,
    inflate: Inflate,
    reads: usize,
}

impl Packs {
    /// Where the packs are linked that a store borrows from.
    pub fn folder(store: &Path) -> PathBuf {
        store.with_file_name("borrowed")
    }

    /// The packs in a folder, each by the path of its `.pack`.
    pub fn list(folder: &Path) -> Vec<PathBuf> {
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
        let mut packs: Vec<_> = files.filter(|it| hash_kind(it).is_some()).collect();
        packs.sort();
        packs
    }

    /// Those that a script which overwrites every file cannot damage. Git makes them read-only.
    pub fn list_safe(folder: &Path) -> Vec<PathBuf> {
        let mut packs = Self::list(folder);
        packs.retain(|pack| !Self::files(pack).iter().any(|it| file::is_writable(it)));
        packs
    }

    /// The files that make up a pack, in the order in which they are to appear.
    pub fn files(pack: &Path) -> [PathBuf; 2] {
        ["idx", "pack"].map(|ending| pack.with_extension(ending))
    }

    /// One that cannot be read is left out.
    pub fn open<'a>(packs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let open = |pack: &PathBuf| Bundle::at(pack, hash_kind(pack)?).ok();
        Self { open: packs.into_iter().filter_map(open).collect(), ..Self::default() }
    }

    /// It fails where the store is on another disk.
    pub fn link(store: &Path, pack: &Path) -> io::Result<PathBuf> {
        let folder = Self::folder(store);
        let linked = folder.join(pack.file_name().unwrap_or_default());
        // Not its parents: a store that has been removed must not come back for this.
        let _ = fs::create_dir(&folder);
        for (from, to) in Self::files(pack).into_iter().zip(Self::files(&linked)) {
            if Stat::at(&to).map(|it| it.identity()).ok() != Some(Stat::at(&from)?.identity()) {
                // A pack is named after its content, so a link can take the place of a copy.
                let new = to.with_added_extension("new");
                let _ = fs::remove_file(&new);
                fs::hard_link(from, &new).and_then(|()| fs::rename(&new, to))?;
            }
        }
        for changed in folder.ancestors().take(2) {
            Folder::open(changed.to_owned())?.sync()?;
        }
        Ok(linked)
    }

    pub fn unlink(linked: &Path) -> io::Result<()> {
        Self::files(linked).iter().rev().try_for_each(fs::remove_file)
    }

    /// A blob's size, and the pack that has it.
    pub fn locate(&mut self, blob: BlobId) -> Option<(u64, &Path)> {
        let (bundle, at) = find(&self.open, blob)?;
        let entry = |at| bundle.pack.entry(bundle.index.pack_offset_at_index(at));
        let base = |id: &gix::oid| {
            bundle.index.lookup(id).map(|at| entry(at).map(ResolvedBase::InPack)).transpose()
        };
        let header = bundle.pack.decode_header(entry(at).ok()?, &mut self.inflate, &base).ok()?;
        Some((header.object_size, bundle.pack.path()))
    }

    pub fn read(&mut self, blob: BlobId) -> Option<Vec<u8>> {
        let ((bundle, at), mut content) = (find(&self.open, blob)?, Vec::new());
        bundle.get_object_by_index(at, &mut content, &mut self.inflate, &mut cache::Never).ok()?;
        self.reads += 1;
        Some(content)
    }
}

fn find(packs: &[Bundle], blob: BlobId) -> Option<(&Bundle, u32)> {
    let mut alike = packs.iter().filter(|it| it.index.object_hash() == blob.as_oid().kind());
    alike.find_map(|bundle| Some((bundle, bundle.index.lookup(blob.as_oid())?)))
}

/// A pack's name ends in its hash. `None` for any other file, and for a pack that is being written.
fn hash_kind(pack: &Path) -> Option<Kind> {
    let name = pack.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
    let (_, hash) = name.strip_suffix(".pack")?.rsplit_once('-')?;
    [Kind::Sha1, Kind::Sha256].into_iter().find(|kind| kind.len_in_hex() == hash.len())
}

/// The data of an object that is this blob, of that size.
pub(super) fn data_of_loan(blob: BlobId, bytes: usize) -> Vec<u8> {
    postcard::to_extend(&(blob, bytes), MARK.to_vec()).expect("both have a length")
}

/// The blob that an object's data names, with its size.
pub(super) fn loan(data: &[u8]) -> Option<(BlobId, usize)> {
    postcard::from_bytes(data.strip_prefix(MARK)?).ok()
}

impl Store {
    pub(super) fn read_blob(&self, blob: BlobId) -> Option<Vec<u8>> {
        let mut packs = self.packs.borrow_mut();
        packs.take_if(|packs| packs.reads >= MAX_READS);
        // Packs may have been linked since these were opened.
        packs.as_mut().and_then(|packs| packs.read(blob)).or_else(|| {
            packs.insert(Packs::open(&Packs::list(&Packs::folder(&self.path)))).read(blob)
        })
    }

    /// After each transaction, so that they take no memory, and one that is removed no room.
    pub(super) fn close_packs(&self) {
        self.packs.take();
    }
}
