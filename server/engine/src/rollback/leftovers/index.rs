//! What is staged, and would go into the person's next commit.

use std::collections::{BTreeMap, BTreeSet};

use super::{Deed, Leftover, Survey, name_some, quote_all};
use crate::error::Result;
use crate::workspace::{GitVersion, LanePath, RepositoryChange, Staged};

/// A command that would list more paths names their folders, where that means the same.
const LISTED_PATHS: usize = 10;

/// What the calls have done to one path of the index.
struct Net<'a> {
    /// The last to change it.
    deed: Deed<'a>,
    before: Option<&'a Staged>,
    after: Option<&'a Staged>,
}

impl<'a> Survey<'a> {
    /// What the calls have staged, and whatever has staged their edits.
    pub(super) fn unstage(&mut self) -> Result<()> {
        let (nets, mut paths) = (self.nets(), BTreeMap::new());
        for (path, staged) in self.now.staged.iter().flatten() {
            let call = match nets.get(path.as_str()) {
                _ if !self.files.is_chosen(&lane_path(path)) => None,
                Some(net) => net.before.is_none().then_some(net.deed.call),
                None => self.files.call_whose_edit_is(&lane_path(path), || self.version(staged))?,
            };
            paths.extend(call.map(|call| (path.clone(), call)));
        }
        let first = paths.values().copied().min_by_key(|call| call.after);
        let Some((call, staged)) = first.zip(self.now.staged.as_mut()) else { return Ok(()) };
        staged.retain(|path, _| !paths.contains_key(path));
        let arguments = match paths.len() {
            ..=LISTED_PATHS => quote_all(paths.keys()),
            _ => quote_all(widest(paths.keys(), staged.keys())),
        };
        let named = name_some(paths.keys());
        let cause = format!("changes to {named} are staged, so the next commit would have them");
        let line = self.line(&[format!("reset -q -- {arguments}")]);
        let next_step = format!("After going back, run {line}.");
        self.found.push(Leftover { call, cause, next_step });
        Ok(())
    }

    /// What was staged before the calls, and no longer is.
    pub(super) fn restage(&mut self) {
        let (mut versions, mut removals, mut conflicts) = (Vec::new(), Vec::new(), Vec::new());
        let (mut paths, mut last) = (Vec::new(), None);
        let has_not_committed = self.has_not_committed();
        for (path, Net { deed, before, after }) in self.nets() {
            if !self.files.is_chosen(&lane_path(path)) || (after.is_none() && !has_not_committed) {
                continue;
            }
            let head = self.now.head.commit.as_ref();
            let committed = head.and_then(|head| self.git.entry(head, &lane_path(path)));
            let is_committed = |mode: u32, blob: &str| {
                committed.is_some_and(|it| it.mode() == format!("{mode:o}") && it.id() == blob)
            };
            match before {
                Some(Staged::Version { mode, blob })
                    if after.is_some() || !is_committed(*mode, blob) =>
                {
                    versions.extend(["--cacheinfo".into(), format!("{mode:o},{blob},{path}")])
                }
                Some(Staged::Removal) if after.is_some() || committed.is_some() => {
                    removals.push(path.to_owned())
                }
                Some(Staged::Conflict) if self.now.unfinished.is_some() => {
                    conflicts.push(format!("./{path}"))
                }
                _ => continue,
            }
            paths.push(path);
            if let Some((staged, before)) = self.now.staged.as_mut().zip(before) {
                staged.insert(path.into(), before.clone());
            }
            last = Some(deed);
        }
        let Some(deed) = last else { return };
        let all =
            [("--add", versions), ("--force-remove --", removals), ("--unresolve", conflicts)];
        let needed = all.iter().filter(|(_, words)| !words.is_empty());
        let commands =
            needed.map(|(how, words)| format!("update-index {how} {}", quote_all(words)));
        let cause = format!("git's index no longer has {} as before", name_some(paths));
        self.add(deed, cause, &Vec::from_iter(commands));
    }

    /// HEAD is at a commit that the calls have seen. A later commit settles what is staged.
    fn has_not_committed(&self) -> bool {
        let now = &self.now.head.commit;
        self.deeds.iter().any(|deed| match deed.change {
            RepositoryChange::Index { head, .. } => head == now,
            RepositoryChange::Reference(moved) => moved.before == *now || moved.after == *now,
            _ => false,
        })
    }

    /// The paths that are still as the calls left them, and not as they found them.
    fn nets(&self) -> BTreeMap<&'a str, Net<'a>> {
        let mut nets = BTreeMap::new();
        for &deed in &self.deeds {
            let RepositoryChange::Index { paths, .. } = deed.change else { continue };
            for change in paths {
                let (path, after) = (change.path.as_str(), change.after.as_ref());
                let before = nets.get(path).map_or(change.before.as_ref(), |net: &Net| net.before);
                nets.insert(path, Net { deed, before, after });
            }
        }
        let Some(staged) = &self.now.staged else { return BTreeMap::new() };
        nets.retain(|path, net| net.before != net.after && net.after == staged.get(*path));
        nets
    }

    fn version(&self, staged: &Staged) -> Option<GitVersion> {
        const SYMLINK: u32 = 0o120_000;
        Some(match staged {
            Staged::Version { mode: SYMLINK, blob } => {
                GitVersion::Symlink(self.git.blob(blob).ok()?)
            }
            Staged::Version { mode, blob } => GitVersion::File {
                content: self.git.blob(blob).ok()?,
                executable: mode & 0o100 != 0,
            },
            Staged::Removal => GitVersion::Absent,
            Staged::Conflict => return None,
        })
    }
}

pub(super) fn lane_path(path: &str) -> LanePath {
    LanePath::from_bytes(path.into())
}

/// The fewest files and folders that hold all of `paths`, and none of `others`.
fn widest<'a>(
    paths: impl Iterator<Item = &'a String>,
    others: impl Iterator<Item = &'a String>,
) -> BTreeSet<String> {
    let others: Vec<_> = others.map(|path| lane_path(path)).collect();
    if others.is_empty() {
        return BTreeSet::from([".".into()]);
    }
    let shared: BTreeSet<_> = others.iter().flat_map(LanePath::ancestors).collect();
    let widen = |path: &String| {
        let folders = lane_path(path).ancestors().take_while(|folder| !shared.contains(folder));
        folders.last().map_or_else(|| path.clone(), |folder| folder.to_string())
    };
    paths.map(widen).collect()
}
