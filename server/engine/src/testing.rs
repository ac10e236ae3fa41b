//! Faults and time that tests inject into the daemon. A release build ignores these variables,
//! but for the watcher's.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

fn variable(name: &str) -> Option<String> {
    cfg!(debug_assertions).then(|| std::env::var(name).ok()).flatten()
}

fn number(name: &str) -> Option<u64> {
    variable(name)?.parse().ok()
}

fn countdown(name: &str) -> AtomicU64 {
    number(name).unwrap_or(0).into()
}

fn is_due(countdown: &AtomicU64) -> bool {
    countdown.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)) == Ok(1)
}

static CRASH: LazyLock<AtomicU64> = LazyLock::new(|| countdown("TURNBACK_TEST_CRASH_AT"));
static FAIL: LazyLock<AtomicU64> = LazyLock::new(|| countdown("TURNBACK_TEST_FAIL_AT"));
static NO_WATCH: LazyLock<AtomicU64> = LazyLock::new(|| countdown("TURNBACK_TEST_NO_WATCH_AT"));

/// Stands between two writes. The daemon kills itself at the Nth such point.
pub fn crash_point() {
    if is_due(&CRASH) {
        turnback_platform::child::crash();
    }
}

/// Then nothing may be written at a time of the daemon's own choosing, or the count would vary.
pub fn counts_writes() -> bool {
    variable("TURNBACK_TEST_CRASH_AT").is_some()
}

/// Stands before a write in a lane. The Nth one finds the disk full.
pub fn failure_point() -> io::Result<()> {
    if is_due(&FAIL) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
}

/// Stands before a folder is first watched. For the Nth one, there are no watches left.
pub fn watch_point() -> io::Result<()> {
    if is_due(&NO_WATCH) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
}

/// The worst that macOS and Windows may do: the watcher's events never come in time.
/// It costs only time, and the benchmark measures that in a release build.
pub fn has_late_watcher() -> bool {
    std::env::var_os("TURNBACK_TEST_WATCHER").is_some_and(|value| value == "late")
}

/// Adds a line to a file, in which a test counts the work that was done.
pub fn tally(work: &str) {
    let Some(file) = variable("TURNBACK_TEST_TALLY") else { return };
    let file = File::options().create(true).append(true).open(file);
    let _ = file.and_then(|mut file| file.write_all(format!("{work}\n").as_bytes()));
}

/// The seconds to add to the clock, read from a file so that a test can move them.
pub fn clock_offset() -> f64 {
    let file = variable("TURNBACK_TEST_CLOCK");
    file.and_then(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).unwrap_or(0.0)
}

/// Replaces the time for which a hook waits for the snapshot before a call.
pub fn hook_wait() -> Option<std::time::Duration> {
    number("TURNBACK_TEST_HOOK_WAIT_MS").map(std::time::Duration::from_millis)
}

/// Replaces the time that git has for a checkout.
pub fn checkout_time() -> Option<std::time::Duration> {
    number("TURNBACK_TEST_CHECKOUT_SECONDS").map(std::time::Duration::from_secs)
}

/// Whether a test makes the worker seem busy, which it does with a file. Hooks then leave early.
pub fn is_busy() -> bool {
    variable("TURNBACK_TEST_BUSY").is_some_and(|file| std::path::Path::new(&file).exists())
}

/// Stands before an agent's event or an editor's report is taken in.
pub fn busy_point() {
    while is_busy() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

/// Stands where a flow works beside the queue. A test holds it there with a file of that name,
/// which grows to tell that it has been reached.
pub fn gate(name: &str) {
    let Some(folder) = variable("TURNBACK_TEST_GATES") else { return };
    let gate = std::path::Path::new(&folder).join(name);
    while gate.exists() {
        let _ = File::options().write(true).open(&gate).and_then(|it| it.set_len(1));
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

/// The version that a test has added to a copy of the program, as its last line. It goes wherever
/// that file is copied, as a real one does.
pub fn version() -> Option<String> {
    variable("TURNBACK_TEST_VERSIONS")?;
    let mut program = File::open(std::env::current_exe().ok()?).ok()?;
    let mut end = Vec::new();
    program.seek(SeekFrom::End(-64)).and_then(|_| program.read_to_end(&mut end)).ok()?;
    Some(String::from_utf8_lossy(&end).split_once("\nversion ")?.1.trim().into())
}
