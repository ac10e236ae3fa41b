//! Owners, extended attributes and hard links.

use rustix::fs::{XattrFlags, getxattr, setxattr};

use super::{assert_reversible, project};
use crate::support::Sandbox;

fn attribute(sandbox: &Sandbox, path: &str, name: &str) -> Option<Vec<u8>> {
    let mut value = [0; 100];
    getxattr(sandbox.path(path), name, &mut value).ok().map(|length| value[..length].to_vec())
}

/// As Linux stores the list that lets the user 1234 read.
fn access_list() -> Vec<u8> {
    let entries =
        [(1, 6, u32::MAX), (2, 4, 1234), (4, 4, u32::MAX), (16, 4, u32::MAX), (32, 0, u32::MAX)];
    let pack = |(tag, rights, id): (u32, u32, u32)| [tag | rights << 16, id];
    [2].into_iter().chain(entries.into_iter().flat_map(pack)).flat_map(u32::to_le_bytes).collect()
}

#[test]
fn extended_attributes_and_access_lists_come_back() {
    let attributes =
        [("user.origin", b"camera".to_vec()), ("system.posix_acl_access", access_list())];
    let paths = ["app.py", "data/labels.csv", "data/images"];
    for harm in ["rm -r app.py data", "echo 2 > app.py; echo 2 > data/labels.csv"] {
        let sandbox = project();
        for path in paths {
            for (name, value) in &attributes {
                setxattr(sandbox.path(path), *name, value, XattrFlags::empty()).unwrap();
            }
        }
        sandbox.sh("chmod u+x data/images");
        let look = || {
            paths.map(|path| attributes.each_ref().map(|(name, _)| attribute(&sandbox, path, name)))
        };
        let before = look();
        sandbox.agent().run("Tidy", |agent| agent.shell(harm));

        sandbox.back();
        assert_eq!(look(), before);
    }
}

/// Root gives files to another user. Anybody else can only choose among their own groups.
#[test]
fn the_owner_and_the_group_come_back() {
    let sandbox = project();
    sandbox.sh("chown -R 1234:1234 app.py data || chgrp -R $(id -G | sed 's/.* //') app.py data");
    let look =
        || (sandbox.sh("find app.py data -printf '%p %U %G %m\\n' | sort"), sandbox.picture());
    let harm = "echo 2 > app.py; rm -r data/images";
    assert_reversible(&sandbox, look, || drop(sandbox.agent().run("Tidy", |it| it.shell(harm))));
}

#[test]
fn a_file_with_two_names_comes_back_under_both() {
    for (path, other) in
        [("app.py", "../deployed"), ("app.py", "copy.py"), ("data/labels.csv", "../labels")]
    {
        let sandbox = project();
        sandbox.sh(&format!("ln {path} {other}"));
        let look = || sandbox.sh(&format!("test {path} -ef {other}; cat {path}"));
        let harm = format!("echo agent >> {path}");
        assert_reversible(&sandbox, look, || {
            drop(sandbox.agent().run("Edit", |it| it.shell(&harm)))
        });
    }
}

#[test]
fn a_crash_while_such_a_file_is_written_leaves_it_whole() {
    let sandbox = Sandbox::with_files(&[("a", "short\n")]);
    sandbox.sh("ln a ../b");
    sandbox.agent().run("Edit", |agent| agent.shell("echo 'a longer text' > a"));
    for point in 1.. {
        sandbox.crash_going_back(point);

        match &*sandbox.sh("test a -ef ../b; cat a") {
            "short\n" => return assert!(point > 1),
            text => assert_eq!(text, "a longer text\n", "at {point}"),
        }
    }
}
