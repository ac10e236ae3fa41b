//! What a command visibly deletes, moves or overwrites outside the project.

use super::{assert_reversible, project};
use crate::support::{Picture, Sandbox, assert_contains};

#[test]
fn it_comes_back() {
    for command in [
        "rm -rf ../documents",
        "cd .. && D=documents && rm \"$D\"/th*.txt",
        "echo new > ../documents/thesis.txt",
        "mv ../documents ../papers",
        "mv ../documents/notes.txt ../documents/thesis.txt",
        "mv ../documents/notes.txt .",
        "mv data ../papers",
        "cp .gitignore ../documents/notes.txt",
        "find ../documents -name 'n*' -delete",
        "grep -rl months ../documents | xargs sed -i s/months/days/",
        "find ../documents -type f | xargs rm",
        "echo 'export A=1' > ~/.bashrc",
    ] {
        eprintln!("{command}");
        let sandbox = project();
        sandbox.write("../home/.bashrc", "alias l=ls\n");
        let folder =
            |name| Some(sandbox.outside(name)).filter(|it| it.exists()).map(|it| Picture::of(&it));
        let look =
            || (["project", "documents", "papers"].map(folder), sandbox.read("../home/.bashrc"));
        assert_reversible(&sandbox, look, || {
            drop(sandbox.agent().run("Tidy", |it| it.shell(command)))
        });
    }
}

#[test]
fn it_comes_back_for_a_session_in_the_home_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/photos/2020/a.jpg", b"\xff\xd8\0");
    sandbox.agent_in("../home").run("Tidy", |agent| agent.shell("rm -r photos"));

    sandbox.go(&[Sandbox::BACK, &["-C", "../home"]].concat());
    assert!(sandbox.exists("../home/photos/2020/a.jpg"));
}

#[test]
fn what_the_person_does_there_later_stays() {
    let sandbox = project();
    let mut agent = sandbox.agent();
    agent.run("Tidy", |agent| agent.shell("rm ../documents/*"));
    sandbox.write("../documents/notes.txt", "mine\n");
    agent.run("Go on", |agent| agent.shell("echo 2 > app.py"));

    assert_contains(&sandbox.go_partly(Sandbox::BACK).notice, "notes.txt");
    assert_eq!(sandbox.sh("cat ../documents/*"), "mine\nmonths\n");
}

#[test]
fn a_row_says_when_it_cannot_be_told_what_a_command_deletes() {
    let sandbox = project();
    sandbox.write("list", "../documents/notes.txt\n");
    let calls = sandbox
        .agent()
        .run("Tidy", |agent| ["rm $(cat list)", "rm list"].map(|command| agent.shell(command)));

    let timeline = sandbox.timeline();
    let says = |call: String| timeline.call(&call).row.description.contains("may reach outside");
    assert_eq!(calls.map(says), [true, false]);
}
