//! `turnback link`

use turnback_engine::error::Result;
use turnback_protocol::{LinkParams, methods};

use super::{Exit, Invocation, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// A Linear, Jira or GitHub key such as ENG-12 or 12, or the issue's address
    #[arg(required_unless_present = "remove")]
    issue: Option<String>,
    /// Link this lane [default: the session that --session means]
    #[arg(long)]
    lane: Option<String>,
    /// Remove the link that was made by hand, or else the one that comes from the branch
    #[arg(long, conflicts_with = "issue")]
    remove: bool,
}

pub fn run(Arguments { issue, lane, .. }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let folder = invocation.folder()?;
    let session = match lane {
        Some(_) => invocation.session.clone(),
        None => invocation.chosen_session(None)?,
    };
    let mut client = super::import::connect_and_import(invocation)?;
    let params = LinkParams { folder, issue: issue.unwrap_or_default(), session, lane };
    let linked = client.request::<methods::Link>(params)?;
    invocation.print(&linked, |linked| text::line(&linked.message) + "\n")
}
