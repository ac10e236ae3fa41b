//! Who wrote which lines of a file. The model can read the lines themselves.

use turnback_engine::error::Result;
use turnback_engine::words;
use turnback_engine::workspace::{LanePath, resolve, unspell};
use turnback_protocol::{Blame, BlameParams, methods};

use super::ToolCall;

pub fn run(call: &ToolCall) -> Result<String> {
    // Blame follows a symlink, which may lead anywhere.
    let target = resolve(&call.place.root.join(unspell(&call.required("path")?)));
    let path = LanePath::new(&target).to_string();
    call.require_shown(&path)?;
    let params = BlameParams { folder: call.folder(), path, text: None, line: None };
    let Blame { lines, authors, .. } = call.ask::<methods::Blame>(params)?;
    if lines.is_empty() {
        return Ok("The file is empty.\n".into());
    }
    let mut ranges = vec![Vec::new(); authors.len()];
    for stretch in lines.chunk_by(|line, next| line.author == next.author) {
        let (first, last) = (stretch[0].number, stretch[stretch.len() - 1].number);
        let range = if first == last { first.to_string() } else { format!("{first}-{last}") };
        ranges[stretch[0].author as usize].push(range);
    }
    call.masked_lines(authors.into_iter().zip(ranges).map(|(author, ranges)| {
        // To the model, "You" would mean itself.
        let label = match author.label.strip_prefix("You") {
            Some(rest) if author.checkpoint.is_none() => format!("The user{rest}"),
            _ => author.label,
        };
        let about = words::join([
            Some(label),
            Some(author.description).filter(|it| !it.is_empty()),
            author.session.map(|session| format!("session {session}")),
            author.checkpoint.map(|checkpoint| format!("checkpoint {checkpoint}")),
            author.prompt.map(|prompt| format!("for “{prompt}”")),
        ]);
        format!("Lines {}: {about}", ranges.join(", "))
    }))
}
