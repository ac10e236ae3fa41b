//! One file for each method: convert, call the engine, convert back.

mod amend;
mod apply;
mod begin_merge;
mod bisect;
mod blame;
mod caller;
mod checkpoints;
mod compact;
mod compare;
mod content;
mod context;
mod r#continue;
mod delete_lane;
mod diff;
mod dismiss_conflict;
mod end_compaction;
mod end_merge;
mod end_run;
mod event;
mod export;
mod file_at;
mod forget;
mod gc;
mod history;
mod hook;
mod import;
mod keep;
mod lanes;
mod launch;
mod link;
mod mark;
mod new_lane;
mod open;
mod preview;
mod record;
mod record_events;
mod review;
mod runs;
mod sessions;
mod set_lane;
mod setup;
mod show;
mod status;
mod steps;
mod stop_daemon;
mod tabs;
mod tool;
mod transcript;
mod verify;
mod versions;

use std::sync::Arc;

use serde_json::{Value, json};
use tower_lsp_server::LspServiceBuilder;
use turnback_engine::agent::Environment;
use turnback_engine::conversation;
use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_engine::project::{Engine, Place};
use turnback_protocol::methods::{self, Method};

use super::progress::Progress;
use super::service::{Caller, Service};

pub trait Handler: Method + 'static {
    /// It may block.
    fn handle(request: &Request, params: Self::Params) -> Result<Self::Result>;
}

macro_rules! serve {
    ($($method:ident),*) => {
        pub fn register(service: LspServiceBuilder<Service>) -> LspServiceBuilder<Service> {
            service$(.custom_method(methods::$method::NAME, Service::call::<methods::$method>))*
        }

        pub fn call_by_name(request: &Request, name: &str, params: Value) -> Result<Value> {
            $(if name == methods::$method::NAME {
                let params = parse::<methods::$method>(params)?;
                return Ok(json!(answer::<methods::$method>(request, params)?));
            })*
            Err(Error::bad_input(format!("There is no method {name}"), "See the protocol's schema."))
        }
    };
}

turnback_protocol::with_all_methods!(serve);

/// A request that meets damage has the store salvaged, and is then put to the new store.
pub fn answer<M: Handler>(request: &Request, params: M::Params) -> Result<M::Result> {
    if !methods::REPEATABLE.contains(&M::NAME) {
        return M::handle(request, params);
    }
    match M::handle(request, params.clone()) {
        // Another request may have had it salvaged meanwhile.
        Err(error) if matches!(error.code, ErrorCode::StoreDamaged | ErrorCode::Unreachable) => {
            // What it asks for may be lost, and only the first error says why.
            M::handle(request, params).map_err(|_| error)
        }
        answer => answer,
    }
}

pub fn parse<M: Method>(params: Value) -> Result<M::Params> {
    serde_json::from_value(params).map_err(|cause| {
        let message = format!("The parameters of {} are wrong: {cause}", M::NAME);
        Error::bad_input(message, "Compare them with the protocol's schema.")
    })
}

pub struct Request {
    pub caller: Arc<Caller>,
    pub progress: Progress,
}

impl Request {
    pub fn engine(&self) -> &Engine {
        &self.caller.daemon.engine
    }

    pub fn environment(&self) -> Environment {
        self.caller.environment.get().cloned().unwrap_or_default()
    }

    /// The conversation has moved whether or not its tab can be told.
    fn restart_tab(&self, session: &str, launch: Option<&turnback_protocol::Launch>) {
        let Engine { home, problems, .. } = self.engine();
        conversation::tabs::restart(home, session, launch)
            .unwrap_or_else(|error| problems.report(error));
    }

    /// The session can be resumed whether or not its agent lists it.
    fn add_to_agents_list(&self, place: &Place, session: &str) {
        conversation::add_to_list(&place.project, &self.environment(), session)
            .unwrap_or_else(|error| self.engine().problems.report(error));
    }

    pub fn is_cancelled(&self) -> bool {
        self.progress.is_unwanted()
    }

    /// Shows the client that `work` is under way.
    pub fn with_progress<T>(&self, title: &str, cancellable: bool, work: impl FnOnce() -> T) -> T {
        self.progress.begin(title, cancellable);
        let result = work();
        self.progress.end();
        result
    }
}
