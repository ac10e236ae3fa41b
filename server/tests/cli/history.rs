//! The history's list: what is in it, its filters and groups, searching it, and each event's detail.

use turnback_protocol::{
    ActionKind, ErrorCode, EventDetail, EventType, History, HistoryParams, Page, Section, Span,
    methods,
};

use crate::support::{Sandbox, assert_contains, fact};

const DAY: u64 = 86_400;

/// Two sessions in two lanes, a commit and a rollback.
fn shop() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("src/cart.rs", "fn total() {}\n"), ("notes", "one\n")]);
    sandbox.commit();
    let mut agent = sandbox.agent();
    agent.run("Add a discount", |agent| {
        agent.read("notes");
        agent.shell("echo quick");
        agent.edit("src/cart.rs", "total", "applyDiscountRate");
        agent.shell("echo 'no such coupon' >&2; exit 1");
        agent.shell("git commit -qam 'Discount the cart' -m 'For regulars only'");
    });
    agent.end();
    sandbox.write("notes", "two\n");
    sandbox.turnback(&["checkpoint", "-m", "Before lunch"]).exits(0);
    sandbox.turnback(&["lane", "new", "side"]).exits(0);
    sandbox
        .agent_in("../project-lanes/side")
        .run("修复登录错误", |agent| agent.write("login", "ok\n"));
    sandbox.go(&["rollback", "run:1", "--before", "-C", "../project-lanes/side"]);
    sandbox
}

fn labels(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    sandbox.json::<History>(arguments).events.into_iter().map(|event| event.label).collect()
}

fn detail(sandbox: &Sandbox, label: &str) -> EventDetail {
    let events = sandbox.history(&["--all"]).events;
    let event = events.iter().rfind(|event| event.label == label).expect(label);
    sandbox.json(&["event", &event.id])
}

fn section<'a>(detail: &'a EventDetail, title: &str) -> &'a Section {
    detail.sections.iter().find(|section| section.title == title).expect(title)
}

fn marked(spans: &[Span]) -> String {
    let show = |it: &Span| if it.matched { format!("[{}]", it.text) } else { it.text.clone() };
    spans.iter().map(show).collect()
}

#[test]
fn the_list_has_what_matters_across_sessions_and_lanes_newest_first() {
    let sandbox = shop();
    let history = sandbox.history(&[]);
    let rows: Vec<_> = history
        .events
        .iter()
        .rev()
        .map(|event| {
            let marks = [("!", event.failed), ("*", event.checkpoint.is_some())];
            let marks: String = marks.iter().filter(|mark| mark.1).map(|mark| mark.0).collect();
            format!("{} {:?}{marks} {}", event.lane.name, event.kind, event.label)
        })
        .collect();
    assert_eq!(
        rows,
        [
            "project Session Session started",
            "project Run* Add a discount",
            "project Edit* Edit src/cart.rs",
            "project Command!* Bash echo 'no such coupon' >&2; exit 1",
            "project Commit* Discount the cart",
            "project Run Run 1 completed",
            "project Session* Session ended",
            "project Checkpoint* Before lunch",
            "side Lane Lane side created",
            "side Session Session started",
            "side Run* 修复登录错误",
            "side Edit* Write login",
            "side Run Run 1 completed",
            "side Rollback* Roll back to before Run 1",
        ]
    );
    assert_contains(&history.events[7].description, "Claude Code · completed · ");
    assert_contains(&history.events[7].description, " tokens");
    assert_eq!(history.activity.iter().map(|stretch| stretch.count).sum::<u32>(), history.total);
    let failing = history.activity.iter().find(|stretch| stretch.failures > 0).unwrap();
    let stretch = &history.events[failing.offset.unwrap() as usize..][..failing.count as usize];
    assert!(stretch.iter().any(|event| event.failed));

    let all = labels(&sandbox, &["history", "--all"]);
    for minor in ["Read notes", "Bash echo quick", "Done.", "You changed notes"] {
        assert!(all.iter().any(|label| label == minor), "{minor} is not in {all:?}");
    }
    let text = sandbox.turnback(&["history", "-n", "2"]).exits(0).stdout;
    assert_contains(&text, "side  rollback  Roll back to before Run 1  [1 file]");
    assert_contains(&text, "and 12 more events");
}

