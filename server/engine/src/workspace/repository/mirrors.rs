//! The copies of a project's repositories, in the folder `git` beside its store.
//!
//! | Folder | Holds |
//! | --- | --- |
//! | `now` | Each repository as it was before the latest command |
//! | `retired` | The objects and packs that git has removed from each |
//! | `kept` | Repositories and records of worktrees that were deleted or replaced |

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use turnback_platform::path::to_bytes;
use turnback_platform::stat::Stat;

use super::Identity;
use super::copying::{Copying, Effort};
use crate::workspace::Git;
use crate::workspace::commits::commit_id;

const NOW: &str = "now";
const RETIRED: &str = "retired";
const KEPT: &str = "kept";

#[derive(Clone)]
pub struct Mirrors {
    folder: PathBuf,
    /// A repository in it is known by its path from there, so that the project may move.
    project: PathBuf,
}

/// The folder that all worktrees of a repository share.
#[derive(Clone, PartialEq)]
pub struct Original {
    pub folder: PathBuf,
    pub identity: Identity,
}

impl Original {
    /// That of its objects, since `rm -r .git/*` leaves the folder itself.
    pub fn identity_at(folder: &Path) -> Option<Identity> {
        Stat::of_target(&folder.join("objects")).ok().map(|stat| stat.identity())
    }
}

/// Something that only Turnback still has.
struct Remnant {
    since: i64,
    bytes: u64,
    path: PathBuf,
    is_kept: bool,
}

impl Mirrors {
    pub fn new(store: &Path, project: &Path) -> Self {
        Self { folder: store.with_file_name("git"), project: project.into() }
    }

    /// Whether it has been copied whole at least once.
    pub fn has(&self, original: &Original) -> bool {
        fs::read_to_string(self.seal(&original.folder))
            .is_ok_and(|it| it == format!("{:?}", original.identity))
    }

    /// Does nothing if another repository has taken its place, since no snapshot has seen that yet.
    pub fn update(&self, original: &Original, effort: Effort) -> io::Result<()> {
        let (from, seal) = (&original.folder, self.seal(&original.folder));
        if Original::identity_at(from) != Some(original.identity) || !from.join("HEAD").exists() {
            return Ok(());
        }
        // Not its parents: a store that has been removed must not come back for this.
        let _ = fs::create_dir(&self.folder);
        let has_it = self.has(original);
        if !has_it && seal.exists() {
            self.remove(original);
        }
        let (to, retired) = (&self.place(NOW, from), self.place(RETIRED, from));
        fs::metadata(&self.folder)?;
        Copying { from, to, effort, retired, syncs: false }.run()?;
        if has_it { Ok(()) } else { fs::write(seal, format!("{:?}", original.identity)) }
    }

    pub fn remove(&self, original: &Original) {
        let _ = fs::remove_file(self.seal(&original.folder));
        let _ = fs::remove_dir_all(self.place(NOW, &original.folder));
    }

    /// Keeps the copy of `folder`, which was the original or lay in it. Returns its name, if there is one.
    pub fn keep_lost(
        &self,
        original: &Original,
        folder: &Path,
        identity: Identity,
    ) -> Option<String> {
        let (name, part) = (
            self.name(folder, Some(identity), "lost"),
            folder.strip_prefix(&original.folder).ok()?,
        );
        let (copy, kept) = (self.place(NOW, &original.folder).join(part), self.kept(&name));
        // Another lane of the repository may have been the first to notice.
        if self.has(original) && copy.exists() {
            self.clear(&name).and_then(|()| fs::rename(copy, &kept)).ok()?;
            if folder == original.folder {
                self.remove(original);
            }
        }
        kept.exists().then_some(name)
    }

    /// The name under which [`Self::keep_present`] keeps what is at `folder` now, if anything is.
    pub fn name_for_present(&self, folder: &Path) -> Option<String> {
        Some(self.name(folder, Some(Stat::at(folder).ok()?.identity()), "replaced"))
    }

    pub fn keep_present(&self, folder: &Path, name: &str) -> io::Result<()> {
        self.clear(name).and_then(|()| Copying::once(folder, &self.kept(name)))
    }

    /// It is named `.git`, so that its parent can be opened like any worktree.
    pub fn kept(&self, name: &str) -> PathBuf {
        self.folder.join(KEPT).join(name).join(".git")
    }

    /// The folders that may have what a repository has lost. Each is laid out like git's own.
    pub fn spares(&self, shared: &Path) -> [PathBuf; 2] {
        [RETIRED, NOW].map(|part| self.place(part, shared))
    }

