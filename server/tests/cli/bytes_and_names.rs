//! Content and names come back exactly, whatever they are.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::Sandbox;

const CHANGE_EVERY_FILE: &str = r#"for file in ./*; do printf 'changed\n' >> "$file"; done"#;

/// One run of shell calls is rolled back and redone.
#[track_caller]
fn check(sandbox: &Sandbox, commands: &[&str]) {
    let before = sandbox.picture();
    sandbox.agent().run("Change", |agent| commands.iter().for_each(|it| drop(agent.shell(it))));
    let after = sandbox.picture();
    assert_ne!(before, after);

    sandbox.back();
    sandbox.assert_looks_like(&before);
    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&after);
}

#[test]
fn every_encoding_returns_byte_for_byte() {
    let sandbox = Sandbox::with_files(&[(".gitattributes", "* text=auto\n")]);
    let files: [(&str, &[u8]); 7] = [
        ("crlf.txt", b"one\r\ntwo\r\n"),
        ("utf16.txt", b"\xff\xfeh\0i\0\n\0"),
        ("gb18030.txt", b"\xc4\xe3\xba\xc3\x81\x30\x81\x30\n"),
        ("bom.txt", b"\xef\xbb\xbftext\n"),
        ("no-newline.txt", b"last"),
        ("empty.txt", b""),
        ("image.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01"),
    ];
    files.iter().for_each(|(path, bytes)| sandbox.write(path, bytes));
    sandbox.commit();
    check(&sandbox, &[CHANGE_EVERY_FILE]);
}

#[test]
fn every_name_is_restored() {
    let sandbox = Sandbox::new();
    let names: [&[u8]; 6] =
        ["笔记.md".as_bytes(), b"two words", b"new\nline", b"-rf", b"caf\xe9", br"caf\xE9"];
    names.iter().for_each(|name| sandbox.write(OsStr::from_bytes(name), name));
    check(&sandbox, &[CHANGE_EVERY_FILE, "rm ./-rf ./caf*"]);
}

#[test]
fn a_name_that_is_not_utf8_can_be_chosen() {
    let sandbox = Sandbox::with_files(&[("other", "old\n")]);
    let name = OsStr::from_bytes(b"caf\xe9");
    sandbox.write(name, "old\n");
    sandbox.agent().run("Change", |agent| agent.shell(CHANGE_EVERY_FILE));

    let words = ["rollback", "run:1", "--before", "--yes", "--"].map(OsStr::new);
    sandbox.turnback(&[&words[..], &[name]].concat()).exits(0);
    assert_eq!((&*sandbox.read(name), &*sandbox.read("other")), ("old\n", "old\nchanged\n"));
}

#[test]
fn renames_and_changes_of_kind_are_undone() {
    let files = [("a", "a\n"), ("b", "b\n"), ("file", "file\n"), ("folder/inner", "inner\n")];
    let commands = [
        "mv b c",
        "mv c d",
        "mv a A",
        "rm file && mkdir file && echo new > file/inner",
        "rm -r folder && echo new > folder",
    ];
    check(&Sandbox::with_files(&files), &commands);
}

#[test]
fn symlinks_are_restored_as_links() {
    let sandbox = Sandbox::with_files(&[("file", "text\n"), ("folder/inner", "inner\n")]);
    sandbox.sh("ln -s file link; ln -s /nowhere dangling");
    let commands = ["rm link dangling; echo new > link", "mv folder real; ln -s real folder"];
    check(&sandbox, &commands);
}
