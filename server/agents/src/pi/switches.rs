//! The entries of Pi's settings that switch an extension off, as `pi config` writes them.

use std::path::Path;

use gix::glob::wildmatch::Mode;

use crate::files;
use crate::json::items;

/// A project's word overrules the user's.
pub fn obstacle_in(extension: &Path, folder: &Path) -> Option<String> {
    let home = extension.parent()?.parent()?;
    let (settings, is_on) = [folder.join(".pi"), home.to_owned()].into_iter().find_map(|base| {
        let settings = base.join("settings.json");
        is_switched_on(extension, &base, &settings).map(|is_on| (settings, is_on))
    })?;
    (!is_on).then(|| {
        format!(
            "\"extensions\" in {} switches Turnback's extension off. Switch it on with `pi config`.",
            settings.display()
        )
    })
}

/// `-PATH` overrules `+PATH`, which overrules `!PATTERN`.
fn is_switched_on(extension: &Path, base: &Path, settings: &Path) -> Option<bool> {
    let settings = files::settings(settings);
    let marked = |mark: char| {
        let entries = items(&settings["extensions"]).iter();
        entries.filter_map(move |entry| entry.as_str()?.strip_prefix(mark))
    };
    let is_named = |mark| marked(mark).any(|path| base.join(path) == extension);
    // A project's patterns reach only the extensions that it has itself.
    let relative = extension.strip_prefix(base).ok();
    let names = relative.map(|it| [it, extension, Path::new(it.file_name().unwrap_or_default())]);
    let matches = |pattern: &str| {
        names.iter().flatten().any(|name| {
            let name = turnback_platform::path::to_bytes(name);
            gix::glob::wildmatch(pattern.into(), name[..].into(), Mode::NO_MATCH_SLASH_LITERAL)
        })
    };
    if is_named('-') {
        return Some(false);
    }
    if is_named('+') {
        return Some(true);
    }
    marked('!').any(matches).then_some(false)
}
