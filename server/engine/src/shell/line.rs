//! A command line as the list of simple commands that it may run.

use std::collections::HashMap;
use std::path::PathBuf;

use brush_parser::ast::{
    self, AndOr, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item,
    CompoundCommand, CompoundList, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
    SeparatorOperator,
};
use brush_parser::{ParserOptions, Token};

use super::programs;
use super::words::{self, Word};

/// A longer line is not read.
const MAX_BYTES: usize = 256 << 10;

/// The parser recurses, and backtracks at each level, so deeper nesting is not read.
const MAX_NESTING: usize = 6;

/// The same for brackets in any text, which the tokenizer follows before it knows what they are.
const MAX_BRACKETS: usize = 64;

/// A loop is read once for each of its values, until the line has this many commands.
const MAX_COMMANDS: usize = 500;

/// Variables, loops and `cd` can make far more of a line than its length. Reading ends once its
/// words and its copies of the shell's state have taken this much.
const MAX_BYTES_MADE: usize = 16 << 20;

#[derive(Debug, Default)]
pub struct Line {
    /// In the order in which they are written, with those of `sh -c`, loops and substitutions.
    pub commands: Vec<Command>,
    /// Some of it could not be read.
    pub has_unread_parts: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Command {
    /// Without leading assignments. There are none in a bare redirection.
    pub words: Vec<Word>,
    /// The names of the variables that are set for it alone.
    pub variables: Vec<String>,
    /// The files that its output is sent to.
    pub outputs: Vec<Word>,
    /// Where it runs, from where the line starts. `None` after a `cd` that cannot be followed.
    pub folder: Option<PathBuf>,
    /// It ends the line, or `&&` follows it.
    pub exit_counts: bool,
    /// The line does not wait for it.
    pub is_detached: bool,
}

impl Line {
    pub fn parse(text: &str) -> Self {
        let home = std::env::home_dir().map(|home| Word::plain(&home.to_string_lossy()));
        let variables = home.map(|home| ("HOME".into(), home)).into_iter().collect();
        let shell = Shell { folder: Some(PathBuf::new()), variables, is_detached: false };
        let mut reader = Reader { line: Self::default(), shell, depth: 0, bytes_made: 0 };
        reader.text(text, true);
        reader.line
    }
}

impl Command {
    /// The name of the program that does the work, behind `env`, `npx` and the like, and its arguments.
    pub fn program(&self) -> Option<(&str, &[Word])> {
        programs::unwrap(&self.words)
    }

    /// Its program and first arguments, as [`plain_words`] gives them.
    pub fn opening(&self) -> Option<String> {
        const MAX_ARGUMENT_BYTES: usize = 40;
        let (program, arguments) = self.program()?;
        let is_plain = |word: &&Word| word.is_literal() && word.text.len() <= MAX_ARGUMENT_BYTES;
        let arguments = arguments.iter().take(2).take_while(is_plain);
        Some(plain_words([program].into_iter().chain(arguments.map(|word| word.text.as_str()))))
    }
}

/// Words without quotes and folders, so that a process's command line can be held against a typed one.
pub fn plain_words<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let parts = words.flat_map(|word| word.split([' ', '\'', '"', ';']));
    parts.map(programs::name).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

/// What a subshell inherits, and cannot change for its parent.
#[derive(Clone)]
struct Shell {
    folder: Option<PathBuf>,
    variables: HashMap<String, Word>,
    is_detached: bool,
}

struct Reader {
    line: Line,
    shell: Shell,
    /// How many lines within lines are being read.
    depth: usize,
    bytes_made: usize,
}

impl Reader {
    fn text(&mut self, text: &str, exit_counts: bool) {
        let Some(program) = parse(text).filter(|_| self.depth < MAX_NESTING) else {
            self.line.has_unread_parts = true;
            return;
        };
        self.depth += 1;
        let lists = &program.complete_commands;
        for (index, list) in lists.iter().enumerate() {
            self.list(list, exit_counts && index + 1 == lists.len());
        }
        self.depth -= 1;
    }

    fn list(&mut self, list: &CompoundList, exit_counts: bool) {
        for (index, ast::CompoundListItem(chain, separator)) in list.0.iter().enumerate() {
            match separator {
                SeparatorOperator::Sequence => {
                    self.chain(chain, exit_counts && index + 1 == list.0.len())
                }
                SeparatorOperator::Async => self.in_subshell(|reader| {
                    reader.shell.is_detached = true;
                    reader.chain(chain, false);
                }),
            }
        }
    }

