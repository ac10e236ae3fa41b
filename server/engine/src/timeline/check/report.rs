//! Reads the summaries that test runners print. Those of several suites add up.

use serde::{Deserialize, Serialize};
use turnback_protocol::TestCounts;

use crate::store::spelling;

/// Openings of lines that tell of a failure which no test is counted for.
#[rustfmt::skip]
const BREAKAGES: &[&str] = &[
    "error: could not compile", "error: test failed", "error: test run failed",
    "error: doctest failed", "FAIL\t", "npm error", "npm ERR!", "make: ***", "!!!",
];

/// Stored as JSON.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    #[serde(default, with = "spelling")]
    pub counts: Option<TestCounts>,
    pub is_broken: bool,
}

impl Report {
    pub fn read(output: &str) -> Self {
        let (mut report, mut passed_packages) = (Self::default(), 0);
        let (mut names_passes, mut ran, mut lists_failure) = (false, None, false);
        for line in output.strip_prefix("Output: ").unwrap_or(output).lines() {
            let plain = line.contains('\x1b').then(|| without_colour(line));
            let line = plain.as_deref().unwrap_or(line);
            report.is_broken |= BREAKAGES.iter().any(|opening| line.starts_with(opening));
            // Playwright lists its failures below their count, which `tail` may have cut off.
            lists_failure |= line.starts_with("    [") && line.contains("] › ");
            // Go indents subtests, and names those that pass only with -v.
            if let Some((word, _)) = line.strip_prefix("--- ").and_then(|it| it.split_once(": ")) {
                names_passes |= word == "PASS";
                report.add(1, word);
            } else if line.starts_with("ok  \t") && !line.ends_with("[no tests to run]") {
                passed_packages += 1;
            } else if let Some(rest) = line.strip_prefix("Ran ").filter(|it| it.contains(" test")) {
                ran = rest.split(' ').next().and_then(|count| count.parse().ok());
            } else if let Some(ran) = ran.take_if(|_| line.starts_with(['O', 'F'])) {
                report.unittest(ran, line);
            } else {
                report.summary(line.trim());
            }
        }
        report.is_broken |= lists_failure && !output.contains(" flaky");
        if !names_passes && passed_packages > 0 {
            report.add(passed_packages, "passed");
        }
        report
    }

    fn summary(&mut self, line: &str) {
        let after = |openings: &[&str]| openings.iter().find_map(|it| line.strip_prefix(it));
        if let Some(files) = after(&["Test Suites:", "Test Files ", "Errors "]) {
            self.is_broken |=
                pairs(files).any(|(_, word)| ["failed", "error", "errors"].contains(&word));
        } else if let Some((word, count)) = after(&["ℹ ", "# "]).and_then(|it| it.split_once(' '))
        {
            // Node's own runner.
            count.parse().into_iter().for_each(|count| self.add(count, word));
        } else if let Some(counts) = out_of_total(line) {
            self.add(counts.passed, "passed");
            self.add(counts.failed, "failed");
            self.add(counts.skipped, "skipped");
            self.is_broken |= line.contains("occurred outside of examples");
        } else if let Some((count, word)) = lone_count(line) {
            self.add(count, word);
        } else {
            let deno = after(&["ok | ", "FAILED | "]);
            let nextest = after(&["Summary ["]).and_then(|it| Some(it.split_once(" run: ")?.1));
            let pytest = Some(line.trim_matches(['=', ' '])).filter(|line| is_only_counts(line));
            let counts =
                after(&["test result: ", "Tests:", "Tests "]).or(nextest).or(deno).or(pytest);
            counts.into_iter().flat_map(pairs).for_each(|(count, word)| self.add(count, word));
        }
    }

    /// From a line such as `FAILED (failures=1, skipped=2)`.
    fn unittest(&mut self, mut passed: u32, line: &str) {
        for (word, count) in line.split(['(', ',', ')']).filter_map(|it| it.trim().split_once('='))
        {
            let count = count.parse().unwrap_or(0);
            passed = passed.saturating_sub(count);
            self.add(count, word);
        }
        self.add(passed, "passed");
    }

    fn add(&mut self, count: u32, word: &str) {
        let mut counts = self.counts.unwrap_or_default();
        let sum = match word {
            "passed" | "xpassed" | "pass" | "passing" | "PASS" => &mut counts.passed,
            "failed" | "failures" | "error" | "errors" | "fail" | "failing" | "FAIL" => {
                &mut counts.failed
            }
            "skipped" | "ignored" | "xfailed" | "todo" | "pending" | "skip" | "SKIP" => {
                &mut counts.skipped
            }
            _ => return,
        };
        *sum = sum.saturating_add(count);
        self.counts = Some(counts);
    }
}

