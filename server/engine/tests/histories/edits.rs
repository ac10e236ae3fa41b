//! Random edits of every kind, and whose part of the folder is whose.
//!
//! Each actor has a folder of its own, and lines of its own in one shared file. All fight over `common`.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use fastrand::Rng;

use crate::model::only;
use crate::picture::{Node, Picture};

pub const ACTORS: [&str; 3] = ["first", "second", "person"];
pub const PERSON: usize = 2;
pub const SHARED: &str = "shared.txt";
const COMMON: &str = "common";
/// Has a folder for each actor, and is ignored. Its files keep their names, since new ones would stay.
const DATA: &str = "data";
const DATA_FILES: [&str; 3] = ["a", "b", "deep/c"];
const NAMES: [&[u8]; 4] = [b"a", b"A", b"b c", b"\xff-d"];

pub fn lay_out(root: &Path) {
    for folder in ACTORS.iter().chain(&[COMMON]) {
        fs::create_dir_all(root.join(folder)).unwrap();
        fs::write(
            root.join(folder).join("a"),
            (0..12).map(|n| format!("{n}\n")).collect::<String>() + folder + "\n",
        )
        .unwrap();
    }
    fs::write(root.join(".gitignore"), format!("/{DATA}/\n")).unwrap();
    for actor in ACTORS {
        let folder = root.join(DATA).join(actor);
        fs::create_dir_all(folder.join("deep")).unwrap();
        DATA_FILES
            .iter()
            .for_each(|name| fs::write(folder.join(name), format!("{actor}'s {name}\n")).unwrap());
    }
    let part = |actor| format!("{actor} 1\n{actor} 2\nend of {actor}\n");
    fs::write(root.join(SHARED), ACTORS.map(part).concat()).unwrap();
}

/// What only `actor` ever changes.
pub fn part_of(picture: &Picture, actor: usize) -> Picture {
    let mut part = only(picture, |path| is_own(path, actor));
    let Some(Node::File { content: Some(shared), .. }) = picture.0.get(Path::new(SHARED)) else {
        panic!("the shared file is gone");
    };
    let own =
        shared.lines_with_terminator().filter(|line| line.starts_with(ACTORS[actor].as_bytes()));
    part.0.insert(SHARED.into(), Node::File { mode: 0, content: Some(own.collect()) });
    part
}

pub fn is_own(path: &Path, actor: usize) -> bool {
    path.strip_prefix(DATA).unwrap_or(path).starts_with(ACTORS[actor])
}

/// Deletes, overwrites or replaces some of the actor's ignored data.
pub fn edit_data(root: &Path, actor: usize, rng: &mut Rng) {
    let folder = root.join(DATA).join(ACTORS[actor]);
    for file in DATA_FILES.map(|name| folder.join(name)).into_iter().filter(|file| file.exists()) {
        let (new, beside) = (format!("{}\n", rng.u64(..)), file.with_extension("new"));
        let _ = match rng.u8(..8) {
            0 => fs::remove_file(file),
            1 => fs::remove_dir_all(folder.join("deep")),
            2 | 3 => File::options()
                .write(true)
                .open(file)
                .and_then(|mut it| it.write_all(new.as_bytes())),
            4 => fs::write(&beside, new).and_then(|()| fs::rename(beside, file)),
            _ => Ok(()),
        };
    }
}

/// Replaces, adds or removes one of the actor's own lines.
pub fn edit_shared(root: &Path, actor: usize, rng: &mut Rng) {
    let (name, text) = (ACTORS[actor], fs::read_to_string(root.join(SHARED)).unwrap());
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    let end = lines.iter().position(|line| *line == format!("end of {name}")).unwrap();
    let start = end - lines.iter().filter(|line| line.starts_with(name)).count();
    let at = rng.usize(start..=end);
    let new = rng.bool().then(|| format!("{name} {}", rng.u64(..)));
    lines.splice(at..(at + usize::from(rng.bool())).min(end), new);
    fs::write(root.join(SHARED), lines.join("\n") + "\n").unwrap();
}

pub fn edit_anything(root: &Path, actor: usize, rng: &mut Rng) {
    edit_in(&root.join(if rng.bool() { ACTORS[actor] } else { COMMON }), rng);
}

/// Moves something in `common` to a free name. Returns the old one.
pub fn rename(root: &Path, rng: &mut Rng) -> Option<PathBuf> {
    let old = place(&root.join(COMMON), rng);
    fs::rename(&old, old.with_file_name(format!("moved-{}", rng.u16(..)))).ok().map(|()| old)
}

/// Puts a file, a link or a folder where nothing is.
pub fn take_name(path: &Path, rng: &mut Rng) {
    let _ = match rng.u8(..3) {
        _ if path.symlink_metadata().is_ok() => Ok(()),
        0 => fs::write(path, content(rng)),
        1 => symlink("../nowhere", path),
        _ => fs::create_dir(path),
    };
}

/// An edit that does not fit what is there fails, and is then no edit.
pub fn edit_in(area: &Path, rng: &mut Rng) {
    let (path, other) = (place(area, rng), place(area, rng));
    let kind = path.symlink_metadata().map(|it| it.file_type());
    let is_file = kind.as_ref().is_ok_and(|kind| kind.is_file());
    let clear = || fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    let _ = match rng.u8(..12) {
        0..4 if is_file => {
            fs::write(&path, with_another_line(fs::read(&path).unwrap().into(), rng))
        }
        0..5 => clear().or(Ok(())).and_then(|()| fs::write(&path, content(rng))),
        5 | 6 => clear(),
        7 => clear().or(Ok(())).and_then(|()| fs::create_dir(&path)),
        8 => clear()
            .or(Ok(()))
            .and_then(|()| symlink(["a", "../nowhere", "."][rng.usize(..3)], &path)),
        9 if kind.is_ok_and(|kind| !kind.is_symlink()) => {
            let modes = if is_file { [0o600, 0o644, 0o755] } else { [0o700, 0o750, 0o755] };
            fs::set_permissions(&path, Permissions::from_mode(modes[rng.usize(..3)]))
        }
        _ => fs::rename(&path, other),
    };
}

/// Never through a symlink.
fn place(area: &Path, rng: &mut Rng) -> PathBuf {
    let mut path = area.to_owned();
    loop {
        path.push(OsStr::from_bytes(NAMES[rng.usize(..NAMES.len())]));
        if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) || rng.u8(..3) == 0 {
            return path;
        }
    }
}

/// No two are alike but for empty ones, since a deleted text that turns up elsewhere has been moved.
fn content(rng: &mut Rng) -> Vec<u8> {
    match rng.u8(..5) {
        0 => Vec::new(),
        1 => [&[0], &rng.u32(..).to_le_bytes()[..], b"\xff\n"].concat(),
        2 => format!("{}\r\nno final newline", rng.u32(..)).into(),
        _ => (0..8).flat_map(|_| format!("{}\n", rng.u8(..20)).into_bytes()).collect(),
    }
}

fn with_another_line(text: BString, rng: &mut Rng) -> BString {
    let mut lines: Vec<_> = text.lines_with_terminator().map(BString::from).collect();
    let at = rng.usize(..=lines.len());
    let replaced = at..(at + usize::from(rng.bool())).min(lines.len());
    lines.splice(replaced, [format!("{}\n", rng.u32(..)).into()]);
    lines.into_iter().collect()
}
