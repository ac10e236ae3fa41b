//! The ids by which the rows of the timeline name each other.

use crate::store::row_id;

row_id!(SessionId);
row_id!(NativeId);
row_id!(ThreadId);
row_id!(RunId);
row_id!(CheckpointId);
row_id!(ContextEditId);
