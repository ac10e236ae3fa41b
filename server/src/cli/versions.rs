//! `turnback versions`

use std::path::PathBuf;

use turnback_engine::error::Result;
use turnback_protocol::{Version, Versions, VersionsParams, methods};

use super::style::Style;
use super::text::{local_time, table};
use super::{Exit, Invocation, draw};
use crate::paging::all_pages;

#[derive(clap::Args)]
pub struct Arguments {
    /// It may have been deleted
    file: PathBuf,
}

pub fn run(Arguments { file }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let (folder, path) = (invocation.folder()?, invocation.paths(&[file])?.remove(0));
    let mut client = super::import::connect_and_import(invocation)?;
    let versions = all_pages(|page| {
        let params = VersionsParams { folder: folder.clone(), path: path.clone(), page };
        client.request::<methods::Versions>(params).map(|page| (page.versions, page.total))
    })?;
    invocation.page(&Versions { total: versions.len() as u32, versions }, draw)
}

fn draw(Versions { versions, .. }: &Versions) -> String {
    let Some(newest) = versions.first() else {
        return "No version of this file has been recorded.\n".into();
    };
    let was_renamed = versions.iter().any(|version| version.change.path != newest.change.path);
    let rows = versions.iter().map(|Version { id, author, change }| {
        let [kind, path, extent] = draw::file(change);
        [
            Style::Id.on(id.as_deref().unwrap_or_default()),
            draw::author_name(author),
            author.time.as_deref().map(local_time).unwrap_or_default().into(),
            kind,
            if was_renamed { path } else { "".into() },
            extent,
            draw::labelled(&author.label, &author.description),
        ]
    });
    table("", rows)
}
