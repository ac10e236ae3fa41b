//! Editors that do not report their saves: which files they have open, and when they wrote how much.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use jiff::Timestamp;
use turnback_platform::stat::TIMESTAMP_LAG;
use turnback_platform::{ProcessInfo, process};

use crate::time;
use crate::workspace::{LanePath, resolve};

/// As the system names them, up to a dot or a dash.
#[rustfmt::skip]
const EDITORS: &[&str] = &[
    "emacs", "geany", "gedit", "gvim", "helix", "hx", "joe", "kak", "kate", "mcedit", "mg", "micro",
    "nvim", "sublime_text", "vi", "vim", "zed", "editor",
];

/// These stay with the files that they were started on.
const SIMPLE_EDITORS: &[&str] = &["nano", "pico"];

/// A younger process may be a shell's child that has yet to become an editor.
const SETTLING_AGE: Duration = Duration::from_secs(1);

/// An older one may too, with `exec`, so all are looked at again this often.
const FULL_LOOK_PERIOD: Duration = Duration::from_secs(5);

/// Asking about this many ids is quicker than listing all processes.
const MAX_NEW_IDS: u32 = 64;

/// Enough for the length of a slow snapshot. Older writes are judged by the total up to then.
const MAX_SAMPLES: usize = 500;

/// How long an editor that has ended is remembered, for a command that goes on running.
const MEMORY: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct OtherEditors {
    /// By process id and start.
    editors: HashMap<(u32, u64), Editor>,
    /// Processes that are no editors of the person's.
    others: HashSet<u32>,
    last_full_look: Option<Instant>,
    /// The editors at the last look, and the processes that might yet become one.
    watched: Vec<u32>,
    /// The newest process id then.
    newest_id: Option<u32>,
}

struct Editor {
    folder: PathBuf,
    /// All that it has been seen to have open.
    files: HashSet<PathBuf>,
    /// It may have others open too.
    roams: bool,
    /// How many bytes it had written by when. The first is its start.
    samples: VecDeque<(Timestamp, Option<u64>)>,
    /// When it was first missed.
    ended: Option<Timestamp>,
}

impl OtherEditors {
    /// Like [`Self::sample`], but it lists all processes, and now and then looks at each. No hook should wait for that.
    pub fn survey(&mut self, agents: &[u32]) {
        if self.last_full_look.is_none_or(|then| then.elapsed() > FULL_LOOK_PERIOD) {
            (self.others, self.last_full_look) = (HashSet::new(), Some(Instant::now()));
        }
        self.newest_id = None;
        self.sample(agents);
    }

    /// `agents` are the agents' processes, whose own editors do not count.
    pub fn sample(&mut self, agents: &[u32]) {
        let mut living = HashSet::new();
        for (pid, info) in self.take_candidates() {
            let key = (pid, info.started);
            if !self.editors.contains_key(&key) {
                self.editors.extend(Editor::find(pid, &info, agents).map(|editor| (key, editor)));
            }
            if let Some(editor) = self.editors.get_mut(&key) {
                editor.sample(pid);
                living.insert(key);
            } else if process::age(&info) > SETTLING_AGE {
                self.others.insert(pid);
                continue;
            }
            self.watched.push(pid);
        }
        let now = time::now();
        self.editors.retain(|key, editor| {
            living.contains(key) || *editor.ended.get_or_insert(now) + MEMORY > now
        });
    }

    /// The processes that are not known to be no editors.
    fn take_candidates(&mut self) -> Vec<(u32, ProcessInfo)> {
        let watched = std::mem::take(&mut self.watched);
        let last = std::mem::replace(&mut self.newest_id, process::newest_id());
        match last.zip(self.newest_id) {
            Some((last, newest)) if last < newest && newest - last <= MAX_NEW_IDS => {
                let ids: BTreeSet<_> = watched.into_iter().chain(last + 1..=newest).collect();
                ids.into_iter().filter_map(|pid| Some((pid, process::info(pid)?))).collect()
            }
            _ => process::all(|pid| !self.others.contains(&pid)),
        }
    }

    /// Whether one is open on the folder, or on a file in it.
    pub fn any_in(&self, root: &Path) -> bool {
        self.editors.values().any(|editor| editor.ended.is_none() && editor.works_in(root))
    }

