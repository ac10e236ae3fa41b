//! A file as it was at a checkpoint.

use base64::prelude::{BASE64_STANDARD, Engine};
use turnback_engine::error::{Context, Error, Result};
use turnback_engine::timeline::Target;
use turnback_feed::masking::Origin;
use turnback_protocol::{FileAtParams, methods};

use super::ToolCall;

/// About as much as agents pass on of one result.
const MAX_BYTES: usize = 30_000;

pub fn run(call: &ToolCall) -> Result<String> {
    let (checkpoint, path) = (call.required("checkpoint")?, call.required("path")?);
    let offset = call.argument("offset").map_or(Ok(0), |offset| offset.parse());
    let offset =
        offset.map_err(|_| Error::bad_input("The offset is no number", "Leave it out."))?;
    call.require_shown(&path)?;
    let session = call.session.clone().filter(|_| Target::depends_on_session(&checkpoint));
    let params = FileAtParams { folder: call.folder(), session, checkpoint, path: Some(path) };
    let file = call.ask::<methods::FileAt>(params)?;
    if file.binary {
        return Err(Error::bad_input(format!("{} was not text", file.path), "Name a text file."));
    }
    let bytes = BASE64_STANDARD.decode(&file.base64).could_not(|| "read the file's content")?;
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    // Whole, since no rule would know a secret that is cut in two.
    call.masker()?.mask(&mut text, Origin::FileThatIsNotIgnored);

    let start = text.floor_char_boundary(offset);
    let end = text.floor_char_boundary(start + MAX_BYTES);
    let part = &text[start..end];
    Ok(if end == text.len() {
        part.into()
    } else {
        format!("{part}\n[For the rest, pass offset {end}.]\n")
    })
}
