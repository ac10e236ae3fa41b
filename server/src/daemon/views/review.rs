//! The hunks that are left to review.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use bstr::ByteSlice;
use turnback_engine::error::Result;
use turnback_engine::review::{FileReview, Hunk, lines_in_words};
use turnback_engine::store::Store;
use turnback_engine::timeline::{Checkpoint, CheckpointId, LineEdit, Run, RunId, Session};
use turnback_engine::workspace::{LaneId, LaneRow, State};
use turnback_protocol::{ChangeKind, Review, ReviewedFile, ReviewedHunk, ReviewedRun};

use super::event::agent_title;
use super::files::hunk_patch;
use super::{run, words};

pub fn nothing_to_review() -> Review {
    Review { summary: "Nothing is left to review".into(), files: Vec::new(), runs: Vec::new() }
}

pub fn review(
    store: &Store,
    lane: LaneId,
    files: &[FileReview],
    with_patches: bool,
) -> Result<Review> {
    let (root, mut runs, mut drawn) =
        (LaneRow::get(store, lane)?.root, Runs::default(), Vec::new());
    for file in files {
        let hunks = Vec::from_iter(file.trace.hunks());
        if hunks.is_empty() {
            continue;
        }
        let mut patches =
            if with_patches { patches(store, file, &hunks)? } else { Vec::new() }.into_iter();
        let kind = match file.trace.now {
            State::Absent => ChangeKind::Deleted,
            _ if file.is_new(&hunks) => ChangeKind::Created,
            _ => ChangeKind::Modified,
        };
        let own =
            hunks.iter().map(|it| Ok(hunk(file, it, runs.count(store, file, it)?, patches.next())));
        let hunks: Vec<_> = own.collect::<Result<_>>()?;
        let [added, removed] = [|it: &ReviewedHunk| it.added, |it: &ReviewedHunk| it.removed]
            .map(|lines: fn(&ReviewedHunk) -> u32| hunks.iter().map(lines).sum::<u32>());
        let description = match hunks.iter().any(|hunk| hunk.binary) {
            true => "not text".into(),
            false => format!("{}, +{added} −{removed}", words::count(hunks.len(), "hunk")),
        };
        let (path, file) = (file.path.to_string(), file.path.on_disk(&root).display().to_string());
        drawn.push(ReviewedFile { path, file, kind, description, hunks });
    }
    if drawn.is_empty() {
        return Ok(nothing_to_review());
    }
    let hunks = drawn.iter().map(|file| file.hunks.len()).sum::<usize>();
    let summary =
        format!("{} in {}", words::count(hunks, "hunk"), words::count(drawn.len(), "file"));
    Ok(Review { summary, files: drawn, runs: runs.rows() })
}

fn hunk(file: &FileReview, hunk: &Hunk, origin: String, patch: Option<String>) -> ReviewedHunk {
    let LineEdit { old, new } = hunk.trimmed();
    let mut label = match file.trace.now {
        State::Absent => "the deleted file".into(),
        _ if hunk.is_binary => "the whole file".into(),
        _ => lines_in_words(&new),
    };
    label[..1].make_ascii_uppercase();
    ReviewedHunk {
        id: hunk.id(&file.path),
        line: new.start as u32 + 1,
        added: new.len() as u32,
        removed: old.len() as u32,
        label,
        description: words::join([hunk.is_edited.then(|| "Edited since".into()), Some(origin)]),
        edited: hunk.is_edited,
        binary: hunk.is_binary,
        patch,
    }
}

fn patches(store: &Store, file: &FileReview, hunks: &[&Hunk]) -> Result<Vec<String>> {
    let text = file.trace.now.bytes_or_empty(store);
    let (lines, mut grown) = (Vec::from_iter(text.lines_with_terminator()), 0);
    let patch = |(hunk, replaced): (&&Hunk, Vec<Vec<u8>>)| {
        let LineEdit { old, new } = hunk.trimmed();
        let old_start = new.start.wrapping_add_signed(-grown);
        grown += new.len() as isize - old.len() as isize;
        let removed = Vec::from_iter(replaced[old].iter().map(Vec::as_slice));
        let patch = || {
            hunk_patch(&lines, new.clone(), [&removed, &lines[new.clone()]], [old_start, new.start])
        };
        if hunk.is_binary { "# binary content differs\n".into() } else { patch() }
    };
    Ok(hunks.iter().zip(file.trace.old_lines(hunks)?).map(patch).collect())
}

/// The runs that hunks have come from so far.
#[derive(Default)]
struct Runs {
    of_calls: HashMap<CheckpointId, RunId>,
    /// Each with its number of hunks.
    seen: BTreeMap<RunId, (Run, Session, usize)>,
}

impl Runs {
    /// Returns the words for the newest run that has a hand in the hunk.
    fn count(&mut self, store: &Store, file: &FileReview, hunk: &Hunk) -> Result<String> {
        let mut own = Vec::new();
        for call in
            file.trace.parts(hunk).filter_map(|part| file.trace.change(part).owner.checkpoint())
        {
            let run = match self.of_calls.entry(call) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(vacancy) => *vacancy.insert(Checkpoint::get(store, call)?.run),
            };
            own.retain(|other| *other != run);
            own.push(run);
        }
        for id in &own {
            if !self.seen.contains_key(id) {
                let run = Run::get(store, *id)?;
                let session = Session::get(store, run.session)?;
                self.seen.insert(*id, (run, session, 0));
            }
            self.seen.entry(*id).and_modify(|(.., hunks)| *hunks += 1);
        }
        let Some((run, session, _)) = own.last().and_then(|id| self.seen.get(id)) else {
            return Ok(String::new());
        };
        let earlier =
            (own.len() > 1).then(|| format!("and {}", words::count(own.len() - 1, "earlier run")));
        Ok(words::join([
            Some(format!("“{}”", run.shown_title())),
            agent_title(session),
            Some(format!("Run {}", run.number)),
            earlier,
        ]))
    }

    fn rows(self) -> Vec<ReviewedRun> {
        let row = |(run, session, hunks): (Run, Session, usize)| ReviewedRun {
            checkpoint: format!("run:{}", run.number),
            label: run::label(&run),
            description: words::join([Some(words::count(hunks, "hunk")), agent_title(&session)]),
            session: session.name,
        };
        self.seen.into_values().rev().map(row).collect()
    }
}
