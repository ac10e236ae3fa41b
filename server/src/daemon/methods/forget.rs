use turnback_engine::error::{Error, Result};
use turnback_engine::project::Place;
use turnback_engine::retention::{self, ForgottenSession};
use turnback_engine::store::Store;
use turnback_engine::words::count;
use turnback_protocol::{ForgetParams, Forgetting, methods};

use super::{Handler, Request};

const ELSEWHERE: &str =
    "The agents' own transcripts, git's history and your backups are not touched.";

impl Handler for methods::Forget {
    fn handle(request: &Request, params: ForgetParams) -> Result<Forgetting> {
        let place = request.engine().recorded_place(&params.folder)?;
        let (what, mut notes) = match (params.session, params.path) {
            (Some(session), None) => of_session(&place, session, params.confirmed)?,
            (None, Some(path)) => of_file(&place, path, params.confirmed)?,
            _ => {
                let hint = "Name a file, or a session with --session.";
                return Err(Error::bad_input("Either a file or a session can be forgotten", hint));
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
    let ForgottenSession { timeline, checkpoints } =
        retention::forget_session(&place.project, &name, confirmed)?;
    let own = timeline.runs.iter().filter(|run| run.session == timeline.session.id);
    let title = own.clone().next().map(|run| format!(", “{}”,", run.title)).unwrap_or_default();
    let (runs, checkpoints) = (count(own.count(), "run"), count(checkpoints, "checkpoint"));
    let note = "Your files, their stored versions, commits, landings and checkpoints made by hand stay. Its changes can no longer be rolled back on their own.";
    let what = format!("session {}{title} with {runs} and {checkpoints}", timeline.session.name);
    Ok((what, vec![note.into()]))
}

fn of_file(place: &Place, path: String, confirmed: bool) -> Result<(String, Vec<String>)> {
    let (path, forgotten) = retention::forget_file(place, &path, confirmed)?;
    let (versions, places) =
        (count(forgotten.versions, "stored version"), count(forgotten.quotations, "place"));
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
    Ok((format!("{versions} of {path}, and its text from {places} in conversations"), notes))
}
