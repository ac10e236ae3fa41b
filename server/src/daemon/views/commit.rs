//! Commits. Their files are read from git when they are shown, and not copied.

use turnback_engine::error::{Context, Error, Result};
use turnback_engine::store::{ObjectId, Store};
use turnback_engine::timeline::{Change, Checkpoint, CheckpointKind, repository};
use turnback_engine::workspace::{GitEntry, Skip, State};
use turnback_feed::index::line_counts;
use turnback_protocol::{Commit, FileChange, FileKind, FileVersion};

use super::{checkpoints, files};

/// Begins the content id of one of git's objects.
pub const GIT: &str = "git:";

/// Lines are counted in this many files.
const MAX_COUNTED: usize = 200;

pub fn blob(store: &Store, id: &str) -> Result<Vec<u8>> {
    let gone = || {
        let message = format!("Git's object {id} cannot be read, since the repository is gone");
        let hint = "Put it back. `turnback versions FILE` lists Turnback's own copies.";
        Error::not_found(message, hint)
    };
    repository(store)?.ok_or_else(gone)?.blob(id)
}

pub fn commit_files(store: &Store, checkpoint: &Checkpoint) -> Result<Vec<FileChange>> {
    let Some(git) = repository(store)? else { return Ok(Vec::new()) };
    let version = |entry: GitEntry| FileVersion {
        kind: if entry.is_symlink() { FileKind::Symlink } else { FileKind::File },
        mode: None,
        content: Some(format!("{GIT}{}", entry.id())),
        placeholder: None,
    };
    let read =
        |entry: Option<GitEntry>| entry.and_then(|it| git.blob(&it.id()).ok()).unwrap_or_default();
    let mut files = Vec::new();
    for (path, (old, new)) in checkpoint.committed(&git) {
        let [old, new] = [old, new].map(|entry| entry.filter(|entry| !entry.is_folder()));
        let is_counted = files.len() < MAX_COUNTED;
        let counts = if is_counted { line_counts::count(&read(old), &read(new)) } else { (0, 0) };
        // Git still has what was forgotten. Of such a file, only what the store has too is shown.
        let is_guarded = Change::has_forgotten(store, &path)?;
        let shown = |entry| match is_guarded && store.get(ObjectId::of(&read(Some(entry)))).is_err()
        {
            true => State::Skipped(Skip::Forgotten).version(),
            false => Some(version(entry)),
        };
        files.push(files::describe(&path, old.and_then(shown), new.and_then(shown), counts));
    }
    Ok(files)
}

/// Without its steps. `None` for any other checkpoint.
pub fn commit(store: &Store, checkpoint: &Checkpoint) -> Result<Option<Commit>> {
    let details = checkpoint.input.filter(|_| checkpoint.kind == CheckpointKind::Commit);
    let Some(details) = details else { return Ok(None) };
    serde_json::from_slice(&store.get(details)?).map(Some).could_not(|| "read a stored commit")
}

pub fn commit_with_steps(store: &Store, checkpoint: &Checkpoint) -> Result<Option<Commit>> {
    let Some(commit) = commit(store, checkpoint)? else { return Ok(None) };
    Ok(Some(Commit { steps: checkpoints(store, &checkpoint.steps(store)?)?, ..commit }))
}
