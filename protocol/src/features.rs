//! The work around the code: issues, results of tests, and events from outside.

wire! {
    #[cfg_attr(test, ts(optional_fields))]
    pub struct LinkParams {
        pub folder: String,
        /// A Linear, Jira or GitHub key, or the issue's address. Empty removes the link.
        pub issue: String,
        /// With neither this nor `lane`, the latest session.
        pub session: Option<String>,
        pub lane: Option<String>,
    }

    pub struct Linked {
        /// As the history's filter knows it.
        pub issue: Option<String>,
        pub message: String,
    }

    pub struct RecordParams {
        pub folder: String,
        /// One JSON object a line, as `docs/features.md` describes. All are added, or none.
        pub lines: String,
    }

    pub struct Recorded {
        pub events: u32,
    }

    /// How a command that ran tests went.
    #[derive(Copy)]
    pub struct Check {
        pub passed: bool,
        /// Absent if its output has none that Turnback can read.
        pub counts: Option<TestCounts>,
    }

    #[derive(Copy, Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct TestCounts {
        pub passed: u32,
        pub failed: u32,
        pub skipped: u32,
    }
}

impl std::fmt::Display for Check {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let TestCounts { passed, failed, skipped } = self.counts.unwrap_or_default();
        let parts = [(failed, "failed"), (passed, "passed"), (skipped, "skipped")];
        let parts = parts.iter().filter(|(count, _)| *count > 0);
        let mut parts: Vec<_> = parts.map(|(count, word)| format!("{count} {word}")).collect();
        if self.passed && parts.is_empty() {
            parts.push("tests passed".into());
        } else if !self.passed && failed == 0 {
            parts.push(if parts.is_empty() { "tests failed" } else { "then an error" }.into());
        }
        formatter.write_str(&parts.join(", "))
    }
}
