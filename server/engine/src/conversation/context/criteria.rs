//! What prompts say has to be true in the end, picked out by their wording.

use crate::timeline::headline;

/// What follows one of these, on its line or in the list below, is a criterion.
const HEADINGS: [&str; 5] =
    ["acceptance criteria", "done when", "definition of done", "success criteria", "requirements"];

const DEMANDS: [&str; 4] = [" must ", " should ", " make sure ", " ensure "];

pub fn criteria(prompt: &str) -> Vec<String> {
    let (mut found, mut in_list, mut in_code) = (Vec::new(), false, false);
    for line in prompt.lines().map(str::trim).filter(|line| !line.is_empty()) {
        in_code ^= line.starts_with("```");
        if in_code {
            continue;
        }
        let (item, text) = (item(line), line.trim_start_matches(['#', '*', ' ']));
        let is_heading = |heading: &&str| {
            text.get(..heading.len()).is_some_and(|it| it.eq_ignore_ascii_case(heading))
        };
        let task =
            item.and_then(|item| ["[ ]", "[x]"].iter().find_map(|tick| item.strip_prefix(tick)));
        if let Some(criterion) = task.or(item.filter(|_| in_list)) {
            found.push(criterion);
        } else if let Some(heading) = HEADINGS.into_iter().find(is_heading) {
            in_list = true;
            found.push(text[heading.len()..].trim_start_matches([':', '*', ' ']));
        } else {
            in_list = false;
            found.extend(item.unwrap_or(line).split_inclusive(". ").filter(|it| is_demand(it)));
        }
    }
    found.into_iter().map(headline).filter(|criterion| !criterion.is_empty()).collect()
}

fn item(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|it: char| it.is_ascii_digit());
    let marks = if after_number.len() < line.len() { [". ", ") "] } else { ["- ", "* "] };
    marks.iter().find_map(|mark| after_number.strip_prefix(mark))
}

fn is_demand(sentence: &str) -> bool {
    let spaced = format!(" {} ", sentence.to_lowercase());
    !sentence.contains('?') && DEMANDS.iter().any(|word| spaced.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_under_a_heading_tasks_and_demands_count() {
        let prompt = "Add a cart. It must survive a reload. Should it be blue?\n- a plain item\n\
                      ```\n// must not count\n```\n## Acceptance criteria\n\n1. Totals add up\n- Tax is shown\n\
                      Thanks\n- another plain item\n- [ ] Write docs\n**Done when** tests pass";
        let expected = [
            "It must survive a reload.",
            "Totals add up",
            "Tax is shown",
            "Write docs",
            "tests pass",
        ];
        assert_eq!(criteria(prompt), expected);
    }
}
