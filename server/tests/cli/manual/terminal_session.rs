//! Types the commands of a page's `console` blocks into a terminal, and compares what it shows with the page.
//! With `UPDATE=1`, the page is given that output instead.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::ops::Range;
use std::sync::Mutex;

use regex_automata::meta::Regex;

use super::pages::in_checkout;
use crate::support::Sandbox;

/// Ids, git's hashes and the time of day differ from run to run.
const ID: &str = r"(?-u)\b[0-9a-f]{8}(-[0-9a-f-]{27})?\b|\b[0-9a-f]{7}\b";
const TIME: &str = r"(?-u)\b(\d{4}-\d\d-\d\d )?\d\d:\d\d(:\d\d)?\b|\b\d+ s ago|just now";

/// Tests run side by side, and several read and write one page.
static PAGES: Mutex<()> = Mutex::new(());

pub struct TerminalSession<'a> {
    sandbox: &'a Sandbox,
    page: &'static str,
    heading: &'static str,
    commands: VecDeque<String>,
    /// The ids on the page, and those that they stand for here.
    ids: HashMap<String, String>,
}

impl<'a> TerminalSession<'a> {
    /// For the blocks under a heading of any level.
    pub fn of(sandbox: &'a Sandbox, page: &'static str, heading: &'static str) -> Self {
        let _lock = PAGES.lock();
        let text = fs::read_to_string(in_checkout(page)).unwrap();
        let lines = text[section(&text, heading)].lines();
        let commands = lines.filter_map(|line| line.strip_prefix("$ ")).map(String::from).collect();
        Self { sandbox, page, heading, commands, ids: HashMap::new() }
    }

    /// Runs the next command. Each answer is typed once its question shows.
    #[track_caller]
    pub fn next(&mut self, answers: &[(&str, &str)]) {
        let command = self.commands.pop_front().expect("the page should show another command");
        let words = shlex::split(&command).unwrap();
        let typed = words[1..].iter().map(|word| self.ids.get(word).unwrap_or(word).as_str());
        let variables = [("NO_COLOR", "1"), ("PAGER", "cat")];
        let mut terminal = self.sandbox.in_terminal(&variables, &Vec::from_iter(typed));
        for (question, answer) in answers {
            terminal.wait_for(question);
            terminal.type_keys(&format!("{answer}\n"));
        }
        let shown = self.as_on_any_computer(&terminal.exits(0));

        let _lock = PAGES.lock();
        let mut text = fs::read_to_string(in_checkout(self.page)).unwrap();
        let output = output_of(&command, &text, section(&text, self.heading));
        if std::env::var_os("UPDATE").is_some() {
            text.replace_range(output, &shown);
            // An id that the command quotes is taken over from the last output.
            let quoted = words.iter().find(|word| matches(ID, word) == [word.as_str()]);
            if let Some((old, new)) = quoted.and_then(|old| Some((old, self.ids.get(old)?))) {
                text = text.replace(&command, &command.replace(old, new));
            }
            fs::write(in_checkout(self.page), text).unwrap();
            return self.expect_next_command_to_quote(matches(ID, &shown).pop());
        }
        let printed = &text[output];
        let (page, ran) = (without_ids_and_times(printed), without_ids_and_times(&shown));
        assert!(page == ran, "{} has:\n{printed}\nbut `{command}` shows:\n{shown}", self.page);
        let pairs = matches(ID, printed).into_iter().zip(matches(ID, &shown));
        self.ids.extend(pairs.map(|(printed, shown)| (printed.into(), shown.into())));
    }

    fn expect_next_command_to_quote(&mut self, id: Option<&str>) {
        let quoted = self.commands.front().and_then(|command| matches(ID, command).pop());
        self.ids.extend(quoted.zip(id).map(|(quoted, id)| (quoted.into(), id.into())));
    }

    fn as_on_any_computer(&self, shown: &str) -> String {
        let path = |name| self.sandbox.outside(name).display().to_string();
        let shown = shown.replace(&path("home"), "~").replace(&path("turnback"), "~/.turnback");
        let root = path("");
        let shown = shown.replace(&root, "~/").replace(&root.replace('/', "-"), "-");
        shown.lines().map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

impl Drop for TerminalSession<'_> {
    fn drop(&mut self) {
        let is_done = self.commands.is_empty() || std::thread::panicking();
        assert!(is_done, "{} shows more commands: {:?}", self.page, self.commands);
    }
}

fn section(page: &str, heading: &str) -> Range<usize> {
    let start = page.find(&format!("# {heading}\n")).expect("the page should have the heading");
    start..page[start..].find("\n## ").map_or(page.len(), |length| start + length)
}

/// From the line after the command to the next command, or to the end of the block.
fn output_of(command: &str, page: &str, section: Range<usize>) -> Range<usize> {
    let line = format!("$ {command}\n");
    let start = section.start + page[section].find(&line).unwrap() + line.len();
    let is_output = |line: &&str| !line.starts_with("$ ") && !line.starts_with("```");
    let lines = page[start..].split_inclusive('\n').take_while(is_output);
    start..start + lines.map(str::len).sum::<usize>()
}

fn matches<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().find_iter(text).map(|found| &text[found.range()]).collect()
}

fn without_ids_and_times(text: &str) -> Vec<&str> {
    let varying = Regex::new(&format!("{ID}|{TIME}")).unwrap();
    varying.split(text).map(|part| &text[part.range()]).collect()
}
