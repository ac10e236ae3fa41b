//! What the server relies on, checked on whichever system this runs.

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tempfile::TempDir;
use turnback_platform::child::{self, Group};
use turnback_platform::folder::Folder;
use turnback_platform::running::{End, Errors, Limits, Running};
use turnback_platform::shell::Shell;
use turnback_platform::stat::{Kind, Stat};
use turnback_platform::watch::Watcher;
use turnback_platform::{file, path, process, program, socket};

const PATIENCE: Duration = Duration::from_secs(60);
const ROLE: &str = "TURNBACK_TEST_ROLE";
const AWKWARD: &str = "a b 'c' ’d’ $e `f` %g% &h;";

fn scratch() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let root = path::canonical(folder.path()).unwrap();
    (folder, root)
}

fn this_program() -> String {
    std::env::current_exe().unwrap().to_str().unwrap().into()
}

/// The other tests start this one as a process of its own.
#[test]
#[ignore = "not a test"]
fn helper() {
    let start = || {
        let mut command = Command::new(this_program());
        command.args(["--ignored", "--nocapture", "helper"]).env(ROLE, "stay").spawn().unwrap()
    };
    match std::env::var(ROLE).as_deref() {
        Ok("parent") => drop(start().wait()),
        Ok("stay") => {
            println!("\nstaying {}", std::process::id());
            std::thread::park_timeout(PATIENCE);
        }
        Ok("fail") => std::process::exit(3),
        _ => {}
    }
}

#[test]
fn a_path_has_one_stat_however_it_is_reached() {
    let (_guard, root) = scratch();
    fs::write(root.join("file"), "text").unwrap();
    fs::write(root.join("linked"), "").unwrap();
    fs::hard_link(root.join("linked"), root.join("é")).unwrap();
    fs::create_dir(root.join("folder")).unwrap();
    file::create_symlink(b"file", &root.join("symlink")).unwrap();
    let (folder, mut count) = (Folder::open(root.clone()).unwrap(), 0);

    let compare = |name: &[u8]| {
        count += 1;
        let by_path = Stat::at(&root.join(path::from_bytes(name)));
        assert_eq!(folder.stat(name).unwrap(), by_path.unwrap());
    };
    folder.each_name(compare).unwrap();

    assert_eq!(count, 5);
    let stat = |name| Stat::at(&root.join(name)).unwrap();
    assert_eq!(file::read(&root.join("file"), 4).unwrap(), (b"text".into(), stat("file")));
    assert_eq!(file::read(&root.join("file"), 3).unwrap_err().kind(), ErrorKind::FileTooLarge);
    assert_eq!([stat("linked").linked, stat("file").linked], [true, false]);
    assert_eq!([stat("folder").kind(), stat("file").kind()], [Kind::Folder, Kind::File]);
}

#[test]
fn a_file_keeps_its_identity_under_a_new_name() {
    let (_guard, root) = scratch();
    fs::write(root.join("a"), "").unwrap();
    fs::write(root.join("other"), "").unwrap();
    let inode = |name| Stat::at(&root.join(name)).unwrap().inode;
    let before = inode("a");

    fs::rename(root.join("a"), root.join("b")).unwrap();

    assert_eq!(inode("b"), before);
    assert_ne!(inode("other"), before);
}

#[test]
fn a_read_only_file_is_replaced_and_removed_unless_it_has_changed() {
    let (_guard, root) = scratch();
    let folder = Folder::open_unless_link(root.clone()).unwrap();
    let create = |name, text: &str| {
        folder.create_file(name, 0o444, None, |file| file.write_all(text.as_bytes())).unwrap();
    };
    // Windows takes this name for a device, unless it is asked in the right way.
    create(b"nul", "old");
    create(b"new", "new");
    let content = || file::read(&root.join("nul"), 9).map(|(it, stat)| (it, stat.permissions()));

    assert!(!folder.replace(b"nul", Some(b"new"), || Ok(false)).unwrap());
    assert_eq!(content().unwrap(), (b"old".into(), 0o444));
    assert!(folder.replace(b"nul", Some(b"new"), || Ok(true)).unwrap());
    assert_eq!(content().unwrap(), (b"new".into(), 0o444));
    assert!(folder.replace(b"nul", None, || Ok(true)).unwrap());
    assert_eq!(content().unwrap_err().kind(), ErrorKind::NotFound);
    folder.sync().unwrap();
}

