//! A lane's protected files and repositories, for those who copy them and those who ask what is covered.

use std::collections::BTreeMap;

use super::lane::Lane;
use super::unprotected::Unprotected;
use super::{LanePath, Skip, State};
use crate::error::Result;
use crate::store::Store;
use crate::words;

const NOT_COPIED: &str =
    "not copied yet, or past `capture.max-protected-bytes` or the room on the disk";

impl Lane {
    /// What is protected, in words, and each path that is not, with the reason.
    pub fn protection(&self, store: &Store) -> Result<(String, Vec<(LanePath, String)>)> {
        let (mut sources, mut files, mut bytes) = (0_usize, 0_usize, 0);
        let (mut unprotected, mut uncopied) = (Vec::new(), BTreeMap::<_, (usize, u64)>::new());
        for (path, entry) in self.index().tree(&LanePath::ROOT) {
            match entry.state {
                State::File { .. } | State::Unread { .. } => sources += 1,
                State::Protected { copy, .. } if store.has_copy(copy)? => {
                    (files, bytes) = (files + 1, bytes + entry.stat.size);
                }
                State::Protected { .. } => {
                    let top = path.ancestors().take_while(|it| self.is_among_data(it)).last();
                    let (files, bytes) = uncopied.entry(top.unwrap_or(path.clone())).or_default();
                    (*files, *bytes) = (*files + 1, *bytes + entry.stat.size);
                }
                State::Skipped(Skip::Ignored | Skip::Cache)
                    if path.on_disk(self.root()).is_dir() =>
                {
                    let cause = self.rules().why_unprotected(path);
                    unprotected.extend(cause.map(|cause| (path.clone(), cause.to_string())));
                }
                State::Skipped(Skip::Ignored) => {
                    let cause = self.rules().why_file_is_unprotected(path);
                    unprotected.extend(cause.map(|cause| (path.clone(), cause.to_string())));
                }
                _ => {}
            }
        }
        for (top, (files, bytes)) in uncopied {
            let amount = format!("{} ({})", words::count(files, "file"), words::bytes(bytes));
            unprotected.push((top, format!("{amount} {NOT_COPIED}. A deletion is still covered")));
        }

        let mut parts = vec![words::count(sources, "file")];
        let data =
            format!("{files} more that git ignores or that are large ({})", words::bytes(bytes));
        parts.extend((files > 0).then_some(data));
        let mut repositories = 0;
        for repository in self.repositories() {
            let Some(original) = repository.original(self.root()) else { continue };
            match self.mirrors().has(&original) {
                true => repositories += 1,
                false => unprotected
                    .push((repository.top.join(b".git"), self.why_unmirrored(&repository.top))),
            }
        }
        parts.extend((repositories == 1).then(|| "the repository".into()));
        parts.extend((repositories > 1).then(|| format!("{repositories} repositories")));
        unprotected.sort();
        Ok((parts.join(", "), unprotected))
    }

    pub fn is_in_ignored_output(&self, file: &LanePath) -> bool {
        let folder =
            file.parent().filter(|_| !self.is_loose(file) && !self.rules().is_excluded(file));
        self.rules().config.protects_ignored_files()
            && folder
                .is_some_and(|it| self.rules().why_unprotected(&it) == Some(Unprotected::Output))
    }

    fn why_unmirrored(&self, top: &LanePath) -> String {
        let is_excluded = self.rules().is_excluded(&top.join(b".git"));
        if is_excluded { "`capture.exclude` names it" } else { NOT_COPIED }.into()
    }
}
