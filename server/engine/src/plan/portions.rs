//! Gives the steps of partly undone changes the texts that they really start from and lead to.

use std::borrow::Cow;

use super::{Present, Steps};
use crate::error::Result;
use crate::timeline::Portion;
use crate::workspace::State;

pub fn work_out(present: &dyn Present, steps: &mut Cow<Steps>) -> Result<()> {
    if steps.values().flat_map(|own| &own.steps).all(|step| step.portions.is_none()) {
        return Ok(());
    }
    for step in steps.to_mut().values_mut().flat_map(|own| &mut own.steps) {
        let (Some((_, is_forward)), Some(from)) = (step.flip, step.from) else { continue };
        let Some([now, afterwards]) = &step.portions else { continue };
        let sides = if is_forward { [from, step.to] } else { [step.to, from] };
        (step.from, step.to) =
            (Some(state(present, sides, now)?), state(present, sides, afterwards)?);
    }
    Ok(())
}

/// What a change from `before` to `after` would have left if it had been only `portion`.
fn state(present: &dyn Present, [before, after]: [State; 2], portion: &Portion) -> Result<State> {
    let usual = if portion.has_rest { after } else { before };
    if !portion.is_partial() {
        return Ok(usual);
    }
    let mut texts = [Vec::new(), Vec::new()];
    for (text, side) in texts.iter_mut().zip([before, after]) {
        match present.in_store(side)? {
            State::File { content, .. } => *text = present.read(content)?,
            removed @ State::Skipped(_) => return Ok(removed),
            _ => {}
        }
    }
    let like = [usual, after, before].into_iter().find(|it| it.is_file()).unwrap_or(usual);
    Ok(like.with_content(present.keep(&portion.text(&texts[0], &texts[1]))?))
}
