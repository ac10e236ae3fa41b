//! Some model servers count calls from the start in every reply, so `call_0` comes again and again.
//! A call that repeats an id gets the time of its reply added, in hooks and transcripts alike.

pub use turnback_engine::timeline::is_counted;

pub fn with_time(id: &str, reply_created: impl std::fmt::Display) -> String {
    format!("{id}@{reply_created}")
}