/// A line with one count, as Mocha, AVA, Bun and Playwright print them: `5 passing (9ms)`.
fn lone_count(line: &str) -> Option<(u32, &str)> {
    const WORDS: &[&str] =
        &["passing", "failing", "pending", "pass", "fail", "skip", "passed", "failed", "skipped"];
    let bare = line.strip_suffix("s)").and_then(|it| it.rsplit_once(" (")).map_or(line, |it| it.0);
    match Vec::from_iter(bare.splitn(4, ' '))[..] {
        [count, word] | [count, "test" | "tests", word] if WORDS.contains(&word) => {
            Some((count.parse().ok()?, word))
        }
        _ => None,
    }
}

/// A line that gives all the tests, and how many of them did not pass.
fn out_of_total(line: &str) -> Option<TestCounts> {
    let line = ["[INFO] ", "[WARNING] ", "[ERROR] "]
        .iter()
        .find_map(|it| line.strip_prefix(it))
        .unwrap_or(line);
    let starts = |openings: &[&str]| openings.iter().any(|it| line.starts_with(it));
    let counts: Vec<(u32, &str)> = if starts(&["Tests run: ", "Tests: ", "Passed! ", "Failed! "]) {
        // Maven, PHPUnit and .NET. Maven's line for each class has a time, and a sum follows those.
        let named = line.split(',').filter_map(|part| part.rsplit_once(':'));
        let named = named.filter_map(|(name, count)| {
            Some((count.trim().trim_end_matches('.').parse().ok()?, name.rsplit(' ').next()?))
        });
        named.filter(|_| !line.contains("Time elapsed")).collect()
    } else if let Some(rest) = line.strip_prefix("OK (") {
        pairs(rest).filter(|it| it.1.starts_with("test")).chain([(0, "failed")]).collect()
    } else if let Some((_, rest)) = line.split_once("% tests passed") {
        // CTest. Newer versions leave out the failures if there are none.
        let (failures, total) = rest.split_once(" out of ")?;
        let failed = failures.split_whitespace().nth(1).unwrap_or("0");
        vec![(total.parse().ok()?, "tests"), (failed.parse().ok()?, "failed")]
    } else if line.starts_with(|it: char| it.is_ascii_digit()) && line.contains(", ") {
        // RSpec, Minitest, ExUnit, Jasmine and Gradle. A linter's line has errors, but no failures.
        pairs(line).filter(|_| line.contains(" failure") || line.contains(" completed, ")).collect()
    } else {
        return None;
    };
    let sum = |stems: &[&str]| {
        let is_wanted = |word: &str| stems.iter().any(|it| word.to_lowercase().starts_with(it));
        counts.iter().filter(|it| is_wanted(it.1)).map(|it| it.0).reduce(u32::saturating_add)
    };
    let total = sum(&["test", "doctest", "propert", "example", "spec", "run", "total"])?;
    let (failed, skipped) =
        (sum(&["fail", "error"]), sum(&["skip", "pending", "excluded", "incomplete"]));
    let (failed, skipped) =
        failed.or(skipped).map(|_| (failed.unwrap_or(0), skipped.unwrap_or(0)))?;
    Some(TestCounts {
        passed: total.saturating_sub(failed.saturating_add(skipped)),
        failed,
        skipped,
    })
}

/// Each number with the word after it.
fn pairs(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let words = text.split([' ', ',', ';', '|']).filter(|word| !word.is_empty());
    words.clone().zip(words.skip(1)).filter_map(|(count, word)| Some((count.parse().ok()?, word)))
}

/// Like `1 failed, 2 passed in 0.1s`. A compiler's `2 errors` has no time.
fn is_only_counts(line: &str) -> bool {
    let (counts, time) = line.split_once(" in ").unwrap_or((line, ""));
    let is_count = |part: &str| {
        part.split_once(' ').is_some_and(|(count, word)| {
            count.parse::<u32>().is_ok()
                && !word.contains(' ')
                && (!time.is_empty() || word.ends_with("ed"))
        })
    };
    (time.is_empty() || time.starts_with(|it: char| it.is_ascii_digit()))
        && counts.split(", ").all(is_count)
}

