//! A tick changes its own row, and for a folder the rows in it. No other row follows.

use std::path::Path;

use turnback_engine::error::Result;
use turnback_protocol::{AmendParams, FileChoice, GoBack, PlannedFile, Verdict, methods};

use super::{Handler, Request};

impl Handler for methods::Amend {
    fn handle(caller: &Request, params: AmendParams) -> Result<GoBack> {
        let AmendParams { mut request, path, choice } = params;
        let rows = |request: &GoBack| -> Result<Vec<PlannedFile>> {
            Ok(methods::Preview::handle(caller, request.clone())?.files)
        };
        if choice == FileChoice::Tick && is_in_git(&path) {
            return tick_git_row(caller, request, path);
        }
        if choice == FileChoice::Untick {
            // What made it be written stays in the request, for the next tick.
            request.exclude.push(path);
            return Ok(request);
        }
        if !request.exclude.is_empty() {
            request.exclude = exclusions_without(&path, &request.exclude, &rows(&request)?);
        }
        let is_kept = |row: &PlannedFile| row.change.path == path && row.verdict == Verdict::Keep;
        if choice == FileChoice::Overwrite {
            request.overwrite.push(path);
        } else if rows(&request)?.iter().any(is_kept) {
            request.include.push(path);
        }
        Ok(request)
    }
}

fn is_in_git(path: &str) -> bool {
    path.split('/').any(|name| name == ".git")
}

/// The rows of one checkout go together, so any of them may be why this one is left out.
fn tick_git_row(caller: &Request, mut request: GoBack, path: String) -> Result<GoBack> {
    let kept = |request: &GoBack| -> Result<Vec<String>> {
        let rows = methods::Preview::handle(caller, request.clone())?.git.into_iter();
        Ok(rows.filter(|row| row.verdict == Verdict::Keep).map(|row| row.path).collect())
    };
    let mut others = kept(&request)?;
    others.retain(|other| *other != path);
    request.keep_git = false;
    request.exclude.retain(|excluded| !is_in_git(excluded));
    let is_held = kept(&request)?.contains(&path);
    request.include.extend(is_held.then(|| path.clone()));
    for other in others {
        request.exclude.push(other);
        if kept(&request)?.contains(&path) {
            request.exclude.pop();
        }
    }
    Ok(request)
}

/// Leaves out all that `excluded` does, but for the row of `path` and the folders that it needs.
fn exclusions_without(path: &str, excluded: &[String], rows: &[PlannedFile]) -> Vec<String> {
    let moved_with_it = rows.iter().filter(|row| row.part_of.as_deref() == Some(path));
    let wanted: Vec<_> = moved_with_it.map(|row| &*row.change.path).chain([path]).collect();
    let holds_wanted = |folder: &str| wanted.iter().any(|path| holds(folder, path));
    let (lifted, mut kept): (Vec<_>, Vec<_>) =
        excluded.iter().cloned().partition(|it| holds_wanted(it));
    let beside = rows.iter().filter(|row| {
        let other = &row.change.path;
        lifted.iter().any(|folder| holds(folder, other))
            && !holds(path, other)
            && !holds_wanted(other)
    });
    // A move is left out by the row that stands for it.
    for other in beside.map(|row| row.part_of.as_ref().unwrap_or(&row.change.path)) {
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
