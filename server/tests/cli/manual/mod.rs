//! The README and the manual: every command that they show is run, and every link leads somewhere.

mod elsewhere;
mod pages;
mod parser;
mod recipes;
mod results;
mod shop;
mod terminal_session;

use std::path::Path;

use self::pages::{Page, Shown, in_checkout};
use self::shop::Shop;

/// In running text, a command for one of these is an instruction. Others are only spoken of.
const OUR_TOOLS: &[&str] = &["cargo ", "gradle ", "packaging/", "tests/"];

fn is_ours_to_run(page: &Page, shown: &Shown) -> bool {
    shown.invocation().is_some_and(|words| parser::is_whole(&words))
        && !elsewhere::runs_section(page, shown)
}

/// What running text shows, and no block does.
fn only_in_text(pages: &[Page]) -> Vec<&str> {
    let ours = |pick: fn(&Page) -> &Vec<Shown>| {
        let all = pages.iter().flat_map(|page| pick(page).iter().map(move |shown| (page, shown)));
        let ours = all.filter(|(page, shown)| is_ours_to_run(page, shown));
        ours.map(|(_, shown)| shown.text.as_str()).collect::<Vec<_>>()
    };
    let (in_blocks, mut in_text) = (ours(|page| &page.lines), ours(|page| &page.spans));
    in_text.retain(|command| !in_blocks.contains(command));
    in_text
}

#[test]
fn each_pages_blocks_do_what_it_says_in_their_order() {
    for page in pages::all() {
        let mut shop = None;
        for line in page.lines.iter().filter(|line| is_ours_to_run(&page, line)) {
            shop.get_or_insert_with(|| Shop::for_page(&page.path)).run(&results::of(&line.text));
        }
    }
}

#[test]
fn the_commands_in_running_text_do_what_it_says() {
    let pages = pages::all();
    let (mut commands, mut shop) = (only_in_text(&pages), Shop::new());
    commands.sort_by_key(|command| results::all().iter().position(|it| it.command == *command));
    commands.dedup();
    commands.into_iter().for_each(|command| shop.run(&results::of(command)));
}

#[test]
fn every_other_command_is_run_by_another_test() {
    let mut unrun = Vec::new();
    for page in pages::all() {
        let is_instruction = |span: &&Shown| {
            let command = span.text.split(' ').skip_while(|word| word.contains('='));
            let command = command.collect::<Vec<_>>().join(" ");
            let is_path = in_checkout(&command).exists() && !command.ends_with("/run");
            OUR_TOOLS.iter().any(|tool| command.starts_with(tool)) && !is_path
        };
        let shown = page.lines.iter().chain(page.spans.iter().filter(is_instruction));
        let others = shown.filter(|it| !is_ours_to_run(&page, it) && !elsewhere::lists(&page, it));
        unrun.extend(others.map(|shown| format!("{}: {}", page.path, shown.text)));
    }
    assert!(unrun.is_empty(), "Have a test run these, and list them in elsewhere.rs: {unrun:#?}");
}

#[test]
fn every_link_leads_somewhere_and_the_readme_to_every_page() {
    let (pages, mut broken) = (pages::all(), Vec::new());
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => Path::new(&page.path).with_file_name(file).to_str().unwrap().into(),
            };
            let is_there = in_checkout(&target).exists()
                && (anchor.is_empty() || Page::read(target).anchors.iter().any(|it| it == anchor));
            broken.extend((!is_there).then(|| format!("{}: {link}", page.path)));
        }
    }
    assert!(broken.is_empty(), "These links are broken: {broken:#?}");

    let readme = Page::read("README.md".into());
    for page in pages.iter().filter(|page| page.path.starts_with("docs/")) {
        assert!(readme.links.contains(&page.path), "README.md does not lead to {}", page.path);
    }
}
