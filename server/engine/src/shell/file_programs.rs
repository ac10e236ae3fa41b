//! Which of their arguments the standard file programs write.

use std::path::Path;

use super::programs::after_options;
use super::target::Action;
use super::words::Word;

#[derive(Default)]
pub struct Writes {
    pub paths: Vec<(Action, Word)>,
    /// It may write others too.
    pub is_open_ended: bool,
}

/// `None` for any other program. `cwd` is where it runs, if that is known.
pub fn writes(name: &str, arguments: &[Word], cwd: Option<&Path>) -> Option<Writes> {
    let arguments = Arguments(arguments);
    let all = |action, valued| Writes::of(action, arguments.operands(valued));
    Some(match name {
        "rm" | "unlink" | "shred" | "trash" | "rimraf" => all(Action::Remove, &["-n"]),
        "rmdir" => all(Action::Remove, &[]).open_ended_if(arguments.has_flag('p')),
        "mkdir" => all(Action::MakeFolder, &["-m"]),
        "tee" | "mkfifo" => all(Action::Write, &[]),
        "touch" | "truncate" => all(Action::Write, &["-d", "-t", "-r", "-s"]),
        "chmod" | "chown" | "chgrp" => {
            // A mode such as `-x` looks like an option.
            let has_mode = name != "chmod" || !"rwx".chars().any(|flag| arguments.has_flag(flag));
            let files = arguments.operands(&[]).into_iter().skip(usize::from(has_mode));
            Writes::of(Action::SetMode, files)
        }
        "cp" | "mv" | "ln" | "install" | "rsync" => copy(name, arguments, cwd),
        "sed" | "gsed" | "perl" => edit_in_place(name, arguments)?,
        "sort" => Writes::of(Action::Write, arguments.values(&["-o", "--output"])),
        "uniq" => Writes::of(Action::Write, arguments.operands(&["-f", "-s"]).into_iter().skip(1)),
        "curl" => Writes::of(Action::Write, arguments.values(&["-o", "--output"]))
            .open_ended_if("oOcD".chars().any(|flag| arguments.has_flag(flag))),
        "dd" => Writes::of(Action::Write, arguments.values(&["of"])),
        "awk" => Writes::default().open_ended_if(
            arguments.has_flag('i')
                || arguments.has_flag('f')
                || arguments.0.iter().any(|it| it.text.contains('>') || it.text.contains("system")),
        ),
        "find" => find(arguments),
        "gzip" | "gunzip" | "bzip2" | "xz" if !arguments.has_flag('c') => {
            all(Action::Remove, &[]).open_ended_if(true)
        }
        "sqlite3" => {
            let database = after_options(arguments.0, &["-cmd", "-init", "-separator"]).first();
            Writes::of(Action::Write, database.cloned()).open_ended_if(true)
        }
        _ => return None,
    })
}

impl Writes {
    pub fn of(action: Action, words: impl IntoIterator<Item = Word>) -> Self {
        Self { paths: words.into_iter().map(|word| (action, word)).collect(), is_open_ended: false }
    }

    pub fn open_ended_if(self, is_open_ended: bool) -> Self {
        Self { is_open_ended, ..self }
    }
}

