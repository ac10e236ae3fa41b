//! Everything that a rollback must get right about a folder, in a form that can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bstr::BString;

/// Every path below a folder, except those in a `.git`.
#[derive(Debug, Clone, PartialEq)]
pub struct Picture(pub BTreeMap<PathBuf, Node>);

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    /// The content is absent if it cannot be read.
    File {
        mode: u32,
        content: Option<BString>,
    },
    Folder {
        mode: u32,
    },
    Symlink(PathBuf),
    Special,
}

impl Picture {
    pub fn of(root: &Path) -> Self {
        let mut picture = Self(BTreeMap::new());
        picture.add(root, Path::new(""));
        picture
    }

    #[track_caller]
    pub fn assert_same_as(&self, expected: &Self) {
        let paths: BTreeSet<_> = self.0.keys().chain(expected.0.keys()).collect();
        let differences = paths.into_iter().filter_map(|path| {
            let (found, expected) = (self.0.get(path), expected.0.get(path));
            let describe = |node| format!("{:.600}", format!("{node:?}"));
            (found != expected).then(|| {
                format!("{path:?}\n  is {}\n  not {}\n", describe(found), describe(expected))
            })
        });
        let differences: String = differences.take(20).collect();
        assert!(differences.is_empty(), "The folder differs:\n{differences}");
    }

    fn add(&mut self, root: &Path, folder: &Path) {
        for entry in fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap) {
            if entry.file_name() == ".git" {
                continue;
            }
            let (path, metadata) = (folder.join(entry.file_name()), entry.metadata().unwrap());
            let mode = metadata.permissions().mode() & 0o7777;
            let node = if metadata.is_symlink() {
                Node::Symlink(fs::read_link(entry.path()).unwrap())
            } else if metadata.is_dir() {
                self.add(root, &path);
                Node::Folder { mode }
            } else if metadata.is_file() {
                Node::File { mode, content: fs::read(entry.path()).ok().map(BString::from) }
            } else {
                Node::Special
            };
            self.0.insert(path, node);
        }
    }
}
