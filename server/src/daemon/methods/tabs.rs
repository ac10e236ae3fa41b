use turnback_engine::conversation::tabs::{RESTART_WARNING, open_tabs};
use turnback_engine::error::Result;
use turnback_protocol::{AgentTab, AgentTabs, Empty, methods};

use super::{Handler, Request};

impl Handler for methods::Tabs {
    fn handle(request: &Request, _: Empty) -> Result<AgentTabs> {
        let tabs = open_tabs(&request.engine().home).into_iter();
        let tabs =
            tabs.filter_map(|tab| Some(AgentTab { session: tab.session?, pid: tab.process.pid }));
        Ok(AgentTabs { tabs: tabs.collect(), restart_warning: RESTART_WARNING.into() })
    }
}