    fn chain(&mut self, chain: &ast::AndOrList, exit_counts: bool) {
        let mut pipeline = &chain.first;
        for next in &chain.additional {
            self.pipeline(pipeline, matches!(next, AndOr::And(_)));
            let (AndOr::And(next) | AndOr::Or(next)) = next;
            pipeline = next;
        }
        self.pipeline(pipeline, exit_counts);
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, exit_counts: bool) {
        let exit_counts = exit_counts && !pipeline.bang;
        if let [only] = &pipeline.seq[..] {
            return self.command(only, exit_counts);
        }
        for (index, command) in pipeline.seq.iter().enumerate() {
            let is_last = index + 1 == pipeline.seq.len();
            self.in_subshell(|reader| reader.command(command, exit_counts && is_last));
        }
    }

    fn command(&mut self, command: &ast::Command, exit_counts: bool) {
        let folder = self.shell.folder.as_ref().map_or(0, |folder| folder.as_os_str().len());
        if !self.spend(size_of::<Command>() + folder) {
            return;
        }
        let (compound, redirects) = match command {
            ast::Command::Simple(simple) => return self.simple(simple, exit_counts),
            ast::Command::Compound(compound, redirects) => (compound, redirects),
            ast::Command::Function(function) => (&function.body.0, &function.body.1),
            ast::Command::ExtendedTest(..) => return,
        };
        let mut redirection = self.new_command(true);
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut redirection);
        }
        if !redirection.outputs.is_empty() {
            self.line.commands.push(redirection);
        }
        self.compound(compound, exit_counts);
    }

    fn compound(&mut self, compound: &CompoundCommand, exit_counts: bool) {
        let lists: Vec<&CompoundList> = match compound {
            CompoundCommand::BraceGroup(group) => return self.list(&group.list, exit_counts),
            CompoundCommand::Subshell(subshell) => {
                return self.in_subshell(|reader| reader.list(&subshell.list, exit_counts));
            }
            CompoundCommand::ForClause(clause) => return self.for_loop(clause),
            CompoundCommand::Coprocess(coprocess) => return self.command(&coprocess.body, false),
            CompoundCommand::Arithmetic(_) => Vec::new(),
            CompoundCommand::ArithmeticForClause(clause) => vec![&clause.body.list],
            CompoundCommand::CaseClause(clause) => {
                clause.cases.iter().filter_map(|case| case.cmd.as_ref()).collect()
            }
            CompoundCommand::IfClause(clause) => {
                let others = clause.elses.iter().flatten();
                let others = others.flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(others).collect()
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                vec![&clause.0, &clause.1.list]
            }
        };
        lists.into_iter().for_each(|list| self.list(list, false));
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand) {
        let values = match &clause.values {
            Some(values) => values.iter().flat_map(|value| self.expand(value)).collect(),
            None => vec![Word::unknown("$@")],
        };
        for value in values {
            if self.line.commands.len() > MAX_COMMANDS || !self.spend(value.bytes()) {
                self.line.has_unread_parts = true;
                return;
            }
            self.shell.variables.insert(clause.variable_name.clone(), value);
            self.list(&clause.body.list, false);
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, exit_counts: bool) {
        let mut command = self.new_command(exit_counts);
        let mut assigned = Vec::new();
        let prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        prefix.for_each(|item| self.item(item, &mut command, &mut assigned));
        command.variables = assigned.iter().map(|(name, _)| name.clone()).collect();
        for name in simple.word_or_name.iter() {
            command.words = self.expand(name);
        }
        let suffix = simple.suffix.iter().flat_map(|suffix| &suffix.0);
        suffix.for_each(|item| self.item(item, &mut command, &mut assigned));

        let program = command.program();
        let inner = program.and_then(|(name, arguments)| programs::inner_line(name, arguments));
        match program {
            None | Some(("export" | "local" | "declare" | "readonly", _)) => {
                self.shell.variables.extend(assigned)
            }
            Some(("cd" | "pushd", arguments)) => self.change_folder(arguments),
            Some(("popd", _)) => self.shell.folder = None,
            Some(("read" | "unset", names)) => {
                self.shell.variables.retain(|known, _| names.iter().all(|it| it.text != *known))
            }
            Some(_) => {}
        }
        if inner.is_some() {
            (command.words, command.exit_counts) = (Vec::new(), true);
        }
        if !command.words.is_empty() || !command.outputs.is_empty() {
            self.line.commands.push(command);
        }
        if let Some(inner) = inner {
            self.in_subshell(|reader| reader.text(&inner, exit_counts));
        }
    }

    fn item(&mut self, item: &Item, command: &mut Command, assigned: &mut Vec<(String, Word)>) {
        match item {
            Item::IoRedirect(redirect) => self.redirect(redirect, command),
            Item::Word(word) => command.words.extend(self.expand(word)),
            Item::ProcessSubstitution(_, subshell) => {
                self.in_subshell(|reader| reader.list(&subshell.list, false));
                command.words.push(Word::plain("/dev/fd/63"));
            }
            Item::AssignmentWord(assignment, whole) => {
                let (AssignmentName::VariableName(name)
                | AssignmentName::ArrayElementName(name, _)) = &assignment.name;
                let value = match &assignment.value {
                    AssignmentValue::Scalar(value) if !assignment.append => {
                        self.expand(value).pop()
                    }
                    _ => None,
                };
                let value = value.unwrap_or_else(|| Word::unknown(&whole.value));
                if !command.words.is_empty() {
                    command.words.push(value.with_text(format!("{name}={}", value.text)));
                }
                assigned.push((name.clone(), value));
            }
        }
    }

    fn redirect(&mut self, redirect: &IoRedirect, command: &mut Command) {
        use IoFileRedirectKind::{DuplicateInput, Read};
        let file = match redirect {
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, subshell)) => {
                return self.in_subshell(|reader| reader.list(&subshell.list, false));
            }
            IoRedirect::File(_, Read | DuplicateInput, _) => return,
            IoRedirect::File(_, _, IoFileRedirectTarget::Filename(file))
            | IoRedirect::OutputAndError(file, _) => file,
            IoRedirect::File(_, _, IoFileRedirectTarget::Duplicate(file))
                if file.value != "-" && file.value.parse::<u8>().is_err() =>
            {
                file
            }
            _ => return,
        };
        command.outputs.extend(self.expand(file));
    }

    fn change_folder(&mut self, arguments: &[Word]) {
        let named = arguments.iter().find(|word| word.text == "-" || !word.is_option());
        let to = named.or(self.shell.variables.get("HOME"));
        let to = to.filter(|to| to.is_literal() && to.text != "-");
        self.shell.folder = to.and_then(|to| to.path_from(self.shell.folder.as_deref()));
    }

    fn expand(&mut self, word: &ast::Word) -> Vec<Word> {
        if !self.spend(word.value.len()) {
            return vec![Word::unknown("$")];
        }
        let expansion = words::expand(&word.value, &self.shell.variables);
        self.spend(expansion.words.iter().map(Word::bytes).sum());
        self.line.has_unread_parts |= expansion.is_unread;
        for line in expansion.substitutions {
            self.in_subshell(|reader| reader.text(&line, false));
        }
        expansion.words
    }

    fn new_command(&self, exit_counts: bool) -> Command {
        let (folder, is_detached) = (self.shell.folder.clone(), self.shell.is_detached);
        Command { folder, exit_counts, is_detached, ..Command::default() }
    }

    fn in_subshell(&mut self, read: impl FnOnce(&mut Self)) {
        if !self.spend(0) {
            return;
        }
        let variables = self.shell.variables.iter().map(|(name, value)| name.len() + value.bytes());
        if !self.spend(variables.sum()) {
            return;
        }
        let parent = self.shell.clone();
        read(self);
        self.shell = parent;
    }

    /// Returns whether reading may go on.
    fn spend(&mut self, bytes: usize) -> bool {
        self.bytes_made += bytes;
        self.line.has_unread_parts |= self.bytes_made > MAX_BYTES_MADE;
        self.bytes_made <= MAX_BYTES_MADE
    }
}

