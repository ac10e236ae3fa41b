//! How Rust values become SQLite columns.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::spelling::Spelled;

/// JSON text. A type stored like this may gain fields that have a default.
pub struct Json<T>(pub T);

/// Postcard bytes, for values that are many. A type stored like this may only gain variants, at the end.
pub struct Packed<T>(pub T);

/// The name of an enum's variant, so that SQL can compare it.
pub struct ByName<T>(pub T);

/// Reads JSON text in the store's own spelling. `None` for null, and for a spelling that is unknown.
pub struct Spelt<T>(pub Option<T>);

pub(super) fn unstorable(error: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::ToSqlConversionFailure(Box::new(error))
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0).map_err(unstorable)?.into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

impl<T: Serialize> ToSql for Packed<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        postcard::to_stdvec(&self.0).map_err(unstorable)?.into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Packed<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        postcard::from_bytes(value.as_blob()?).map(Self).map_err(FromSqlError::other)
    }
}

impl<T: Spelled> ToSql for ByName<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        serde_json::from_value::<String>(self.0.spell()).map_err(unstorable)?.into_sql(column)
    }
}

impl<T: Spelled> FromSql for ByName<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        T::read(value.as_str_or_null()?.into()).map(Self).ok_or(FromSqlError::InvalidType)
    }
}

impl<T: Spelled> FromSql for Spelt<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(Self(T::read(Json::column_result(value)?.0)))
    }
}

/// Declares an integer column as a type of its own.
macro_rules! row_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(
            Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize,
        )]
        pub struct $name(pub i64);

        impl rusqlite::ToSql for $name {
            fn to_sql(&self, column: rusqlite::types::Assign) -> rusqlite::Result<()> {
                column.assign_int(self.0)
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(
                value: rusqlite::types::ValueRef<'_>,
            ) -> rusqlite::types::FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    };
}
pub(crate) use row_id;

/// Gives a type `select`, which reads the rows of a table that fit a condition.
///
/// Each field is read from the column of its name, or from the SQL after `=`. If it is stored in a
/// wrapper such as [`Json`], that follows `as`. After a `;` may come one more column, and the
/// function that completes the value with it.
macro_rules! select_from {
    ($table:literal: $($field:ident $(as $wrapper:ident)? $(= $sql:expr)?),*
        $(; $last:literal => $complete:path)?) => {
        #[allow(unused_parens, reason = "most fields have no wrapper before theirs")]
        pub(crate) fn select(
            store: &$crate::store::Store,
            condition: &str,
            params: impl rusqlite::Params,
        ) -> $crate::error::Result<Vec<Self>> {
            static START: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
                let columns = [$([$($sql,)? stringify!($field)][0],)* $($last)?].join(", ");
                format!("SELECT {columns} FROM {} WHERE ", $table)
            });
            let sql = [&START, condition].concat();
            store.rows(&sql, params, |row| {
                let mut column = 0;
                $(let $($wrapper)?($field) = row.get(column)?; column += 1;)*
                let value = Self { $($field),* };
                $(let value = $complete(value, row.get(column)?); column += 1;)?
                debug_assert_eq!(column, row.as_ref().column_count());
                Ok(value)
            })
        }
    };
}
pub(crate) use select_from;