#[test]
fn only_a_folder_is_entered_and_only_an_empty_one_removed() {
    let (_guard, root) = scratch();
    let folder = Folder::open_unless_link(root.clone()).unwrap();
    folder.create_folder(b"full").unwrap();
    folder.create_symlink(b"link", b"full").unwrap();
    fs::write(root.join("full/file"), "").unwrap();

    assert_eq!(folder.enter(b"link").err().unwrap().kind(), ErrorKind::NotADirectory);
    assert_eq!(folder.enter(b"none").err().unwrap().kind(), ErrorKind::NotFound);
    assert_eq!(folder.remove_folder(b"full").unwrap_err().kind(), ErrorKind::DirectoryNotEmpty);
}

#[cfg(windows)]
#[test]
fn a_locked_file_is_left_whole_and_the_cause_is_named() {
    use std::os::windows::fs::OpenOptionsExt;
    let (_guard, root) = scratch();
    fs::write(root.join("a"), "old").unwrap();
    fs::write(root.join("new"), "new").unwrap();
    let folder = Folder::open_unless_link(root.clone()).unwrap();
    let held = fs::File::options().read(true).share_mode(0).open(root.join("a")).unwrap();

    assert_eq!(Stat::at(&root.join("a")).unwrap().size, 3);
    let error = folder.replace(b"a", Some(b"new"), || Ok(true)).unwrap_err();
    assert!(error.to_string().contains("another program has it open"));

    // The lock goes while the step waits for it.
    let (held, tries) = (std::cell::Cell::new(Some(held)), std::cell::Cell::new(0));
    let release = || {
        if tries.replace(tries.get() + 1) == 1 {
            drop(held.take());
            assert_eq!(fs::read(root.join("a")).unwrap(), b"old");
        }
        Ok(true)
    };
    assert!(folder.replace(b"a", Some(b"new"), release).unwrap());
    assert_eq!(fs::read(root.join("a")).unwrap(), b"new");
}

#[test]
fn a_name_is_spelled_as_its_folder_lists_it() {
    let (_guard, root) = scratch();
    fs::create_dir(root.join("Docs")).unwrap();
    fs::write(root.join("Docs/Readme"), "").unwrap();
    let listed = |path: &str| path::to_bytes(&path::as_listed(&root, Path::new(path))).into_owned();

    assert_eq!(listed("Docs/Readme"), b"Docs/Readme");
    assert_eq!(listed("Docs/new/File"), b"Docs/new/File");
    let expected = if root.join("DOCS").exists() { b"Docs/Readme" } else { b"DOCS/README" };
    assert_eq!(listed("DOCS/README"), expected);
    assert_eq!(path::resolve(&root.join("Docs/../Docs/new")), root.join("Docs").join("new"));
}

#[test]
fn the_watcher_names_a_write() {
    let (_guard, root) = scratch();
    let (sender, woken) = mpsc::channel();
    let watcher = Watcher::start(&root, Arc::new(move |_| sender.send(()).unwrap_or(()))).unwrap();
    let patience = if Watcher::HAS_BARRIER { Duration::ZERO } else { PATIENCE };
    let wait_for = |path: &[u8]| {
        while !watcher.take_dirty().unwrap().contains(path) {
            woken.recv_timeout(patience).unwrap();
        }
    };
    watcher.watch(b"", &root).unwrap();

    fs::create_dir(root.join("src")).unwrap();
    wait_for(b"src");
    watcher.watch(b"src", &root.join("src")).unwrap();
    fs::write(root.join("src/a"), "").unwrap();
    wait_for(b"src/a");
}

