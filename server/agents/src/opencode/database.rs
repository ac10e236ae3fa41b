//! Reads OpenCode's database. This is the only place that opens it, and never for writing.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Params, Row};
use serde_json::Value;
use turnback_engine::agent::{Header, Subagent};
use turnback_engine::error::{Error, Result};
use turnback_engine::workspace::resolve;

use super::messages::{Message, Place, Session};
use crate::counted_ids::is_counted;
use crate::json::{self, text};
use crate::program::Program;

/// A reader only ever waits while OpenCode recovers or closes its log.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

const ID_PREFIX: &str = "ses_";

struct Database {
    program: Program,
    file: PathBuf,
    connection: Connection,
}

impl Database {
    fn open(program: &Program, file: &Path) -> Result<Self> {
        let open = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(file, flags)?;
            connection.busy_timeout(BUSY_TIMEOUT)?;
            // All queries then see the same moment.
            connection.execute_batch("BEGIN")?;
            Ok(connection)
        };
        let connection = open().map_err(|cause| unreadable(program, file, cause))?;
        Ok(Self { program: *program, file: file.into(), connection })
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let query = || -> rusqlite::Result<_> {
            self.connection.prepare_cached(sql)?.query_map(params, read)?.collect()
        };
        query().map_err(|cause| unreadable(&self.program, &self.file, cause))
    }
}

fn unreadable(Program { name, title, .. }: &Program, file: &Path, cause: rusqlite::Error) -> Error {
    Error::bad_input(
        format!("Could not read {title}'s database {}: {cause}", file.display()),
        format!(
            "If {title} itself can read it, update Turnback, or import the output of `{name} export`."
        ),
    )
}

/// The main sessions that started in `root` or below it, oldest first.
pub fn transcripts(program: &Program, file: &Path, root: &Path) -> Vec<PathBuf> {
    if !file.is_file() {
        return Vec::new();
    }
    let sql =
        "SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_created, id DESC";
    let read = |row: &Row| <(String, String)>::try_from(row);
    let Ok(mut sessions) = Database::open(program, file).and_then(|it| it.rows(sql, [], read))
    else {
        // Identifying this stand-in meets the same error, and reports it.
        return vec![file.join(ID_PREFIX)];
    };
    sessions.retain(|(_, directory)| resolve(Path::new(directory)).starts_with(root));
    sessions.into_iter().map(|(id, _)| file.join(id)).collect()
}

/// The model of the newest prompt in any session, as a user message names it.
pub fn latest_model(program: &Program, file: &Path) -> Option<Value> {
    let sql = "SELECT data FROM message ORDER BY rowid DESC LIMIT 1";
    let database = Database::open(program, file).ok()?;
    let data: String = database.rows(sql, [], |row| row.get(0)).ok()?.pop()?;
    let info = json::parse(data.as_bytes()).ok()?;
    let model = info.get("model").unwrap_or(&info);
    let (provider, model) = (text(model, "providerID")?, text(model, "modelID")?);
    Some(serde_json::json!({"providerID": provider, "modelID": model}))
}

pub struct StoredSession {
    database: Database,
    id: String,
    directory: String,
    is_subagent: bool,
    first_uses: OnceCell<HashMap<String, i64>>,
}

impl StoredSession {
    /// `None` unless the path has the form `DATABASE/SESSION`, and that session exists.
    pub fn open(program: &Program, path: &Path) -> Result<Option<Self>> {
        let id = path.file_name().and_then(|name| name.to_str());
        let id = id.filter(|id| id.starts_with(ID_PREFIX));
        let Some((file, id)) = path.parent().filter(|file| file.is_file()).zip(id) else {
            return Ok(None);
        };
        let database = Database::open(program, file)?;
        let sql = "SELECT directory, parent_id IS NOT NULL FROM session WHERE id = ?";
        let Some((directory, is_subagent)) = database.rows(sql, [id], |row| row.try_into())?.pop()
        else {
            return Ok(None);
        };
        Ok(Some(Self {
            database,
            id: id.into(),
            directory,
            is_subagent,
            first_uses: OnceCell::new(),
        }))
    }

    pub fn header(self) -> Result<Option<Header>> {
        let sql = "SELECT 1 FROM message WHERE session_id = ? LIMIT 1";
        let has_messages = !self.database.rows(sql, [&self.id], |_| Ok(()))?.is_empty();
        let header = Header { session: self.id, cwd: self.directory.into() };
        Ok((has_messages && !self.is_subagent).then_some(header))
    }