fn parse(text: &str) -> Option<ast::Program> {
    if text.len() > MAX_BYTES || words::bracket_depth(text) > MAX_BRACKETS {
        return None;
    }
    let options = ParserOptions::default();
    let tokens = brush_parser::uncached_tokenize_str(text, &options.tokenizer_options()).ok()?;
    let levels = tokens.iter().map(Token::to_str).map(|token| match token {
        "(" | "{" | "[[" | "if" | "do" | "case" => 1,
        ")" | "}" | "]]" | "fi" | "done" | "esac" => -1,
        _ => 0,
    });
    if words::depth(levels) > MAX_NESTING {
        return None;
    }
    brush_parser::parse_tokens(&tokens, &options).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_line_that_would_grow_without_end_is_read_in_part() {
        let values = Vec::from_iter((0..99).map(|it| it.to_string())).join(" ");
        let loops = format!("for a in {values}; do ").repeat(5) + "b=1" + &"; done".repeat(5);
        let doubling = "a=xy;".to_owned() + &"a=$a$a$a$a;".repeat(4999);
        for growing in [loops, doubling, format!("cd {};", "a".repeat(99)).repeat(999)] {
            let line = Line::parse(&format!("rm first; {growing}"));
            assert!(line.has_unread_parts, "{growing:.40}");
            assert_eq!(line.commands[0].opening().unwrap(), "rm first");
        }
    }
}
