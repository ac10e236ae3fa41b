//! Watches with inotify.
//!
//! The kernel queues an event before the write that caused it returns. So once the queue has been
//! read dry, every finished write is known: that is the barrier that a snapshot relies on.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use crate::watch::{Dirty, News, Wake};

/// NFS, SMB, CIFS, SMB2, 9P, FUSE and vboxsf: they accept watches, but miss writes.
const UNWATCHABLE: [u32; 7] =
    [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x6573_5546, 0x786f_4256];

pub struct Watcher {
    shared: Arc<Shared>,
    /// Closing it ends the thread.
    _stop: OwnedFd,
}

struct Shared {
    inotify: OwnedFd,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    folders: HashMap<i32, Vec<u8>>,
    dirty: Dirty,
    head_log: Option<i32>,
    head_moved: bool,
}

impl Watcher {
    /// Whether [`Self::take_dirty`] is sure to name every write that has finished.
    pub const HAS_BARRIER: bool = true;

    pub fn start(root: &Path, wake: Wake) -> io::Result<Self> {
        if UNWATCHABLE.contains(&(rustix::fs::statfs(root)?.f_type as u32)) {
            return Err(io::Error::other("this file system does not report every change"));
        }
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let shared = Arc::new(Shared { inotify, seen: Mutex::default() });
        let (stopped, stop) = io::pipe()?;
        let listener = Arc::clone(&shared);
        // The kernel's queue is short, so it is emptied as events come.
        std::thread::Builder::new().name("watch".into()).spawn(move || {
            loop {
                let mut waits = [
                    PollFd::new(&listener.inotify, PollFlags::IN),
                    PollFd::new(&stopped, PollFlags::IN),
                ];
                if matches!(poll(&mut waits, None), Err(error) if error != Errno::INTR)
                    || !waits[1].revents().is_empty()
                {
                    return;
                }
                let mut seen = listener.seen.lock();
                let was_clean = seen.dirty.is_clean();
                seen.read(&listener.inotify);
                if was_clean && !seen.dirty.is_clean() {
                    wake(News::Files);
                }
                if std::mem::take(&mut seen.head_moved) {
                    wake(News::Head);
                }
            }
        })?;
        Ok(Self { shared, _stop: stop.into() })
    }

    /// Must come before the folder is listed, or a file made in between would be missed. Returns
    /// whether that took one more watch. If there are none left, the error is `StorageFull`.
    pub fn watch(&self, folder: &[u8], on_disk: &Path) -> io::Result<bool> {
        let events = WatchFlags::MODIFY
            | WatchFlags::CLOSE_WRITE
            | WatchFlags::ATTRIB
            | WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVED_FROM
            | WatchFlags::MOVED_TO;
        let flags =
            events | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
        let mut seen = self.shared.seen.lock();
        match inotify::add_watch(&self.shared.inotify, on_disk, flags) {
            // The folder above reports these.
            Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS | Errno::NAMETOOLONG) => Ok(false),
            watch => Ok(seen.folders.insert(watch?, folder.to_vec()).is_none()),
        }
    }

    /// A repository without commits has no such log yet, and git replaces it when it prunes it.
    pub fn watch_head(&self, log: &Path) {
        let mut seen = self.shared.seen.lock();
        seen.head_log = inotify::add_watch(&self.shared.inotify, log, WatchFlags::CLOSE_WRITE).ok();
    }

    /// The paths touched since the last call, or `None` if they are not known.
    pub fn take_dirty(&self) -> Option<BTreeSet<Vec<u8>>> {
        let mut seen = self.shared.seen.lock();
        seen.read(&self.shared.inotify);
        seen.dirty.take()
    }
}

impl Seen {
    fn read(&mut self, inotify: &OwnedFd) {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut events = inotify::Reader::new(inotify, &mut buffer);
        loop {
            let event = match events.next() {
                Ok(event) => event,
                Err(Errno::INTR) => continue,
                Err(Errno::AGAIN) => return,
                Err(_) => return self.dirty.lose_track(),
            };
            if event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT) {
                self.dirty.lose_track();
            }
            self.head_moved |= self.head_log == Some(event.wd());
            if event.events().contains(ReadFlags::IGNORED) {
                // Without its root's watch, nothing reports that the folder has been replaced.
                if self.folders.remove(&event.wd()).is_some_and(|path| path.is_empty()) {
                    self.dirty.lose_track();
                }
            } else if let Some((folder, name)) =
                self.folders.get(&event.wd()).zip(event.file_name())
            {
                let slash: &[u8] = if folder.is_empty() { b"" } else { b"/" };
                self.dirty.add([folder, slash, name.to_bytes()].concat());
            }
        }
    }
}