fn without_colour(line: &str) -> String {
    let mut parts = line.split('\x1b');
    let first = parts.next();
    let texts = parts.filter_map(|it| Some(it.split_once(|it: char| it.is_ascii_alphabetic())?.1));
    first.into_iter().chain(texts).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(output: &str, [passed, failed, skipped]: [u32; 3], is_broken: bool) {
        let counts = Some(TestCounts { passed, failed, skipped });
        assert_eq!(Report::read(output), Report { counts, is_broken });
    }

    #[test]
    fn cargo_adds_up_its_suites() {
        let rest = "0 measured; 7 filtered out; finished in 0.00s";
        let output = format!(
            "test a ... ok\ntest result: ok. 3 passed; 0 failed; 1 ignored; {rest}\n\
             test result: FAILED. 2 passed; 1 failed; 0 ignored; {rest}\n\
             error: test failed, to rerun pass `--lib`"
        );
        check(&output, [5, 1, 1], true);
        check(
            "     Summary [   0.012s] 5 tests run: 4 passed, 1 failed, 2 skipped",
            [4, 1, 2],
            false,
        );
    }

    #[test]
    fn pytest_counts_errors_as_failures() {
        check("== 1 failed, 2 passed, 1 xfailed, 3 warnings, 1 error in 0.1s ==", [2, 2, 1], false);
        check(
            "Output: \x1b[32m\x1b[1m12 passed\x1b[0m\x1b[32m in 61.0s (0:01:01)\x1b[0m\r\n",
            [12, 0, 0],
            false,
        );
        check(
            "Ran 5 tests in 0.001s\n\nFAILED (failures=1, errors=1, skipped=1)",
            [2, 2, 1],
            false,
        );
    }

    #[test]
    fn javascript_runners_count_tests_and_not_files() {
        check(
            "Test Suites: 1 failed, 1 passed, 2 total\nTests:       1 todo, 4 passed, 5 total",
            [4, 0, 1],
            true,
        );
        check(" Test Files  2 passed (2)\n      Tests  3 passed | 1 skipped (4)", [3, 0, 1], false);
        check("ℹ tests 3\nℹ suites 0\nℹ pass 2\nℹ fail 1\nℹ skipped 0", [2, 1, 0], false);
    }

    #[test]
    fn a_count_may_have_a_line_of_its_own() {
        check("  2 passing (5ms)\n  1 pending\n  1 failing\n\n  1) adds up:", [2, 1, 1], false);
        check("  ─\n\n  2 tests passed\n  1 test failed\n  1 test skipped", [2, 1, 1], false);
        check(
            " 2 pass\n 1 skip\n 1 fail\n 4 expect() calls\nRan 4 tests across 1 file.",
            [2, 1, 1],
            false,
        );
        check("FAILED | 2 passed | 1 failed | 1 ignored (9ms)", [2, 1, 1], false);
        check("    [chromium] › cart.spec.ts:3:1 › adds up\n  2 passed (1.2s)", [2, 0, 0], true);
    }

    #[test]
    fn the_passes_may_be_what_is_left_of_a_total() {
        for line in [
            "4 examples, 1 failure, 1 pending",
            "4 specs, 1 failure, 1 pending spec",
            "4 runs, 9 assertions, 0 failures, 1 errors, 1 skips",
            "1 doctest, 3 tests, 1 failure, 1 skipped",
            "4 tests completed, 1 failed, 1 skipped",
            "Tests: 4, Assertions: 9, Failures: 1, Skipped: 1.",
            "Tests run: 2, Failures: 1, Time elapsed: 1 s\n[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1",
            "Failed!  - Failed:     1, Passed:     2, Skipped:     1, Total:     4, Duration: 9 ms",
        ] {
            check(line, [2, 1, 1], false);
        }
        check("OK (2 tests, 9 assertions)", [2, 0, 0], false);
        check("67% tests passed, 1 tests failed out of 3", [2, 1, 0], false);
        check("100% tests passed out of 2", [2, 0, 0], false);
    }

    #[test]
    fn go_counts_packages_unless_it_names_its_tests() {
        let verbose =
            "--- PASS: TestA (0.00s)\n    --- PASS: TestA/x (0.00s)\n--- SKIP: TestB (0.00s)\n";
        check(&format!("{verbose}PASS\nok  \tshop\t0.1s"), [1, 0, 1], false);
        check("ok  \ta\t(cached)\n--- FAIL: TestC (0.00s)\nFAIL\tb\t0.1s", [1, 1, 0], true);
    }

    #[test]
    fn other_numbers_are_no_counts() {
        for output in [
            "2 errors",
            "3 passed in the hall",
            "# pass it on",
            "3 tests, 2 errors",
            "--- a: b",
            "é\x1b",
        ] {
            assert_eq!(Report::read(output), Report::default(), "{output}");
        }
    }
}
