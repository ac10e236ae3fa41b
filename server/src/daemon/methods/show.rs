use turnback_engine::conversation;
use turnback_engine::error::{Error, Result};
use turnback_engine::timeline::{CheckpointKind, Target};
use turnback_protocol::methods::Show;
use turnback_protocol::{CheckpointParams, Detail};

use super::{Handler, Request};
use crate::daemon::views::{self, CheckpointView};

impl Handler for Show {
    fn handle(request: &Request, params: CheckpointParams) -> Result<Detail> {
        let place = request.engine().recorded_place(&params.folder)?;
        place.project.read(|store| {
            let target = Target::find(
                store,
                place.lane(store)?,
                params.session.as_deref(),
                &params.checkpoint,
            )?;
            let contents = &target.contents;
            // A run's output is its last reply.
            let reply = || {
                contents.conversation().rfind(|checkpoint| checkpoint.kind == CheckpointKind::Reply)
            };
            let checkpoint =
                target.checkpoint.as_ref().or_else(reply).or(contents.checkpoints.last());
            let checkpoint = checkpoint.ok_or_else(|| {
                Error::not_found(
                    format!("{} has no checkpoint yet", target.title()),
                    "Try again in a moment.",
                )
            })?;
            let is_prompt =
                target.checkpoint.as_ref().is_some_and(|it| it.kind == CheckpointKind::Prompt);
            Ok(Detail {
                session: target.timeline.session.name.clone(),
                run: contents.run.number,
                commit: views::commit_with_steps(store, checkpoint)?,
                next_prompt: conversation::later_prompts(
                    store,
                    &target,
                    target.point(is_prompt).position,
                )?
                .into_iter()
                .next(),
                checkpoint: CheckpointView::new(store, &target.timeline, contents)
                    .draw(checkpoint)?,
                input: checkpoint
                    .input
                    .filter(|_| checkpoint.call.is_some())
                    .map(|input| store.get_text(input))
                    .transpose()?
                    .map(views::words::indented),
                output: checkpoint
                    .output
                    .map(|output| store.get_text(output))
                    .transpose()?
                    .unwrap_or_default(),
            })
        })
    }
}
