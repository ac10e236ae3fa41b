use jiff::tz::TimeZone;
use turnback_engine::error::{Error, Result};
use turnback_feed::local_now;
use turnback_protocol::{
    CheckpointParams, CheckpointsParams, RunsParams, Transcript, TranscriptParams, methods,
};

use super::{Handler, Request};
use crate::daemon::views::transcript;
use crate::paging::all_pages;

impl Handler for methods::Transcript {
    fn handle(request: &Request, params: TranscriptParams) -> Result<Transcript> {
        let zone = local_now(params.time_zone.as_deref())?.time_zone().clone();
        let mut walk = Walk { request, params: &params, zone, sections: Vec::new() };
        match params.checkpoint.as_deref() {
            Some(checkpoint) if !checkpoint.starts_with("run:") => walk.checkpoint(checkpoint, 0),
            run => walk.runs(run),
        }?;
        Ok(Transcript { text: walk.sections.join("\n") })
    }
}

struct Walk<'a> {
    request: &'a Request,
    params: &'a TranscriptParams,
    zone: TimeZone,
    sections: Vec<String>,
}

impl Walk<'_> {
    fn runs(&mut self, only: Option<&str>) -> Result<()> {
        let TranscriptParams { folder, session, .. } = self.params;
        let mut heading = None;
        let mut runs = all_pages(|page| {
            let params =
                RunsParams { folder: folder.clone(), session: Some(session.clone()), page };
            let listed = methods::Runs::handle(self.request, params)?;
            heading = listed.session.map(|session| format!("{}\n", session.row.tooltip));
            Ok((listed.runs, listed.total))
        })?;
        if let Some(only) = only {
            runs.retain(|run| run.id == only);
            if runs.is_empty() {
                let message = format!("The session {session} has no {only}");
                return Err(Error::not_found(message, "Pick a run from the timeline."));
            }
        } else {
            self.sections.extend(heading);
        }
        runs.iter().try_for_each(|run| {
            self.sections.push(transcript::run(run, &self.zone));
            self.children(&run.id, 0)
        })
    }

    fn children(&mut self, parent: &str, depth: usize) -> Result<()> {
        let TranscriptParams { folder, session, .. } = self.params;
        let children = all_pages(|page| {
            let (folder, session, parent) = (folder.clone(), session.clone(), parent.into());
            let params =
                CheckpointsParams { folder, session, parent, skip_session_ends: true, page };
            let listed = methods::Checkpoints::handle(self.request, params)?;
            Ok((listed.checkpoints, listed.total))
        })?;
        children.iter().try_for_each(|child| self.checkpoint(&child.id, depth))
    }

    fn checkpoint(&mut self, id: &str, depth: usize) -> Result<()> {
        if self.request.is_cancelled() {
            return Ok(());
        }
        let (folder, session) = (self.params.folder.clone(), Some(self.params.session.clone()));
        let params = CheckpointParams { folder, session, checkpoint: id.into() };
        let detail = methods::Show::handle(self.request, params)?;
        self.sections.push(transcript::checkpoint(&detail, depth, &self.zone));
        if detail.checkpoint.children > 0 { self.children(id, depth + 1) } else { Ok(()) }
    }
}
