//! What was there before set-up, where its absence or emptiness would not show afterwards.
//!
//! With this, removing leaves no empty folder or file behind, and takes none of the person's away.
//! Nothing that a settings file says is ever kept here.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use turnback_engine::error::{Context, Result};
use turnback_engine::home::Home;

use crate::files::{self, write_through_links};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Originals {
    /// By path: the text of a file that had no setting, or `None` where there was nothing.
    paths: BTreeMap<String, Option<String>>,
    /// By the file's path: the text of its list of MCP servers, if that was there and empty.
    pub empty_lists: BTreeMap<String, String>,
    /// By the path of a file of hooks. Taking them out would also take away a list that was empty before.
    additions: BTreeMap<String, Addition>,
}

#[derive(Serialize, Deserialize)]
struct Addition {
    /// Of the file with the hooks.
    hash: String,
    /// The pieces of that file which make up the one before.
    pieces: Vec<Range<usize>>,
}

impl Originals {
    pub fn load(home: &Home) -> Self {
        serde_json::from_value(files::settings(&file(home))).unwrap_or_default()
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        let text = serde_json::to_string_pretty(self).could_not(|| "note what set-up adds")?;
        write_through_links(&file(home), &text)
    }

    /// Call it before the file is written.
    pub fn note(&mut self, file: &Path) {
        if let Some(text) = text_without_settings(file) {
            self.paths.entry(key(file)).or_insert(Some(text));
        }
        let missing = file.ancestors().take_while(|path| path.symlink_metadata().is_err());
        self.paths.extend(missing.map(|path| (key(path), None)));
    }

    /// Call it once the hooks are in a file that had none.
    pub fn note_addition(&mut self, file: &Path, before: &[u8]) {
        let Ok(after) = fs::read(file) else { return };
        let (mut pieces, mut next): (Vec<Range<usize>>, _) = (Vec::new(), 0);
        for byte in before {
            let Some(skipped) = after[next..].iter().position(|it| it == byte) else { return };
            next += skipped + 1;
            match pieces.last_mut() {
                Some(piece) if skipped == 0 => piece.end = next,
                _ => pieces.push(next - 1..next),
            }
        }
        self.additions
            .insert(key(file), Addition { hash: blake3::hash(&after).to_string(), pieces });
    }

    /// The file's text before the hooks, if nothing else has changed in it since.
    pub fn without_addition(&mut self, file: &Path) -> Option<String> {
        let (Addition { hash, pieces }, now) =
            (self.additions.remove(&key(file))?, fs::read(file).ok()?);
        if blake3::hash(&now).to_string() != hash {
            return None;
        }
        let pieces: Option<Vec<_>> = pieces.into_iter().map(|piece| now.get(piece)).collect();
        String::from_utf8(pieces?.concat()).ok()
    }

    /// Call it once Turnback's part has been taken out of the file. What has come since stays.
    pub fn restore(&mut self, file: &Path) -> Result<()> {
        if text_without_settings(file).is_some() {
            match self.paths.remove(&key(file)) {
                Some(Some(text)) => write_through_links(file, &text)?,
                Some(None) => {
                    fs::remove_file(file).could_not(|| format!("remove {}", file.display()))?
                }
                None => {}
            }
        }
        for folder in file.ancestors().skip(1) {
            if self.paths.contains_key(&key(folder)) && fs::remove_dir(folder).is_ok() {
                self.paths.remove(&key(folder));
            }
        }
        if !file.exists() {
            self.paths.remove(&key(file));
        }
        Ok(())
    }
}

pub fn key(path: &Path) -> String {
    path.to_string_lossy().into()
}

fn file(home: &Home) -> PathBuf {
    home.root().join("before-setup.json")
}

fn text_without_settings(file: &Path) -> Option<String> {
    let text = file.is_file().then(|| fs::read_to_string(file).ok())??;
    let said = text.replace(|it: char| it.is_whitespace() || "\u{feff}{}".contains(it), "");
    // Some files of hooks must name their format.
    (said.is_empty() || said == r#""version":1"#).then_some(text)
}