    /// Whether one that is known to have `file` open may have written `size` bytes at that time.
    pub fn wrote_open_file(&self, file: &Path, size: u64, time: Timestamp) -> bool {
        let mut holders = self.editors.values().filter(|editor| editor.files.contains(file));
        holders.any(|editor| editor.wrote(size, time).unwrap_or(true))
    }

    /// Whether one that works in `root` may have written as much to a file that it is not known to have open.
    pub fn wrote_other_file(
        &self,
        root: &Path,
        size: u64,
        time: Timestamp,
        may_be_saved_from: impl Fn(&HashSet<PathBuf>) -> bool,
    ) -> bool {
        let mut editors = self.editors.values().filter(|editor| editor.works_in(root));
        editors.any(|editor| match editor.wrote(size, time) {
            Some(wrote) => wrote && (editor.roams || may_be_saved_from(&editor.files)),
            None => editor.ended.is_some() && may_be_saved_from(&editor.files),
        })
    }
}

impl Editor {
    fn find(pid: u32, info: &ProcessInfo, agents: &[u32]) -> Option<Self> {
        const MAX_GENERATIONS: usize = 64;
        let name = info.name.split(['.', '-']).next()?;
        let is_simple = SIMPLE_EDITORS.contains(&name);
        let ancestors =
            std::iter::successors(Some(info.parent), |pid| Some(process::info(*pid)?.parent));
        if !(is_simple || EDITORS.contains(&name))
            || ancestors.take(MAX_GENERATIONS).any(|pid| agents.contains(&pid))
        {
            return None;
        }
        let (folder, words) = process::invocation(pid)?;
        let named = words.iter().skip(1).filter(|it| !it.is_empty() && !it.starts_with(['-', '+']));
        let files: HashSet<_> = named.map(|word| resolve(&folder.join(word))).collect();
        let start = (time::now() - process::age(info), Some(0));
        let roams = !is_simple || files.is_empty();
        Some(Self { folder, files, roams, samples: [start].into(), ended: None })
    }

    fn sample(&mut self, pid: u32) {
        for open in process::open_files(pid) {
            let edited = edited_files(&open);
            // Vim and Neovim keep a swap file for every file, or for none.
            self.roams &= edited.is_empty();
            self.files.extend(edited);
        }
        if self.samples.len() == MAX_SAMPLES {
            self.samples.remove(1);
        }
        let bytes = process::bytes_written(pid);
        self.samples.push_back((time::now(), bytes));
    }

    fn works_in(&self, root: &Path) -> bool {
        self.files.iter().chain([&self.folder]).any(|path| path.starts_with(root))
    }

    /// Whether it wrote as many bytes between the samples around that time. `None` if that is not known.
    fn wrote(&self, size: u64, time: Timestamp) -> Option<bool> {
        if self.samples[0].0 > time + TIMESTAMP_LAG || self.ended.is_some_and(|end| time > end) {
            return Some(false);
        }
        let before = self.samples.iter().rfind(|(at, _)| *at < time).unwrap_or(&self.samples[0]);
        let after = self.samples.iter().find(|(at, _)| *at > time + TIMESTAMP_LAG);
        let after = after.or(self.samples.back().filter(|_| self.ended.is_none()))?;
        Some(after.1?.checked_sub(before.1?)? >= size.max(1))
    }
}

/// Whether at least half of the lines of `copy` are in `original`.
pub fn is_copy(copy: &[u8], original: &Path) -> bool {
    let is_comparable = original.metadata().is_ok_and(|it| it.is_file() && it.len() < 16 << 20);
    let Some(Ok(original)) = is_comparable.then(|| fs::read(original)) else { return false };
    let known: HashSet<_> = original.lines().collect();
    2 * copy.lines().filter(|line| known.contains(line)).count() >= copy.lines().count().max(1)
}

/// The files that a swap file stands for. Neovim spells the whole path in its name, with `%` for `/`.
fn edited_files(swap: &Path) -> Vec<PathBuf> {
    let name = swap.file_name().unwrap_or_default().to_string_lossy();
    match name.rsplit_once(".sw").filter(|_| name.starts_with('%')) {
        Some((path, _)) => vec![path.replace('%', "/").into()],
        None => LanePath::new(swap).edited_files().map(|file| file.as_path().into()).collect(),
    }
}
