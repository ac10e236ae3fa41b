//! Which files are ignored, which calls handle one, and how their content reads wherever it turns up.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use turnback_engine::error::{Context, Result};
use turnback_engine::json::strings;
use turnback_engine::retention::quotable;
use turnback_engine::retention::secrets::{self, is_telling};
use turnback_engine::store::{ObjectId, Store};
use turnback_engine::timeline::{Change, Checkpoint, Effect};
use turnback_engine::workspace::{
    Ignores, LaneId, LanePath, LaneRow, State, each_present, resolve,
};

/// A shorter line or value would turn up by chance.
const SHORTEST: usize = 8;

/// Larger ignored files are data or build output, and hold no settings.
const MAX_FILE_BYTES: usize = 256 << 10;

/// Of all that a call's words might name. Past this, it is taken to name an ignored file.
const MAX_NAME_BYTES: usize = 4 << 20;
const TOO_MANY_NAMES: &str = "more than can be checked";

/// By the rules as they are now. Whatever lies outside the project counts as ignored.
pub struct Ignored {
    lanes: HashMap<LaneId, (PathBuf, Ignores)>,
}

/// What the recorded versions of ignored files hold.
pub struct Contents {
    pub lines: AhoCorasick,
    /// Of settings, where they could be secrets.
    pub values: AhoCorasick,
}

impl Ignored {
    /// A lane whose folder is gone goes by the rules of `project`.
    pub fn new(store: &Store, project: &Path) -> Result<Self> {
        let lanes = LaneRow::all(store)?.into_iter().map(|lane| {
            let ignores = Ignores::of(if lane.root.exists() { &lane.root } else { project });
            (lane.id, (lane.root, ignores))
        });
        Ok(Self { lanes: lanes.collect() })
    }

    pub fn has(&self, lane: LaneId, path: &LanePath) -> bool {
        if !path.is_outside() {
            return self.lanes.get(&lane).is_none_or(|(_, ignores)| ignores.has(path));
        }
        self.in_a_lane(&path.as_path()).is_none_or(|(ignores, path)| ignores.has(&path))
    }

    fn in_a_lane(&self, file: &Path) -> Option<(&Ignores, LanePath)> {
        let holding = self.lanes.values().filter_map(|(root, ignores)| {
            Some((ignores, LanePath::new(file.strip_prefix(root).ok()?)))
        });
        holding.min_by_key(|(_, path)| path.as_bytes().len())
    }

    /// An ignored file that the call reads or writes, as far as its arguments tell.
    pub fn named_by(&self, store: &Store, call: &Checkpoint) -> Result<Option<String>> {
        let (Some(state), Some((root, _))) = (&call.call, self.lanes.get(&call.lane)) else {
            return Ok(None);
        };
        match state.effect {
            Effect::Contains => return Ok(None),
            Effect::Writes(_) => {
                let named = state.paths.iter().find(|path| self.has(call.lane, path));
                return Ok(named.map(LanePath::to_string));
            }
            Effect::Reads | Effect::Unknown => {}
        }
        let input = call.input_text(store)?;
        if input.as_ref().is_some_and(|json| json.len() > MAX_NAME_BYTES) {
            return Ok(Some(TOO_MANY_NAMES.into()));
        }
        let input = input.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        let (mut texts, mut bytes) = (BTreeSet::new(), 0);
        for text in strings(&input) {
            let is_gap = |it: char| it.is_whitespace() || "\"'`;|&<>()=,:".contains(it);
            let (mut folder, mut previous) = (PathBuf::new(), "");
            for word in text.split(is_gap).filter(|word| !word.is_empty()) {
                bytes += folder.as_os_str().len() + word.len();
                if bytes > MAX_NAME_BYTES {
                    return Ok(Some(TOO_MANY_NAMES.into()));
                }
                let parts = word.split('*').chain([word]).map(|part| folder.join(part));
                texts.extend(parts.map(|path| path.to_string_lossy().into_owned()));
                if std::mem::replace(&mut previous, word) == "cd" {
                    folder.push(word);
                }
            }
            texts.insert(text.into());
        }
        let home = std::env::home_dir().unwrap_or_default();
        Ok(texts.into_iter().find(|text| {
            let in_home = text.strip_prefix("~/").or_else(|| text.strip_prefix("$HOME/"));
            let file = in_home.map_or_else(|| root.join(text), |rest| home.join(rest));
            self.is_ignored_file(text, &file)
        }))
    }

    /// To run a program is not to show it. A word that names no file now may have named one then.
    fn is_ignored_file(&self, word: &str, file: &Path) -> bool {
        let found = file.metadata().ok();
        let is_data = match &found {
            Some(found) => found.is_file() && !turnback_platform::program::is_executable(file),
            None => word.contains(['.', '/']) && !word.contains(char::is_whitespace),
        };
        is_data
            && match self.in_a_lane(&resolve(file)) {
                Some((ignores, path)) => ignores.has(&path),
                None => found.is_some(),
            }
    }

    pub fn contents(&self, store: &Store) -> Result<Contents> {
        let mut versions: HashSet<ObjectId> = HashSet::new();
        let mut see = |lane, path: &LanePath, state| {
            if let State::File { content, .. } = state
                && !path.is_outside()
                && self.has(lane, path)
            {
                versions.insert(content);
            }
        };
        each_present(store, &mut see)?;
        Change::each_before(store, &mut see)?;
        let (mut lines, mut values) = (HashSet::new(), HashSet::new());
        for content in versions.into_iter().filter_map(|id| store.get(id).ok()) {
            let text = quotable::decode(&content);
            let all = quotable::lines(&text).filter(|_| content.len() <= MAX_FILE_BYTES);
            for line in all.filter(|line| line.len() >= SHORTEST) {
                let found = secrets::find(line).into_iter().filter_map(|range| line.get(range));
                let found = found.filter(|it| it.len() >= SHORTEST).chain(secret_setting(line));
                values.extend(found.map(str::to_owned));
                // A lone word, as in a list, is anyone's.
                lines.extend((!line.chars().all(char::is_alphabetic)).then(|| line.to_owned()));
            }
        }
        let search = |texts| AhoCorasick::new(texts).could_not(|| "gather ignored files' content");
        Ok(Contents { lines: search(lines)?, values: search(values)? })
    }
}

fn secret_setting(line: &str) -> Option<&str> {
    let (name, value) = quotable::setting(line)?;
    let is_random = value.contains(|it: char| it.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.contains(char::is_whitespace);
    (value.len() >= SHORTEST && (is_random || is_telling(name))).then_some(value)
}
