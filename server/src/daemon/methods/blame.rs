use std::collections::HashMap;
use std::io::ErrorKind;
use std::{fs, mem};

use turnback_engine::error::{Context, Error, ErrorCode, Result};
use turnback_engine::plan::merge::is_binary;
use turnback_engine::record::File;
use turnback_feed::blame::{Present, Source, blame, lines};
use turnback_protocol::{Blame, BlameParams, BlamedLine, methods};

use super::{Handler, Request};
use crate::daemon::views::Authors;

const MAX_BYTES: u64 = 8 << 20;

const SEE_VERSIONS: &str = "`turnback versions` lists who changed the file.";

impl Handler for methods::Blame {
    fn handle(request: &Request, params: BlameParams) -> Result<Blame> {
        let place = request.engine().recorded_place(&params.folder)?;
        let file = place.target_of(&params.path)?;
        let unsaved = params.text.as_deref().map(str::as_bytes);
        let on_disk = match read(&file) {
            Err(error) if error.code == ErrorCode::NotFound && unsaved.is_some() => Vec::new(),
            content => content?,
        };
        let texts = lines(unsaved.unwrap_or(&on_disk));
        let wanted: Vec<_> = match params.line.map(|line| line as usize) {
            None => (0..texts.len()).collect(),
            Some(0) => return Err(Error::bad_input("There is no line 0", "Count lines from 1.")),
            // An editor shows an empty line after the last line ending.
            Some(line) => (line <= texts.len()).then_some(line - 1).into_iter().collect(),
        };
        place.project.read_stored(|store| {
            let present = Present { lane: file.lane, path: &file.path, on_disk: &on_disk, unsaved };
            let (view, mut known) = (Authors::new(store, file.lane)?, HashMap::new());
            let (mut authors, mut lines) = (Vec::new(), Vec::new());
            for (&index, source) in wanted.iter().zip(blame(store, &present, &wanted)?) {
                let change = match &source {
                    Source::Change(change) | Source::Unknown(change) => Some(change.id),
                    _ => None,
                };
                let next = authors.len() as u32;
                let author = *known.entry((mem::discriminant(&source), change)).or_insert(next);
                if author == next {
                    authors.push(view.of(&source)?);
                }
                let text = String::from_utf8_lossy(texts[index]).into_owned();
                lines.push(BlamedLine { number: index as u32 + 1, text, author });
            }
            Ok(Blame { path: file.path.to_string(), lines, authors })
        })
    }
}

fn read(File { path, on_disk, .. }: &File) -> Result<Vec<u8>> {
    let metadata = match fs::metadata(on_disk) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let hint = "Check the spelling. `turnback versions` also knows deleted files.";
            return Err(Error::not_found(format!("There is no file {path}"), hint));
        }
        metadata => metadata.could_not(|| format!("read {path}"))?,
    };
    if !metadata.is_file() {
        return Err(Error::bad_input(format!("{} is no file", on_disk.display()), "Name a file."));
    }
    if metadata.len() > MAX_BYTES {
        let message = format!("{path} is over the limit of {} MiB for blame", MAX_BYTES >> 20);
        return Err(Error::new(ErrorCode::OverLimit, message, SEE_VERSIONS));
    }
    let content = fs::read(on_disk).could_not(|| format!("read {path}"))?;
    if is_binary(&content) {
        return Err(Error::bad_input(format!("{path} is binary, and has no lines"), SEE_VERSIONS));
    }
    Ok(content)
}