#[test]
fn a_client_reads_and_writes_at_once_also_in_a_folder_with_a_long_path() {
    let (_guard, root) = scratch();
    let home = root.join("long".repeat(30));
    file::create_private_folders(&home).and_then(|()| file::make_private(&home)).unwrap();
    assert!(socket::connect(&home).is_err());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut listener = runtime.block_on(async { socket::Listener::bind(&home) }).unwrap();
    let sent = vec![7; 4 << 20];
    let length = sent.len() as u64;
    let (done, is_done) = tokio::sync::oneshot::channel::<()>();
    let echo = async move {
        let (input, mut output) = tokio::io::split(listener.accept().await.unwrap());
        let mut input = tokio::io::AsyncReadExt::take(input, length);
        tokio::io::copy(&mut input, &mut output).await.unwrap();
        drop((input, output, listener));
        // On Windows, a pipe is closed only while its runtime runs.
        is_done.await.unwrap_err();
    };

    let mut received = Vec::new();
    std::thread::scope(|scope| {
        scope.spawn(|| runtime.block_on(echo));
        let mut client = socket::connect(&home).unwrap();
        client.set_read_timeout(Some(Duration::from_millis(1))).unwrap();
        assert_eq!(client.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
        client.set_read_timeout(Some(PATIENCE)).unwrap();
        let (mut writer, sent) = (client.try_clone().unwrap(), &sent);
        scope.spawn(move || writer.write_all(sent).unwrap());
        client.read_to_end(&mut received).unwrap();
        drop(done);
    });

    assert!(received == sent);
    drop(runtime);
    assert!(socket::connect(&home).is_err());
}

#[cfg(unix)]
#[test]
fn a_daemon_whose_folder_was_deleted_leaves_its_successors_socket_alone() {
    let (_guard, root) = scratch();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let _inside = runtime.enter();
    let old = socket::Listener::bind(&root).unwrap();
    fs::remove_dir_all(&root).and_then(|()| fs::create_dir(&root)).unwrap();
    let _new = socket::Listener::bind(&root).unwrap();

    drop(old);

    socket::connect(&root).unwrap();
}

#[test]
fn a_group_is_found_and_ends_with_all_that_it_started() {
    let (_guard, root) = scratch();
    let (output, input) = std::io::pipe().unwrap();
    let argv = [&this_program(), "--ignored", "--nocapture", "helper"];
    let mut command = child::guarded(&argv, &root).unwrap();
    command.env(ROLE, "parent").stdout(input);
    let group = Group::start(command).unwrap();
    let mut lines = BufReader::new(output).lines().map(Result::unwrap);
    let grandchild = lines.find_map(|line| line.strip_prefix("staying ")?.parse().ok()).unwrap();
    let parent = process::info(process::info(grandchild).unwrap().parent).unwrap();
    assert_eq!(parent.parent, std::process::id());
    assert!(process::has_started(std::process::id(), "--nocapture helper", PATIENCE * 2));
    assert!(!process::has_started(std::process::id(), "another command", PATIENCE * 2));
    assert_eq!(group.status(), None);

    drop(group);

    // Its output ends without the line that a test prints when it has run to its end.
    assert!(!lines.any(|line| line.starts_with("test result")));
}

#[test]
fn a_program_that_is_over_its_time_ends_with_all_that_it_started() {
    let mut command = std::process::Command::new(this_program());
    command.args(["--ignored", "--nocapture", "helper"]).env(ROLE, "parent");
    let limits = Limits { time: std::time::Duration::ZERO, output_bytes: 1 << 20 };
    let mut program = Running::start(command, limits, Errors::Apart).unwrap();
    let said = || {
        let output = String::from_utf8(program.output()).unwrap();
        output.split_once("staying ")?.1.split_once('\n')?.0.trim().parse().ok()
    };
    let grandchild = std::iter::repeat_with(said).flatten().next().unwrap();

    assert_eq!(program.wait(), End::OutOfTime);

    while process::info(grandchild).is_some() {
        std::thread::yield_now();
    }
    assert!(!String::from_utf8(program.output()).unwrap().contains("test result"));
}

#[test]
fn a_group_reports_how_its_program_ended() {
    let (_guard, root) = scratch();
    let argv = [&this_program(), "--ignored", "helper"];
    let mut command = child::guarded(&argv, &root).unwrap();
    command.env(ROLE, "fail").stdout(Stdio::null());
    let group = Group::start(command).unwrap();

    let status = std::iter::repeat_with(|| group.status()).flatten().next().unwrap();

    assert_eq!((child::exit_code(status), child::was_interrupted(status)), (3, false));
}

#[test]
fn a_running_program_can_be_replaced() {
    let (_guard, root) = scratch();
    let target = root.join("program.exe");
    let install = |text: &mut dyn Read| {
        let mut copy = tempfile::NamedTempFile::new_in(&root).unwrap();
        std::io::copy(text, &mut copy).unwrap();
        file::replace_program(copy, &target).unwrap();
    };
    install(&mut file::open_this_program().unwrap());
    assert_eq!(program::find_in(&root, "none"), None);
    assert!(program::is_executable(&target));
    let mut command = Command::new(&target);
    command.args(["--ignored", "helper"]).env(ROLE, "stay").stdout(Stdio::null());
    // Another test's child may hold the new file open for a moment.
    let is_settled = |it: &std::io::Result<_>| {
        !it.as_ref().is_err_and(|error| error.kind() == ErrorKind::ExecutableFileBusy)
    };
    let mut running = std::iter::repeat_with(|| command.spawn()).find(is_settled).unwrap().unwrap();

    install(&mut b"newer".as_slice());

    running.kill().and_then(|()| running.wait()).unwrap();
    assert_eq!(fs::read(target).unwrap(), b"newer");
}

#[test]
fn what_lies_behind_a_batch_file_of_npm_is_run_directly() {
    let (_guard, root) = scratch();
    let words = |last_line: &str| {
        fs::write(root.join("agent.cmd"), format!("@ECHO off\r\n{last_line}\r\n")).unwrap();
        let words = program::words(&root.join("agent.cmd"))?;
        Some(words.into_iter().map(PathBuf::from).collect::<Vec<_>>())
    };

    let script = words(r#"title %COMSPEC% & "%_prog%"  "%dp0%\node_modules\a\cli.js" %*"#);
    assert_eq!(script.unwrap(), ["node.exe".into(), root.join("node_modules/a/cli.js")]);
    let native = words(r#""%dp0%\node_modules\a\a.exe"   %*"#);
    assert_eq!(native.unwrap(), [root.join("node_modules/a/a.exe")]);
    assert_eq!(words("agent %*"), None);
    assert_eq!(program::words(Path::new("agent")).unwrap(), ["agent"]);
}

#[test]
fn a_hooks_line_is_read_back_for_either_shell() {
    let words = [format!("C:/{AWKWARD}/turnback.exe"), "hook".into(), String::new()];
    for shell in [Shell::Posix, Shell::PowerShell, Shell::Either] {
        assert_eq!(Shell::words(&shell.line(&words).unwrap()).unwrap(), words);
    }
}

/// `TURNBACK_TEST_POWERSHELL` names a PowerShell to try in place of the system's own shell.
#[test]
fn a_hooks_line_runs_its_program_and_succeeds_without_it() {
    let (shell, program, options) = match std::env::var("TURNBACK_TEST_POWERSHELL") {
        Err(_) if cfg!(unix) => (Shell::Posix, String::from("/bin/sh"), &["-c"][..]),
        chosen => {
            let program = chosen.unwrap_or("powershell.exe".into());
            (Shell::PowerShell, program, &["-NoProfile", "-Command"][..])
        }
    };
    for shell in [shell, Shell::Either] {
        assert_line_runs(shell, &program, options);
    }
}

fn assert_line_runs(shell: Shell, program: &str, options: &[&str]) {
    let (_guard, root) = scratch();
    let hook = root.join(format!("{AWKWARD}.exe"));
    let run = || {
        let words = [hook.to_str().unwrap(), "--list", "helper"].map(String::from);
        let mut command = Command::new(program);
        let output =
            command.args(options).arg(shell.line(&words).unwrap()).env("HOME", &root).output();
        let output = output.unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap(), output.stderr)
    };
    assert_eq!(run(), (Some(0), String::new(), Vec::new()));

    #[cfg(unix)]
    std::os::unix::fs::symlink(this_program(), &hook).unwrap();
    #[cfg(windows)]
    fs::copy(this_program(), &hook).unwrap();

    assert!(run().1.contains("helper: test"));
}
