//! How the protocol's types are spelt in the store, so that a change on the wire is none of the format.
//!
//! A name in quotes must never change. For a field of such a type, use `#[serde(with = "spelling")]`.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use turnback_protocol as wire;

pub trait Spelled: Sized {
    fn spell(&self) -> Value;
    fn read(stored: Value) -> Option<Self>;
}

/// A type that is not the protocol's, and is stored as serde writes it.
pub trait Plain: Serialize + DeserializeOwned {}

impl Plain for bool {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for String {}

impl<T: Plain> Spelled for T {
    fn spell(&self) -> Value {
        json!(self)
    }

    fn read(stored: Value) -> Option<Self> {
        serde_json::from_value(stored).ok()
    }
}

impl<T: Spelled> Spelled for Option<T> {
    fn spell(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::spell)
    }

    fn read(stored: Value) -> Option<Self> {
        if stored.is_null() { Some(None) } else { T::read(stored).map(Some) }
    }
}

impl<T: Spelled> Spelled for Vec<T> {
    fn spell(&self) -> Value {
        self.iter().map(T::spell).collect()
    }

    fn read(stored: Value) -> Option<Self> {
        let Value::Array(items) = stored else { return None };
        items.into_iter().map(T::read).collect()
    }
}

pub fn serialize<S: Serializer>(value: &impl Spelled, serializer: S) -> Result<S::Ok, S::Error> {
    value.spell().serialize(serializer)
}

pub fn deserialize<'de, T: Spelled, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::read(Value::deserialize(deserializer)?).ok_or_else(|| Error::custom("an unknown spelling"))
}

macro_rules! enum_as {
    ($name:ident: $($variant:ident $word:literal),*) => {
        impl Spelled for wire::$name {
            fn spell(&self) -> Value {
                match self { $(Self::$variant => $word.into()),* }
            }

            fn read(stored: Value) -> Option<Self> {
                match stored.as_str()? { $($word => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

/// The fields that are not named are not stored, and come from the value after the semicolon.
macro_rules! struct_as {
    ($name:ident: $($field:ident $key:literal),* $(; $rest:expr)?) => {
        impl Spelled for wire::$name {
            fn spell(&self) -> Value {
                json!({$($key: self.$field.spell()),*})
            }

            fn read(mut stored: Value) -> Option<Self> {
                Some(Self { $($field: Spelled::read(stored.get_mut($key)?.take())?,)* $(..$rest)? })
            }
        }
    };
}

enum_as!(CallStatus:
    Running "running", Waiting "waiting", Done "done", Failed "failed", Denied "denied",
    Interrupted "interrupted"
);
enum_as!(ChangeKind: Created "created", Modified "modified", Deleted "deleted");
enum_as!(CheckpointKind:
    Prompt "prompt", Reply "reply", Reasoning "reasoning", Tool "tool", Compaction "compaction",
    Rollback "rollback", ContextEdit "contextEdit", Commit "commit", Mark "mark",
    SessionEnd "sessionEnd"
);
enum_as!(Colour:
    Blue "blue", Green "green", Orange "orange", Purple "purple", Red "red", Yellow "yellow"
);
enum_as!(EventType:
    Session "session", Run "run", Reply "reply", Command "command", Edit "edit", Tool "tool",
    Change "change", Commit "commit", Lane "lane", Rollback "rollback", Checkpoint "checkpoint",
    Context "context", Cleanup "cleanup", Worker "worker", Check "check", Automation "automation",
    Pack "pack", Conflict "conflict", Pr "pr", Connection "connection", Refusal "refusal"
);
enum_as!(FileKind: File "file", Folder "folder", Symlink "symlink", NotCaptured "notCaptured");
enum_as!(Form:
    Rollback "rollback", Exact "exact", Revert "revert", Redo "redo", Land "land", Undo "undo",
    Hunks "hunks", Restore "restore"
);
enum_as!(LaneEventKind:
    Created "created", Archived "archived", Unarchived "unarchived", Deleted "deleted",
    Rebased "rebased", BaseChanged "baseChanged"
);
enum_as!(LaneState: Active "active", Archived "archived", Deleted "deleted");
enum_as!(RunOutcome:
    Completed "completed", Cancelled "cancelled", Error "error", TimedOut "timedOut"
);

struct_as!(Compaction:
    status "status", automatic "automatic", tokens_before "tokensBefore", tokens_after "tokensAfter",
    milliseconds "milliseconds", failure "failure"
);
struct_as!(FileChange:
    path "path", kind "kind", before "before", after "after", added "added", removed "removed"
);
struct_as!(FileVersion: kind "kind", mode "mode", content "content"; Self::default());
struct_as!(Process: pid "pid", started "started");
struct_as!(Section:
    title "title", text "text", files "files", rows "rows", collapsed "collapsed"; Self::default()
);
struct_as!(SideBySide: left "left", right "right", changed "changed");
struct_as!(TestCounts: passed "passed", failed "failed", skipped "skipped");
