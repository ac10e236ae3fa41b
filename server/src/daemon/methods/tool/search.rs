//! The newest events that have some words, or that changed a file.

use turnback_engine::error::Result;
use turnback_feed::{Filter, local_now};
use turnback_protocol::HistoryFilter;

use super::ToolCall;
use crate::daemon::views;

pub fn run(call: &ToolCall) -> Result<String> {
    let (text, project, now) = (call.argument("text"), &call.place.project, local_now(None)?);
    let in_lane = |path| format!("{}/{path}", call.folder());
    let file = call
        .argument("path")
        .map(|it| if std::path::Path::new(&it).is_absolute() { it } else { in_lane(it) });
    let wanted = HistoryFilter {
        text: text.clone(),
        file: file.map(|it| vec![it]),
        ..HistoryFilter::default()
    };
    let go_on = || !call.request.is_cancelled();
    project.update_history(go_on)?;
    project.read_stored(|store| {
        let filter = Filter::new(project, store, &call.place.root, &wanted, &now, go_on)?;
        views::findings(store, &project.root, &filter, text.as_deref().unwrap_or_default(), &now)
    })
}
