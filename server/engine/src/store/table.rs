//! A store's tables as SQLite describes them, for copying rows of any kind.

use rusqlite::Row;
use rusqlite::types::Value;

use super::Store;
use crate::error::Result;

pub struct Table {
    pub name: String,
    pub key: Vec<String>,
    /// With `rowid` first, if it has one.
    pub columns: Vec<String>,
}

impl Table {
    pub fn all(store: &Store) -> Result<Vec<Self>> {
        let sql = "SELECT name, wr FROM pragma_table_list
                   WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'";
        let mut tables = Vec::new();
        for (name, lacks_rowid) in store.rows::<(String, bool)>(sql, [], |row| row.try_into())? {
            let mut columns = store.column("SELECT name FROM pragma_table_info(?)", [&name])?;
            let key = if lacks_rowid {
                store
                    .column("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [&name])?
            } else {
                columns.insert(0, "rowid".into());
                vec!["rowid".into()]
            };
            tables.push(Self { name, key, columns });
        }
        Ok(tables)
    }
}

pub fn values(row: &Row) -> rusqlite::Result<Vec<Value>> {
    (0..row.as_ref().column_count()).map(|column| row.get(column)).collect()
}
