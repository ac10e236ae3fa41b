//! Some model servers count calls from the start in every reply, so `call_0` comes again and again.
//! A call that repeats an id gets the time of its reply added, in hooks and transcripts alike.

/// Whether it ends in a small number. Any other id is random, and needs no search.
pub fn is_counted(id: &str) -> bool {
    let number = id.rsplit(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or(id);
    let name = number.trim_end_matches(|digit: char| digit.is_ascii_digit());
    name.len() < number.len() && number.len() <= 8
}

pub fn with_time(id: &str, reply_created: impl std::fmt::Display) -> String {
    format!("{id}@{reply_created}")
}