fn copy(name: &str, arguments: Arguments, cwd: Option<&Path>) -> Writes {
    let mut sources = arguments.operands(&["-t", "-S", "-m", "-e", "--exclude", "--include"]);
    let folder = arguments.values(&["-t", "--target-directory"]).pop().filter(|_| name != "rsync");
    let Some(destination) = folder.or_else(|| sources.pop()).filter(|_| !sources.is_empty()) else {
        return Writes::default().open_ended_if(true);
    };
    let replaces_folder = arguments.has_flag('T') || (name == "ln" && arguments.has_flag('n'));
    let is_folder = || destination.path_from(cwd).is_some_and(|path| path.is_dir());
    let goes_inside = !replaces_folder && (sources.len() > 1 || is_folder());
    let new_name = |source: &Word| {
        let is_contents =
            source.text.ends_with("/.") || (name == "rsync" && source.text.ends_with('/'));
        match Path::new(&source.text).file_name().filter(|_| goes_inside && !is_contents) {
            Some(file) => Word {
                text: format!("{}/{}", destination.text, file.display()),
                is_glob: source.is_glob || destination.is_glob,
                is_unknown: source.is_unknown || destination.is_unknown,
            },
            None => destination.clone(),
        }
    };
    let mut writes = Writes::of(Action::WriteTree, sources.iter().map(new_name));
    if name == "mv" {
        writes.paths.extend(sources.into_iter().map(|source| (Action::Remove, source)));
    }
    let has_long_option =
        arguments.0.iter().any(|word| word.text.starts_with("--") && word.text != "--");
    writes.open_ended_if(has_long_option || arguments.has_flag('b') || name == "install")
}

/// `None` for a Perl that edits nothing in place, since it may run any program.
fn edit_in_place(name: &str, arguments: Arguments) -> Option<Writes> {
    let is_in_place = |word: &&Word| {
        word.text.starts_with("--in-place") || Arguments(std::slice::from_ref(word)).has_flag('i')
    };
    let Some(option) = arguments.0.iter().find(is_in_place) else {
        return (name != "perl").then(Writes::default);
    };
    const SCRIPTS: &[&str] = &["-e", "-f", "-pe", "-ne", "--expression", "--file"];
    let mut files = arguments.operands(SCRIPTS);
    // BSD's sed wants the backup's ending as a word of its own.
    files.retain(|word| !word.text.is_empty());
    let script = usize::from(arguments.values(SCRIPTS).is_empty());
    let keeps_backup = !option.text.ends_with('i') && option.text != "--in-place";
    let writes = Writes::of(Action::Write, files.into_iter().skip(script));
    Some(writes.open_ended_if(keeps_backup || name == "perl"))
}

fn find(arguments: Arguments) -> Writes {
    let has = |test: fn(&str) -> bool| arguments.0.iter().any(|word| test(&word.text));
    let runs_others = has(|word| ["-exec", "-ok", "-fprint"].iter().any(|it| word.starts_with(it)));
    let deletes = has(|word| word == "-delete") || (runs_others && has(|word| word == "rm"));
    let is_folder = |word: &&Word| deletes && !word.text.starts_with(['-', '(', '!']);
    let folders = arguments.0.iter().take_while(is_folder).cloned();
    Writes::of(Action::Prune, folders).open_ended_if(deletes || runs_others)
}

#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Word]);

impl Arguments<'_> {
    /// The words that are neither options nor the values of those in `valued`.
    pub fn operands(self, valued: &[&str]) -> Vec<Word> {
        let end = self.0.iter().position(|word| word.text == "--").unwrap_or(self.0.len());
        let (mut rest, mut operands) = (&self.0[..end], Vec::new());
        while let Some((operand, after)) = after_options(rest, valued).split_first() {
            operands.push(operand.clone());
            rest = after;
        }
        operands.extend(self.0.iter().skip(end + 1).cloned());
        operands
    }

    /// What these options are given, as `-o VALUE` or `--output=VALUE`.
    pub fn values(self, options: &[&str]) -> Vec<Word> {
        let apart = self.0.windows(2).filter(|pair| options.contains(&pair[0].text.as_str()));
        let joined = self.0.iter().filter_map(|word| {
            let (option, value) = word.text.split_once('=')?;
            options.contains(&option).then(|| word.with_text(value.into()))
        });
        apart.map(|pair| pair[1].clone()).chain(joined).collect()
    }

    /// Also among others, as in `-rf`.
    fn has_flag(self, flag: char) -> bool {
        let groups = self.0.iter().filter_map(|word| word.text.strip_prefix('-'));
        groups
            .flat_map(|group| group.chars().take_while(char::is_ascii_alphanumeric))
            .any(|it| it == flag)
    }
}
