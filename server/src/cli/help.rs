//! `turnback --help`: the commands in groups, the daily ones first.

use clap::Command;
use clap::builder::styling::Style;

#[rustfmt::skip]
const GROUPS: &[(&str, &[&str])] = &[
    ("Every day", &["timeline", "diff", "review", "rollback", "redo", "continue"]),
    ("Getting started", &["demo", "setup", "status"]),
    ("Other ways back", &["revert", "restore", "checkpoint", "undo", "run"]),
    ("Finding things", &["search", "history", "sessions", "show", "event", "blame", "versions", "steps", "bisect"]),
    ("Trying another way", &["lane", "dismiss", "context", "compact"]),
    ("Sharing and tidying", &["export", "link", "forget", "gc", "verify", "import"]),
    ("For scripts, agents and editors", &["record", "completions", "man", "daemon", "hook", "lsp", "mcp"]),
];

pub fn in_groups(parser: Command) -> Command {
    let (heading, bold) = (Style::new().bold().underline(), Style::new().bold());
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        template += &format!("\n{heading}{title}:{heading:#}\n");
        for command in names.iter().filter_map(|name| parser.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            template += &format!("  {bold}{name:12}{bold:#} {about}\n");
        }
    }
    template += &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    parser.help_template(template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        let parser = crate::cli::parser();
        let shown = parser.get_subcommands().filter(|it| !it.is_hide_set());
        let mut shown = Vec::from_iter(shown.map(Command::get_name));
        let mut grouped = Vec::from_iter(GROUPS.iter().flat_map(|(_, names)| *names).copied());
        shown.sort();
        grouped.sort();
        assert_eq!(grouped, shown);
    }
}
