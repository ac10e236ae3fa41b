//! Keeps a forked agent out of the folder that its history is full of.

use std::path::Path;

use turnback_platform::path::spellings;

use crate::error::Result;
use crate::json::strings;
use crate::store::Store;
use crate::timeline::{Call, Effect, Session};
use crate::workspace::{LaneRow, resolve};

/// What to tell the model, if the call would reach into a lane that the session was forked from.
/// A command is judged by the paths written in it, which stops a mistake and not a determined agent.
pub fn objection(
    store: &Store,
    session: &Session,
    call: &Call,
    cwd: &Path,
) -> Result<Option<String>> {
    let own = LaneRow::get(store, session.lane)?.root;
    let mut ancestor = session.base;
    while let Some(base) = ancestor {
        let parent = Session::get(store, base.session)?;
        ancestor = parent.base.filter(|_| parent.id < session.id);
        let old = LaneRow::get(store, parent.lane)?.root;
        let is_in_old = |path: &Path| path.starts_with(&old) && !path.starts_with(&own);
        let reaches = parent.lane != session.lane
            && match &call.effect {
                Effect::Writes(paths) => {
                    paths.iter().any(|path| is_in_old(&resolve(&cwd.join(path))))
                }
                Effect::Unknown => {
                    is_in_old(&resolve(cwd))
                        || spellings(&old).iter().any(|old| mentions(&call.input, old))
                }
                Effect::Reads | Effect::Contains => false,
            };
        if reaches {
            return Ok(Some(format!(
                "This session was forked with Turnback, and must not touch {}. Its project is now in {}. Use the same paths there.",
                old.display(),
                own.display()
            )));
        }
    }
    Ok(None)
}

fn mentions(input: &serde_json::Value, folder: &str) -> bool {
    let goes_on = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    strings(input).into_iter().any(|text| {
        text.match_indices(folder).any(|(at, _)| !text[at + folder.len()..].starts_with(goes_on))
    })
}
