//! Finds a piece of text everywhere in the store: in conversations, and in the versions of any file.
//!
//! A version that has it goes whole. With a gap in it, going back would write a file that never was.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::conversations::Pass;
use super::quotations::{Quotable, Scrubber, readable};
use super::{Traces, Versions, holders, texts_of, without_files};
use crate::error::{Error, Result};
use crate::progress;
use crate::store::{Moment, ObjectId, Store};
use crate::timeline::{Change, Checkpoint, FORGOTTEN, Native, Note, SessionId, Thread, repository};
use crate::workspace::{LanePath, LaneRow, Skip, State, each_present};

/// A shorter text is in too much else.
const MIN_CHARACTERS: usize = 6;
const MAX_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct ForgottenText {
    /// How many prompts, replies, calls and records had it.
    pub quotations: usize,
    pub versions: usize,
    /// The files whose versions those are.
    pub paths: BTreeSet<LanePath>,
    /// Those of them that have it now, in any lane.
    pub present: BTreeSet<PathBuf>,
    /// The recorded commits that have it in one of those files.
    pub commits: Vec<String>,
    /// The agents' own, which stay.
    pub transcripts: BTreeSet<PathBuf>,
}

impl<'a> Traces<'a> {
    /// It only reads.
    pub fn of_text(store: &Store, text: &'a str) -> Result<(Self, ForgottenText)> {
        let scrubber = scrubber_for(text)?;
        let (mut forgotten, mut only) = (ForgottenText::default(), Versions::default());
        let mut known = HashMap::new();
        let mut has_it = |state: State| {
            let id = state.content().or(state.copy())?;
            known.entry(id).or_insert_with(|| is_in(store, state, &scrubber)).then_some(id)
        };
        let (lanes, mut held_out) = (LaneRow::all(store)?, HashSet::new());
        each_present(store, |lane, path, state| {
            let root = || lanes.iter().find(|it| it.id == lane).map(|it| &it.root);
            let id = has_it(state);
            // An earlier `forget` has kept it out of the store, so only the file itself can tell.
            let is_held_out = state == State::Skipped(Skip::Forgotten);
            if (id.is_some() || is_held_out)
                && let Some(file) = root().map(|it| path.on_disk(it))
            {
                let is_there =
                    if is_held_out { is_in_file(&file, &scrubber) } else { file.exists() };
                forgotten.present.extend(is_there.then_some(file));
            }
            held_out.extend(id);
            forgotten.paths.extend(id.map(|_| path.clone()));
        })?;
        let present = forgotten.paths.clone();
        only.contents = held_out.clone();
        for lane in &lanes {
            for change in Change::between(store, lane.id, Moment(0), Moment::END)? {
                let texts = change.edit.iter().flat_map(|edit| texts_of(edit));
                let is_in_edit = texts.into_iter().any(|it| scrubber.finds_secret(it.as_bytes()));
                let found = [change.before, change.after].map(&mut has_it);
                only.contents.extend(found.iter().flatten());
                only.edits.extend(is_in_edit.then_some(change.id));
                if is_in_edit || found != [None, None] {
                    forgotten.paths.insert(change.path);
                }
            }
        }
        progress::check()?;
        forgotten.versions = only.contents.len() + only.edits.len();

        forgotten.commits = commits_with(store, &forgotten.paths, &scrubber)?;
        forgotten.transcripts = written_transcripts(store)?;
        forgotten.transcripts.retain(|file| is_in_file(file, &scrubber));

        let notes = Note::select(store, "1 ORDER BY id", [])?;
        let last_note = notes.last().map_or(0, |note| note.id.0);
        let shows_one = |note: &&Note| without_files(store, note, &forgotten.paths).is_some();
        let showing_notes = notes.iter().filter(shows_one).map(|note| note.id).collect();
        let mut pass = Pass::new(scrubber, text.as_bytes(), only.contents.clone(), HashSet::new());
        let quoting = pass.find(store)?;
        forgotten.quotations = pass.count;
        for text in &quoting {
            forgotten.transcripts.extend(text.transcript(store)?.filter(|file| file.exists()));
        }
        let paths = forgotten.paths.clone();
        let (only, showing_calls) = (Some(only), HashSet::new());
        let traces = Self {
            paths,
            present,
            only,
            pass,
            quoting,
            showing_calls,
            showing_notes,
            last_note,
            held_out,
        };
        Ok((traces, forgotten))
    }
}

