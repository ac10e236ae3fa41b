use std::collections::BTreeSet;
use std::path::PathBuf;

use turnback_engine::error::{Error, Result};
use turnback_engine::project::Place;
use turnback_engine::retention::{self, ForgottenSession, ForgottenText};
use turnback_engine::store::Store;
use turnback_engine::words::{count, list};
use turnback_protocol::{ForgetParams, Forgetting, methods};

use super::{Handler, Request};

const ELSEWHERE: &str = "Not touched: the agents' own transcripts, your backups, and what is in .git or in Turnback's copy of .git.";

impl Handler for methods::Forget {
    fn handle(request: &Request, params: ForgetParams) -> Result<Forgetting> {
        let place = request.engine().recorded_place(&params.folder)?;
        let (what, mut notes) = match (params.session, params.path, params.text) {
            (Some(session), None, None) => of_session(&place, session, params.confirmed)?,
            (None, Some(path), None) => of_file(&place, path, params.confirmed)?,
            (None, None, Some(text)) => of_text(&place, &text, params.confirmed)?,
            _ => {
                let hint =
                    "That is a file, a session with --session, or a piece of text with --text.";
                return Err(Error::bad_input("Name one thing to forget", hint));
            }
        };
        notes.push(ELSEWHERE.into());
        for copy in Store::damaged_copies(&place.project.store) {
            notes.push(format!("The damaged store in {} may still have it.", copy.display()));
        }
        let message = match params.confirmed {
            true => format!("Removed {what}."),
            false => format!("This removes {what}. It cannot be undone."),
        };
        Ok(Forgetting { message, notes })
    }
}

fn of_session(place: &Place, name: String, confirmed: bool) -> Result<(String, Vec<String>)> {
    let ForgottenSession { timeline, checkpoints, files_with_secrets, transcripts } =
        retention::forget_session(&place.project, &name, confirmed)?;
    let own = timeline.runs.iter().filter(|run| run.session == timeline.session.id);
    let (runs, checkpoints) = (count(own.count(), "run"), count(checkpoints, "checkpoint"));
    let mut notes = vec![
        "Your files, their stored versions, commits, landings and checkpoints made by hand stay. Its changes can no longer be rolled back on their own.".into(),
    ];
    if !files_with_secrets.is_empty() {
        let files = list(&Vec::from_iter(files_with_secrets));
        notes.push(format!("A likely secret from this session stays in the stored versions of {files}. To remove it everywhere, use `turnback forget --text`."));
    }
    notes.extend(transcripts_note(&transcripts));
    Ok((format!("session {}, with {runs} and {checkpoints}", timeline.name()), notes))
}

fn of_text(place: &Place, text: &str, confirmed: bool) -> Result<(String, Vec<String>)> {
    let ForgottenText { quotations, versions, paths, present, commits, transcripts } =
        retention::forget_text(&place.project, text, confirmed)?;
    let mut what = Vec::from_iter((quotations > 0).then(|| "that text from conversations".into()));
    let mut notes = Vec::new();
    if versions > 0 {
        let (versions, paths) = (count(versions, "stored version"), list(&Vec::from_iter(paths)));
        what.push(format!("{versions} of {paths}"));
        notes.push(
            "Those files can no longer go back to these versions. Their other versions stay."
                .into(),
        );
    }
    if !present.is_empty() {
        let short =
            |file: &PathBuf| file.strip_prefix(&place.root).unwrap_or(file).display().to_string();
        let present = list(&Vec::from_iter(present.iter().map(short)));
        notes.push(format!("It stays on disk in {present}. Turnback then has no copy of that, so a command's damage to it cannot be undone. Its next change is stored again, so take the text out."));
    }
    if !commits.is_empty() {
        let commits = commits.join(", ");
        notes.push(format!(
            "It stays in git's history, in {commits}. Rewrite that before you push."
        ));
    }
    notes.extend(transcripts_note(&transcripts));
    Ok((what.join(", and "), notes))
}

fn transcripts_note(files: &BTreeSet<PathBuf>) -> Option<String> {
    // All are named, since the person is to delete them.
    let files = Vec::from_iter(files.iter().map(|file| format!("{file:?}")));
    (!files.is_empty()).then(|| format!("The agent's own copy stays in {}.", files.join(", ")))
}

fn of_file(place: &Place, path: String, confirmed: bool) -> Result<(String, Vec<String>)> {
    let (path, forgotten) = retention::forget_file(place, &path, confirmed)?;
    let versions = count(forgotten.versions, "stored version");
    let tell =
        |copy| format!("{copy} has had the same content or secret, and keeps it. Forget that too.");
    let mut notes: Vec<_> = forgotten.copies.iter().map(tell).collect();
    if forgotten.is_held_out {
        notes.push(format!("{path} stays on disk, and still seems to hold a secret. Until it changes or a file tool edits it, it is not stored again, and a command's damage to it cannot be undone."));
    } else if forgotten.is_present {
        notes.push(format!("{path} stays on disk, and is stored again with the next prompt. Make sure that the secret is out of it."));
    }
    if forgotten.is_partial {
        notes.push("Not all of its text could be looked for. Check with `turnback search`.".into());
    }
    if forgotten.versions + forgotten.quotations == 0 {
        return Ok((format!("the objects that git has thrown away, which may hold {path}"), notes));
    }
    let quoted = if forgotten.quotations > 0 { ", and its text from conversations" } else { "" };
    Ok((format!("{versions} of {path}{quoted}"), notes))
}
