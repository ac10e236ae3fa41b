//! What the model is given of a conversation: selections that stay coherent, text for another
//! agent, and how full the context is.

mod brief;
mod criteria;
mod meter;
mod selection;
mod turns;

pub use brief::{acceptance_criteria, brief, changes, goal};
pub use meter::{rescaled, usage};
pub use selection::{Size, select, size, size_of};
pub use turns::{tokens_in, turns};

/// Near enough for English and code with most tokenizers.
const BYTES_PER_TOKEN: usize = 4;

pub fn estimate(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// The start and the end of a long text, which is where a command says what matters.
pub fn abridge(text: &str, max_bytes: usize) -> String {
    let text = text.trim();
    if text.len() <= max_bytes {
        return text.into();
    }
    let head = text.floor_char_boundary(max_bytes / 2);
    let tail = text.ceil_char_boundary(text.len() - max_bytes / 2);
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..])
}