    pub fn has_object(&self, shared: &Path, id: &str) -> bool {
        let Some(wanted) = commit_id(id) else { return false };
        let has = |pack: fs::DirEntry| {
            let index = Some(pack.path()).filter(|it| it.extension().is_some_and(|it| it == "idx"));
            let index =
                index.and_then(|it| gix::odb::pack::index::File::at(it, wanted.kind()).ok());
            index.is_some_and(|index| index.lookup(wanted).is_some())
        };
        self.spares(shared).map(|spare| spare.join("objects")).iter().any(|objects| {
            objects.join(&id[..2]).join(&id[2..]).exists()
                || fs::read_dir(objects.join("pack")).into_iter().flatten().flatten().any(has)
        })
    }

    pub fn has_remnants(&self) -> bool {
        [RETIRED, KEPT].iter().any(|part| self.folder.join(part).exists())
    }

    /// The bytes that only Turnback has, and how many of them go: retired objects from before `old`,
    /// and beyond the `budget`, the oldest of the rest. Whole repositories newer than `old` stay.
    pub fn clean_up(&self, budget: u64, old: i64, dry_run: bool) -> (u64, u64) {
        let mut remnants = self.remnants();
        remnants.sort_by_key(|it| it.since);
        let (all, mut freed) = (remnants.iter().map(|it| it.bytes).sum::<u64>(), 0);
        for Remnant { since, bytes, path, is_kept } in remnants {
            let (is_old, is_over) = (since < old, all - freed > budget);
            if if is_kept { is_old && is_over } else { is_old || is_over } {
                freed += bytes;
                if !dry_run {
                    let _ = if is_kept { fs::remove_dir_all(path) } else { fs::remove_file(path) };
                }
            }
        }
        if !dry_run && freed == all {
            let _ = fs::remove_dir_all(self.folder.join(RETIRED));
        }
        (all, freed)
    }

    /// Removes whatever may have a version of the file, apart from what git itself still has.
    pub fn forget(&self, path: &Path) -> io::Result<()> {
        for kept in fs::read_dir(self.folder.join(KEPT)).into_iter().flatten().flatten() {
            let (top, pattern) =
                (kept.path(), format!("*{}*", path.file_name().unwrap_or_default().display()));
            let has =
                |command| Git::at(&top).run(command, &[&pattern]).is_ok_and(|it| !it.is_empty());
            if has("log --all --reflog -1 --format=%H --") || has("ls-files --") {
                fs::remove_dir_all(top)?;
            }
        }
        match fs::remove_dir_all(self.folder.join(RETIRED)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    fn remnants(&self) -> Vec<Remnant> {
        let files = |top: &Path| {
            let all = ignore::WalkBuilder::new(top).standard_filters(false).build().flatten();
            let files = all.filter(|it| it.file_type().is_some_and(|kind| kind.is_file()));
            files.filter_map(|it| Some((Stat::at(it.path()).ok()?, it.into_path())))
        };
        let own_bytes = |stat: Stat| if stat.linked { 0 } else { stat.size };
        let retired = files(&self.folder.join(RETIRED)).map(|(stat, path)| Remnant {
            since: stat.changed,
            bytes: stat.size,
            path,
            is_kept: false,
        });
        let kept = fs::read_dir(self.folder.join(KEPT)).into_iter().flatten().flatten().map(|it| {
            Remnant {
                since: it
                    .metadata()
                    .and_then(|it| it.modified())
                    .map_or(0, turnback_platform::stat::nanoseconds),
                bytes: files(&it.path()).map(|(stat, _)| own_bytes(stat)).sum(),
                path: it.path(),
                is_kept: true,
            }
        });
        retired.chain(kept).collect()
    }

    fn clear(&self, name: &str) -> io::Result<()> {
        let _ = fs::remove_dir_all(self.kept(name));
        fs::create_dir_all(self.folder.join(KEPT).join(name))
    }

    fn seal(&self, shared: &Path) -> PathBuf {
        self.place(NOW, shared).with_extension("whole")
    }

    fn place(&self, part: &str, shared: &Path) -> PathBuf {
        self.folder.join(part).join(self.name(shared, None, ""))
    }

    fn name(&self, folder: &Path, identity: Option<Identity>, kind: &str) -> String {
        let path = to_bytes(folder.strip_prefix(&self.project).unwrap_or(folder));
        let hash = blake3::Hasher::new()
            .update(&path)
            .update(format!("{identity:?}{kind}").as_bytes())
            .finalize();
        hash.to_hex()[..16].to_owned()
    }
}
