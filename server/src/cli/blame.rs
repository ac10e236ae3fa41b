//! `turnback blame`

use std::path::PathBuf;

use turnback_engine::error::{Error, Result};
use turnback_protocol::{Blame, BlameParams, methods};

use super::style::{Style, Styled};
use super::text::{block, table};
use super::{Exit, Invocation, draw};

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    /// Only this line
    #[arg(short = 'L', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    line: Option<u32>,
}

pub fn run(Arguments { file, line }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let (folder, path) = (invocation.folder()?, invocation.paths(&[file])?.remove(0));
    let mut client = super::import::connect_and_import(invocation)?;
    let blame = client.request::<methods::Blame>(BlameParams { folder, path, text: None, line })?;
    if let Some(line) = line.filter(|_| blame.lines.is_empty()) {
        let message = format!("{} has no line {line}", blame.path);
        return Err(Error::bad_input(message, "Leave out -L to see all its lines."));
    }
    invocation.page(&blame, draw)
}

/// The lines have short names in their margin, and a list at the end explains those.
fn draw(blame: &Blame) -> String {
    let names: Vec<_> = blame.authors.iter().map(draw::author_name).collect();
    let width = names.iter().map(Styled::width).max().unwrap_or(0);
    let digits = blame.lines.last().map_or(0, |last| last.number.to_string().len());
    let mut text = String::new();
    for line in &blame.lines {
        let name = &names[line.author as usize];
        let number = Style::Faint.on(&format!("{:>digits$}", line.number));
        let gap = " ".repeat(width - name.width());
        text += &format!("{name}{gap} {number}  {}", block(&format!("{}\n", line.text)));
    }
    let mut rows = Vec::new();
    for (author, name) in blame.authors.iter().zip(names) {
        rows.push([name, draw::labelled(&author.label, &author.description)]);
        if let Some((prompt, session)) = author.prompt.as_ref().zip(author.session.as_ref()) {
            let prompt = draw::labelled(&format!("> {prompt}"), &format!("session {session}"));
            rows.push(["".into(), prompt]);
        }
    }
    if rows.is_empty() { text } else { format!("{text}\n{}", table("", rows)) }
}
