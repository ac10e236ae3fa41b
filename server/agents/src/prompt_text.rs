//! Keeps a prompt from being taken for a command, or a word in it for a file's name.

/// A space of no width, which the model does not mind.
const GUARD: char = '\u{200b}';

pub fn guarded(prompt: &str) -> String {
    let mut text = String::new();
    for word in prompt.trim().split_inclusive(char::is_whitespace) {
        if word.starts_with('@') || (text.is_empty() && word.starts_with(['/', '?', '!'])) {
            text.push(GUARD);
        }
        text.push_str(word);
    }
    text
}

/// The prompt as it was before [`guarded`].
pub fn unguarded(prompt: &str) -> String {
    prompt.replace(GUARD, "").trim().into()
}