    /// At any depth, each after the one that started it.
    pub fn subagents(&self) -> Result<Vec<Subagent>> {
        let sql = "WITH RECURSIVE family (id, parent, created) AS (
                       SELECT id, parent_id, time_created FROM session WHERE parent_id = ?1
                       UNION SELECT session.id, parent_id, time_created
                       FROM session JOIN family ON parent_id = family.id)
                   SELECT id, parent, created FROM family WHERE id != ?1 ORDER BY created, id DESC";
        let family = self.database.rows(sql, [&self.id], |row| row.try_into())?;
        let subagent = |(id, parent, created): (String, String, i64)| {
            let call = self.starting_call(&id, &parent, created)?;
            Ok(Subagent { transcript: self.database.file.join(&id), id, call })
        };
        family.into_iter().map(subagent).collect()
    }

    /// It is in the parent's last message before the subagent began, unless prompts were queued.
    fn starting_call(&self, id: &str, parent: &str, created: i64) -> Result<Option<String>> {
        let sql = "SELECT data FROM part WHERE message_id IN (
                       SELECT id FROM message WHERE session_id = ? AND time_created <= ?
                       ORDER BY time_created DESC LIMIT 3)
                   AND instr(data, ?)";
        let parts = self.database.rows(sql, (parent, created, id), |row| bytes(row, 0))?;
        let mut parts = parts.iter().filter_map(|data| json::parse(data).ok());
        let call = parts.find(|part| part["state"]["metadata"]["sessionId"] == id);
        // A counted id may be that of several calls. Its result will say which it was.
        let call = call.as_ref().and_then(|part| text(part, "callID"));
        Ok(call.filter(|call| !is_counted(call)).map(String::from))
    }
}

impl Session for StoredSession {
    fn places(&self) -> Result<Vec<Place>> {
        let sql = "SELECT time_created, id FROM message WHERE session_id = ? ORDER BY 1, 2";
        self.database.rows(sql, [&self.id], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    fn message(&self, (_, id): &Place) -> Result<Message> {
        let mut message = Message::default();
        let mut rows = |table: &str, column: &str| {
            let sql = format!(
                "SELECT id, data, time_updated FROM {table} WHERE {column} = ? ORDER BY id"
            );
            let rows = self.database.rows(&sql, [id], |row| {
                let (id, data): (String, _) = (row.get(0)?, bytes(row, 1)?);
                message.bytes += data.len();
                message.changed = message.changed.max(row.get(2).unwrap_or(0));
                let cause = match json::parse(&data) {
                    Ok(Value::Object(mut members)) => {
                        members.insert("id".into(), id.into());
                        return Ok(Some(Value::Object(members)));
                    }
                    Ok(_) => "it is not a JSON object".into(),
                    Err(error) => json::cause(&error),
                };
                message.faults.push(format!("{table} {id}: {cause}"));
                Ok(None)
            });
            rows.map(|rows| rows.into_iter().flatten().collect::<Vec<_>>())
        };
        let info = rows("message", "id")?.pop().unwrap_or_default();
        let parts = rows("part", "message_id")?;
        Ok(Message { info, parts, ..message })
    }

    fn first_use(&self, call: &str) -> Result<Option<i64>> {
        if self.is_subagent {
            return Ok(Some(i64::MIN));
        }
        if let Some(first_uses) = self.first_uses.get() {
            return Ok(first_uses.get(call).copied());
        }
        let sql = "SELECT iif(json_valid(part.data), part.data ->> 'callID', NULL) AS call,
                          min(message.time_created)
                   FROM message JOIN part ON message_id = message.id
                   WHERE message.session_id = ? GROUP BY call HAVING typeof(call) = 'text'";
        let rows = self.database.rows(sql, [&self.id], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(self.first_uses.get_or_init(|| rows.into_iter().collect()).get(call).copied())
    }

    fn directory(&self) -> &str {
        &self.directory
    }

    fn is_export(&self) -> bool {
        false
    }
}

fn bytes(row: &Row, column: usize) -> rusqlite::Result<Vec<u8>> {
    Ok(row.get_ref(column)?.as_bytes().unwrap_or_default().into())
}
