//! Tells calls apart whose model server repeats their ids.

use turnback_engine::error::Result;

use super::messages::Session;
pub use crate::counted_ids::{is_counted, with_time};

pub fn unique(session: &dyn Session, id: &str, reply_created: i64) -> Result<String> {
    let repeats = is_counted(id) && session.first_use(id)?.is_some_and(|it| it < reply_created);
    Ok(if repeats { with_time(id, reply_created) } else { id.into() })
}