#[test]
fn a_search_with_many_hits_shows_the_newest_without_counting_all() {
    let sandbox = Sandbox::new();
    let event = |number| serde_json::json!({"type": "pr", "step": "opened", "summary": format!("Coupon {number}")});
    sandbox.record(&Vec::from_iter((1..=300).map(event))).exits(0);
    let counted: History = sandbox.json(&["search", "coupon", "-n", "3"]);
    assert_eq!((counted.total, counted.is_count_skipped), (300, false));

    let text = sandbox.turnback(&["search", "coupon", "-n", "3"]).exits(0).stdout;
    let ids = text.lines().filter_map(|line| line.split_whitespace().next());
    assert!(ids.take(3).eq(counted.events.iter().map(|event| &event.id)), "{text}");
    assert_contains(&text, "and at least 297 more events");
    let all = sandbox.turnback(&["search", "coupon", "-n", "300"]).exits(0).stdout;
    assert_eq!(all.lines().count(), 300);
}

#[test]
fn filters_narrow_the_list() {
    let sandbox = shop();
    let listed = |arguments: &[&str]| labels(&sandbox, &[&["history"], arguments].concat());
    assert_eq!(listed(&["--type", "commit,lane"]), ["Lane side created", "Discount the cart"]);
    assert_eq!(listed(&["--lane", "side", "--type", "edit"]), ["Write login"]);
    assert_eq!(listed(&["--file", "src"]), ["Discount the cart", "Edit src/cart.rs"]);
    assert_eq!(listed(&["--file", "notes"]), ["You changed notes", "Read notes"]);
    assert_eq!(listed(&["--file", "../project-lanes/side/login"]).len(), 2);
    assert_eq!(listed(&["--file", "note"]), [""; 0]);
    let model = sandbox.timeline().runs[0].run.model.clone().unwrap().to_uppercase();
    for agent in ["claude", &model[1..]] {
        assert_eq!(listed(&["--agent", agent, "--type", "edit"]).len(), 2);
    }
    assert_eq!(listed(&["--model", &model[1..], "--type", "edit"]).len(), 2);
    assert_eq!(listed(&["--agent", "codex", "--model", &model]), [""; 0]);
    let session = sandbox.timeline().session.unwrap().id;
    assert_eq!(listed(&["--session", &session, "--type", "edit"]), ["Edit src/cart.rs"]);

    for (flag, value, hint) in [
        ("--type", "comit", "commit"),
        ("--since", "last summer", "7d"),
        ("--group", "colour", "session"),
        ("--lane", "nowhere", "lane list"),
    ] {
        let refusal = sandbox.refused(&["history", flag, value]);
        assert_contains(&refusal.message, value);
        assert_contains(&refusal.hint, hint);
    }
}

#[test]
fn dates_and_days_are_those_of_the_persons_zone() {
    let sandbox = Sandbox::new();
    // Noon in UTC, whatever the time is now.
    let noon = 2 * DAY + DAY / 2 - jiff::Timestamp::now().as_second() as u64 % DAY;
    for (days, hours, name) in
        [(0, 0, "old"), (20, 0, "weeks"), (38, 0, "days"), (40, 0, "noon"), (40, 4, "four")]
    {
        sandbox.set_clock(noon + days * DAY + hours * 3600);
        sandbox.turnback(&["checkpoint", "-m", name]).exits(0);
    }
    let since = |date| labels(&sandbox, &["history", "--since", date]);
    let days = || {
        let events = sandbox.history(&["--group", "day", "-n", "2"]).events;
        events.into_iter().map(|event| event.group.unwrap().label).collect::<Vec<_>>()
    };
    sandbox.set_variable("TZ", "UTC0");
    assert_eq!(since("today"), ["four", "noon"]);
    assert_eq!(since("7d"), ["four", "noon", "days"]);
    assert_eq!(since("30d"), ["four", "noon", "days", "weeks"]);
    assert_eq!(days(), ["Today", "Today"]);
    let events = sandbox.history(&[]).events;
    assert_eq!([&events[1].age, &events[2].age], ["4 h ago", "2 days ago"]);
    let date = &events[2].time[..10];
    assert_eq!(labels(&sandbox, &["history", "--since", date, "--until", date]), ["days"]);

    sandbox.set_variable("TZ", "AEST-10");
    assert_eq!(since("today"), ["four"]);
    assert_eq!(days(), ["Today", "Yesterday"]);
}

