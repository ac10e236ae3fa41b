//! `--patch`: asks about each hunk of a plan, and about each file that has none.

use std::collections::HashMap;
use std::path::Path;

use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_protocol::{FileChange, Form, GoBack, PlannedFile, Preview, Scope, Verdict, methods};

use super::style::Style;
use super::{draw, output};
use crate::client::Client;

const CHOICES: &[(char, &str)] = &[
    ('y', "yes"),
    ('n', "no, leave this as it is"),
    ('a', "yes, and to the rest of the file"),
    ('d', "no, and to the rest of the file"),
    ('q', "no, and to all the rest"),
];

/// Narrows the request to what the person answers y to, and returns the preview of that.
pub fn choose(client: &mut Client, request: &mut GoBack) -> Result<Preview> {
    (request.scope, request.keep_git) = (Scope::FilesOnly, true);
    let shown =
        client.request::<methods::Preview>(GoBack { list_hunks: true, ..request.clone() })?;
    output::aside(&format!("{}\n", Style::Heading.on(&shown.title)));
    let is_open = |file: &&PlannedFile| file.verdict.writes() || file.verdict == Verdict::Conflict;
    let rows = shown.files.iter().filter(is_open).filter(|file| file.part_of.is_none());
    let is_plain_folder = |file: &&PlannedFile| {
        file.change.is_folder()
            && !shown.files.iter().any(|it| it.part_of.as_ref() == Some(&file.change.path))
    };
    let (folders, files): (Vec<_>, Vec<_>) = rows.partition(is_plain_folder);

    let (mut has_quit, mut chosen) = (false, Vec::new());
    for file in files {
        let path = &file.change.path;
        if !has_quit && ask_about(client, file, request, &mut has_quit)? {
            chosen.push(path);
        } else {
            request.exclude.push(path.clone());
        }
    }
    let is_unneeded =
        |folder: &&String| !chosen.iter().any(|path| Path::new(path).starts_with(folder));
    request.exclude.extend(folders.iter().map(|it| &it.change.path).filter(is_unneeded).cloned());

    let preview = client.request::<methods::Preview>(request.clone())?;
    let seen = HashMap::<_, _>::from_iter(
        shown.files.iter().map(|it| (&it.change.path, &it.change.before)),
    );
    let is_unseen = |file: &&PlannedFile| {
        let FileChange { path, before, .. } = &file.change;
        file.verdict.writes() && !file.change.is_folder() && seen.get(path) != Some(&before)
    };
    if let Some(file) = preview.files.iter().find(is_unseen) {
        let message =
            format!("{} has changed since it was shown, so nothing was written", file.change.path);
        return Err(Error::new(ErrorCode::StalePreview, message, "Run the command again."));
    }
    output::aside("\n");
    Ok(preview)
}

/// Returns whether any of the file is to be undone.
fn ask_about(
    client: &mut Client,
    file: &PlannedFile,
    request: &mut GoBack,
    has_quit: &mut bool,
) -> Result<bool> {
    let path = &file.change.path;
    output::aside(&format!("\n{}", draw::planned_files([file])));
    if file.hunks.is_empty() {
        if is_binary(client, request, &file.change)? {
            output::aside(
                "It is not text, so it has no hunks and stays. To undo all of it, leave out --patch and name it after --.\n",
            );
            return Ok(false);
        }
        output::aside(&draw::conflicts(file));
        let verb = match request.form {
            Form::Land => "Land",
            Form::Redo => "Redo",
            _ => "Undo",
        };
        let cost =
            if file.verdict == Verdict::Conflict { ", over the later edits in it" } else { "" };
        let answer = output::choose(&format!("{verb} this file{cost}?"), CHOICES);
        *has_quit = answer == 'q';
        let is_undone = matches!(answer, 'y' | 'a');
        request
            .overwrite
            .extend((is_undone && file.verdict == Verdict::Conflict).then(|| path.clone()));
        return Ok(is_undone);
    }
    let (mut answer, earlier) = ('n', request.hunks.len());
    for (at, hunk) in file.hunks.iter().enumerate() {
        // An edit of the person's is never lost without a word.
        if answer != 'a' || hunk.conflicts {
            output::aside(&draw::patch(&hunk.patch));
            let cost = if hunk.conflicts { ", and the later edit in it" } else { "" };
            answer = output::choose(
                &format!("({}/{}) Undo this hunk{cost}?", at + 1, file.hunks.len()),
                CHOICES,
            );
        }
        match answer {
            'y' | 'a' => request.hunks.push(hunk.id.clone()),
            'n' => continue,
            _ => break,
        }
        request.overwrite.extend(hunk.conflicts.then(|| path.clone()));
    }
    *has_quit = answer == 'q';
    Ok(request.hunks.len() > earlier)
}

fn is_binary(client: &mut Client, request: &GoBack, change: &FileChange) -> Result<bool> {
    let Some((before, after)) = change.before.as_ref().zip(change.after.as_ref()) else {
        return Ok(false);
    };
    for content in [before, after].into_iter().filter_map(|version| version.content.clone()) {
        let params = turnback_protocol::ContentParams { folder: request.folder.clone(), content };
        if client.request::<methods::Content>(params)?.binary {
            return Ok(true);
        }
    }
    Ok(false)
}
