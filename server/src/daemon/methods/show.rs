use turnback_engine::error::{Error, Result};
use turnback_engine::timeline::{CheckpointKind, Target};
use turnback_engine::{conversation, words};
use turnback_protocol::{CheckpointParams, Detail, methods};

use super::{Handler, Request};
use crate::daemon::views::{self, CheckpointView};

impl Handler for methods::Show {
    fn handle(request: &Request, params: CheckpointParams) -> Result<Detail> {
        let place = request.engine().recorded_place(&params.folder)?;
        place.project.read(|store| {
            let (lane, session) = (place.lane(store)?, params.session.as_deref());
            let target = Target::find(store, lane, session, &params.checkpoint)?;
            let contents = &target.contents;
            // A run's output is its last reply.
            let reply = || {
                contents.conversation().rfind(|checkpoint| checkpoint.kind == CheckpointKind::Reply)
            };
            let checkpoint =
                target.checkpoint.as_ref().or_else(reply).or(contents.checkpoints.last());
            let checkpoint = checkpoint.ok_or_else(|| {
                let message = format!("{} has no checkpoint yet", target.title());
                Error::not_found(message, "Try again in a moment.")
            })?;
            let is_prompt =
                target.checkpoint.as_ref().is_some_and(|it| it.kind == CheckpointKind::Prompt);
            let later_prompts =
                conversation::later_prompts(store, &target, target.point(is_prompt).position)?;
            Ok(Detail {
                session: target.timeline.session.name.clone(),
                run: contents.run.number,
                commit: views::commit_with_steps(store, checkpoint)?,
                next_prompt: later_prompts.into_iter().next(),
                checkpoint: CheckpointView::new(store, &target).draw(checkpoint)?,
                input: checkpoint.input_text(store)?.map(words::indented),
                output: checkpoint.output_text(store)?.unwrap_or_default(),
            })
        })
    }
}