#[test]
fn groups_keep_their_events_together_across_pages() {
    let sandbox = shop();
    sandbox.turnback(&["checkpoint", "-m", "After lunch"]).exits(0);
    let mut editor = sandbox.client();
    let mut headings = |group: &str| {
        let mut headings = Vec::new();
        for offset in (0..16).step_by(4) {
            let (page, group) = (Page { offset, limit: Some(4) }, Some(group.into()));
            let params =
                HistoryParams { folder: sandbox.folder(), group, page, ..Default::default() };
            let groups = editor.request::<methods::History>(params).events.into_iter();
            headings
                .extend(groups.map(|it| it.group.map(|it| format!("{} {}", it.label, it.count))));
        }
        assert_eq!(headings.len(), 15);
        headings.dedup();
        headings.into_iter().flatten().collect::<Vec<_>>()
    };
    assert_eq!(headings("lane"), ["project 9", "side 6"]);
    assert_eq!(
        headings("session"),
        ["Add a discount · Claude Code 9", "修复登录错误 · Claude Code 5", "Outside any session 1"]
    );
    assert_eq!(headings("none"), [""; 0]);
}

#[test]
fn a_search_finds_every_kind_of_text_and_marks_it() {
    let sandbox = shop();
    let found = |text| {
        let events = sandbox.json::<History>(&["search", "--", text]).events;
        let rows = events
            .iter()
            .map(|it| format!("{} | {}", marked(&it.marked_label), marked(&it.excerpt)));
        rows.collect::<Vec<_>>()
    };
    assert_eq!(found("regulars").len(), 2);
    assert!(found("regulars").contains(&"Discount the cart | For [regulars] only".into()));
    assert_eq!(found("登录"), ["修复[登录]错误 | "]);
    assert_eq!(found("LUNCH"), ["Before [lunch] | "]);
    assert_eq!(found("\"done\"").len(), 2);
    for identifier in ["applyDiscountRate", "applydiscountrate", "apply_discount_rate"] {
        assert_eq!(found(identifier), ["Edit src/cart.rs | [applyDiscountRate]"]);
    }
    assert_eq!(found("discountRa"), ["Edit src/cart.rs | apply[DiscountRate]"]);
    assert_eq!(found("cart.rs"), ["Discount the cart | src/[cart.rs]", "Edit src/[cart.rs] | "]);
    assert_contains(&found("notes one")[0], "Read [notes] | ");
    assert_eq!(found("\"coupon such\""), [""; 0]);
    assert_eq!(labels(&sandbox, &["search", "discount", "--type", "run"]), ["Add a discount"]);

    for odd in
        ["oo-b", "\"", "NEAR(", "a OR", "words:x", "*", "-x", "'; DROP TABLE events; --", "->"]
    {
        assert_eq!(found(odd), [""; 0], "{odd}");
    }
    assert_eq!(labels(&sandbox, &["search", "--lunch", "before", "--all"]), ["Before lunch"]);
    assert_contains(&sandbox.turnback(&["search", "--", "->"]).stdout, "Only letters and digits");
}

#[test]
fn a_call_is_listed_once_it_has_ended_and_stays_one_event() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.prompt("Build");
    let call = agent.begin_shell("echo built");
    assert_eq!(labels(&sandbox, &["history"]), ["Build", "Session started"]);
    sandbox.set_clock(60);
    agent.finish_shell(call);
    let long = sandbox.history(&[]).events.remove(0);
    assert_eq!((&*long.label, long.description.ends_with(" s")), ("Bash echo built", true));

    agent.stop("Done.");
    assert_eq!(sandbox.history(&["--type", "command"]).events[0].id, long.id);
    assert_eq!(sandbox.history(&["--type", "command"]).total, 1);
    sandbox.assert_verifies();
}

#[test]
fn sessions_that_no_hook_reported_are_listed() {
    let sandbox = Sandbox::new();
    assert_contains(&sandbox.turnback(&["history"]).exits(0).stdout, "Nothing has been recorded");
    sandbox.assert_verifies();
    sandbox.agent_without_hooks().run("Long ago", |agent| agent.write("a", "antique\n"));
    assert_eq!(labels(&sandbox, &["search", "antique"]), ["Write a"]);
    assert_eq!(labels(&sandbox, &["history"])[2..], ["Write a", "Long ago", "Session started"]);
}

