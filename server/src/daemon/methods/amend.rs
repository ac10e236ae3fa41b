//! A tick changes its own row, and for a folder the rows in it. No other row follows.

use std::path::Path;

use turnback_protocol::methods::{self, Amend};
use turnback_protocol::{AmendParams, FileChoice, GoBack, PlannedFile, Verdict};

use super::{Handler, Request};
use crate::error::Result;

impl Handler for Amend {
    fn handle(caller: &Request, params: AmendParams) -> Result<GoBack> {
        let AmendParams { mut request, path, choice } = params;
        let rows = |request: &GoBack| -> Result<Vec<PlannedFile>> {
            Ok(methods::Preview::handle(caller, request.clone())?.files)
        };
        let verdict = |request: &GoBack| -> Result<Option<Verdict>> {
            Ok(rows(request)?.iter().find(|row| row.change.path == path).map(|row| row.verdict))
        };
        if choice != FileChoice::Untick && request.exclude.iter().any(|it| holds(it, &path)) {
            request.exclude = exclusions_without(&path, &request.exclude, &rows(&request)?);
        }
        match choice {
            FileChoice::Tick if verdict(&request)? == Some(Verdict::Keep) => {
                request.include.push(path)
            }
            FileChoice::Tick => {}
            // It stays among those to overwrite, so that the next tick has it written again.
            FileChoice::Untick if request.overwrite.contains(&path) => request.exclude.push(path),
            FileChoice::Untick => {
                request.include.retain(|included| *included != path);
                if verdict(&request)?.is_some_and(|verdict| verdict != Verdict::Keep) {
                    request.exclude.push(path);
                }
            }
            FileChoice::Overwrite => request.overwrite.push(path),
        }
        Ok(request)
    }
}

/// Leaves out all that `excluded` does, but for `path` and the folders that it needs.
fn exclusions_without(path: &str, excluded: &[String], rows: &[PlannedFile]) -> Vec<String> {
    let (lifted, mut kept): (Vec<_>, Vec<_>) =
        excluded.iter().cloned().partition(|it| holds(it, path));
    let beside = rows.iter().map(|row| &row.change.path).filter(|other| {
        lifted.iter().any(|folder| holds(folder, other))
            && !holds(other, path)
            && !holds(path, other)
    });
    for other in beside {
        // Rows are sorted, so a folder comes before the files that it stands for.
        if !kept.iter().rev().any(|folder| holds(folder, other)) {
            kept.push(other.clone());
        }
    }
    kept
}

/// A path holds itself too.
fn holds(folder: &str, path: &str) -> bool {
    folder == "." || Path::new(path).starts_with(folder)
}