fn commits_with(
    store: &Store,
    paths: &BTreeSet<LanePath>,
    scrubber: &Scrubber,
) -> Result<Vec<String>> {
    let Some(git) = repository(store)?.filter(|_| !paths.is_empty()) else { return Ok(Vec::new()) };
    let mut commits = Checkpoint::select(store, "kind = 'commit' ORDER BY id", [])?;
    commits.retain(|commit| {
        let changed = commit.committed(&git).into_iter().filter(|(path, _)| paths.contains(path));
        changed.filter_map(|(_, (_, new))| git.content(new)).any(|it| scrubber.finds_secret(&it))
    });
    Ok(commits.iter().filter_map(|it| Some(format!("{:.7}", it.native_id.as_ref()?))).collect())
}

/// Those that Turnback began for a rollback or a continuation. Their first records are not stored again.
fn written_transcripts(store: &Store) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for thread in Thread::select(store, "transcript IS NOT NULL", [])? {
        if Native::get(store, thread.native)?.start.is_some() {
            files.extend(thread.transcript);
        }
    }
    Ok(files)
}

fn is_in_file(file: &Path, scrubber: &Scrubber) -> bool {
    let mut search = Search { scrubber, tail: Vec::new(), has_found: false };
    let pieces =
        turnback_platform::file::open(file).map(|it| BufReader::with_capacity(1 << 20, it));
    let _ = pieces.and_then(|mut pieces| io::copy(&mut pieces, &mut search));
    search.has_found
}

/// Each line is looked for by itself, since tools show lines with numbers and margins.
fn scrubber_for(text: &str) -> Result<Scrubber> {
    let is_telling =
        |line: &&str| line.chars().count() >= MIN_CHARACTERS && !FORGOTTEN.contains(line);
    let lines = Vec::from_iter(text.lines().map(str::trim).filter(is_telling));
    if lines.is_empty() || text.len() > MAX_BYTES {
        let limit = MAX_BYTES >> 10;
        let message =
            format!("A text to forget has from {MIN_CHARACTERS} characters to {limit} KiB");
        return Err(Error::bad_input(
            message,
            "Give the secret itself, or forget the file that holds it.",
        ));
    }
    let mut quotable = Quotable::default();
    lines.iter().for_each(|line| quotable.add_key(line));
    Ok(quotable.scrubber())
}

fn is_in(store: &Store, state: State, scrubber: &Scrubber) -> bool {
    let mut search = Search { scrubber, tail: Vec::new(), has_found: false };
    // The write fails as soon as it has found the text, and also for content that has gone.
    let _ = state.write_content(store, &mut search);
    search.has_found
}

/// Looks through content of any size, as it is written.
struct Search<'a> {
    scrubber: &'a Scrubber,
    /// The end of what came before, where the text may begin.
    tail: Vec<u8>,
    has_found: bool,
}

impl Write for Search<'_> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        let finds = |bytes: &[u8]| self.scrubber.finds_secret(bytes);
        let is_first = self.tail.is_empty();
        let is_wide =
            is_first && (piece.starts_with(b"\xff\xfe") || piece.starts_with(b"\xfe\xff"));
        self.tail.extend(piece);
        self.has_found = finds(&self.tail) || (is_wide && finds(readable(piece).as_bytes()));
        self.tail.drain(..self.tail.len().saturating_sub(MAX_BYTES));
        if self.has_found || progress::is_cancelled() {
            return Err(io::ErrorKind::Other.into());
        }
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The files with a stored version that has a likely secret of the session's conversation.
pub fn files_with_secrets_of(store: &Store, session: SessionId) -> Result<BTreeSet<LanePath>> {
    let mut quotable = Quotable::default();
    for checkpoint in Checkpoint::select(store, "session = ?", [session])? {
        let read = |id: ObjectId| store.get(id).unwrap_or_default();
        for content in checkpoint.input.into_iter().chain(checkpoint.output).map(read) {
            quotable.add_likely_secrets(&content.to_str_lossy());
        }
    }
    let scrubber = quotable.scrubber();
    if scrubber.knows_secrets() {
        holders(store, &HashSet::new(), &scrubber)
    } else {
        Ok(BTreeSet::new())
    }
}
