//! Events that an orchestrator or a CI job sends, as JSON lines.

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use turnback_engine::error::{Error, Result};
use turnback_engine::store::spelling::Spelled;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::NoteStep::{self, *};
use turnback_engine::timeline::{LaneRecord, Note, NoteBody, Session, Target, headline, issue};
use turnback_engine::workspace::LaneId;
use turnback_engine::{time, words};
use turnback_protocol::{Check, EventType, Section, TestCounts};

use super::Draft;

const MAX_EVENTS: usize = 10_000;
const MAX_LINE_BYTES: usize = 1 << 20;

/// Another machine's clock may be this far ahead.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(5);

#[rustfmt::skip]
const STEPS: &[(EventType, &[NoteStep])] = &[
    (EventType::Worker, &[
        Created, Planning, ApprovalRequested, Approved, Rejected, Execution,
        WorkerStarted, WorkerFinished, Validation, Completed, Failed, Cancelled,
    ]),
    (EventType::Check, &[Passed, Failed]),
    (EventType::Automation, &[Triggered, Started, Completed, Failed]),
    (EventType::Pack, &[Generated, Refreshed, Invalidated]),
    (EventType::Conflict, &[Detected, Resolved, Dismissed]),
    (EventType::Pr, &[Opened, Updated, Reviewed, Checks, Merged, Closed]),
    (EventType::Connection, &[Reached, Failed]),
    (EventType::Refusal, &[Allowed, Asked, Approved, Refused]),
];

#[rustfmt::skip]
const FIELDS: &[&str] = &[
    "type", "summary", "step", "topic", "time", "lane", "session", "checkpoint", "issue", "worker",
    "failed", "counts", "facts", "text",
];

/// Adds all of them to the transaction, or fails. `lane` is for those that name none.
pub fn record(store: &Store, lane: LaneId, lines: &str, now: Moment) -> Result<u32> {
    let lines = (1..).zip(lines.trim_start_matches('\u{feff}').lines());
    let mut count = 0;
    for (number, text) in lines.filter(|(_, text)| !text.trim().is_empty()) {
        count += 1;
        if count > MAX_EVENTS {
            let cause = format!("Line {number}: there are more than {MAX_EVENTS} events");
            return Err(Error::bad_input(cause, "Send them in several parts."));
        }
        let (note, body) = Line::parse(number, text)?.draft(store, lane, now)?;
        note.insert(store, &body)?;
    }
    if count == 0 {
        let hint =
            r#"Give one JSON object a line, such as {"type": "check", "summary": "CI passed"}."#;
        return Err(Error::bad_input("There are no events to record", hint));
    }
    Ok(count as u32)
}

struct Line {
    number: usize,
    fields: Map<String, Value>,
}

impl Line {
    fn parse(number: usize, text: &str) -> Result<Self> {
        let refuse =
            |cause: String, hint| Error::bad_input(format!("Line {number}: {cause}"), hint);
        if text.len() > MAX_LINE_BYTES {
            let cause = format!("it is over {} MiB", MAX_LINE_BYTES >> 20);
            return Err(refuse(cause, "Shorten its `text`."));
        }
        let hint = "Give one JSON object a line. Nothing was recorded.";
        let fields = match serde_json::from_str(text) {
            Ok(Value::Object(fields)) => fields,
            Ok(_) => return Err(refuse("it is not a JSON object".into(), hint)),
            Err(error) => {
                return Err(refuse(format!("it is not JSON at column {}", error.column()), hint));
            }
        };
        let line = Self { number, fields };
        if let Some(name) = line.fields.keys().find(|name| !FIELDS.contains(&name.as_str())) {
            let hint =
                format!("The fields are {}. Put anything else in `facts`.", FIELDS.join(", "));
            return Err(line.fault(&headline(name), "there is no such field", &hint));
        }
        Ok(line)
    }

    fn draft(&self, store: &Store, lane: LaneId, now: Moment) -> Result<Draft> {
        let (kind, steps) = self.kind()?;
        let summary = self.words("summary")?.ok_or_else(|| {
            self.fault("summary", "it is missing", "Say in one line what happened.")
        })?;
        let counts: Option<TestCounts> =
            self.get("counts", "an object with the numbers passed, failed and skipped")?;
        let failed: Option<bool> = self.get("failed", "true or false")?;
        let step = self.step(kind, steps, counts, failed)?;
        let failed = failed.unwrap_or(false) || step == Failed;
        let worker = self.words("worker")?;
        let topic = self.words("topic")?.or(worker.clone().filter(|_| kind == EventType::Worker));
        let issue = match self.get::<u32>("issue", "a number") {
            Ok(number) => number.map(|number| number.to_string()),
            Err(_) => self.get("issue", "text or a number")?,
        };
        let note = Note {
            topic: topic.map(|topic| format!("{}{topic}", Note::OUTSIDE)),
            issue: issue.and_then(|text| issue::typed(&text)),
            worker,
            failed,
            ..Note::new(kind, step, lane, &summary, self.time(now)?)
        };
        let text: Option<String> = self.get("text", "text")?;
        let result = counts.map(|counts| Check { passed: !failed, counts: Some(counts) });
        let mut facts = vec![("Source".into(), "turnback record".into())];
        facts.extend(result.map(|check| ("Result".into(), check.to_string())));
        facts.extend(self.facts()?);
        let sections = text.map(|text| Section { text: Some(text), ..Section::titled("Text") });
        let body = NoteBody { facts, sections: Vec::from_iter(sections), state: counts.spell() };
        Ok((self.placed(store, note)?, body))
    }

