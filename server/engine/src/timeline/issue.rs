//! The keys of issues, in one spelling: `ENG-12` for Linear and Jira, `#12` for GitHub.

use super::{LaneRecord, Session, SessionId, headline};
use crate::error::Result;
use crate::store::Store;
use crate::workspace::Commits;

/// Before a number in a branch's name, these mean GitHub's issue of that number.
const NUMBERED: &[&str] = &["issue", "issues", "gh", "fix", "fixes", "bug"];

/// Words that people number, and no team is named after.
#[rustfmt::skip]
const NO_TEAMS: &[&str] = &[
    "agent", "alpha", "beta", "build", "chore", "day", "demo", "draft", "feat", "fork", "iso", "java",
    "lane", "main", "node", "part", "patch", "phase", "php", "pr", "rc", "react", "rfc", "round",
    "ruby", "run", "rust", "sha", "step", "take", "task", "temp", "test", "tmp", "try", "utf", "vue",
    "week", "wip", "add", "allow", "bump", "drop", "error", "http", "limit", "make", "max", "move", "port",
    "retry", "set", "show", "top", "use",
];

/// After a number, these make it an HTTP status or a count: `fix-500-error`, `404-page`.
#[rustfmt::skip]
const COUNTED: &[&str] = &[
    "error", "errors", "page", "pages", "response", "responses", "redirect", "redirects", "status",
    "bugs", "typos", "tests", "warnings",
];

/// From a key, a number or an issue's address. Other text is kept as it is, and `None` is no text.
pub fn typed(text: &str) -> Option<String> {
    let text = headline(text);
    let path = text.split_once("://").and_then(|(_, rest)| rest.split(['?', '#']).next());
    let mut parts = path.unwrap_or_default().split('/');
    let in_address =
        parts.find(|part| ["issue", "issues", "browse"].contains(part)).and(parts.next());
    let key = in_address.unwrap_or(&text);
    Some(match key.split_once('-') {
        _ if key.is_empty() => return None,
        _ if is_number(key) => format!("#{key}"),
        Some((team, number)) if is_team(team) && is_number(number) => key.to_ascii_uppercase(),
        _ => key.into(),
    })
}

/// As trackers name branches: `ana/eng-12-title`, `feature/ENG-12`, `12-title` or `issue-12`.
pub fn in_branch(branch: &str) -> Option<String> {
    let mut before = "";
    branch.split('/').find_map(|segment| {
        let words: Vec<_> = segment.split(['-', '_']).collect();
        let is_titled =
            |at: usize| words.get(at).is_some_and(|it| it.starts_with(char::is_alphabetic));
        let is_counted = |at: usize| words.get(at).is_some_and(|it| COUNTED.contains(it));
        let number = words[0].trim_start_matches('#');
        let is_numbered = NUMBERED.contains(&std::mem::replace(&mut before, segment));
        if is_number(number)
            && ((is_titled(1) && !is_counted(1)) || (words.len() == 1 && is_numbered))
        {
            return Some(format!("#{number}"));
        }
        words.windows(2).enumerate().find_map(|(at, pair)| {
            let (team, number, lower) = (pair[0], pair[1], pair[0].to_ascii_lowercase());
            let is_date = words.get(at + 2).is_some_and(|next| next.parse::<u32>().is_ok());
            if !is_team(team) || !is_number(number) || is_date || NO_TEAMS.contains(&&*lower) {
                return None;
            }
            let is_capital = team == team.to_ascii_uppercase();
            if !is_capital && NUMBERED.contains(&&*lower) && at == 0 {
                let is_said = lower.starts_with("issue") || lower == "gh";
                return (is_said || !is_counted(2)).then(|| format!("#{number}"));
            }
            let is_likely = at == 0 && team.len() <= 5 && (is_titled(2) || number.len() > 1);
            (is_capital || is_likely).then(|| format!("{}-{number}", team.to_ascii_uppercase()))
        })
    })
}

fn is_number(text: &str) -> bool {
    (1..=7).contains(&text.len())
        && text.bytes().all(|it| it.is_ascii_digit())
        && !text.starts_with('0')
}

fn is_team(text: &str) -> bool {
    (2..=10).contains(&text.len())
        && text.starts_with(|it: char| it.is_ascii_alphabetic())
        && text.bytes().all(|it| it.is_ascii_alphanumeric())
}

impl Session {
    /// The one that it was linked to by hand. Empty if it is to have none, whatever its lane has.
    pub fn issue(store: &Store, id: SessionId) -> Result<Option<String>> {
        store.value("SELECT issue FROM sessions WHERE id = ?", [id])
    }

    pub fn link(store: &Store, id: SessionId, issue: Option<&str>) -> Result<()> {
        store.execute("UPDATE sessions SET issue = ? WHERE id = ?", (issue, id))
    }
}

impl LaneRecord {
    /// The one that it was linked to by hand, or else its branch's.
    pub fn issue(&self, branch: Option<&str>) -> Option<String> {
        self.details.issue.clone().or_else(|| self.issue_in(branch?))
    }

    pub fn issue_in(&self, branch: &str) -> Option<String> {
        in_branch(branch).filter(|issue| !self.details.unlinked.contains(issue))
    }

    /// With no `issue`, takes the link by hand away, or if there is none, that of its branch.
    pub fn link(&mut self, issue: Option<String>) {
        if issue.is_none() && self.details.issue.is_none() {
            let branch = Commits::open(&self.row.root).and_then(|git| git.head().branch);
            let branch = branch.or(self.details.branch.clone());
            self.details.unlinked.extend(branch.as_deref().and_then(in_branch));
        }
        self.details.issue = issue;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_addresses_get_one_spelling() {
        for (text, key) in [
            (" eng-12 ", "ENG-12"),
            ("12", "#12"),
            ("#12", "#12"),
            ("acme/shop#12", "acme/shop#12"),
            ("https://linear.app/acme/issue/ENG-12/add-codes", "ENG-12"),
            ("https://acme.example/browse/SHOP2-7?focused=1", "SHOP2-7"),
            ("https://github.com/acme/shop/issues/12#top", "#12"),
        ] {
            assert_eq!(typed(text).as_deref(), Some(key), "{text}");
        }
        assert_eq!(typed(" "), None);
    }

    #[test]
    fn branches_name_issues_as_trackers_write_them() {
        for (branch, key) in [
            ("ana/eng-7-add-codes", "ENG-7"),
            ("eng-123", "ENG-123"),
            ("feature/codes_CHECKOUT-4", "CHECKOUT-4"),
            ("12-add-codes", "#12"),
            ("fix/issue-12", "#12"),
            ("issues/12", "#12"),
            ("fix-12-totals", "#12"),
            ("issue-500-error-page", "#500"),
        ] {
            assert_eq!(in_branch(branch).as_deref(), Some(key), "{branch}");
        }
    }

    #[test]
    fn other_numbers_in_a_branch_are_no_issue() {
        #[rustfmt::skip]
        let branches = [
            "main", "release-12", "release/2", "patch-11", "side-2", "v2-10.1", "sync-2026-01-02",
            "2026-01-02-notes", "bump-node-22", "UTF-8-names", "worktree-agent-12", "", "é-1",
            "add-404-page", "retry-3-times", "fix-500-error", "fix/404-page", "fix-3-typos",
        ];
        for branch in branches {
            assert_eq!(in_branch(branch), None, "{branch}");
        }
    }
}
