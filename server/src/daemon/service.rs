//! The LSP side of a connection: handshake, open documents, and the way to our own methods.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use percent_encoding::percent_decode;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DidSaveTextDocumentParams, InitializeParams, InitializeResult, SaveOptions, ServerCapabilities,
    ServerInfo, TextDocumentSyncKind, TextDocumentSyncOptions, Uri, WillSaveTextDocumentParams,
};
use tower_lsp_server::{LanguageServer, LspService, jsonrpc};
use turnback_engine::agent::Environment;
use turnback_engine::config::ToolVariables;
use turnback_engine::error::{Context, Error, ErrorCode, Result};
use turnback_engine::project::ClientId;
use turnback_engine::version::version;
use turnback_engine::workspace::{Location, unspell};
use turnback_protocol::methods::REPEATABLE;
use turnback_protocol::{
    ClientOptions, ErrorData, PROTOCOL_VERSION, REQUEST_FAILED, ServerDetails,
};

use super::connection::Outbox;
use super::methods::{self, Handler, Request};
use super::progress::Progress;
use super::settings_watch::SettingsWatch;
use super::{Daemon, editor_words};

/// The client at the other end.
pub struct Caller {
    pub(super) daemon: Arc<Daemon>,
    pub id: ClientId,
    pub outbox: Outbox,
    pub environment: OnceLock<Environment>,
    pub disconnected: Arc<AtomicBool>,
    pub settings: SettingsWatch,
    /// The progress tokens of the requests that the person has cancelled.
    pub cancelled_work: Mutex<Vec<Value>>,
}

impl Caller {
    /// Rewords advice if the client is an editor.
    pub fn adapt(&self, advice: &mut String) {
        if self.environment.get().is_none_or(|it| it.get("PWD").is_none()) {
            editor_words::reword(advice);
        }
    }

    /// Commands and hooks tell where they run, and editors do not. `folder` is the request's.
    fn note_tool_variables(&self, folder: Option<std::path::PathBuf>) {
        let Some(environment) = self.environment.get() else { return };
        let shells = environment.get("PWD");
        if let Some(Ok(location)) = folder.or(shells.map(Into::into)).map(|it| Location::of(&it)) {
            ToolVariables::note(location.project, &environment.0, shells.is_some());
        }
    }
}

pub struct Service(Arc<Caller>);

pub(super) fn new(
    daemon: Arc<Daemon>,
    id: ClientId,
    outbox: Outbox,
) -> (LspService<Service>, Arc<Caller>) {
    let (environment, disconnected, settings, cancelled_work) = Default::default();
    let caller = Arc::new(Caller {
        daemon,
        id,
        outbox,
        environment,
        disconnected,
        settings,
        cancelled_work,
    });
    let service = LspService::build(|_| Service(Arc::clone(&caller)));
    (methods::register(service).finish().0, caller)
}

pub fn to_json_rpc(error: Error) -> jsonrpc::Error {
    let Error { code, message, hint, preview, session } = error;
    jsonrpc::Error {
        code: REQUEST_FAILED.into(),
        message: message.into(),
        data: Some(json!(ErrorData { code, hint, preview, session })),
    }
}

impl Service {
    /// Runs a handler on a thread of its own, which goes on if this future is dropped.
    pub async fn call<M: Handler>(&self, params: Value) -> jsonrpc::Result<M::Result> {
        let (caller, token) = (Arc::clone(&self.0), params.get("workDoneToken").cloned());
        let only_reads = REPEATABLE.contains(&M::NAME);
        let (progress, _awaited) = Progress::new(Arc::clone(&caller), token, only_reads);
        let request = Request { caller, progress };
        let folder = params["folder"].as_str().map(unspell);
        let params = methods::parse::<M>(params).map_err(to_json_rpc)?;
        let handled = tokio::task::spawn_blocking(move || {
            request.caller.note_tool_variables(folder);
            let answer = || methods::answer::<M>(&request, params);
            let answer = turnback_engine::progress::listen(request.progress.clone(), answer);
            request.progress.end();
            answer.map_err(|mut error| {
                request.caller.adapt(&mut error.message);
                request.caller.adapt(&mut error.hint);
                error
            })
        });
        handled.await.could_not(|| format!("answer {}", M::NAME)).flatten().map_err(to_json_rpc)
    }

    fn greet(&self, options: Option<Value>) -> Result<()> {
        // Some clients send an empty list for no options.
        let options = options.filter(Value::is_object).unwrap_or_else(|| json!({}));
        let options: ClientOptions = serde_json::from_value(options).map_err(|cause| {
            let message = format!("The initialization options are wrong: {cause}");
            Error::bad_input(message, "Compare them with the protocol's schema.")
        })?;
        if let Some(theirs) = options.protocol_version.filter(|theirs| *theirs != PROTOCOL_VERSION)
        {
            let ours = format!("Turnback {} speaks {PROTOCOL_VERSION}", version());
            let message = format!("The client speaks protocol {theirs}, and {ours}");
            let hint = "Upgrade the older of the two.";
            return Err(Error::new(ErrorCode::VersionMismatch, message, hint));
        }
        self.0.environment.get_or_init(|| Environment(options.environment));
        Ok(())
    }
}

fn file(uri: &Uri) -> Option<std::path::PathBuf> {
    let shared = uri.authority().and_then(|authority| {
        let [host, path] = [authority.host().as_bytes(), uri.path().as_str().as_bytes()];
        let [host, path] = [host, path].map(|it| percent_decode(it).decode_utf8_lossy());
        turnback_platform::path::on_host(&host, &path)
    });
    let path = shared.or_else(|| uri.to_file_path().map(Into::into));
    path.filter(|path| uri.scheme().as_str() == "file" && path.is_absolute())
}

impl LanguageServer for Service {
    async fn initialize(&self, params: InitializeParams) -> jsonrpc::Result<InitializeResult> {
        self.greet(params.initialization_options).map_err(to_json_rpc)?;
        let (version, pid) = (version().to_owned(), std::process::id());
        let server = ServerInfo { name: "turnback".into(), version: Some(version.clone()) };
        let details = ServerDetails { protocol_version: PROTOCOL_VERSION, version, pid };
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            will_save: Some(true),
            save: Some(SaveOptions { include_text: Some(true) }.into()),
            ..Default::default()
        };
        let capabilities = ServerCapabilities {
            text_document_sync: Some(sync.into()),
            experimental: Some(json!({"turnback": details})),
            ..Default::default()
        };
        Ok(InitializeResult { capabilities, server_info: Some(server), ..Default::default() })
    }

    /// The daemon has other clients, and stays.
    async fn shutdown(&self) -> jsonrpc::Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        if let Some(file) = file(&params.text_document.uri) {
            self.0.daemon.engine.editors.mark_saved(self.0.id, &file);
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        if let Some(file) = file(&params.text_document.uri) {
            self.0.daemon.engine.note_edit(self.0.id, &file);
        }
    }

    async fn will_save(&self, params: WillSaveTextDocumentParams) {
        if let Some(file) = file(&params.text_document.uri) {
            self.0.daemon.engine.note_coming_save(&file);
        }
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        if let Some(file) = file(&params.text_document.uri) {
            self.0.daemon.engine.note_save(self.0.id, &file, params.text);
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        if let Some(file) = file(&params.text_document.uri) {
            self.0.daemon.engine.editors.mark_saved(self.0.id, &file);
        }
    }
}