    fn kind(&self) -> Result<(EventType, &'static [NoteStep])> {
        let name = self.words("type")?;
        let known = STEPS.iter().find(|(kind, _)| Some(words::wire_name(kind)) == name);
        known.copied().ok_or_else(|| {
            let names: Vec<_> = STEPS.iter().map(|(kind, _)| words::wire_name(kind)).collect();
            let cause =
                name.map_or("it is missing".into(), |name| format!("{name:?} cannot be recorded"));
            self.fault("type", &cause, &format!("Give one of {}.", names.join(", ")))
        })
    }

    /// A check's may follow from its other fields.
    fn step(
        &self,
        kind: EventType,
        steps: &[NoteStep],
        counts: Option<TestCounts>,
        failed: Option<bool>,
    ) -> Result<NoteStep> {
        let name = self.words("step")?;
        let step = steps.iter().copied().find(|step| Some(words::wire_name(step)) == name);
        if let (Some(name), None) = (name, step) {
            let cause = format!("{name:?} is no step of the type {}", words::wire_name(&kind));
            let steps: Vec<_> = steps.iter().map(words::wire_name).collect();
            return Err(self.fault("step", &cause, &format!("Give one of {}.", steps.join(", "))));
        }
        if kind != EventType::Check {
            return match counts {
                Some(_) => Err(self.fault("counts", "only a check has them", "Leave them out.")),
                None => Ok(step.unwrap_or(Unnamed)),
            };
        }
        let has_failed = failed == Some(true) || counts.is_some_and(|counts| counts.failed > 0);
        let has_passed = failed == Some(false) || counts.is_some_and(|counts| counts.passed > 0);
        match step {
            Some(Passed) if has_failed => {
                let cause = "the other fields say that the check failed";
                Err(self.fault("step", cause, "Give \"failed\"."))
            }
            Some(step) => Ok(step),
            None if has_failed => Ok(Failed),
            None => Ok(if has_passed { Passed } else { Unnamed }),
        }
    }

    fn time(&self, now: Moment) -> Result<Moment> {
        const FORM: &str = "a time such as 2026-03-01T14:30:00Z";
        let Some(text) = self.get::<String>("time", FORM)? else { return Ok(now) };
        let time: Timestamp = text.parse().map_err(|_| self.wrong("time", FORM))?;
        if !(Timestamp::UNIX_EPOCH..=time::now() + CLOCK_SLACK).contains(&time) {
            let hint = "Leave it out for the present.";
            return Err(self.fault("time", "it is in the future, or before 1970", hint));
        }
        Ok(Moment::shown_as(time))
    }

    fn facts(&self) -> Result<Vec<(String, String)>> {
        const FORM: &str = "an object of texts, numbers and truth values";
        const VALUE: &str = "text, a number, true or false";
        let facts: Option<Map<String, Value>> = self.get("facts", FORM)?;
        let fact = |(label, value): (String, Value)| match value {
            Value::String(text) => Ok((headline(&label), text)),
            Value::Number(_) | Value::Bool(_) => Ok((headline(&label), value.to_string())),
            _ => Err(self.wrong(&format!("facts.{}", headline(&label)), VALUE)),
        };
        facts.into_iter().flatten().map(fact).collect()
    }

    /// Each name that is given says more than the one before it.
    fn placed(&self, store: &Store, mut note: Note) -> Result<Note> {
        let named = |field: &'static str| {
            move |error: Error| self.fault(field, &error.message, &error.hint)
        };
        let lane = self.get::<String>("lane", "text")?.map(|name| LaneRecord::find(store, &name));
        let lane = lane.transpose().map_err(named("lane"))?.map(|lane| lane.row.id);
        let session = self.words("session")?;
        if session.is_some() {
            let session =
                Session::find(store, session.as_deref(), None).map_err(named("session"))?;
            (note.session, note.lane) = (Some(session.id), session.lane);
        }
        if let Some(name) = self.words("checkpoint")? {
            let target = Target::find(store, lane.or(Some(note.lane)), session.as_deref(), &name)
                .map_err(named("checkpoint"))?;
            let last = target.checkpoint.as_ref().or(target.contents.conversation().next_back());
            let last = last.ok_or_else(|| {
                self.fault("checkpoint", "that run has no steps", "Name a checkpoint.")
            })?;
            note = note.at_checkpoint(last);
        }
        Ok(Note { lane: lane.unwrap_or(note.lane), ..note })
    }

    /// One line, and `None` for an empty one.
    fn words(&self, field: &str) -> Result<Option<String>> {
        Ok(self.get::<String>(field, "text")?.as_deref().map(headline).filter(|it| !it.is_empty()))
    }

    fn get<T: DeserializeOwned>(&self, field: &str, form: &str) -> Result<Option<T>> {
        let value = self.fields.get(field).filter(|value| !value.is_null());
        value.map(|value| T::deserialize(value).map_err(|_| self.wrong(field, form))).transpose()
    }

    fn wrong(&self, field: &str, form: &str) -> Error {
        let hint = "Nothing was recorded. Mend it and send all again.";
        self.fault(field, &format!("it must be {form}"), hint)
    }

    fn fault(&self, field: &str, cause: &str, hint: &str) -> Error {
        Error::bad_input(format!("Line {}, field `{field}`: {cause}", self.number), hint)
    }
}
