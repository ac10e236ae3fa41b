//! What the Markdown files show.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    /// From the top of the checkout.
    pub path: String,
    pub anchors: Vec<String>,
    pub links: Vec<String>,
    /// The lines of shell blocks.
    pub lines: Vec<Shown>,
    /// Code in running text and in tables.
    pub spans: Vec<Shown>,
}

#[derive(Debug)]
pub struct Shown {
    pub text: String,
    pub heading: String,
    /// The head of a table's first column, if it stands in that.
    pub column: Option<String>,
}

pub fn in_checkout(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn all() -> Vec<Page> {
    let mut paths = Vec::new();
    for folder in ["", "docs/", "extension-vscode/", "extension-jetbrains/"] {
        let entries = fs::read_dir(in_checkout(folder)).unwrap().flatten();
        let names = entries.map(|entry| entry.file_name().into_string().unwrap());
        let is_page = |name: &String| match folder {
            "docs/" => name.ends_with(".md"),
            _ => ["README.md", "CHANGELOG.md"].contains(&name.as_str()),
        };
        paths.extend(names.filter(is_page).map(|name| format!("{folder}{name}")));
    }
    paths.sort();
    paths.into_iter().map(Page::read).collect()
}

impl Page {
    pub fn read(path: String) -> Self {
        let source = fs::read_to_string(in_checkout(&path)).unwrap();
        let mut page = Self { path, ..Self::default() };
        let [mut text, mut heading, mut language, mut column] = [const { String::new() }; 4];
        let mut cell = None;
        for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
            match event {
                Event::Text(more) => text += &more,
                Event::Code(code) => {
                    text += &code;
                    let column = (cell == Some(1)).then(|| column.clone());
                    page.spans.push(Shown {
                        text: code.to_string(),
                        heading: heading.clone(),
                        column,
                    });
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Start(Tag::Heading { .. } | Tag::TableHead) => {
                    (text, column) = Default::default()
                }
                Event::End(TagEnd::Heading(_)) => {
                    heading.clone_from(&text);
                    page.anchors.push(anchor(&heading));
                }
                Event::End(TagEnd::TableCell) if column.is_empty() => column.clone_from(&text),
                Event::Start(Tag::TableRow) => cell = Some(0),
                Event::Start(Tag::TableCell) => cell = cell.map(|cell| cell + 1),
                Event::End(TagEnd::TableRow) => cell = None,
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(language) => language.to_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => {
                    let shown = |text| Shown { text, heading: heading.clone(), column: None };
                    page.lines.extend(commands(&language, &text).into_iter().map(shown));
                }
                _ => {}
            }
        }
        page
    }
}

/// A block with no language counts as shell, so that none is passed over by mistake.
fn commands(language: &str, block: &str) -> Vec<String> {
    let block = block.replace("\\\n", "");
    let lines: Vec<_> = match language {
        "console" => block.lines().filter_map(|line| line.strip_prefix("$ ")).collect(),
        "" if block.contains("-->") => Vec::new(),
        "" | "sh" | "bash" | "shell" => block.lines().collect(),
        _ => Vec::new(),
    };
    let lines = lines.into_iter().filter_map(|line| line.split(" # ").next());
    lines.map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect()
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let is_kept = |character: &char| character.is_alphanumeric() || "-_ ".contains(*character);
    heading.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")
}

impl Shown {
    /// If it runs `turnback`, that and its arguments.
    pub fn invocation(&self) -> Option<Vec<String>> {
        let words = shlex::split(&self.text)?;
        let mut parts = words.split(|word| ["|", ">", "&&"].contains(&word.as_str()));
        // `/turnback` is typed into an agent.
        let is_ours = |word: &String| word != "/turnback" && Path::new(word).ends_with("turnback");
        parts.find(|part| part.len() > 1 && is_ours(&part[0])).map(Vec::from)
    }
}
