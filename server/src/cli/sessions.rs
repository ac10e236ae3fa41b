//! `turnback sessions`

use turnback_engine::error::Result;
use turnback_protocol::{Sessions, SessionsParams, methods};

use super::style::Style;
use super::text::{local_time, table};
use super::{Exit, Invocation, draw};
use crate::paging::all_pages;

pub const NOTHING_RECORDED: &str =
    "Nothing has been recorded here yet. `turnback setup` records new sessions.\n";

pub fn run(invocation: &Invocation) -> Result<Exit> {
    let folder = invocation.folder()?;
    let mut client = super::import::connect_and_import(invocation)?;
    let sessions = all_pages(|page| {
        let params = SessionsParams { folder: folder.clone(), page };
        client.request::<methods::Sessions>(params).map(|page| (page.sessions, page.total))
    })?;
    invocation.page(&Sessions { total: sessions.len() as u32, sessions }, draw)
}

fn draw(list: &Sessions) -> String {
    if list.sessions.is_empty() {
        return NOTHING_RECORDED.into();
    }
    let rows = list.sessions.iter().map(|session| {
        let state = if session.active { "active" } else { "" };
        [
            Style::Id.on(&session.id),
            local_time(&session.updated).into(),
            Style::Good.on(state),
            draw::row(&session.row),
        ]
    });
    table("", rows)
}
