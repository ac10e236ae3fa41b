//! Some models write their reasoning into the reply, between `<think>` tags.

use turnback_engine::timeline::Entry;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// The reasoning in `text`, then the reply without it. Tags that are quoted as code stay.
pub fn entries(text: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut reply = String::new();
    let mut in_code = false;
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(OPEN) {
        reply.push_str(before);
        in_code ^= before.matches('`').count() % 2 == 1;
        // A block that is never closed was cut off, unless the tag is only mentioned in passing.
        let cut_off = reply.trim_start().is_empty().then_some((after, ""));
        if in_code {
            reply.push_str(OPEN);
            rest = after;
        } else if let Some((thought, after)) = after.split_once(CLOSE).or(cut_off) {
            if !thought.trim().is_empty() {
                entries.push(Entry::Reasoning(thought.trim().into()));
            }
            rest = after;
        } else {
            rest = &rest[before.len()..];
            break;
        }
    }
    reply.push_str(rest);
    if !reply.trim().is_empty() {
        entries.push(Entry::Reply(reply.trim().into()));
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_become_reasoning() {
        let [a, b] = ["a", "b"].map(|thought| Entry::Reasoning(thought.into()));
        let reply = Entry::Reply("x y".into());
        assert_eq!(entries("<think>a</think>\nx <think> b </think>y"), [a.clone(), b, reply]);
        assert_eq!(entries("<think></think><think>a"), [a]);
    }

    #[test]
    fn tags_that_are_only_mentioned_stay() {
        for text in ["Use `<think>` and `</think>`.", "```\n<think>a</think>\n```", "A <think> tag"]
        {
            assert_eq!(entries(text), [Entry::Reply(text.into())]);
        }
    }
}