#[test]
fn a_commit_has_its_diff_its_steps_and_a_way_to_a_lane() {
    let sandbox = shop();
    let commit = detail(&sandbox, "Discount the cart");
    assert_eq!(fact(&commit, "Commit"), sandbox.sh("git rev-parse HEAD").trim());
    assert!(commit.facts[0].copyable);
    assert_contains(section(&commit, "Changes").patch.as_ref().unwrap(), "+fn applyDiscountRate");
    assert_eq!(section(&commit, "Steps").events[0].label, "Edit src/cart.rs");
    let lane = commit.actions.iter().find(|it| it.action.kind == ActionKind::NewLane).unwrap();
    assert_eq!(
        (&*lane.action.label, &lane.action.disabled),
        ("Create Lane From This Commit", &None)
    );
    assert_eq!(lane.checkpoint.as_deref(), Some(fact(&commit, "Checkpoint")));
    assert_contains(&sandbox.turnback(&["event", &commit.event.id]).stdout, "For regulars only");

    for event in sandbox.history(&["--all"]).events {
        let detail: EventDetail = sandbox.json(&["event", &event.id]);
        assert!(
            event.kind == EventType::Lane
                || event.label == "Done."
                || !detail.sections.is_empty()
                || !detail.actions.is_empty(),
            "{detail:?}"
        );
    }
    assert_eq!(sandbox.refused(&["event", "e999"]).code, ErrorCode::NotFound);
}

#[test]
fn a_session_has_its_transcript_tokens_start_and_outcome_and_can_be_replayed() {
    let sandbox = shop();
    let session = detail(&sandbox, "Session started");
    assert_eq!(fact(&session, "Outcome"), "completed");
    let tokens = sandbox.timeline().runs[0].run.tokens;
    let bar = section(&session, "Tokens").bar.iter().map(|share| share.amount);
    assert_eq!(bar.sum::<u64>(), tokens.input + tokens.cached + tokens.output);
    let transcript = section(&session, "Transcript").text.as_ref().unwrap();
    assert!(
        transcript.starts_with("You (run 1): Add a discount\n\n    Read notes\n"),
        "{transcript}"
    );
    assert!(transcript.ends_with("Agent: Done.\n\n"), "{transcript}");
    let start = section(&session, "Starting context");
    assert_eq!(start.text.as_deref(), Some("Add a discount"));
    assert_contains(&start.facts[1].value, "main");

    let replay = &session.actions[0];
    assert_eq!((&*replay.action.label, &replay.action.disabled), ("Replay This Session", &None));
    let prompt = sandbox.timeline().runs[0].checkpoints[0].id.clone();
    assert_eq!((replay.checkpoint.clone(), replay.before), (Some(prompt), true));
}

#[test]
fn recorded_escape_sequences_do_not_reach_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox
        .agent()
        .run("Look \x1b[2J", |agent| agent.write("a\x1b[1m", "needle \x1b]0;title\x07\n"));
    let id = sandbox.history(&["--type", "edit"]).events.remove(0).id;
    for arguments in [&["history", "--all"][..], &["search", "needle"], &["event", &id]] {
        let printed = sandbox.turnback(arguments).exits(0).stdout;
        assert!(printed.contains("Write a") && !printed.contains(['\x1b', '\x07']), "{printed:?}");
    }
}

#[test]
fn a_session_that_was_killed_or_imported_has_an_end_until_it_goes_on() {
    const END: &str = "Session ended, as far as is known";
    let sandbox = Sandbox::new();
    let of = |session: &str| sandbox.labels(&["--session", session, "--type", "session,run"]);
    let (mut killed, process) = sandbox.mortal_agent();
    killed.run("Live", |agent| agent.say("Here."));
    assert_eq!(of(killed.session()), ["Run 1 completed", "Live", "Session started"]);

    process.kill();
    assert_eq!(of(killed.session())[..2], [END, "Run 1 completed"]);
    assert_eq!(fact(&sandbox.first_detail(&["--type", "session"]), "Runs"), "1");

    let mut unseen = sandbox.agent_without_hooks();
    for prompt in ["One", "Two"] {
        unseen.run(prompt, |agent| agent.say("Here."));
        let labels = of(unseen.session());
        assert_eq!(labels.iter().rposition(|label| label == END), Some(0), "{labels:?}");
    }
    sandbox.assert_verifies();
}
