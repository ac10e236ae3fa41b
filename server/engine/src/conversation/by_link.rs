//! Hands a conversation to an agent that can be given nothing but a prompt, in a link.
//!
//! No session is made. The agent begins one of its own when the person sends that prompt.

use turnback_platform::program::link_opener;
use turnback_protocol::{Continuation, ContinueParams, Launch};

use super::context::{abridge, brief};
use super::resume::FirstPrompt;
use crate::agent::{Agent, PromptLink};
use crate::error::{Error, Result};
use crate::project::Place;
use crate::record::fresh_target;
use crate::store::Moment;
use crate::timeline::{Conversation, Target};
use crate::workspace::LaneRow;

/// A brief is not cut shorter than this to make room for the person's prompt.
const SHORTEST_BRIEF_BYTES: usize = 200;

pub fn hand_over_by_link(
    place: &Place,
    Agent { title, .. }: &Agent,
    link: PromptLink,
    params: &ContinueParams,
) -> Result<Continuation> {
    if params.lane.is_some() || params.rerun {
        let message = format!("{title} cannot be started in a new lane, or sent the later prompts");
        let hint = format!("Make a lane, open it in {title}, and continue from there.");
        return Err(Error::bad_input(message, hint));
    }
    let first = FirstPrompt::new(params.prompt.clone(), &params.attach)?;
    let (session, brief) = place.project.run(|worker| {
        let lane = LaneRow::find(worker.store(), &place.root)?.map(|lane| lane.id);
        let target = fresh_target(worker, |store| {
            Target::find(store, lane, params.session.as_deref(), &params.checkpoint)
        })?;
        let store = worker.store();
        let position = target.point(params.before).position;
        let position = target.timeline.as_edited_at_head(store, position)?;
        let head = lane.map_or(Ok(None), |lane| LaneRow::head_at(store, lane, Moment::END))?;
        let brief = brief(store, &Conversation::at(store, position)?, &place.root, head.as_ref())?;
        Ok((target.timeline.session.name, brief.prompt))
    })?;
    let link = fitting_link(link, &brief, &first).ok_or_else(|| {
        let message = format!("The prompt is too long for a link to {title}");
        Error::bad_input(message, "Leave it out, and type it there.")
    })?;
    let cwd = place.root.to_string_lossy().into_owned();
    let note = format!(
        "{title} puts a brief into the chat of its front window, which should have {cwd} open. Send it there. No file was changed."
    );
    let argv = link_opener().iter().map(|&word| word.into()).chain([link]).collect();
    let launch = Launch { title: (*title).into(), argv, cwd, ..Launch::default() };
    let (native_id, notes) = (String::new(), vec![note]);
    Ok(Continuation { session, native_id, launch, lane: None, compact_first: None, notes })
}

/// Leaves out as much of the middle of the brief as it must, and nothing of the person's prompt.
fn fitting_link(link: PromptLink, brief: &str, first: &FirstPrompt) -> Option<String> {
    let files = first.attachments.iter().map(|file| format!("Attached: {}", file.display()));
    let own: Vec<_> = first.text.iter().cloned().chain(files).collect();
    let mut room = brief.len();
    loop {
        let text = [&[abridge(brief, room)], &own[..]].concat().join("\n\n");
        if let Some(link) = link(&text) {
            return Some(link);
        }
        room = room * 9 / 10;
        if room < SHORTEST_BRIEF_BYTES {
            return None;
        }
    }
}
